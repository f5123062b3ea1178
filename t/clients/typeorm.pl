# The recipe for TypeORM.
use strict;
use warnings;

use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node();
my $typeorm = Snowflake::Recipe->for_javascript(node => $node, name => 'typeorm', heading => 'TypeORM');
my @tsx = qw(node --import tsx);
my @cli = (@tsx, "$ENV{TESTDIR}/t/clients/node_modules/typeorm/cli.js", '-d', 'source.ts');
my $key = $typeorm->quote('order.ts', qr/(\@PrimaryColumn.*?;)/s);
my $connect = <<'JS';
import { source } from "./source";
await source.initialize();
const [orders, lines] = ["Order", "Line"].map((name) => source.getRepository(name));
JS

$typeorm->add_file('tsconfig.json', '{"compilerOptions": {"experimentalDecorators": true}}');
$typeorm->add_file('order.ts', <<"JS");
import { JoinColumn, ManyToOne, OneToMany } from "typeorm";
\@Entity("lines")
export class Line {
  $key
  \@Column("text") item!: string;
  \@ManyToOne(() => Order, "lines") \@JoinColumn({ name: "order_id" }) order!: Order;
}
OneToMany(() => Line, "order")(Order.prototype, "lines");
JS
$typeorm->add_file('source.ts', <<'JS');
import { DataSource } from "typeorm";
import { Line, Order } from "./order";
export const source = new DataSource({ type: "postgres", entities: [Order, Line], migrations: ["migrations/*"], extra: { allowExitOnIdle: true } });
JS
$typeorm->add_file('clean.mts', "${connect}await source.synchronize(true);\n");
$typeorm->add_javascript_usage('use.mts', $connect . <<'JS');
const one = await orders.save(orders.create({ item: "tea" }));
const many = await orders.save(items.map((item) => orders.create({ item })));
const newest = await orders.find({ order: { id: "DESC" }, take: 3 });
JS
$typeorm->add_javascript_application('shop.mts', $connect . <<'JS');
async function insert(items) {
  const order = await orders.save(orders.create({ item: "tea" }));
  await lines.save(items.map((item) => lines.create({ order, item })));
}
const load = {
  relation: async () => (await orders.find({ relations: { lines: true } }))[0].lines,
  json: async () => (await source.query("SELECT json_agg(lines) AS json FROM lines"))[0].json,
};
const remove = (id) => lines.delete({ id });
JS

$typeorm->sql('CREATE EXTENSION snowflake');
like($typeorm->output(@tsx, 'clean.mts'), qr/(?:cannot drop|must be owner of) view snowflake_status/, 'typeorm: with the extension in public, synchronize(true) fails');
$typeorm->sql('DROP EXTENSION snowflake');
$typeorm->install_in_own_schema;
$typeorm->run_ok(@cli, @{$_}) for [qw(migration:generate migrations/first)], ['migration:run'];
like($typeorm->output(@cli, 'schema:log'), qr/up to date/, 'typeorm: in a schema of its own, it finds no drift');
$typeorm->usage_ok(1, @tsx, 'use.mts');
$typeorm->clean_up_ok(@tsx, 'clean.mts');
$typeorm->deletes_ok(Snowflake::Recipe::every_way(), @tsx, 'shop.mts');

$typeorm->sql("TRUNCATE orders, lines; ALTER TABLE lines DROP id, ADD id serial PRIMARY KEY; SELECT snowflake_convert('lines')");
like($typeorm->output(@cli, 'schema:log'), qr/up to date/, 'typeorm: it finds no drift after a conversion either');

done_testing();

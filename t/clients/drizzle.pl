# The recipe for Drizzle, with the extension and with the manual's migrations for a managed host.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node();
my @tsx = qw(node --import tsx);
my @kit = ('node', "$ENV{TESTDIR}/t/clients/node_modules/drizzle-kit/bin.cjs");
my $connect = <<'JS';
import { desc, eq, sql } from "drizzle-orm";
import { db } from "./db";
import { lines, orders } from "./schema";
JS

sub new_project
{
	my ($name) = @_;
	my $drizzle = Snowflake::Recipe->for_javascript(node => $node, name => $name, heading => 'Drizzle');
	my $key = $drizzle->quote('schema.ts', qr/^  (id: .*),$/m);

	$drizzle->add_file('schema.ts', <<"JS");
import { relations } from "drizzle-orm";
export const lines = pgTable("lines", { $key, orderId: bigint("order_id", { mode: "bigint" }).references(() => orders.id), item: text("item") });
export const linesOfOrder = relations(orders, ({ many }) => ({ lines: many(lines) }));
export const orderOfLine = relations(lines, ({ one }) => ({ order: one(orders, { fields: [lines.orderId], references: [orders.id] }) }));
JS
	$drizzle->add_file('clean.mts', $connect . 'await db.execute(sql`TRUNCATE ${orders} RESTART IDENTITY CASCADE`); process.exit();');
	$drizzle->add_javascript_usage('use.mts', $connect . <<'JS');
const [one] = await db.insert(orders).values({ item: "tea" }).returning();
const many = await db.insert(orders).values(items.map((item) => ({ item }))).returning();
const newest = await db.select().from(orders).orderBy(desc(orders.id)).limit(3);
JS
	$drizzle->add_javascript_application('shop.mts', $connect . <<'JS');
async function insert(items) {
  const [order] = await db.insert(orders).values({}).returning();
  await db.insert(lines).values(items.map((item) => ({ orderId: order.id, item })));
}
const load = {
  relation: async () => (await db.query.orders.findFirst({ with: { lines: true } })).lines,
  json: async () => (await db.select({ json: sql`jsonb_agg(${lines})` }).from(lines))[0].json,
};
const remove = (id) => db.delete(lines).where(eq(lines.id, BigInt(id)));
JS
	return $drizzle;
}

sub works_ok
{
	my ($drizzle) = @_;

	like($drizzle->output(@kit, 'push'), qr/No changes detected/, "$drizzle->{name}: in a schema of its own, it finds no drift");
	$drizzle->usage_ok(1, @tsx, 'use.mts');
	$drizzle->clean_up_ok(@tsx, 'clean.mts');
	$drizzle->deletes_ok(Snowflake::Recipe::every_way(), @tsx, 'shop.mts');
	return;
}

# The function stands in for the default that the tables name, so that push gets as far as what is in public.
my $drizzle = new_project('drizzle');
$drizzle->sql('CREATE SCHEMA snowflake; CREATE FUNCTION snowflake.snowflake_id() RETURNS bigint RETURN 1; CREATE EXTENSION snowflake');
like($drizzle->output(@kit, 'push'), qr/cannot drop \w+ snowflake_/, 'drizzle: with the extension in public, push fails');
$drizzle->sql('SET client_min_messages = warning; DROP TABLE IF EXISTS orders, lines; DROP EXTENSION snowflake; DROP SCHEMA IF EXISTS snowflake CASCADE');
$drizzle->install_in_own_schema;
$drizzle->run_ok(@kit, $_) for qw(generate migrate);
works_ok($drizzle);

SKIP:
{
	skip 'the SQL edition needs PostgreSQL 15', 1 if $node->pg_version < 15;

	my $generate = example('docs/frameworks.md', 'sh', 'Drizzle');
	my $hosted = new_project('drizzle_hosted');
	my $status = q{SELECT split_part(format, ' ', 1), node_id FROM snowflake_status};
	my $add_migration = sub {
		my ($name, $sql) = @_;

		$hosted->run_ok(@kit, qw(generate --custom --name), $name);
		append_to_file(glob("$hosted->{folder}/drizzle/*_$name.sql"), "\n$sql");
	};

	unlike($hosted->output(qw(sh -ec), $generate), qr/\AFAILED/, "the manual's steps write the migrations");
	$add_migration->(events => 'SET LOCAL search_path = public, snowflake; INSERT INTO orders DEFAULT VALUES;' . example('docs/partitions.md', 'sql', 'Creating them'));
	like($hosted->output('env', @{$_}, qw(node migrate.mjs)), qr/\AFAILED.*^Error: Set SNOWFLAKE_NODE/ms, "a deployment fails with @{$_}")
	  for [qw(-u SNOWFLAKE_NODE)], ['SNOWFLAKE_NODE='], ['SNOWFLAKE_NODE=-1'];
	$hosted->run_ok(qw(env SNOWFLAKE_NODE=7 node migrate.mjs));
	is($hosted->sql("$status; SELECT id >> 12 & 1023 FROM orders"), "41/10/12|7\n7", 'a new database has its layout and node ID before a migration inserts');

	$add_migration->(later => 'INSERT INTO orders DEFAULT VALUES;');
	$hosted->run_ok(qw(env SNOWFLAKE_NODE=8 node migrate.mjs));
	is($hosted->sql('SELECT max(id) >> 12 & 1023 FROM orders'), 8, 'and so has a branch, whose node ID is another');

	$hosted->add_file('seed.mts', "$connect$hosted->{snippets}[0]process.exit();");
	$hosted->run_ok(@tsx, 'seed.mts');
	is($hosted->sql(q{SELECT snowflake_to_timestamp(id) = '2024-05-01Z' FROM orders WHERE item = 'seed'; TRUNCATE orders, lines}), 't', 'a seed has its date');
	works_ok($hosted);

	my $small = new_project('drizzle_small');
	unlike($small->output(qw(env SNOWFLAKE_NODE=9 sh -ec), $generate =~ s{41/10/12}{41/4/8}r . 'node migrate.mjs'), qr/\AFAILED/, 'the same steps run with the small layout');
	is($small->sql($status), '41/4/8|9', 'which the database then has');
}

done_testing();

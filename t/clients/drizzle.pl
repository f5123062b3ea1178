# The recipe for Drizzle, with the extension and with the manual's migrations for a managed host.
use strict;
use warnings;

use Snowflake::Manual qw(examples);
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

	$drizzle->add_file('drizzle.config.js', 'export default { dialect: "postgresql", schema: "./schema.ts", dbCredentials: { url: process.env.DATABASE_URL } };');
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

	my ($generate, $deploy) = examples('docs/frameworks.md', 'sh', 'Drizzle');
	my $hosted = new_project('drizzle_hosted');
	my $status = q{SELECT split_part(format, ' ', 1), node_id FROM snowflake_status};

	unlike($hosted->output(qw(sh -ec), $generate), qr/\AFAILED/, "the manual's steps write the migrations");
	like($hosted->output(qw(env -u SNOWFLAKE_NODE sh -ec), $deploy), qr/\AFAILED.*^Error: Set SNOWFLAKE_NODE/ms, 'a deployment with no node ID fails');
	like($hosted->output('env', "SNOWFLAKE_NODE=$_", qw(node set-node.mjs)), qr/\AFAILED.*^Error: Set SNOWFLAKE_NODE/ms, "and so does one with '$_'")
	  for q{}, q{ }, '-1';
	is($hosted->sql($status), '41/10/12|', 'the migrations choose the layout, and no node ID');
	unlike($hosted->output(qw(env SNOWFLAKE_NODE=7 sh -ec), $deploy), qr/\AFAILED/, 'a deployment with a node ID succeeds');
	is($hosted->sql($status), '41/10/12|7', 'and gives it to the database');
	works_ok($hosted);

	my $small = new_project('drizzle_small');
	unlike($small->output(qw(env SNOWFLAKE_NODE=9 sh -ec), $generate =~ s{41/10/12}{41/4/8}r . $deploy), qr/\AFAILED/, 'the same steps run with the small layout');
	is($small->sql($status), '41/4/8|9', 'which the database then has');
}

done_testing();

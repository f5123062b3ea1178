# The recipe for Kysely, also behind PgBouncer, and what JSON.parse does to IDs.
use strict;
use warnings;

use Snowflake::Bouncer qw(start_bouncer);
use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node();
my $connect_pool = qq{import pg from "pg";\nconst pool = new pg.Pool({ allowExitOnIdle: true });\n};
my $connect = <<'JS';
import { sql } from "kysely";
import { jsonArrayFrom } from "kysely/helpers/postgres";
import { db } from "./db.mjs";
JS

my $kysely;
for my $way ([ name => 'kysely_bounced', port => start_bouncer($node) ], [ name => 'kysely' ])
{
	$kysely = Snowflake::Recipe->for_javascript(node => $node, heading => 'Kysely', @{$way});
	$kysely->add_file('clean.mjs', $connect_pool . 'await pool.query("TRUNCATE orders RESTART IDENTITY CASCADE");');
	$kysely->add_javascript_usage('use.mjs', $connect . <<'JS');
const one = await db.insertInto("orders").values({ item: "tea" }).returning("id").executeTakeFirstOrThrow();
const many = await db.insertInto("orders").values(items.map((item) => ({ item }))).returning("id").execute();
const newest = await db.selectFrom("orders").selectAll().orderBy("id", "desc").limit(3).execute();
JS
	$kysely->add_javascript_application('shop.mjs', $connect . <<'JS');
async function insert(items) {
  const order = await db.insertInto("orders").defaultValues().returning("id").executeTakeFirstOrThrow();
  await db.insertInto("lines").values(items.map((item) => ({ order_id: order.id, item }))).execute();
}
const linesOfOrder = (eb) => jsonArrayFrom(eb.selectFrom("lines").selectAll().whereRef("order_id", "=", "orders.id")).as("lines");
const load = {
  relation: async () => (await db.selectFrom("orders").select(linesOfOrder).executeTakeFirstOrThrow()).lines,
  json: async () => (await sql`SELECT jsonb_agg(lines) AS json FROM lines`.execute(db)).rows[0].json,
};
const remove = (id) => db.deleteFrom("lines").where("id", "=", id).execute();
JS
	$kysely->sql('CREATE EXTENSION snowflake;' . Snowflake::Recipe::readme_tables());
	$kysely->usage_ok(1, qw(node use.mjs));
	$kysely->clean_up_ok(qw(node clean.mjs));
	$kysely->deletes_ok(Snowflake::Recipe::every_way(), qw(node shop.mjs));
}

$kysely->add_file('values.mjs', qq{import "./exact-json.mjs";\n$connect_pool} . <<'JS');
const text = String.raw`[9007199254740991, -9007199254740993, 0.5, "12n", "\" 9007199254740993", null]`;
const { rows } = await pool.query("SELECT j AS a, j::jsonb AS b, ARRAY[j, NULL] AS c, ARRAY[[j::jsonb]] AS d FROM CAST($1 AS json) AS j", [text]);
console.log(JSON.stringify(Object.values(rows[0])));
JS
my $exact = '[9007199254740991,"-9007199254740993",0.5,"12n","\" 9007199254740993",null]';
is($kysely->output(qw(node values.mjs)), "[$exact,$exact,[$exact,null],[[$exact]]]\n",
	"in each type of JSON, the manual's parser changes only integers that are too large");

$kysely->add_file('parse.mjs', $connect_pool . <<'JS');
const { rows } = await pool.query(`
  SELECT id::text, doc::text AS plain, snowflake_json_safe(doc)::text AS safe
  FROM (SELECT snowflake_nextval() AS id FROM generate_series(1, 1000)
        UNION ALL SELECT snowflake_compose(exhausted_at - interval '1 ms', 15, 255) FROM snowflake_status) AS ids,
       jsonb_build_object('id', id) AS doc`);
const intact = (column) => rows.filter((row) => String(JSON.parse(row[column]).id) === row.id).length;
console.log(intact("plain"), intact("safe"));
JS
like($kysely->output(qw(node parse.mjs)), qr/^\d{1,2} 1001$/, 'JSON.parse damages plain IDs, and none that went through snowflake_json_safe');
$kysely->start_over('41/4/8');
is($kysely->output(qw(node parse.mjs)), "1001 1001\n", 'nor any of layout 41/4/8, up to its last');

done_testing();

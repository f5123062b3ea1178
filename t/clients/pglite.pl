# The recipe for PGlite, and the SQL edition inside it.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Recipe;
use Test::More;

my $pglite = Snowflake::Recipe->for_javascript(name => 'pglite', heading => 'PGlite');
my ($install) = slurp_file('docs/frameworks.md') =~ /`(npx postgres-snowflake >.*?)`/;
my $tables = Snowflake::Recipe::readme_tables();

$pglite->run_ok(qw(sh -ec), $install);

# Drizzle loads the relation, since PGlite has no way of its own.
$pglite->add_javascript_application('shop.mjs', qq{import { db } from "./database.mjs";\nawait db.exec("$tables");\n} . <<'JS');
import { relations } from "drizzle-orm";
import { bigint, pgTable, text } from "drizzle-orm/pg-core";
import { drizzle } from "drizzle-orm/pglite";
const orders = pgTable("orders", { id: bigint({ mode: "bigint" }) });
const lines = pgTable("lines", { id: bigint({ mode: "bigint" }), order_id: bigint({ mode: "bigint" }), item: text() });
const linesOfOrder = relations(orders, ({ many }) => ({ lines: many(lines) }));
const orderOfLine = relations(lines, ({ one }) => ({ order: one(orders, { fields: [lines.order_id], references: [orders.id] }) }));
const orm = drizzle(db, { schema: { orders, lines, linesOfOrder, orderOfLine } });

const query = async (sql) => (await db.exec(sql)).at(-1).rows.map((row) => Object.values(row).join("|")).join("\n");
async function insert(items) {
  const [order] = (await db.query("INSERT INTO orders DEFAULT VALUES RETURNING id")).rows;
  await db.query("INSERT INTO lines (order_id, item) SELECT $1, unnest($2::text[])", [order.id, items]);
}
const load = {
  relation: async () => (await orm.query.orders.findFirst({ with: { lines: true } })).lines,
  json: async () => (await db.query("SELECT jsonb_agg(lines) AS json FROM lines")).rows[0].json,
  array: async () => (await db.query("SELECT array_agg(to_jsonb(lines)) AS json FROM lines")).rows[0].json,
};
const remove = (id) => db.query("DELETE FROM lines WHERE id = $1", [id]);
JS
$pglite->deletes_ok([ @{ Snowflake::Recipe::every_way() }, 'array' ], qw(node shop.mjs));

$pglite->add_file('edition.mjs', <<'JS');
import { readFileSync } from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { pgcrypto } from "@electric-sql/pglite/contrib/pgcrypto";

const db = new PGlite({ extensions: { pgcrypto } });
const show = async (sql) => console.log(Object.values((await db.query(sql)).rows[0]).join("|"));
await db.exec(readFileSync("edition.sql", "utf8"));
await db.exec(`
  CREATE EXTENSION pgcrypto;
  SELECT snowflake_setup(9);
  CREATE TABLE orders (id serial PRIMARY KEY);
  SELECT snowflake_convert_tables();
  INSERT INTO orders SELECT FROM generate_series(1, 20000)`);
await show(`SELECT count(*), min(node_id), bool_and(created_at > now() - interval '1 minute') FROM orders, snowflake_decode(id)`);
await show(`SELECT snowflake_to_code(175928847299117063, '\\x000102030405060708090a0b0c0d0e0f', 'ord')`);
await db.query("SELECT snowflake_to_timestamp(-1)").catch((error) => console.log(error.code));
Date.now = ((now) => () => now)(Date.now() + 1000);
await db.query("SELECT snowflake_id()").catch((error) => console.log(error.code, error.message));
await db.close();
JS
like($pglite->output(qw(node edition.mjs)), qr/\A20000\|9\|true\nord_5zkhcp1qg3k4x60myxpx1m2mv6\n22003\n55P03 .*stands still\n\z/,
	'in PGlite it converts a table, issues IDs, makes the same codes, gives the same errors and refuses a faked clock');

done_testing();

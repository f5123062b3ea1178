# The SQL edition behind PgBouncer, and in PGlite.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Bouncer qw(start_bouncer);
use Snowflake::Manual qw(example);
use Snowflake::SqlEdition qw(create_node script);
use Test::More;

my $node = create_node('main', real_clock => 1);
my $directory = "$ENV{TESTDIR}/t/clients";
$node->sql('CREATE TABLE orders (id bigint DEFAULT snowflake_id(), client integer, place bigserial)');

my $port = start_bouncer($node, 'default_pool_size = 4');
append_to_file("$directory/insert.sql", "BEGIN;\nINSERT INTO orders (client) VALUES (:client_id);\nINSERT INTO orders (client) VALUES (:client_id);\nEND;\n");
command_ok([ qw(pgbench -n -c 16 -t 300 -f), "$directory/insert.sql", '-h', $node->host, '-p', $port, 'postgres' ], '16 clients share four connections');
is($node->sql(<<'SQL'), '9600|t|0', 'their IDs are unique and ascend, and no lock stays with a connection');
SELECT count(DISTINCT id), bool_and(id > before), (SELECT count(*) FROM pg_locks WHERE locktype IN ('advisory', 'object'))
FROM (SELECT id, lag(id) OVER (PARTITION BY client ORDER BY place) AS before FROM orders) AS issued
SQL

my @psql = (qw(psql -XAtq -h), $node->host, '-p', $port, '-c');
my $patient = example('docs/managed-hosts.md', 'pgsql', 'Waiting longer') =~ s/INSERT .*/SELECT snowflake_id() > 0;/r;
$node->sql("SELECT snowflake_advance(snowflake_from_timestamp(now() + '4s'))");
command_fails_like([ @psql, 'SELECT snowflake_id()' ], qr/clock is behind/, 'a long wait is refused');
command_like([ @psql, $patient ], qr/^t$/m, "and the manual's way to allow it works through the pooler");

append_to_file("$directory/edition.sql", script());
append_to_file("$directory/with_pglite.mjs", <<'JS');
import { readFileSync } from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { pgcrypto } from "@electric-sql/pglite/contrib/pgcrypto";

const db = new PGlite({ extensions: { pgcrypto } });
const show = async (sql) => console.log(Object.values((await db.query(sql)).rows[0]).join("|"));
await db.exec(readFileSync(new URL("edition.sql", import.meta.url), "utf8"));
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
command_like([ 'node', "$directory/with_pglite.mjs" ], qr/\A20000\|9\|true\nord_5zkhcp1qg3k4x60myxpx1m2mv6\n22003\n55P03 .*stands still\n\z/,
	'in PGlite it converts a table, issues IDs, makes the same codes, gives the same errors and refuses a faked clock');

done_testing();

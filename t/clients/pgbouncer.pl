# The SQL edition behind PgBouncer.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Bouncer qw(start_bouncer);
use Snowflake::Manual qw(example);
use Snowflake::SqlEdition qw(create_node);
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
$node->sql("SELECT snowflake_advance(snowflake_from_timestamp(now() + '1h'), force => true)");
command_fails_like([ @psql, 'SELECT snowflake_id()' ], qr/clock is behind/, 'a long wait is refused');
$node->sql("SELECT snowflake_reset(); SELECT snowflake_advance(snowflake_from_timestamp(now() + '4s'))");
command_like([ @psql, $patient ], qr/^t$/m, "and the manual's way to allow it works through the pooler");

done_testing();

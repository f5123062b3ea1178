# Queries by time and partition upkeep, where they need several connections.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main');
$node->sql(<<'SQL');
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('events', now(), now() + '2 days', '1 day');
CREATE TABLE t AS SELECT snowflake_compose(now() - n * interval '1 min', 1, 0) AS id FROM generate_series(1, 20000) n;
ALTER TABLE t ADD PRIMARY KEY (id);
ANALYZE t;
CREATE ROLE plain LOGIN;
GRANT SELECT ON t TO plain;
SQL

like($node->sql("EXPLAIN SELECT * FROM t WHERE $_ >= now() - interval '1 hour'"), qr/Index Cond: \(id >=/, "a connection's first query uses the key: $_")
  for 'snowflake_to_timestamp(id)', q{snowflake_to_timestamp(id, 'twitter')};

like($node->sql("EXPLAIN $_"), qr/Index Only Scan Backward using t_pkey/, "so does $_")
  for 'SELECT max(snowflake_to_timestamp(id)) FROM t', 'SELECT * FROM t ORDER BY snowflake_to_timestamp(id) DESC LIMIT 1',
  'SELECT * FROM (TABLE t UNION ALL TABLE t) AS u ORDER BY snowflake_to_timestamp(id) DESC LIMIT 1';

my $workers_only = join q{}, map { "SET $_;" } qw(parallel_leader_participation=off parallel_setup_cost=0 min_parallel_table_scan_size=0);
my $newest = 'SELECT max(snowflake_to_timestamp(id + 1)) FROM t';
like($node->sql("$workers_only EXPLAIN ANALYZE $newest"), qr/Workers Launched: [1-9]/, 'decoding runs in parallel workers');
is($node->sql("$workers_only $newest"), $node->sql($newest), 'with the same result');
like($node->complaint("SET ROLE plain; SET snowflake.epoch = pgedge; $workers_only $newest"),
	qr/ERROR:  42501/, 'which do not hide a forbidden setting');

my $unrecorded = "CREATE TABLE IF NOT EXISTS e (id bigint) PARTITION BY RANGE (id); SELECT snowflake_create_partitions('e', now(), now() + '1s', '1 day')";
like($node->complaint("SET snowflake.epoch = twitter; $unrecorded"), qr/WARNING: .*snowflake_setup\(\)/s, 'partitions in a format that only one connection has draw a warning');
is($node->complaint("SET client_min_messages = warning; $unrecorded"), q{}, "those in the server's format do not");

my ($reader, $job, $second_job) = map { $node->session } 1 .. 3;
my $extend = q{SELECT count(*) FROM snowflake_create_partitions('events', '2050-01-01', '2050-01-04', '1 day')};
$reader->query_safe('BEGIN; SELECT * FROM events');
is(answer($job, "BEGIN; $extend"), 3, 'creating partitions does not wait for a reader');
like($node->sql('INSERT INTO events DEFAULT VALUES RETURNING id'), qr/^\d+$/, 'nor hold up an insert');
begin_query($second_job, $extend);
$node->await_waiters(1, 'Lock');
$job->query_safe('COMMIT');
is(answer($second_job), 0, 'a second job waits its turn, and finds nothing missing');
$_->quit for $reader, $job, $second_job;

done_testing();

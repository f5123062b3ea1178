# A coordinator and two workers, set up as docs/sharding.md says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example examples);
use Snowflake::Node;
use Test::More;

my ($set_format, $set_up) = examples('docs/sharding.md', 'sql', 'Citus');
my ($record_format) = $set_up =~ /^(SELECT run_command.*)/m;

# The nodes reach each other through their socket directory.
sub create_node
{
	my ($name) = @_;
	my $node = Snowflake::Node->create(
		$name,
		host_name => $name,
		node_id => undef,
		empty => 1,
		real_clock => 1,
		init => { allows_streaming => 'logical' },
		conf => example('docs/sharding.md', 'ini', 'Citus') . <<'CONF');
shared_preload_libraries = 'citus'
max_connections = 100
max_worker_processes = 16
citus.node_conninfo = 'sslmode=disable'
citus.enable_statistics_collection = off
citus.shard_count = 4
CONF
	$node->configure('citus.local_hostname', $node->host);
	$node->sql('CREATE DATABASE shop');
	$node->sql('CREATE EXTENSION citus', 'shop');
	return $node;
}

my ($coordinator, @workers) = map { create_node($_) } qw(coordinator worker1 worker2);

sub run
{
	my ($sql, $node) = @_;
	return ($node // $coordinator)->sql($sql, 'shop');
}

sub address
{
	my ($node) = @_;
	return sprintf q{'%s', %d}, $node->host, $node->port;
}

run('SELECT citus_set_coordinator_host(' . address($coordinator) . ')');
run('SELECT citus_add_node(' . address($_) . ')') for @workers;

like($coordinator->complaint("BEGIN; CREATE EXTENSION snowflake; $_", 'shop'),
	qr/55000: .*HINT: .*ALTER DATABASE/s, "a format that the workers would not have is refused: $_")
  for q{SET snowflake.epoch = 'discord'; SELECT snowflake_id()}, q{SELECT snowflake_setup(epoch => 'discord')};
run($_) for $set_format, $set_up, <<'SQL';
CREATE TABLE by_tenant (tenant integer DEFAULT 7, id bigint DEFAULT snowflake_id(), item text, PRIMARY KEY (tenant, id));
SELECT create_distributed_table('by_tenant', 'tenant');
CREATE TABLE reference (LIKE orders INCLUDING ALL);
SELECT create_reference_table('reference');
CREATE TABLE source AS SELECT n, 'item ' || n AS item FROM generate_series(1, 100) n;
SELECT create_distributed_table('source', 'n');
SQL
is(run("SELECT string_agg(result, ' ') FROM run_command_on_all_nodes('SELECT epoch::date FROM snowflake_status WHERE format_recorded')"),
	'2015-01-01 2015-01-01 2015-01-01', 'every node has recorded the format');

# Each makes so many rows.  A prepared statement gets its generic plan at the sixth run.
my %ways = (
	'a single row' => [ 1, "INSERT INTO TABLE (item) VALUES ('tea')" ],
	'several rows' => [ 3, "INSERT INTO TABLE (item) VALUES ('a'), ('b'), ('c')" ],
	'a prepared insert' => [ 10, 'PREPARE p AS INSERT INTO TABLE (item) VALUES ($1);' . "EXECUTE p('tea');" x 10 ],
	'COPY' => [ 100, "COPY TABLE (item) FROM STDIN;\n" . "tea\n" x 100 . "\\.\n" ],
	'INSERT ... SELECT' => [ 100, q{INSERT INTO TABLE (item) SELECT 'tea' FROM generate_series(1, 100)} ],
	'INSERT ... SELECT from shards' => [ 100, 'INSERT INTO TABLE (item) SELECT item FROM source' ]);
my $recent = "snowflake_to_timestamp(id) BETWEEN now() - interval '1 hour' AND now() + interval '1 second'";
for my $table (qw(orders by_tenant reference))
{
	for my $node ($coordinator, $workers[0])
	{
		for my $way (sort keys %ways)
		{
			my ($rows, $sql) = @{ $ways{$way} };
			run("DELETE FROM $table");
			my $errors = $node->complaint($sql =~ s/TABLE/$table/r, 'shop');
			is($errors . run("SELECT count(DISTINCT id) FROM $table WHERE $recent"), $rows, "$way into $table, from " . $node->name);
		}
	}
}
is(run(q{SELECT count(DISTINCT result), count(*) FROM run_command_on_placements('reference', 'SELECT sum(id) FROM %s')}),
	'1|3', 'the copies of a reference table have the same IDs');

my $versions = q{SELECT count(DISTINCT result) FROM run_command_on_placements('reference', 'SELECT sum(COLUMN) FROM %s')};
run('ALTER TABLE reference ADD COLUMN at_once bigint DEFAULT snowflake_id()');
is(run($versions =~ s/COLUMN/at_once/r), 3, 'but not in a column that is added with the default');
like($coordinator->complaint('UPDATE reference SET at_once = snowflake_id()', 'shop'), qr/must not be VOLATILE/, 'nor can an UPDATE make them');
run(<<'SQL');
ALTER TABLE reference ADD COLUMN by_row bigint;
SELECT format('UPDATE reference SET by_row = %s WHERE id = %s', snowflake_id(), id) FROM reference \gexec
SQL
is(run($versions =~ s/COLUMN/by_row/r), 1, 'so each is fetched first');
is(run("INSERT INTO orders DEFAULT VALUES RETURNING id \\gset\nSELECT node_id FROM snowflake_decode(:id)", $workers[1]),
	102, 'an ID carries the node that took the statement');

run(<<'SQL');
DELETE FROM orders;
INSERT INTO orders (item) SELECT 'new' FROM generate_series(1, 10);
INSERT INTO orders SELECT snowflake_compose(now() - n * interval '1 day' / 20, 1, 0) FROM generate_series(1, 20000) n;
ANALYZE orders;
SQL
my $explain = 'SET citus.explain_all_tasks = on; EXPLAIN (COSTS OFF)';
is(scalar(() = run("$explain SELECT * FROM orders WHERE $recent") =~ /Index Cond: \(\(id >= /g), 4, "a condition on time uses each shard's key");
is(run("SELECT count(*) FROM orders WHERE $recent"), 10, 'and finds the recent rows');

my $old = "< now() - interval '999 days 1 hour'";
like($coordinator->complaint($_, 'shop'), qr/ERROR: .*(?:STABLE|IMMUTABLE)/, "Citus refuses $_")
  for "DELETE FROM orders WHERE snowflake_to_timestamp(id) $old", 'INSERT INTO orders DEFAULT VALUES RETURNING snowflake_to_timestamp(id)';
is(run("WITH gone AS (DELETE FROM orders WHERE snowflake_to_timestamp(id, 'discord') $old RETURNING snowflake_to_timestamp(id, 'discord')) SELECT count(*) FROM gone"),
	20, 'but takes both with the format named');

is(run(<<'SQL'), "\n3\n100", 'a distributed table gets partitions by time');
CREATE TABLE events (tenant integer, id bigint DEFAULT snowflake_nextval(), PRIMARY KEY (tenant, id)) PARTITION BY RANGE (id);
SELECT create_distributed_table('events', 'tenant');
SELECT count(*) FROM snowflake_create_partitions('events', now() - interval '1 day', now() + interval '1 day', '1 day');
INSERT INTO events SELECT generate_series(1, 100);
SELECT partition AS today FROM snowflake_partitions('events') WHERE now() >= start_at AND now() < end_at \gset
SELECT count(*) FROM :today;
SQL

is(run(<<'SQL'), "1\n50\n1", 'rows leave its default partition, and retention drops one');
CREATE TABLE events_rest PARTITION OF events DEFAULT;
INSERT INTO events SELECT generate_series(1, 50), snowflake_from_timestamp('2020-01-01');
SELECT count(*) FROM snowflake_create_partitions('events', '2020-01-01', '2020-01-02', '1 day');
SELECT count(*) FROM events_20200101;
SELECT count(*) FROM snowflake_drop_partitions('events', '2020-01-02');
SQL

run(q{CREATE TABLE legacy (id bigserial PRIMARY KEY); SELECT create_distributed_table('legacy', 'id'); INSERT INTO legacy DEFAULT VALUES});
like($coordinator->complaint("SELECT snowflake_convert('legacy')", 'shop'), qr/55000: .*undistribute_table/s, 'a distributed table is not converted');
run(q{SELECT undistribute_table('legacy'); SELECT snowflake_convert('legacy'); SELECT create_distributed_table('legacy', 'id')});
is(run('INSERT INTO legacy DEFAULT VALUES; SELECT count(*), max(id) > 1e18 FROM legacy', $workers[0]), '2|t', 'until it is, as the blocker says');

my $added = create_node('worker3');
run('SELECT citus_add_node(' . address($added) . ')');
run($record_format);
is($added->status('node_id, format_recorded, epoch::date', 'shop'), '103|t|2015-01-01', 'a node that is added has its own number, and the format');

my $rows = "SELECT count(*), sum(id), count(*) FILTER (WHERE $recent) FROM orders";
my $before = run($rows);
run(<<"SQL");
SELECT replicate_reference_tables('block_writes');
SELECT citus_move_shard_placement(shardid, nodename, nodeport, ${\ address($added)}, 'force_logical')
FROM (SELECT * FROM citus_shards WHERE table_name = 'orders'::regclass ORDER BY shardid LIMIT 1) AS shard
SQL
is(run('SELECT count(*) FROM citus_shards WHERE table_name = \'orders\'::regclass AND nodeport = ' . $added->port), 1, 'a shard moves there');
is(run($rows), $before, 'with its IDs and their times');
run($ways{'INSERT ... SELECT'}[1] =~ s/TABLE/orders/r, $added);
is(run("SELECT count(*) FROM orders WHERE (snowflake_decode(id)).node_id = 103"), 100, 'and the new node takes inserts');

my $uri = sprintf 'postgresql://%s:%d/shop', $coordinator->host =~ s{/}{%2F}gr, $coordinator->port;
command_like([ 'snowflake_check_fleet', '--citus', $_ ], qr/writable +0 .* 101 .* 102 .* 103 [^\n]*\n\nOK/s, 'the fleet check finds every node')
  for $coordinator->connstr('shop'), $uri, "$uri?application_name=check",
  $uri =~ s{//}{//postgres:pa?ss\@}r, map { $coordinator->connstr('shop') . " password=$_" } 'a\\', 'a\\ ';
$workers[1]->configure('snowflake.node_map', 'worker2 = 101');
command_checks_all([ 'snowflake_check_fleet', '--citus', $uri ], 1, [qr/FAIL: Node ID 101 is shared .* #2 and #3/], [], 'and a node that is shared');
$workers[1]->configure('snowflake.node_map', 'worker2 = 102');

# A base backup of a worker, which takes over half of its shards.
my $clone = $workers[0]->copy('clone', host_name => 'spare', has_streaming => 1);

# Citus looks for the clone's address among the names of the standbys.
$clone->configure('primary_conninfo', $workers[0]->connstr . ' application_name=' . $clone->host);
$workers[0]->await("SELECT state = 'streaming' FROM pg_stat_replication WHERE application_name = '${\ $clone->host}'");
my $clone_id = run('SELECT citus_add_clone_node(' . address($clone) . ', ' . address($workers[0]) . ')');
run("SELECT citus_promote_clone_and_rebalance($clone_id)");
my $in_shards = 'INSERT INTO by_tenant (tenant, item) SELECT tenant, item FROM many';
run(q{CREATE TABLE many (tenant integer, item text); SELECT create_distributed_table('many', 'tenant', colocate_with => 'by_tenant')});
run('INSERT INTO many SELECT generate_series(1, 200000); DELETE FROM by_tenant');
like($clone->complaint('INSERT INTO orders DEFAULT VALUES', 'shop'), qr/55000: .*"spare"/s, 'a clone that is not listed refuses');
$clone->configure('snowflake.node_map', 'spare = 1');
is(run("$in_shards; SELECT count(DISTINCT id) FROM (SELECT id FROM by_tenant OFFSET 0) t"), 200_000, 'and once it is listed, no ID repeats');

done_testing();

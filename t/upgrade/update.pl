# This library on the catalog of each earlier release, and ALTER EXTENSION ... UPDATE from there.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Releases qw(releases);
use Test::More;

my $node = Snowflake::Node->create('main', empty => 1);
$node->sql('CREATE ROLE owner; CREATE ROLE plain');

sub as_owner
{
	my ($sql) = @_;
	return $node->sql(qq{SET ROLE owner; SET search_path = "My IDs", public; $sql}, 'shop');
}

my $schema = <<'SQL';
CREATE SCHEMA "My IDs";
CREATE EXTENSION snowflake SCHEMA "My IDs" VERSION :'release';
SET search_path = public, "My IDs";
CREATE TABLE orders (
	id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
	created_at timestamptz GENERATED ALWAYS AS (snowflake_to_timestamp(id, 'discord')) STORED);
CREATE INDEX ON orders (snowflake_to_code(id, sha256('key')));
CREATE VIEW dated AS SELECT id, snowflake_to_timestamp(id) AS created_at, (snowflake_decode(id)).node_id FROM orders;
CREATE VIEW health AS SELECT * FROM snowflake_status;
CREATE VIEW plans AS SELECT * FROM snowflake_convert_plan('orders');
CREATE TABLE history (LIKE snowflake_status);
CREATE TABLE events (id bigint DEFAULT snowflake_id()) PARTITION BY RANGE (id);
CREATE VIEW spans AS SELECT * FROM snowflake_partitions('events');
SQL

sub works_ok
{
	my ($catalog, $year) = @_;

	is(as_owner(<<"SQL"), "t\n2\nt\n1\n3\nt", "$catalog: defaults, views, generated columns, COPY, partitions and conversion work");
COPY orders (id) FROM STDIN;
$year
\\.
INSERT INTO orders SELECT FROM generate_series(1, 100);
SELECT bool_and(o.created_at = d.created_at) FROM orders o JOIN dated d USING (id);
SELECT count(*) FROM snowflake_create_partitions('events', '$year-01-01', '$year-01-03', '1 day');
SELECT max(end_at) = '$year-01-03' FROM spans;
INSERT INTO history TABLE health RETURNING node_id;
CREATE TABLE public.legacy_$year (id serial PRIMARY KEY);
SELECT count(*) FROM snowflake_convert('legacy_$year') s WHERE s ~ '^ALTER';
INSERT INTO legacy_$year DEFAULT VALUES RETURNING id = snowflake_lastval();
SQL
	like(
		as_owner("SET enable_seqscan = off; EXPLAIN SELECT * FROM dated WHERE created_at > now() - interval '1 hour'"),
		qr/Index Cond: \(id >=/, "$catalog: a condition on time uses the key");
	is(as_owner(<<'SQL'), "t\nt\nt", "$catalog: queries that need newer helpers to use it give their rows");
SELECT count(*) >= 100 FROM dated WHERE (created_at AT TIME ZONE 'Asia/Tokyo')::date >= now() - interval '2 days';
SELECT count(*) >= 200 FROM (TABLE dated UNION ALL TABLE dated) AS both_arms WHERE now() - created_at < '1 hour';
SELECT count(*) = 0 FROM events WHERE snowflake_to_timestamp(id, 'discord') > now();
SQL
	return;
}

my $state = 'SELECT ' . join ', ', map { "(SELECT last_value FROM snowflake_state_$_)" } qw(epoch layout token mark);
my $twitter = $node->sql('CREATE EXTENSION snowflake; SELECT FROM snowflake_setup(); SELECT last_value FROM snowflake_state_layout');
my $version = "SELECT extversion FROM pg_extension WHERE extname = 'snowflake'";

for my $release (releases())
{
	$node->restart('fast', '+1h');
	$node->sql("CREATE DATABASE shop OWNER owner; ALTER DATABASE shop SET snowflake.epoch = 'discord'");
	as_owner("\\set release $release\n$schema");
	works_ok($release, 2040);

	$node->sql(<<'SQL', 'shop');
ALTER DATABASE shop RESET snowflake.epoch;
REVOKE EXECUTE ON FUNCTION "My IDs".snowflake_lastval() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION "My IDs".snowflake_lastval() TO owner;
SQL

	# The name of a sequence that this catalog lacks, with the values of another format.
	$node->sql(<<"SQL", 'shop');
GRANT ALL ON SCHEMA "My IDs" TO plain;
SET ROLE plain;
CREATE SEQUENCE "My IDs".snowflake_state_own_epoch START 1288834974657;
CREATE SEQUENCE "My IDs".snowflake_state_own_layout START $twitter;
SQL
	is(as_owner('SELECT snowflake_id() > 0, snowflake_to_timestamp(0)::date'), 't|2015-01-01', "another role's sequences give $release no format");
	$node->sql('DROP OWNED BY plain', 'shop');

	my $before = as_owner($state);
	is(as_owner("ALTER EXTENSION snowflake UPDATE; $version"), '1.3', "an owner who is no superuser updates $release");
	is(as_owner($state), $before, 'which leaves the record and the mark');
	is(as_owner("SELECT has_function_privilege('plain', 'snowflake_lastval()', 'EXECUTE')"), 'f', 'and a right that was revoked');

	$node->sql('CREATE DATABASE schema_only');
	$node->sql((run_command([ qw(pg_dump --schema-only), $node->connstr('shop') ]))[0], 'schema_only');
	is($node->sql('SELECT "My IDs".snowflake_to_timestamp(0)::date', 'schema_only'), '2015-01-01', 'its format is now part of the schema');

	$node->restart('immediate', '+0');
	like($node->complaint('INSERT INTO orders DEFAULT VALUES', 'shop'), qr/55P03/, 'the mark still refuses a clock that is behind');
	$node->set_clock('+2h');
	works_ok("updated from $release", 2041);
	$node->sql('DROP DATABASE shop; DROP DATABASE schema_only');
}

done_testing();

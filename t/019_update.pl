# This library on a catalog of release 1.0, and ALTER EXTENSION ... UPDATE from there.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

use Digest::SHA qw(sha256_hex);

my %released = reverse split q{ }, slurp_file('test/released.sha256');
is(sha256_hex(slurp_file($_)), $released{$_}, "$_ is as it was released") for sort keys %released;
ok($released{'snowflake--1.0.sql'}, 'the first release is among them');
my ($newest) = reverse sort glob 'snowflake--*--*.sql';
ok((run_command([qw(make -s print-update PG_CONFIG=pg_config)]))[0] . "\n" eq slurp_file($newest), "$newest is what src/sql/ says");

my $node = Snowflake::Node->create('main', empty => 1, clock => '+1h');
$node->sql('CREATE ROLE owner; CREATE ROLE plain');
$node->sql("CREATE DATABASE $_ OWNER owner") for qw(shop fresh);
$node->sql("ALTER DATABASE shop SET snowflake.epoch = 'discord'");

sub as_owner
{
	my ($sql, $database) = @_;
	return $node->sql(qq{SET ROLE owner; SET search_path = "My IDs", public; $sql}, $database // 'shop');
}

as_owner(<<'SQL');
CREATE SCHEMA "My IDs";
CREATE EXTENSION snowflake SCHEMA "My IDs" VERSION '1.0';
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

works_ok('1.0', 2040);

$node->sql(<<'SQL', 'shop');
ALTER DATABASE shop RESET snowflake.epoch;
REVOKE EXECUTE ON FUNCTION "My IDs".snowflake_lastval() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION "My IDs".snowflake_lastval() TO owner;
SQL
my $state = 'SELECT ' . join ', ', map { "(SELECT last_value FROM snowflake_state_$_)" } qw(epoch layout token mark);
my $before = as_owner($state);
my $version = "SELECT extversion FROM pg_extension WHERE extname = 'snowflake'";
is(as_owner("ALTER EXTENSION snowflake UPDATE; $version"), '1.1', 'an owner who is no superuser updates the extension');
is(as_owner($state), $before, 'which leaves the record and the mark');
is(as_owner("SELECT has_function_privilege('plain', 'snowflake_lastval()', 'EXECUTE')"), 'f', 'and a right that was revoked');

$node->restart('immediate', '+0');
like($node->complaint('INSERT INTO orders DEFAULT VALUES', 'shop'), qr/55P03/, 'the mark still refuses a clock that is behind');
$node->set_clock('+2h');
works_ok('updated', 2041);

# Today's sources alone say what a function is: nothing may be left over from an earlier script.
my $members = <<'SQL';
SET search_path = "My IDs";
SELECT pg_describe_object(d.classid, d.objid, 0), obj_description(d.objid, d.classid::regclass::name),
	   pg_get_functiondef(p.oid), pg_get_viewdef(c.oid), c.relacl, s.seqstart, s.seqmin, c.oid = ANY (e.extconfig)
FROM pg_extension e JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = (e.tableoid, e.oid, 'e')
	 LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (d.classid, d.objid)
	 LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (d.classid, d.objid)
	 LEFT JOIN pg_sequence s ON s.seqrelid = c.oid
WHERE e.extname = 'snowflake' ORDER BY 1
SQL
is(as_owner(qq{CREATE SCHEMA "My IDs"; CREATE EXTENSION snowflake SCHEMA "My IDs"; $version}, 'fresh'), '1.1', 'a fresh install is 1.1');
is($node->sql($members, 'shop'), $node->sql($members, 'fresh'), 'and has the same catalog as an updated one');

my @defined = map { slurp_file($_) =~ /^CREATE OR REPLACE FUNCTION (\w+)/mg } glob 'src/sql/{native,shared}/*.sql';
is( join("\n", sort @defined),
	$node->sql(q{SELECT proname FROM pg_proc WHERE proname LIKE 'snowflake%' ORDER BY proname COLLATE "C"}, 'fresh'),
	'each of its functions stands once under src/sql/');

done_testing();

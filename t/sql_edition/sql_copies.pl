# The SQL edition when the clock moves, and in standbys, dumps and templates.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::SqlEdition qw(as_owner create_node script);
use Test::More;

my $node = create_node('main', clock => '+1h');
my $behind = qr/55P03: .*clock is behind.*DETAIL: .*wait would be.*HINT: .*snowflake_reset/s;
my $above = 'SELECT snowflake_id() > max(id) FROM orders';
$node->sql(as_owner('CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_id()); INSERT INTO orders DEFAULT VALUES'));

is($node->sql(<<'SQL'), "t\nt", 'IDs have the time of their call, and count from 0 in each tick');
CREATE TEMP TABLE issued AS SELECT clock_timestamp() AS before, snowflake_id() AS id, clock_timestamp() AS after FROM generate_series(1, 3000);
SELECT bool_and(snowflake_to_timestamp(id) BETWEEN date_trunc('milliseconds', before) AND after) FROM issued;
SELECT bool_and(whole) FROM (SELECT max(sequence) = count(*) - 1 AS whole FROM issued, snowflake_decode(id) GROUP BY created_at) AS ticks;
SQL

$node->sql('INSERT INTO orders DEFAULT VALUES');
$node->set_clock('+3599.5');
is($node->sql($above), 't', 'a short step back is waited out');
$node->set_clock('+3000');
like($node->refusal, $behind, 'a long one is refused');
is($node->status("problem, clock_behind > '5min'"), 'could not generate ID because the system clock is behind|t', 'and shows in the status');
like($node->complaint("SET snowflake.max_wait = 'soon'; SELECT snowflake_id()"), qr/22023: .*HINT/s, 'a bad max_wait is named');
for my $mode (qw(fast immediate))
{
	$node->restart($mode);
	like($node->refusal, $behind, "also after a stop that is $mode");
}
$node->set_clock('+3610');
$node->sql('INSERT INTO orders DEFAULT VALUES');

is($node->sql(<<'SQL'), 't', 'an emptied lease waits out a mark that is less than a second ahead');
SELECT clock_timestamp() + '0.9s' AS mark \gset
SELECT setval('snowflake_state_mark', (extract(epoch FROM :'mark' - timestamptz '2000-01-01Z') * 1e6)::bigint),
	   setval('snowflake_state_lease', 0, false), setval('snowflake_state_counter', 0, false) \gset
SELECT snowflake_to_timestamp(snowflake_id()) >= :'mark';
SQL

my $standby = $node->copy('standby', has_streaming => 1);
like($standby->refusal, qr/25006/, 'a standby issues no ID');
like($standby->complaint('SELECT snowflake_advance(0)'), qr/25006: .*HINT/s, 'and is not advanced');
is($standby->sql('SELECT problem, node_id, count(snowflake_to_timestamp(id)) FROM snowflake_status, orders GROUP BY 1, 2'),
	'cannot generate ID on a standby|1|3', 'but decodes, and has a status');
$node->set_clock('+2h');
$node->sql('INSERT INTO orders DEFAULT VALUES');
$node->wait_for_catchup($standby);
$standby->promote;
$standby->set_clock('+6600');
like($standby->refusal, $behind, 'once promoted, it refuses a clock that is behind its rows');
$standby->set_clock('+7210');
is($standby->sql($above), 't', 'and then goes on above them, with no setup');

for my $sequence (map { "snowflake_state_$_" } qw(counter lease))
{
	my $file = $standby->data_dir . '/' . $standby->sql("SELECT pg_relation_filepath('$sequence')");
	$standby->stop;
	truncate $file, $_ or BAIL_OUT("could not zero $file: $!") for 0, 8192;
	$standby->start;
	like($standby->refusal . $standby->status('problem'), qr/55000: .*cannot be read.*HINT: .*installer.*cannot be read\z/s, "a $sequence that a failover lost is refused");
	is($standby->sql(as_owner(script() . $above)), 't', 'until the installer has run');
}
$standby->stop;

$node->sql(as_owner(<<'SQL'));
CREATE TABLE dated (
	id bigint DEFAULT snowflake_id() CHECK (snowflake_to_timestamp(id) > '2020-01-01'),
	made timestamptz GENERATED ALWAYS AS (snowflake_to_timestamp(id, '2010-11-04 01:42:54.657', '41/10/12')) STORED,
	is_new boolean GENERATED ALWAYS AS (id > snowflake_from_timestamp('2020-01-01Z', 'twitter') + snowflake_compose('2015-01-01Z', 0, 0, 'discord')) STORED);
CREATE FUNCTION all_dated() RETURNS SETOF dated LANGUAGE sql AS 'TABLE public.dated';
INSERT INTO dated DEFAULT VALUES;
SQL
$node->sql('CREATE DATABASE templated TEMPLATE postgres OWNER owner', 'template1');
$node->sql("CREATE DATABASE restored OWNER owner");
my ($dump) = run_command([ 'pg_dump', $node->connstr('postgres') ]);
$node->sql(as_owner('ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO app;') . "\n$dump", 'restored');
is($node->sql('SELECT all_dated()', 'restored'), $node->sql('SELECT all_dated()'), 'checks and generated columns restore, also ahead of other functions');
$node->set_clock('+0');
for my $copy (qw(templated restored))
{
	like($node->refusal($copy), qr/55000: .*no node ID/, "a $copy database does not take its original's node ID");
	$node->sql(as_owner('SELECT snowflake_setup(2)'), $copy);
	like($node->refusal($copy), $behind, 'but keeps its mark');
}
is($node->sql("SELECT has_sequence_privilege('app', 'snowflake_state_counter', 'UPDATE')", 'restored'), 'f', 'setting up closes what a restore opened');

$node->sql(as_owner('SELECT snowflake_reset()'), 'restored');
is($node->sql("SELECT node_id, created_at <= clock_timestamp() FROM snowflake_decode(snowflake_id())", 'restored'), '2|t', 'a reset pulls IDs back to the clock');
my $ahead = "snowflake_compose(clock_timestamp() + '%s', 1023, 4095)";
is($node->sql(as_owner(sprintf "SELECT $ahead AS id \\gset\nSELECT snowflake_advance(:id); SELECT snowflake_id() > :id", '0.3s'), 'restored'), "\nt", 'an advance is waited for');
is($node->sql(as_owner("SELECT snowflake_id() AS id \\gset\nSET snowflake.max_wait = 0; SELECT snowflake_advance(:id - 4194304); SELECT snowflake_id() > :id"), 'restored'),
	"\nt", 'one to an old ID stalls nobody');
like($node->complaint(as_owner(sprintf "SELECT snowflake_advance($ahead)", '2h'), 'restored'), qr/22008: .*force => true/s, 'one far ahead needs force');
$node->sql(as_owner(sprintf "SELECT snowflake_advance($ahead, true)", '2h'), 'restored');
$node->restart('immediate');
like($node->refusal('restored'), $behind, 'and then outlasts a crash');

is($node->sql(as_owner(<<'SQL'), 'restored'), "\n\n3|2015-01-01", 'a reset can forget the format');
SELECT snowflake_reset(forget_format => true);
SELECT snowflake_setup(3, 'discord');
SELECT (snowflake_decode(snowflake_id())).node_id, snowflake_to_timestamp(0)::date;
SQL

# An altered unlogged sequence comes back from a crash with the value that it had then.
$node->sql('CREATE DATABASE altered');
my $last_id = $node->sql(script('--core') . <<'SQL', 'altered');
SELECT snowflake_setup(1, 'twitter', 'time=35, node=10, sequence=12, tick=1s'), snowflake_id() \gset
ALTER SEQUENCE snowflake_state_counter CACHE 1;
CREATE TABLE kept AS SELECT snowflake_id() AS id;
TABLE kept;
SQL
$node->restart('immediate');
$node->set_clock($node->sql("SELECT extract(epoch FROM snowflake_to_timestamp($last_id) - now())", 'altered'));
is($node->sql("SET snowflake.max_wait = '1min'; SELECT snowflake_id() > $last_id", 'altered'), 't', 'a counter that a crash has set back is not used');

done_testing();

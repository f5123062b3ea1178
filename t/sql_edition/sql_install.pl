# Installing and upgrading the SQL edition, and what other roles can do with it.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Session qw(answer);
use Snowflake::SqlEdition qw(as_owner create_node script);
use Test::More;

my $node = create_node('main', real_clock => 1);

sub new_database
{
	my ($name, $setup) = @_;

	$node->sql("CREATE DATABASE $name OWNER owner");
	$node->sql(as_owner($setup), $name) if $setup;
	return $name;
}

my $host = new_database('host', join q{}, map { "ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO app, PUBLIC;" } qw(TABLES SEQUENCES FUNCTIONS TYPES));
{
	local $ENV{PGOPTIONS} = '-c role=owner';
	command_like([ 'sh', '-c', 'scripts/sql-edition | psql -X -1 "$0"', $node->connstr($host) ], qr/\ADO\n\z/, "the README's pipe installs it");
}
like($node->refusal($host), qr/55000: .*no node ID.*DETAIL: .*0 to 1023.*HINT: .*snowflake_setup/s, 'it issues nothing before it is set up');
is($node->status('problem IS NOT NULL, node_id, format_recorded', $host), 't||f', 'as its status says');

for my $case ([ '1024', '22023' ], [ '-2', '22023' ], [ 'NULL', '22004' ], [ "1, 'mastodon'", '22023' ], [ "1, '2999-01-01'", '55000' ],
	[ "1, '0', '30/10/12'", '2200H' ], [ "1, '1 Jan 2015'", '22023' ])
{
	like($node->complaint(as_owner("SELECT snowflake_setup($case->[0])"), $host), qr/$case->[1]: .*DETAIL: .*HINT: /s, "snowflake_setup($case->[0]) is refused");
}
is($node->status('format_recorded', $host), 'f', 'and records nothing');

my $early = $node->session($host);
answer($early, 'PREPARE first AS SELECT snowflake_to_timestamp(0)::date, snowflake_from_timestamp($$2015-01-01$$) = 0; EXECUTE first');
$node->sql(as_owner(<<'SQL'), $host);
SELECT snowflake_setup(5, 'discord');
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_id(), made timestamptz GENERATED ALWAYS AS (snowflake_to_timestamp(id, 'discord')) STORED);
CREATE VIEW dated AS SELECT id, made, d.* FROM orders, snowflake_decode(id) d, snowflake_status;
SQL
is(answer($early, 'EXECUTE first'), '2015-01-01|t', 'a plan from before the format was chosen follows it');
like($node->complaint(as_owner("SELECT snowflake_setup(5, $_)"), $host), qr/55000: the format differs/, "another format is refused: $_")
  for "'twitter'", "layout => 'instagram'";

my $use = 'INSERT INTO orders DEFAULT VALUES; SELECT node_id, made = created_at FROM dated ORDER BY id DESC LIMIT 1';
is(answer($early, "SET ROLE app; $use"), '5|t', 'an application role inserts and decodes');
for my $attempt (
	'SELECT snowflake_setup(2)', 'SELECT snowflake_advance(0)', 'SELECT snowflake_reset()', "SELECT snowflake_internal_skip_ticks('snowflake_state_lease', snowflake_internal_planned_node(), 0, 0, 0)",
	'SELECT snowflake_internal_id_under_lock(snowflake_internal_planned_node())', 'SELECT snowflake_internal_replan()',
	'SELECT snowflake_internal_write_home(2, NULL, NULL)', 'SELECT snowflake_internal_write_chosen(NULL)', 'REFRESH MATERIALIZED VIEW snowflake_node.snowflake_internal_home WITH NO DATA',
	"SELECT nextval('snowflake_state_counter')", map { "SELECT setval('snowflake_state_$_', 1)" } qw(epoch layout token mark counter lease server spare))
{
	like($node->complaint("SET ROLE app; BEGIN; $attempt", $host), qr/42501/, "but whatever the default privileges, it may not $attempt");
}
answer($early, 'BEGIN; SELECT snowflake_id(), * FROM snowflake_status');
is($node->sql("SET lock_timeout = '10s'; $use", $host), '5|t', 'nor does its open transaction hold others up');
answer($early, 'ROLLBACK');
like($node->complaint('BEGIN READ ONLY; SELECT snowflake_id()', $host), qr/25006/, 'a read-only transaction gets no ID');

$node->sql(as_owner('BEGIN; SELECT snowflake_setup(6); SELECT snowflake_id(); ROLLBACK'), $host);
is(answer($early, $use) . $node->sql($use, $host), '5|t5|t', 'a new node ID that is rolled back leaves the old one');
$node->sql(as_owner('SELECT snowflake_setup(6)'), $host);
is(answer($early, "BEGIN; $use"), '6|t', 'an open connection follows a new node ID');
$node->sql(as_owner('SELECT snowflake_setup(7)'), $host);
is(answer($early, "$use; COMMIT"), '7|t', 'and so does an open transaction');

# Each would be picked over PostgreSQL's own, and fail the call.
my $traps = join q{}, map { "CREATE FUNCTION trap.$_ RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 1';" } 'nextval(regclass)',
  'clock_timestamp()', 'setval(regclass, bigint)', 'pg_sequence_last_value(regclass)', 'to_timestamp(float8)', 'two(bigint, integer)', 'two(bigint, bigint)';
$traps .= "CREATE OPERATOR trap.$_ (function = trap.two, leftarg = bigint, rightarg = integer);"
  . "CREATE OPERATOR trap.$_ (function = trap.two, leftarg = bigint, rightarg = bigint);" for '<', '=', '>>', '&', '#', '+', '*';
is($node->sql(<<"SQL", $host), "2000\n7\n\nt", "no function trusts the caller's search_path");
CREATE SCHEMA trap; $traps CREATE DOMAIN trap.text AS integer; CREATE TEMP TABLE pg_class (); CREATE TEMP TABLE pg_database ();
SET search_path = trap, pg_temp, pg_catalog;
SELECT count(DISTINCT public.snowflake_to_timestamp(public.snowflake_id())::varchar || n) FROM generate_series(1, 2000) n;
SELECT (public.snowflake_decode(public.snowflake_compose(now(), 7, 0, 'discord'))).node_id;
SELECT public.snowflake_setup(7);
SELECT public.snowflake_from_timestamp(now()) IS NOT NULL FROM public.snowflake_status WHERE problem IS NULL;
SQL

my $state = 'SELECT ' . join ', ', map { "(SELECT last_value FROM snowflake_state_$_)" } qw(epoch layout token mark);
$node->sql(as_owner(<<'SQL'), $host);
REVOKE EXECUTE ON FUNCTION snowflake_json_safe FROM PUBLIC, app;
GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO app;
CREATE FUNCTION snowflake_internal_obsolete() RETURNS integer RETURN 1;
CREATE OR REPLACE FUNCTION snowflake_id() RETURNS bigint RETURN 1;
SQL
my $before = $node->sql($state, $host);
is($node->complaint(as_owner(script()), $host) . $node->sql($state, $host), $before, 'running it again is quiet, and keeps the state');
is(answer($early, $use), '7|t', 'it replaces the functions under open connections, defaults and views');
is(answer($early, <<'SQL'), 'f|f|', 'keeps a revoked right, closes the state again, and drops old helpers');
SELECT has_function_privilege('snowflake_json_safe(jsonb, text[])', 'EXECUTE'), has_sequence_privilege('snowflake_state_counter', 'USAGE'),
	   to_regproc('snowflake_internal_obsolete')
SQL
$early->quit;

my ($idle, $peak) = $node->sql(<<'SQL', $host) =~ /(\d+)/g;
\set peak 'SELECT substring(pg_read_file($$/proc/self/status$$) FROM $$VmHWM:\\s*(\\d+)$$)'
:peak;
SELECT FROM snowflake_json_safe((repeat('[', 400) || to_jsonb(repeat('x', 1000000)) || repeat(']', 400))::jsonb);
:peak;
SQL
cmp_ok($peak - $idle, '<', 50_000, 'a megabyte of JSON that is 400 levels deep takes less than 50 of memory');

like($node->complaint("SELECT snowflake_to_code(1, sha256('key'))", $host), qr/55000: .*HINT: .*CREATE EXTENSION pgcrypto/s, 'codes ask for pgcrypto');
is($node->sql(as_owner("CREATE SCHEMA tools; CREATE EXTENSION pgcrypto SCHEMA tools; SELECT snowflake_from_code(snowflake_to_code(1, sha256('key')), sha256('key'))"), $host),
	1, 'which may be in any schema');

my $closed = new_database('closed', 'ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC');
$node->sql(as_owner(join(q{}, map { "SET $_; " } $node->lax_strings) . script('--schema', ' "My IDs; &%s" ') . 'SELECT "My IDs; &%s".snowflake_setup(2)'), $closed);
is($node->sql(<<'SQL', $closed), "2|\n5", 'an odd schema stays a name, and closed default privileges lock nobody out');
CREATE TABLE legacy (id serial PRIMARY KEY);
SET search_path = "My IDs; &%s", public;
SET ROLE app;
SELECT (snowflake_decode(snowflake_id())).node_id, problem FROM snowflake_status;
RESET ROLE;
SELECT count(*) FROM snowflake_convert_tables();
SQL

is($node->sql(<<'SQL', $closed), 'adopt adopt_plan convert convert_plan convert_tables convert_tables_plan create_partitions drop_partitions keys partitions revert_tables widen widen_abort widen_plan widen_progress widen_status',
SELECT string_agg(substr(proname, 11), ' ' ORDER BY proname) FROM pg_proc
WHERE (proname ~ '^snowflake_(?!internal_home_row)' OR pronamespace = 'snowflake_private'::regnamespace) AND NOT has_function_privilege('app', oid, 'EXECUTE')
SQL
	'but the tools respect them');
is($node->sql(<<'SQL', $closed), 1, 'and a grant on a tool is all that its caller needs');
SET search_path = "My IDs; &%s";
CREATE TABLE public.events (id bigint) PARTITION BY RANGE (id);
CREATE TABLE public.all_events PARTITION OF public.events DEFAULT;
GRANT EXECUTE ON FUNCTION snowflake_partitions TO app;
SET ROLE app;
SELECT count(*) FROM snowflake_partitions('public.events');
SQL

my $open = new_database('open', 'GRANT CREATE ON SCHEMA public TO app');
$node->sql('SET ROLE app; ' . $traps =~ s/trap\./public./gr . as_owner(script() . 'SELECT snowflake_setup(1)'), $open);
like($node->sql('SELECT pg_catalog.max(snowflake_to_timestamp(snowflake_id())) FROM generate_series(1, 2000)', $open), qr/^20/,
	"the installation binds none of another role's operators");

like($node->complaint(as_owner(script()), new_database('taken', 'CREATE FUNCTION snowflake_id() RETURNS bigint RETURN 1')),
	qr/42723: function public.snowflake_id\(\) exists/, "a function of the user's is not replaced");
like($node->complaint(as_owner(script('--schema=Other')), $closed), qr/42710: .*in schema "My IDs/, 'a second copy is refused');
like($node->complaint(script(), $host), qr/42501: .*belongs to another role.*owner/s, "so is another role's upgrade");
like($node->complaint('CREATE EXTENSION snowflake; ' . script('--schema', 'plain'), new_database('native')), qr/42710: .*has the extension/, 'and a database with the extension');
my $squatted = new_database('squatted', 'GRANT CREATE ON SCHEMA public TO app');
like($node->complaint('SET ROLE app; CREATE FUNCTION snowflake_internal_seal(bigint, integer) RETURNS bigint RETURN 0; RESET ROLE; ' . script(), $squatted),
	qr/42501: snowflake_internal_seal belongs to another role/, "and a schema with another role's function of its name");
my $count = "SELECT count(*) FILTER (WHERE proname ~ '^snowflake_'), to_regnamespace('snowflake_private') FROM pg_proc";
my $core = new_database('core', script('--core') . 'SELECT snowflake_setup(1)');
is($node->sql("SELECT snowflake_id() > 0, snowflake_version(), to_regproc('snowflake_convert'), to_regnamespace('snowflake_private')", $core), 't|1.3||',
	'--core issues IDs, and has no tools');
$node->sql(as_owner(script() . script('--core')), $core);
is($node->sql('SELECT count(*) FROM snowflake_convert_tables_plan()', $core), 0, 'they can be added, and --core then leaves them');

cmp_ok(length script(qw(--schema snowflake --core)), '<=', 100_000, '--core takes at most 100 kB');
cmp_ok(length script(qw(--schema snowflake --core --partitions)), '<=', 150_000, 'and 150 kB with --partitions');
is(join(q{}, grep { !/-- part of snowflake/ } script(qw(--core --partitions)) =~ /\n(.*-- .*)/g), q{}, 'no comment of the source is printed');

my $with_partitions = as_owner(script(qw(--core --partitions)));
my $tools = q{SELECT string_agg(substr(proname, 11), ' ' ORDER BY proname) FROM pg_proc WHERE proname ~ '^snowflake_(.*partitions|adopt)$'};
my $sliced = new_database('sliced', "$with_partitions SELECT snowflake_setup(1);" . script('--core') . $with_partitions);
is($node->sql($tools, $sliced), 'create_partitions drop_partitions partitions', '--partitions adds those functions alone, and can be run again');
is($node->sql(as_owner(<<'SQL'), $sliced), "1\nevents_20240101\nevents_20240101\n0", 'they make a partition, move a row there, and drop it');
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_id()) PARTITION BY RANGE (id);
CREATE TABLE others PARTITION OF events DEFAULT;
INSERT INTO events VALUES (snowflake_id_at('events', '2024-01-01 12:00Z'));
SELECT count(*) FROM snowflake_create_partitions('events', '2024-01-01Z', '2024-01-02Z', '1 day');
SELECT tableoid::regclass FROM events;
SELECT snowflake_drop_partitions('events', now());
SELECT count(*) FROM events;
SQL
is($node->sql(as_owner(script()) . "$with_partitions $tools; SELECT count(*) FROM snowflake_adopt_plan()", $sliced),
	"adopt create_partitions drop_partitions partitions\n0", 'the other tools can be added, and --partitions then leaves them');

my $older = as_owner(q{CREATE OR REPLACE FUNCTION snowflake_version() RETURNS text RETURN '0.9';});
like($node->complaint($older . $with_partitions, $sliced), qr/55000: .*another release/, 'unless they are of another release');
like($node->complaint($older . script('--core'), new_database('dated', $with_partitions)), qr/55000: .*HINT: .*--partitions/s,
	'--core alone refuses the partition functions of another release');
is($node->sql("$with_partitions SELECT snowflake_version();" . script('--uninstall') . $count, 'dated'), "1.3\n0|", '--partitions upgrades them, and --uninstall removes them');

$node->sql(as_owner(<<'SQL'), $core);
CREATE TABLE orders (id bigint DEFAULT snowflake_id());
CREATE INDEX by_time ON orders (snowflake_to_timestamp(id, 'twitter'));
CREATE SEQUENCE snowflake_state_id_seq;
CREATE VIEW health AS TABLE snowflake_status;
CREATE FUNCTION snowflake_decode(id text) RETURNS integer RETURN 7;
SQL
$before = $node->sql($count, $core);
like($node->complaint(as_owner(script('--uninstall')), $core), qr/2BP01: .*default value for column id of table public.orders\nindex public.by_time\nview public.health\nHINT: .*snowflake_revert_tables/s,
	'--uninstall names what depends on it');
is($node->sql($count, $core), $before, 'and removes nothing');
$node->sql(as_owner('DROP VIEW health; DROP TABLE orders;' . script('--uninstall')), $core);
is($node->sql("$count; SELECT count(*), to_regnamespace('snowflake_node') FROM pg_class WHERE relname ~ '^snowflake_'", $core), "1|\n1|", "without those it removes all but the user's own");
like($node->complaint(as_owner(script('--uninstall')), $core), qr/42704: .*HINT: /s, 'and a second time says that nothing is there');

command_checks_all([ 'scripts/sql-edition', @{$_} ], 2, [qr/\A\z/], [qr/error|Usage/], "the script refuses @{$_}")
  for ['--schema'], [qw(--schema --core)], [ '--schema', q{a'b} ], [ '--schema', 'a$b' ], [ '--schema', 'pg_x' ], [ '--schema', 'Snowflake_Private' ], [ '--schema', 'snowflake_node' ], [ '--schema', 'x' x 64 ], ['--other'],
  [ '--core', '--uninstall' ], [ '--partitions', '--uninstall' ];

done_testing();

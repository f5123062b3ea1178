# From the SQL edition of release 1.1: an upgrade under inserts, its dumps, and the move to the extension.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Catalog qw(catalog_of);
use Snowflake::Load qw(start_load stop_loads);
use Snowflake::Node;
use Snowflake::Scripts qw(on_every);
use Snowflake::Session qw(answer begin_query);
use Snowflake::SqlEdition qw(as_owner script);
use Test::More;

my $releases = $ENV{RELEASES} or plan(skip_all => 'release 1.1 comes from its commit, and there is no git history here');
my ($old_script) = run_command(["$releases/1.1/tree/scripts/sql-edition"]);

my $node = Snowflake::Node->create('main', empty => 1, real_clock => 1, node_id => 9);
$node->sql('CREATE ROLE owner; CREATE ROLE app; ALTER DATABASE postgres OWNER TO owner');
$node->sql("CREATE DATABASE $_ OWNER owner") for qw(fresh restored restored_schema ungranted moved native overlap margin converted);
$node->sql(as_owner(script()), 'fresh');
$node->sql('CREATE EXTENSION snowflake', 'native');
$node->sql(as_owner("$old_script\n"), $_) for qw(postgres moved);
$node->sql(as_owner(<<'SQL'));
SELECT snowflake_setup(5, 'discord');
CREATE EXTENSION pgcrypto;
CREATE TABLE orders (
	id bigint PRIMARY KEY DEFAULT snowflake_id(), client text,
	made timestamptz GENERATED ALWAYS AS (snowflake_to_timestamp(id, 'discord')) STORED,
	code text GENERATED ALWAYS AS (snowflake_to_code(id, sha256('key'))) STORED);
CREATE TABLE events (id bigint) PARTITION BY RANGE (id);
CREATE VIEW spans AS SELECT * FROM snowflake_partitions('events');
CREATE VIEW plans AS SELECT * FROM snowflake_convert_tables_plan();
INSERT INTO orders (client) SELECT 'first' FROM generate_series(1, 100);
SQL
my $rows = 'SELECT *, snowflake_to_timestamp(id) FROM orders ORDER BY id LIMIT 100';
my $expected = $node->sql($rows);
my ($dump) = run_command([ 'pg_dump', $node->connstr('postgres') ]);
my ($data) = run_command([ qw(pg_dump --data-only), $node->connstr('postgres') ]);
my $node_id = 'SELECT (snowflake_decode(snowflake_id())).node_id';

my $tools = <<'SQL';
BEGIN;
CREATE TABLE legacy (id serial PRIMARY KEY);
SELECT (SELECT count(*) > 0 FROM plans), (SELECT count(*) FROM snowflake_create_partitions('events', '2040-01-01Z', '2040-01-03Z', '1 day'));
SELECT count(*), (SELECT count(*) FROM snowflake_convert('legacy')) FROM spans;
ROLLBACK;
SQL
my $tools_work = "t|2\n2|5";
my $open = $node->session;
answer($open, $tools);

my @loads = map { start_load($node, "client $_") } 1 .. 3;
for my $what ('the upgrade', 'running it again')
{
	is($node->complaint(as_owner(script())), q{}, "$what is quiet");
	my $highest = $node->sql('SELECT max(id) FROM orders');
	$node->await("SELECT count(DISTINCT client) = 3 FROM orders WHERE id > $highest");
	is(answer($open, $tools), $tools_work, 'and the tools work in a connection that had used the old ones');
}
is(stop_loads($node, @loads), q{}, 'no insert failed or repeated an ID');
$open->quit;
is($node->sql('SELECT array_agg(DISTINCT node_id) FROM orders, snowflake_decode(id)'), '{5}', 'the node stays');
is_deeply((map { [ grep { !/^RETURN .*::public.snowflake_internal_node$/ } @{ catalog_of($node, $_) } ] } qw(postgres fresh)),
	'and the catalog is that of a fresh install, but for the node');

$node->sql('TRUNCATE orders');
$node->sql($data);
is($node->sql("$rows; $node_id"), "$expected\n5", 'a data-only dump of 1.1 restores into it');

# A call of 1.1 waits at its lock while the upgrade commits, and goes on in 1.1's code beside calls of 1.2.
my ($upgrader, @callers) = map { $node->session('overlap') } 1 .. 4;
my $bulk = 'INSERT INTO issued SELECT snowflake_id() FROM generate_series(1, 30000)';
$node->sql(as_owner("$old_script; SELECT snowflake_setup(3); CREATE TABLE issued (id bigint)"), 'overlap');
my $old_snapshot = $node->session('overlap');
answer($old_snapshot, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
my $file = PostgreSQL::Test::Utils::tempdir() . '/upgrade.sql';
append_to_file($file, script());
answer($upgrader, "SET ROLE owner; BEGIN; \\i $file\n");
begin_query($_, $bulk) for @callers[ 0, 1 ];
$node->await_waiters(2, 'Lock');
answer($upgrader, 'COMMIT');
begin_query($callers[2], $bulk);
is(join(q{}, map { answer($_) } @callers) . $node->sql('SELECT count(DISTINCT id), min(id >> 12 & 1023), max(id >> 12 & 1023) FROM issued', 'overlap'),
	'90000|3|3', 'old and new calls overlap with no repeat');
$node->sql("SELECT snowflake_advance(snowflake_from_timestamp(now() + '0.5s'))", 'overlap');
like(answer($old_snapshot, 'INSERT INTO issued VALUES (snowflake_id()) RETURNING id'), qr/\A\d+\z/, 'a transaction that is older than the upgrade can wait for an ID');
$_->quit for $upgrader, $old_snapshot, @callers;

$node->sql(as_owner("$old_script; SELECT snowflake_setup(3, 'discord'); SELECT snowflake_id();" . on_every(sequence => 'SELECT nextval(%L)') . script()), 'margin');
like($node->refusal('margin'), qr/55000: .*no node ID/, 'a token that a script has moved gives no node ID');
is($node->sql("SELECT snowflake_setup(3); $node_id, snowflake_to_timestamp(0)::date", 'margin'), "\n3|2015-01-01", 'and a setup finds the format');

$node->sql(as_owner(<<"SQL" . script()), 'converted');
$old_script;
SELECT snowflake_setup(4);
CREATE TABLE issues (id serial PRIMARY KEY, author_id integer);
SELECT snowflake_convert_tables();
INSERT INTO issues DEFAULT VALUES;
SQL
is($node->sql('SELECT kind, object FROM snowflake_convert_tables_plan()', 'converted'), 'risk|public.issues.author_id', 'the audit finds what a conversion of 1.1 missed');
$node->sql(as_owner('SELECT snowflake_revert_tables();' . script('--uninstall')), 'converted');
is($node->sql("INSERT INTO issues DEFAULT VALUES; SELECT max(id) = lastval(), pg_get_serial_sequence('issues', 'id') FROM issues", 'converted'),
	't|public.issues_id_seq', 'and a revert takes up the sequence that it left');

$node->sql($dump, 'restored');
$node->sql(as_owner(script() . 'SELECT snowflake_setup(6)'), 'restored');
is($node->sql("$rows; $tools", 'restored'), "$expected\n$tools_work", 'a dump of 1.1 restores, and is upgraded');

($dump) = run_command([ qw(pg_dump -n public), $node->connstr('postgres') ]);
$node->sql(as_owner('CREATE EXTENSION pgcrypto'), 'restored_schema');
$node->sql($dump =~ s/^CREATE SCHEMA public;//mr, 'restored_schema');
$node->sql(as_owner('SELECT snowflake_setup(7); INSERT INTO orders DEFAULT VALUES'), 'restored_schema');
is($node->sql($rows, 'restored_schema'), $expected, "a dump of the users' schema alone restores, and takes inserts");
$node->sql(as_owner(script()), 'restored_schema');
is($node->sql($tools, 'restored_schema'), $tools_work, 'and the installer gives it the helpers back');

($dump) = run_command([ qw(pg_dump -x -O), $node->connstr('postgres') ]);
$node->sql(as_owner("ALTER DEFAULT PRIVILEGES GRANT CREATE ON SCHEMAS TO app;\n$dump\n;SELECT public.snowflake_setup(8)"), 'ungranted');
is($node->sql("SET ROLE app; SELECT count(*), has_schema_privilege('snowflake_private', 'CREATE') FROM snowflake_partitions('events')", 'ungranted'),
	'0|f', "after a restore without privileges, the setup gives the helpers' schema its own");

$node->sql('CREATE SCHEMA snowflake_private AUTHORIZATION app', 'moved');
like($node->complaint(script('--to-extension'), 'moved'), qr/42P06: .*belongs to app/s, "the move leaves another role's schema of that name alone");
$node->sql('DROP SCHEMA snowflake_private', 'moved');

for my $case ([ 'moved', '1.1 moves straight' ], [ 'postgres', 'an upgraded database moves' ])
{
	$node->sql(script('--to-extension'), $case->[0]);
	is_deeply(catalog_of($node, $case->[0]), catalog_of($node, 'native'), "$case->[1] to the extension, and has its catalog");
}
is($node->sql("$rows; $tools"), "$expected\n$tools_work", 'where its rows and the tools work');

done_testing();

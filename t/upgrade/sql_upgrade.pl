# From the SQL edition of each earlier release: an upgrade under inserts, its dumps, and the move to the extension.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Catalog qw(catalog_of);
use Snowflake::Client;
use Snowflake::Node;
use Snowflake::Releases qw(sql_edition_of sql_releases);
use Snowflake::Scripts qw(on_every);
use Snowflake::Session qw(answer);
use Snowflake::SqlEdition qw(as_owner script);
use Test::More;

my $directory = PostgreSQL::Test::Utils::tempdir();
my $rows = 'SELECT *, snowflake_to_timestamp(id) FROM orders ORDER BY id LIMIT 100';
my $node_id = 'SELECT (snowflake_decode(snowflake_id())).node_id';
my $schema = <<'SQL';
SELECT snowflake_setup(5, 'discord');
CREATE EXTENSION pgcrypto;
CREATE TABLE orders (
	id bigint PRIMARY KEY DEFAULT snowflake_id(),
	made timestamptz GENERATED ALWAYS AS (snowflake_to_timestamp(id, 'discord')) STORED,
	code text GENERATED ALWAYS AS (snowflake_to_code(id, sha256('key'))) STORED);
CREATE TABLE events (id bigint) PARTITION BY RANGE (id);
CREATE VIEW spans AS SELECT * FROM snowflake_partitions('events');
CREATE VIEW plans AS SELECT * FROM snowflake_convert_tables_plan();
INSERT INTO orders SELECT FROM generate_series(1, 100);
SQL
my $tools = <<'SQL';
BEGIN;
CREATE TABLE legacy (id serial PRIMARY KEY);
SELECT (SELECT count(*) > 0 FROM plans), (SELECT count(*) FROM snowflake_create_partitions('events', '2040-01-01Z', '2040-01-03Z', '1 day'));
SELECT count(*), (SELECT count(*) FROM snowflake_convert('legacy')) FROM spans;
ROLLBACK;
SQL
my $tools_work = "t|2\n2|5";
my $grants = 'REVOKE EXECUTE ON FUNCTION snowflake_json_safe, snowflake_convert FROM PUBLIC; GRANT EXECUTE ON FUNCTION snowflake_convert TO app;';

sub dump_of
{
	my ($node, @options) = @_;

	return (run_command([ 'pg_dump', @options, $node->connstr('postgres') ]))[0];
}

# Three clients insert while the upgrade runs.  The table takes duplicates, so that a repeat is not taken for a failure.
sub upgrade_under_inserts
{
	my ($node, $release) = @_;
	my $script = "$directory/$release.sql";

	$node->sql(as_owner('CREATE TABLE issued (id bigint DEFAULT snowflake_id(), client integer DEFAULT pg_backend_pid())'));
	append_to_file($script, <<'SQL' x 10_000);
INSERT INTO issued SELECT FROM generate_series(1, 200);
SELECT to_regclass('stop') IS NOT NULL AS stops, pg_sleep(0.02) \gset
\if :stops
	\q
\endif
SQL
	my @clients = map { Snowflake::Client->start(connstr => $node->connstr('postgres'), script => $script, log => "$script.$_") } 1 .. 3;

	$node->await('SELECT count(DISTINCT client) = 3 FROM issued');
	is($node->complaint(as_owner(script())), q{}, "$release: the upgrade is quiet");
	my $highest = $node->sql('SELECT max(id) FROM issued');
	$node->await("SELECT count(DISTINCT client) = 3 FROM issued WHERE id > $highest");
	$node->sql('CREATE TABLE stop ()');
	is(scalar(grep { @{ ($_->finish)[1] } > 1 } @clients), 0, 'no client fails more than once');
	is($node->sql('SELECT count(*) - count(DISTINCT id), array_agg(DISTINCT id >> 12 & 1023) FROM issued; DROP TABLE issued'), '0|{5}',
		'no ID repeats, and the node stays');
	return;
}

for my $release (sql_releases())
{
	my $old_script = sql_edition_of($release);
	my $node = Snowflake::Node->create("from_$release", empty => 1, real_clock => 1, node_id => 9);

	$node->sql('CREATE ROLE owner; CREATE ROLE app; ALTER DATABASE postgres OWNER TO owner');
	$node->sql("CREATE DATABASE $_ OWNER owner") for qw(fresh restored moved native converted);
	$node->sql(as_owner(script() . "SELECT snowflake_setup(8, 'discord'); $grants"), 'fresh');
	$node->sql('CREATE EXTENSION snowflake', 'native');
	$node->sql(as_owner($old_script), 'moved');
	$node->sql(as_owner("$old_script $schema $grants"));
	my $expected = $node->sql($rows);
	my $dump = dump_of($node);
	my $data = dump_of($node, '--data-only');
	my ($open, $old_snapshot) = map { $node->session } 1, 2;

	like($node->complaint(as_owner(script('--core'))), qr/55000: .*HINT: .*without --core/s, "$release: --core does not leave its tools behind");
	$node->sql(as_owner('BEGIN;' . script() . 'SELECT snowflake_id(); ROLLBACK'));
	is($node->sql($node_id), 5, 'it goes on after an upgrade that took an ID and was rolled back');

	answer($open, $tools);
	answer($old_snapshot, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	upgrade_under_inserts($node, $release);
	is_deeply(catalog_of($node, 'postgres'), catalog_of($node, 'fresh'), 'the catalog is that of a fresh install with the same format and grants');
	is($node->sql($rows), $expected, 'IDs, times and codes stay');
	is(answer($open, $tools), $tools_work, 'the tools work in a connection that had used the old ones');
	like(answer($old_snapshot, "$node_id; ROLLBACK"), qr/40001/, 'a snapshot that is older than the upgrade gets no ID');
	is(answer($old_snapshot, $node_id), 5, 'and its next transaction does');
	$_->quit for $open, $old_snapshot;

	$node->sql('TRUNCATE orders');
	$node->sql($data);
	is($node->sql("$rows; $node_id"), "$expected\n5", 'its data-only dump restores into the upgraded database');

	$node->sql($dump, 'restored');
	$node->sql(as_owner(script()), 'restored');
	like($node->refusal('restored'), qr/55000: .*no node ID.*2015-01-01/s, 'the upgrade gives its restored dump the format, and no node ID');
	$node->sql(as_owner('SELECT snowflake_setup(6)'), 'restored');
	is($node->sql("$rows; $tools", 'restored'), "$expected\n$tools_work", 'its whole dump restores with its grants, and is upgraded');

	$node->sql(as_owner(<<"SQL" . script()), 'converted');
$old_script
SELECT snowflake_setup(4);
CREATE TABLE issues (id serial PRIMARY KEY, author_id integer);
CREATE TABLE labels (id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY);
INSERT INTO labels SELECT FROM generate_series(1, 5);
DELETE FROM labels WHERE id > 2;
SELECT snowflake_convert_tables(force => true);
INSERT INTO issues DEFAULT VALUES;
SQL
	is($node->sql('SELECT kind, object FROM snowflake_convert_tables_plan()', 'converted'), 'risk|public.issues.author_id', 'the audit finds what its conversion left');
	$node->sql(as_owner('SELECT snowflake_revert_tables();' . script('--uninstall')), 'converted');
	is($node->sql("INSERT INTO issues DEFAULT VALUES; SELECT max(id) = lastval(), pg_get_serial_sequence('issues', 'id') FROM issues", 'converted'),
		't|public.issues_id_seq', 'and a revert takes up the sequence that it kept');
	cmp_ok($node->sql('INSERT INTO labels DEFAULT VALUES RETURNING id', 'converted'), '>', 5, "and gives no deleted row's key where it kept none");

	for my $case ([ 'moved', "$release moves straight" ], [ 'postgres', 'an upgraded database moves' ])
	{
		$node->sql(script('--to-extension') . $grants, $case->[0]);
		$node->sql($grants, 'native');
		is_deeply(catalog_of($node, $case->[0]), catalog_of($node, 'native'), "$case->[1] to the extension, and has its catalog");
	}
	is($node->sql("$rows; $tools"), "$expected\n$tools_work", 'where its rows and the tools work');

	if ($release eq '1.1')
	{
		$node->sql('CREATE DATABASE margin OWNER owner');
		$node->sql(as_owner("$old_script SELECT snowflake_setup(3, 'discord'); SELECT snowflake_id();" . on_every(sequence => 'SELECT nextval(%L)') . script()), 'margin');
		like($node->refusal('margin'), qr/55000: .*no node ID/, 'a token that a script has moved gives no node ID');
		is($node->sql("SELECT snowflake_setup(3); $node_id, snowflake_to_timestamp(0)::date", 'margin'), "\n3|2015-01-01", 'and a setup finds the format');
	}
	else
	{
		$node->sql('CREATE DATABASE loaded');
		$node->sql("$old_script SELECT snowflake_setup(3, 'discord'), snowflake_internal_write_record(snowflake_internal_parse('twitter', ''))", 'loaded');
		like($node->complaint(script('--to-extension'), 'loaded'), qr/55000: .*another format/s, 'after a load of another format, the move to the extension is refused');
	}
	$node->stop;
}

done_testing();

# snowflake_id_at beside other imports, live inserts and bulk loads, and under a clock that steps, in both editions.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', empty => 1, real_clock => 1, conf => 'autovacuum = off');
my $stepping = Snowflake::Node->create('stepping', empty => 1);
my %installs = (extension => 'CREATE EXTENSION snowflake;', $node->pg_version >= 15 ? (sql => (run_command([qw(scripts/sql-edition --core)]))[0]) : ());
my $table = 'CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT snowflake_id(), kind text)';
my $directory = PostgreSQL::Test::Utils::tempdir();

sub import_rows
{
	my ($count, $time, $into) = @_;

	$into //= 'posts';
	return "INSERT INTO $into SELECT snowflake_id_at('$into', $time), 'old' FROM generate_series(1, $count) n ON CONFLICT DO NOTHING";
}

sub turns_ok
{
	my ($edition) = @_;
	my ($first, $other) = map { $node->session($edition) } 1, 2;
	my $day = q{'2020-01-01'};

	answer($first, "BEGIN; SELECT snowflake_id_at('early', $day) AS fetched \\gset\n");
	is(answer($other, "INSERT INTO posts (kind) VALUES ('live') RETURNING kind"), 'live', "$edition: a live insert does not wait for an import");
	like(answer($other, "SET lock_timeout = '50ms'; ${\ import_rows(1, $day)}; RESET lock_timeout"), qr/55P03: another transaction .*HINT: /s,
		"$edition: an import waits for one into a partition, for as long as lock_timeout allows");
	begin_query($other, 'BEGIN;' . import_rows(100, $day) . '; SHOW lock_timeout; COMMIT');
	$node->await_waiters(1, 'Lock');
	answer($first, "INSERT INTO posts VALUES (:fetched, 'old');" . import_rows(99, $day) . '; COMMIT');
	is(answer($other), '0', "$edition: it goes on at the commit, and leaves lock_timeout as it was");
	is($node->sql("SELECT count(*) FROM posts WHERE kind = 'old'", $edition), 200, "$edition: two imports of one date keep all their rows");

	answer($first, "BEGIN; SAVEPOINT before; ${\ import_rows(1, $day)}; ROLLBACK TO before");
	answer($other, import_rows(1, $day));
	answer($first, "DO \$\$ BEGIN BEGIN ${\ import_rows(1, $day)}; RAISE 'undo'; EXCEPTION WHEN raise_exception THEN ${\ import_rows(1, $day)}; END; END \$\$");
	is($node->sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"), 1, "$edition: a turn that a rollback gave up is taken again");

	$node->sql('GRANT SELECT ON posts TO PUBLIC', $edition);
	like(answer($other, "BEGIN $_->[0]; SELECT snowflake_id_at('posts', $day); ROLLBACK"), qr/$_->[1]: .*HINT: /s, "$edition: $_->[0] is refused without a wait")
	  for [ 'ISOLATION LEVEL REPEATABLE READ', '25000' ], [ 'ISOLATION LEVEL SERIALIZABLE', '25000' ], [ '; SET LOCAL ROLE pg_monitor', '42501' ];
	$_->quit for $first, $other;
	return;
}

# Imports of a few old instants and of the present, beside single live inserts.  Any lost row shows in the count.
sub crowd_ok
{
	my ($edition) = @_;
	my %scripts = (
		old => import_rows(200, q{'2021-01-01'::timestamptz + n % 3 * interval '1ms'}),
		present => import_rows(200, 'now()'),
		live => "INSERT INTO posts (kind) VALUES ('live');\n" x 200);

	append_to_file("$directory/$edition-$_", "$scripts{$_};\n") for keys %scripts;
	$node->sql('TRUNCATE posts', $edition);
	command_ok([ qw(pgbench -n -c 6 -t 15 --random-seed 36), (map { ('-f', "$directory/$edition-$_") } sort keys %scripts), $node->connstr($edition) ],
		"$edition: six clients import and insert at once");
	is($node->sql('SELECT count(*) FROM posts', $edition), 6 * 15 * 200, "$edition: and every row is there");
	return;
}

# A bulk load fills whole ticks of this layout.
sub bulk_ok
{
	my ($edition) = @_;
	my $database = "${edition}_tiny";

	$node->sql("CREATE DATABASE $database");
	$node->sql("$installs{$edition} SELECT snowflake_setup(1, layout => '41/4/2'); $table; INSERT INTO posts SELECT FROM generate_series(1, 1000)", $database);
	$node->sql(import_rows(300, '(SELECT snowflake_to_timestamp(min(id)) FROM posts)') . '; INSERT INTO posts SELECT FROM generate_series(1, 1000)', $database);
	is($node->sql('SELECT count(*) FROM posts', $database), 2300, "$edition: an import passes over a bulk load's ticks, and the next load over its own");
	return;
}

# The plan is made for an empty table, and a long spill is passed in one step.
sub work_ok
{
	my ($edition) = @_;
	my $import = import_rows(6000, q{'2020-01-01'::timestamptz + (n % 7) ^ 6 * interval '1ms'}, 'grown');

	is($node->sql(<<"SQL", $edition), '0|t', "$edition: calls read one index entry each, however far they spill");
CREATE TABLE grown (LIKE posts INCLUDING ALL); VACUUM ANALYZE grown;
BEGIN; $import;
SELECT seq_tup_read, idx_scan < 2.1 * 6000 FROM pg_stat_xact_user_tables WHERE relname = 'grown';
SQL

	my $more = "BEGIN; ${\ import_rows(1, q{'2010-12-01'}, 'grown')} RETURNING snowflake_to_timestamp(id) - '2010-12-01';";
	$node->sql("INSERT INTO grown SELECT snowflake_compose('2010-12-01'::timestamptz + n * interval '1ms', 1, 255) FROM generate_series(0, 9999) n", $edition);
	is($node->sql("$more SELECT idx_scan < 100 FROM pg_stat_xact_user_tables WHERE relname = 'grown'", $edition), "00:00:10\nt",
		"$edition: a later transaction finds the end of 10,000 full ticks in few steps");
	return;
}

sub clock_ok
{
	my ($edition) = @_;

	$stepping->set_clock('+0');
	$stepping->sql("CREATE DATABASE $edition");
	$stepping->sql("$installs{$edition} SELECT snowflake_setup(1, layout => '41/4/2'); $table; SELECT snowflake_id()", $edition);
	$stepping->set_clock('+60');
	$stepping->sql(import_rows(600, q{now() - interval '30s'}), $edition);
	$stepping->set_clock('+29');
	like($stepping->refusal($edition), qr/55P03: .*clock is behind/, "$edition: after a step back, an idle generator keeps out of an import's ticks");
	like($stepping->complaint(import_rows(1, 'now()'), $edition), qr/55P03/, "$edition: and an import is refused as an insert is");

	$stepping->set_clock('2040-01-01 00:00:00');
	like($stepping->complaint(import_rows(1, 'now()'), $edition), qr/55P03/, "$edition: as it is when the clock stands still");
	$stepping->set_clock('+0');
	return;
}

for my $edition (sort keys %installs)
{
	$node->sql("CREATE DATABASE $edition");
	$node->sql(<<"SQL", $edition);
$installs{$edition} SELECT snowflake_setup(1, layout => '41/4/8');
$table PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF posts FOR VALUES FROM (0) TO (snowflake_from_timestamp('2022-01-01'));
CREATE TABLE late PARTITION OF posts DEFAULT;
SQL
	$_->($edition) for \&turns_ok, \&crowd_ok, \&bulk_ok, \&work_ok, \&clock_ok;
}

done_testing();

# pg_upgrade keeps the record and the mark, in each release's catalog and in the SQL edition.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

# scripts/test names an older major's installation if it was given one.
my $old = Snowflake::Node->create(
	'old',
	clock => '+1h',
	conf => "snowflake.epoch = 'discord'",
	install_path => $ENV{OLD_INSTALL} || undef);
my @releases = ('1.0', $ENV{RELEASES} ? qw(1.1 1.2) : ());
my %installs = (
	current => 'CREATE EXTENSION snowflake; SELECT snowflake_setup()',
	(map { ("v$_" => "CREATE EXTENSION snowflake VERSION '$_'") } @releases),
	$old->pg_version >= 15 ? (sql => (run_command(['scripts/sql-edition']))[0] . "SELECT snowflake_setup(7, 'discord')") : ());
my $row = 'SELECT id, snowflake_to_timestamp(id) FROM t';
my (%expected, %before);

for my $database (sort keys %installs)
{
	$old->sql(qq{CREATE DATABASE "$database"});
	$old->sql("$installs{$database}; CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval()); INSERT INTO t DEFAULT VALUES", $database);
	$expected{$database} = $old->sql($row, $database);
	$before{$database} = $old->id($database);
}
$old->stop;

my $new = Snowflake::Node->create('new', empty => 1);
$new->stop;

my $directory = PostgreSQL::Test::Utils::tempdir_short();
chdir $directory or BAIL_OUT("could not enter $directory: $!");
command_ok(
	[
		'pg_upgrade',
		'-b' => $old->config_data('--bindir'),
		'-B' => $new->config_data('--bindir'),
		'-d' => $old->data_dir,
		'-D' => $new->data_dir,
		'-p' => $old->port,
		'-P' => $new->port,
		$new->pg_version >= 15 ? '--no-sync' : ()
	],
	'pg_upgrade from ' . $old->pg_version . ' to ' . $new->pg_version);
chdir '/' or BAIL_OUT("could not leave $directory: $!");

$new->start;
for my $database (sort keys %installs)
{
	is($new->sql($row, $database), $expected{$database}, "$database: old IDs decode as before, with no epoch set");
	like($new->refusal($database), qr/55P03/, "$database: a clock behind is refused");
}
is($new->sql('ALTER EXTENSION snowflake UPDATE; SELECT snowflake_version()', "v$_"), '1.3', "$_ is updated") for @releases;
$new->set_clock('+1h');
cmp_ok($new->id($_), '>', $before{$_}, "$_: new IDs are greater") for sort keys %installs;
like($new->sql('\dx snowflake', 'current'), qr/^format: .* from 2015-01-01/m, 'the chosen format is still part of the schema');
is($new->status('node_id', 'sql'), 7, 'the SQL edition keeps its node ID') if $installs{sql};

done_testing();

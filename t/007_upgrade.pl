# pg_upgrade keeps the record and the mark.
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
$old->sql('CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval()); INSERT INTO t DEFAULT VALUES');
my $row = 'SELECT id, snowflake_to_timestamp(id) FROM t';
my $expected = $old->sql($row);
my $before = $old->id;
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
is($new->sql($row), $expected, 'old IDs decode as before, with no epoch set');
like($new->refusal, qr/55P03/, 'a clock behind is refused');
$new->set_clock('+1h');
cmp_ok($new->id, '>', $before, 'new IDs are greater');

done_testing();

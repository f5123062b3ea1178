# snowflake_setup() on both editions: who may call it, which format it chooses, and how that travels.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', empty => 1, node_id => 5, real_clock => 1);
my ($installer) = run_command([qw(scripts/sql-edition --core)]);
my %install = (extension => 'CREATE EXTENSION snowflake', $node->pg_version >= 15 ? (sql => $installer) : ());
my $twitter = 'from 2010-11-04 01:42:54.657 UTC';
my $discord = 'from 2015-01-01 00:00:00.000 UTC';
my $migration = q{SELECT snowflake_setup(layout => '41/4/8')};
my $serial = 0;

$node->sql('CREATE ROLE owner; CREATE ROLE installer; CREATE ROLE app');
$node->sql("CREATE DATABASE $_ OWNER owner; \\c $_\nSET ROLE owner; $install{$_}") for keys %install;

# A new database with the edition, in which its owner has run these statements.
sub database
{
	my ($edition, $sql) = @_;
	my $name = $edition . ++$serial;

	$node->sql("CREATE DATABASE $name TEMPLATE $edition OWNER owner");
	$node->sql("SET ROLE owner; $sql", $name) if $sql;
	return $name;
}

sub dump_of
{
	my ($database, @options) = @_;

	return (run_command([ 'pg_dump', @options, $node->connstr($database) ]))[0] =~ s/^\\(?:un)?restrict .*//mgr;
}

# The SQLSTATE with which the statements fail, or else the format that they leave.
sub outcome
{
	my ($sql, $database) = @_;

	return ($node->complaint($sql, $database) =~ /ERROR:  (\w{5})/)[0] // $node->status('format', $database);
}

for my $edition (sort keys %install)
{
	for my $case (
		[ q{}, q{}, "41/10/12 $twitter" ],
		[ q{}, q{5, NULL, NULL}, "41/10/12 $twitter" ],
		[ q{}, q{-1, ' Discord ', ' 41 | 4 | 8 '}, "41/4/8 $discord" ],
		[ q{SET snowflake.layout = '41/4/8'}, '5', "41/4/8 $twitter" ],
		[ q{SET snowflake.layout = '41/4/8'}, q{epoch => 'discord', layout => ' '}, "41/4/8 $discord" ],
		[ q{SET snowflake.epoch = 'discord'}, q{layout => '41/4/8'}, "41/4/8 $discord" ],
		[ q{SET snowflake.layout = 'small'}, q{}, '22023' ],
		[ q{}, 'NULL', '22004' ],
		[ q{}, q{16, layout => '41/4/8'}, '22023' ],
		[ q{}, q{epoch => '2999-01-01'}, '55000' ],
		[ q{}, q{-1, '0', '30/10/12'}, '2200H' ],
		[ q{}, q{5, 'sonyflake', '39/16/8'}, '22023' ],
		[ q{}, q{5, '2024-01-01', '39-8-16'}, '22023' ],
		[ q{SET snowflake.layout = '1/39/8/16'}, q{}, '22023' ],
		[ q{}, q{5, '2024-01-01', '39/16/8'}, '39/16/8 from 2024-01-01 00:00:00.000 UTC' ],
		[ q{}, q{5, '2024-01-01', 'time=39, node=8, sequence=16'}, '39/8/16 from 2024-01-01 00:00:00.000 UTC' ],
		[ "$migration; SELECT snowflake_setup(epoch => 'twitter')", q{}, "41/4/8 $twitter" ],
		[ $migration, q{epoch => 'discord'}, '55000' ],
		[ $migration, q{layout => '41/10/12'}, '55000' ],
		[ "$migration; SELECT snowflake_reset(forget_format => true)", q{epoch => 'discord'}, "41/10/12 $discord" ])
	{
		my ($before, $arguments, $expected) = @{$case};

		is(outcome("$before; SELECT snowflake_setup($arguments)", database($edition)), $expected, "$edition: $before; snowflake_setup($arguments)");
	}

	my $database = database($edition);
	like($node->complaint("SELECT snowflake_setup(5, '$_', '1/39/8/16')", $database), qr/22023: .*HINT: .*'$_'/s, "$edition: the bits that $_ publishes are refused, with its name")
	  for qw(sonyflake sonyflake2);
	is($node->sql(q{SELECT snowflake_to_timestamp(1::bigint << 24, 'sonyflake', '1/39/8/16'), format_recorded FROM snowflake_status}, $database),
		'2014-09-01 00:00:00.001+00|f', "$edition: they still decode as a list, and nothing was recorded");
	is(outcome(q{SET snowflake.layout = '41/4/8'; SELECT snowflake_advance(0)}, $database), "41/4/8 $twitter", "$edition: an advance takes the setting too");
	is(dump_of($database, '-s'), dump_of(database($edition, "$migration; SELECT snowflake_setup(5), snowflake_id()"), '-s'),
		"$edition: and leaves the same schema as a setup, whatever the node");

	$node->sql('GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO app', $database);
	is(outcome('SET ROLE app; SELECT snowflake_setup()', $database), '42501', "$edition: a role that can set every sequence may not set up");
	is(outcome(q{SET ROLE app; SELECT setval('snowflake_state_layout', 1), snowflake_reset(forget_format => true)}, $database),
		$edition eq 'sql' ? '42501' : "41/4/8 $twitter", "$edition: nor make it forget the format");

	# The databases are in use, and only the layout's name or only the epoch tells the two formats apart.
	for my $case ([ q{layout => '41/4/8'}, q{epoch => 'twitter'}, "41/10/12 $twitter" ], [ q{epoch => 'discord'}, q{epoch => 'twitter'}, "41/10/12 $twitter" ])
	{
		my ($own, $named, $format) = @{$case};
		my $loaded = database($edition, "SELECT snowflake_setup(5, $own)");
		my $open = $node->session($loaded);
		my @calls = ('snowflake_to_timestamp(1)', 'snowflake_decode(1)', 'snowflake_from_timestamp(now())', 'snowflake_compose(now(), 1, 1)');

		answer($open, "SELECT $_") for @calls, 'snowflake_id()';
		$node->sql(dump_of(database($edition, 'SELECT snowflake_setup(5), snowflake_id()'), '-a'), $loaded);
		like(answer($open, "SELECT $_"), qr/55000: .*more than one ID format/, "$edition, $own: after a load, an open connection is refused $_") for @calls;
		is(outcome("SET ROLE owner; SELECT snowflake_setup($_)", $loaded), '55000', "and a setup has to name one of the two: ($_)") for '5', q{epoch => 'pgedge'};
		is(outcome("SET ROLE owner; SELECT snowflake_setup($named)", $loaded), $format, 'it can name the one that was loaded');
		is(answer($open, q{SELECT node_id, created_at > now() - interval '1 minute' AND created_at = snowflake_to_timestamp(id) FROM snowflake_id() AS id, snowflake_decode(id, 'twitter')}),
			'5|t', 'which the open connection then uses, with its own node');
		$open->quit;
	}

	$database = database($edition, "SELECT snowflake_setup(5, layout => '41/10/12')");
	$node->sql(dump_of(database($edition, 'SELECT snowflake_setup()'), '-a'), $database);
	is($node->sql('SELECT snowflake_id() > 0, layout FROM snowflake_status', $database), 't|41/10/12', "$edition: a load that only splits the node is the same format");

	$database = database($edition, "$migration; SELECT snowflake_setup(5)");
	$node->sql(q{BEGIN; SELECT snowflake_reset(forget_format => true), snowflake_setup(epoch => 'discord'); ROLLBACK}, $database);
	is(outcome('SELECT snowflake_to_timestamp(0)', $database) . outcome($migration, $database), "5500041/4/8 $twitter",
		"$edition: a change of format that is rolled back is refused until a setup settles it");

	$database = database($edition);
	my @starters = map { $node->session($database) } 1, 2;
	answer($starters[0], "BEGIN; $migration");
	begin_query($starters[1], "$migration, true");
	$node->await_waiters(1, 'Lock');
	is(answer($starters[0], 'COMMIT') . answer($starters[1]), '|t', "$edition: two migrations at once take turns");
	$_->quit for @starters;
}

if ($install{sql})
{
	my $database = database('sql', $migration);
	like($node->refusal($database), qr/55000: .*no node ID/, 'the SQL edition issues nothing after a migration that gives no node ID');
	is($node->sql("SELECT FROM snowflake_setup(3); $migration; SELECT snowflake_id() >> 8 & 15", $database), "\n3", 'and a later one leaves the node ID as it is');
	is(outcome(q{SET snowflake.epoch = 'discord'; SELECT snowflake_to_timestamp(0)}, database('sql')), '55000', 'it does not decode past a setting that no setup has taken');
}

my $database = database('extension');
is(outcome('SELECT snowflake_setup(6)', $database) . $node->status('format_recorded', $database), '55000f', "the extension refuses a node ID that is not the server's");
is(outcome(qq{SET snowflake.layout = '41/10/12'; $migration}, $database), '55000', "and a format that the connection's setting would contradict");
is(outcome(q{SET snowflake.layout = '39/8/16'; SELECT snowflake_id()}, $database), '22023', "and a first ID does not record Sonyflake's list");

$node->sql(q{GRANT CREATE ON SCHEMA public TO app; COMMENT ON EXTENSION snowflake IS E'ours\nformat: unknown'}, $database);
my $app = $node->session($database);
answer($app, 'SET ROLE app; BEGIN; CREATE FUNCTION mine() RETURNS integer RETURN 1; ALTER FUNCTION mine DEPENDS ON EXTENSION snowflake');
is(outcome("SET ROLE owner; SET lock_timeout = '5s'; $migration", $database), "41/4/8 $twitter", 'a role that locks the extension does not hold up a setup');
$app->quit;
my $comment = q{SELECT obj_description(oid) FROM pg_extension WHERE extname = 'snowflake'};
is($node->sql($comment, $database), "ours\nformat: unknown\nformat: 41/4/8 $twitter", "the format is a line after the user's comment");

for my $options ([], ['--no-comments'])
{
	my $copy = 'copy' . ++$serial;

	$node->sql("CREATE DATABASE $copy");
	is(outcome(dump_of($database, @{$options}) . 'SELECT public.snowflake_id()', $copy), "41/4/8 $twitter", "a whole dump is no load: pg_dump @{$options}");
}
is($node->sql("SELECT FROM snowflake_reset(forget_format => true); $comment", $database), "ours\nformat: unknown", 'a reset takes only that line away');

$node->sql('CREATE DATABASE apart');
$node->sql(q{CREATE SCHEMA "My IDs"; CREATE EXTENSION snowflake SCHEMA "My IDs"; SELECT "My IDs".snowflake_setup(), nextval('"My IDs".snowflake_state_epoch')}, 'apart');
my ($remedy) = $node->complaint('SELECT "My IDs".snowflake_id()', 'apart') =~ /HINT: .* run (.*)[.]$/m;
is($node->complaint(qq{$remedy; SELECT "My IDs".snowflake_id()}, 'apart'), q{}, "a hint's call works off the search_path");

$node->sql('CREATE DATABASE rented OWNER owner; GRANT CREATE ON DATABASE rented TO installer');
$node->sql('GRANT CREATE ON SCHEMA public TO installer; SET ROLE installer; CREATE EXTENSION snowflake', 'rented');
is(outcome("SET ROLE $_; $migration", 'rented'), "41/4/8 $twitter", "the $_ may set the extension up") for qw(installer owner);

done_testing();

# The SQL edition's node ID and format, when sequences and catalogs are copied between databases.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Snowflake::Scripts qw(on_every);
use Snowflake::Session qw(answer);
use Snowflake::SqlEdition qw(as_owner create_node script);
use Test::More;

my ($first, $twin) = map { create_node($_, real_clock => 1) } qw(first twin);
my $node_id = 'SELECT (snowflake_decode(snowflake_id())).node_id';

sub dump_of
{
	my ($node, $database, @options) = @_;

	return (run_command([ 'pg_dump', @options, $node->connstr($database) ]))[0];
}

sub fleet_check
{
	my @connections = @_;
	my $output;

	IPC::Run::run([ 'scripts/check-fleet', @connections ], '>&', \$output);
	return ($? >> 8) . " $output";
}

$first->id;
like(fleet_check(map { $_->connstr('postgres') } $first, $twin), qr/\A1 .*FAIL: Node ID 1 is shared.*snowflake_setup/s, 'the fleet check finds a shared node ID');
my $branch = $first->copy('branch');
for my $case ([ $branch, 'a physical branch' ], [ $twin, 'a server that one script set up' ])
{
	my ($node, $name) = @{$case};

	$node->sql(as_owner('SELECT snowflake_setup(2)'));
	$node->sql(dump_of($first, 'postgres', '--data-only'));
	is($node->sql($node_id), 2, "$name keeps its node ID when it gets another's sequences");
	$node->restart;
	is($node->sql($node_id), 2, 'also after a restart');
}
$branch->stop;

my $standby = $first->copy('standby', has_streaming => 1);
like(fleet_check(map { $_->connstr('postgres') } $first, $twin, $standby), qr/\A0 .*writable +1 .*writable +2 .*standby +1 [^\n]*\n\nOK/s,
	'the fleet check passes distinct node IDs, and a standby');
$standby->stop;
$twin->stop;

$first->sql("CREATE DATABASE $_ OWNER owner") for qw(discord by_superuser by_member schema_only renamed slow);
$first->sql(as_owner(script('--core') . "SELECT snowflake_setup(1, 'discord')"), 'discord');
like(fleet_check(map { $first->connstr($_) } qw(postgres discord)), qr/\A1 .*FAIL: Node ID 1 is shared/s, 'and fails two databases of one server with one node ID');

$first->sql('CREATE ROLE member IN ROLE owner');
for my $case ([ 'by_superuser', 'postgres' ], [ 'by_member', 'member' ])
{
	my ($database, $role) = @{$case};

	$first->sql(dump_of($first, 'discord'), $database);
	$first->sql("SET ROLE $role; SELECT snowflake_setup(3)", $database);
	is($first->sql("SET ROLE app; $node_id, problem FROM snowflake_status", $database), '3|', "a restored database is set up $database");
}

$first->sql(dump_of($first, 'discord', '--schema-only'), 'schema_only');
like($first->refusal('schema_only'), qr/55000: .*no node ID.*2015-01-01/s, 'a schema-only dump brings no node ID');
is($first->sql("SELECT snowflake_setup(4); $node_id, snowflake_to_timestamp(0)::date", 'schema_only'), "\n4|2015-01-01", 'but keeps the format');

$first->sql(as_owner(script(qw(--schema ids)) . 'SELECT ids.snowflake_setup(6); CREATE TABLE orders (id bigint DEFAULT ids.snowflake_id())'), 'renamed');
my $open = $first->session('renamed');
my $insert = 'INSERT INTO orders DEFAULT VALUES RETURNING id >> 12 & 1023';
answer($open, $insert);
{
	local $ENV{DATABASE} = $first->connstr('renamed') . ' options=-crole=owner';
	command_like([ qw(sh -c), example('docs/managed-hosts.md', 'sh', 'Renaming the schema') ], qr/DO/, 'the manual renames the schema');
}
is(answer($open, $insert) . $first->sql($insert, 'renamed'), '66', 'and inserts go on with the same node ID');
$open->quit;

$first->sql(as_owner(on_every(sequence => 'ALTER SEQUENCE %s SET SCHEMA keys') =~ s/'public'/'keys'/gr =~ s/SCHEMA keys/SCHEMA public/r), 'renamed');
like($first->complaint(as_owner(script()), 'renamed'), qr/42710: .*moves them back/s, 'the installer makes no second copy beside sequences that were moved');
my ($remedy) = $first->complaint($insert, 'renamed') =~ /HINT: .* run (.*)[.]$/m;
is($first->sql(as_owner("$remedy; $insert"), 'renamed'), "\n6", "and an insert's hint moves them back");

# A tick holds two IDs, so the first after a full one is of the very next tick.
$first->sql(as_owner(script('--core') . "SELECT snowflake_setup(1, 'twitter', 'time=35, node=1, sequence=1, tick=300ms')"), 'slow');
my $faithful = 'SELECT tableoid::regclass::text AS sequencename, last_value, is_called FROM ';
my $every = join ' UNION ALL ', map { "${faithful}snowflake_state_$_" } qw(counter lease mark);
for my $case (
	[ 'sequences that are set back by a tick', 'TABLE pg_sequences', 1, 'setval(sequencename::text, last_value)' ],
	[ 'sequences that are reset and called', 'TABLE pg_sequences', 1, 'setval(sequencename::text, 1, false), nextval(sequencename::text)' ],
	[ 'values that were read from the sequences themselves', $every, 1, 'setval(sequencename, last_value)' ],
	[ 'values of the last tick, a little off,', $every, 1, "setval(sequencename, last_value + CASE WHEN is_called THEN 1000 ELSE -1000 END, is_called)" ],
	[ "a dump's values, two ticks old,", $every, 3, 'setval(sequencename, last_value, is_called)' ])
{
	my ($name, $saved, $ids, $setting) = @{$case};

	is($first->sql(<<"SQL", 'slow'), 't', "$name repeat nothing");
DO \$\$ BEGIN WHILE snowflake_id() & 1 = 0 LOOP END LOOP; END \$\$;
CREATE TEMP TABLE saved AS $saved;
SELECT max(snowflake_id()) AS id FROM generate_series(1, $ids) \\gset
SELECT count(*) FROM (SELECT $setting FROM saved) AS done \\gset
SELECT snowflake_id() > :id;
SQL
}

done_testing();

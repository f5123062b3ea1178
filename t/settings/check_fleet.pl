# The fleet check, as it is installed and as scripts/check-fleet.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $first = Snowflake::Node->create('first', node_id => 1);
my $other = Snowflake::Node->create('other', node_id => 2, empty => 1);
my $standby = $first->copy('standby', has_streaming => 1);
$other->sql('CREATE SCHEMA "My IDs"; CREATE EXTENSION snowflake SCHEMA "My IDs"');
$first->add_database('second');
$first->sql('CREATE ROLE monitor LOGIN');
my @fleet = map { $_->connstr('postgres') . ' password=hunter2' } $first, $other, $standby;

sub check_is
{
	my ($arguments, $status, $expected, $name) = @_;
	my $output;

	IPC::Run::run([ 'snowflake_check_fleet', @{$arguments} ], '>&', \$output);
	is($? >> 8, $status, "$name: exit status");
	like($output, $expected, "$name: output");
	unlike($output, qr/hunter|ter2/, "$name: no password");
	return;
}

check_is(\@fleet, 0, qr/writable +1 .*\n.*writable +2 .*\n.*standby +1 .*41\/10\/12.*\n\nWARNING: Standby #3 shares node ID 1 with #1.*\nOK/,
	"a standby with its primary's node ID");
command_like([ 'scripts/check-fleet', @fleet ], qr/\nOK/, 'the script in the source tree does the same');
$standby->configure('snowflake.node_map', 'elsewhere = 3');
check_is(\@fleet, 0, qr/\n\nWARNING: Standby #3 has no node ID.*\nOK/, 'a standby with none');
$standby->configure('snowflake.node_map', 'db = 1024');
check_is(\@fleet, 0, qr/\n\nWARNING: Standby #3 has no node ID that it could use.*\nOK/, 'a standby with one beyond the layout');
$standby->configure('snowflake.node_map', 'db = 3');
check_is(\@fleet, 0, qr/standby +3 .*\n\nOK/, 'a standby with its own');
$standby->configure('snowflake.node_map', q{});
check_is([ $fleet[0], ' ' . $first->connstr('second') . ' user=monitor' ], 0, qr/OK/, 'two databases of one server, as any role');

$other->set_clock('+0.4');
check_is(\@fleet, 0, qr/OK/, 'clocks that are close');
$other->set_clock('-3');
check_is(\@fleet, 1, qr/FAIL: The clocks of #2 and #[13] are [23]\.\d s apart/, 'clocks that are not');
$other->set_clock('+0');

$other->configure('snowflake.epoch', 'discord');
check_is(\@fleet, 1, qr/FAIL: Formats differ between #1 and #2/, 'another format');
$other->configure('snowflake.epoch', '2010-11-04 01:42:54.657');
$other->configure('snowflake.node_id', '1');
check_is(\@fleet, 1, qr/\nFAIL: Node ID 1 is shared by the writable servers #1 and #2[^\n]*\n\z/, 'a shared node ID');
$other->configure('snowflake.node_id', '-1');
check_is(\@fleet, 1, qr/FAIL: #2 has a problem: .*node_id/, 'a problem');

$standby->promote;
check_is([ @fleet[ 0, 2 ] ], 1, qr/FAIL: Node ID 1 is shared/, 'a promoted clone');

# ALTER SYSTEM outranks postgresql.conf, and is copied with the data.
$first->sql("LOAD 'snowflake'; ALTER SYSTEM SET snowflake.node_id = 1");
my $clone = $first->copy('clone', conf => 'snowflake.node_id = 2');
check_is([ $fleet[0], $clone->connstr('postgres') ], 1, qr/FAIL: Node ID 1 is shared/, 'a clone with a copied postgresql.auto.conf');
check_is([ '--citus', $fleet[0] ], 1, qr/FAIL: Could not list the nodes of Citus: Citus is not installed/, '--citus without Citus');

$other->stop;
my ($socket, $port) = ($other->host =~ s{/}{%2F}gr, $other->port);
check_is(\@fleet, 1, qr/\.$port +unreachable.*FAIL: Could not read #2: no server is listening/s, 'a server that is down');
check_is([ $first->connstr('template1') ], 1, qr/not installed/, 'a database without the extension');
check_is(["postgresql://postgres:hunter2\@$socket:$port/postgres"], 1, qr/no server is listening/, 'a URI');
check_is(["postgresql://postgres:hunter2%zz\@$socket:$port/postgres"], 1, qr/malformed/, 'a malformed URI');
check_is([ $first->connstr('postgres') . ' password=hun ter2' ], 1, qr/malformed/, 'a password with a space');
check_is([ $first->connstr('postgres:hunter2') ], 1, qr/no such database/, 'a password in the wrong place');
check_is(['--citus'], 2, qr/Usage/, '--citus with no coordinator');
check_is([], 2, qr/Usage/, 'no arguments');
check_is(['--password=hunter2'], 2, qr/Usage/, 'an unknown option');

done_testing();

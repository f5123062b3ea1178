# PgBouncer in transaction mode, in front of a test server and on its socket directory.
package Snowflake::Bouncer;

use strict;
use warnings;

use Exporter 'import';
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file pump_until);

our @EXPORT_OK = qw(start_bouncer);

my @running;
END { local $? = 0; $_->kill_kill for @running }

# Returns its port.  By default no server connection is used twice.
sub start_bouncer
{
	my ($node, $settings) = @_;
	my $own_port = PostgreSQL::Test::Cluster::get_free_port();
	my ($host, $port) = ($node->host, $node->port);
	my $file = $node->basedir . "/pgbouncer_$own_port.ini";

	$settings //= 'server_lifetime = 0';
	append_to_file($file, <<"INI");
[databases]
* = host=$host port=$port user=postgres
[pgbouncer]
unix_socket_dir = $host
listen_port = $own_port
auth_type = any
pool_mode = transaction
log_connections = 0
log_disconnections = 0
$settings
INI
	my $log = q{};
	local $ENV{PATH} = "$ENV{PATH}:/usr/sbin";
	push @running, IPC::Run::start([ 'pgbouncer', $file ], '2>', \$log);
	pump_until($running[-1], IPC::Run::timer(60), \$log, qr/process up/);
	return $own_port;
}

1;

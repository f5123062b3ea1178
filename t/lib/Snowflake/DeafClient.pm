# A client that sends queries and never reads a reply, which no library will do.
package Snowflake::DeafClient;

use strict;
use warnings;

use Carp qw(croak);
use IO::Socket::UNIX;

# Connects to the test server's own socket, which asks for no password.  Takes the parameters of a startup message.
sub new
{
	my ($class, $node, %parameters) = @_;
	my $socket = IO::Socket::UNIX->new(Peer => $node->host . '/.s.PGSQL.' . $node->port) or croak "could not connect: $!";
	my $startup = pack('N', 3 << 16) . join(q{}, map { "$_\0" } %parameters) . "\0";

	$socket->syswrite(pack('N', 4 + length $startup) . $startup);
	$socket->blocking(0);
	return bless { socket => $socket }, $class;
}

# As many as fit the socket's buffer.
sub send_queries
{
	my ($self, @queries) = @_;

	$self->{socket}->syswrite(join q{}, map { 'Q' . pack('N', 5 + length) . "$_\0" } @queries);
	return $self;
}

1;

# Helpers for the connections that Snowflake::Node::session returns.
package Snowflake::Session;

use strict;
use warnings;

use Exporter 'import';

our @EXPORT_OK = qw(answer begin_query);

# What a statement prints, on either stream.  With no statement, that of the
# one which begin_query sent.
sub answer
{
	my ($session, $sql) = @_;
	my $output = $session->query($sql // q{}) . $session->{stderr};

	$session->{stderr} = q{};
	return $output;
}

# Send a statement, and do not wait for it.
sub begin_query
{
	my ($session, $sql) = @_;

	$session->query_until(qr/sending\n/, "\\echo sending\n$sql;\n");
	return;
}

1;

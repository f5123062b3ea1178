# Clients that insert into orders (client) until they are told to stop.
package Snowflake::Load;

use strict;
use warnings;

use Exporter 'import';
use IPC::Run;

our @EXPORT_OK = qw(start_load stop_loads);

# Returns once the client's first rows are there.  Its whole run is one statement, so the server's timeout is turned off.
sub start_load
{
	my ($node, $client) = @_;
	my %load = (errors => q{});
	my $sql = <<"SQL";
DO \$\$ BEGIN
	WHILE to_regclass('stop') IS NULL LOOP
		INSERT INTO orders (client) SELECT '$client' FROM generate_series(1, 20);
		COMMIT;
		PERFORM pg_sleep(0.001);
	END LOOP;
END \$\$
SQL

	$load{run} = IPC::Run::start([ qw(psql -Xq -c), 'SET statement_timeout = 0', '-c', $sql, $node->connstr('postgres') ], '2>', \$load{errors});
	$node->await("SELECT EXISTS (SELECT FROM orders WHERE client = '$client')");
	return \%load;
}

# Returns the errors that they met.
sub stop_loads
{
	my ($node, @loads) = @_;

	$node->sql('CREATE TABLE stop ()');
	$_->{run}->finish for @loads;
	return join q{}, map { $_->{errors} } @loads;
}

1;

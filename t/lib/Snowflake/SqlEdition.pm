# For tests of the SQL edition, which are skipped before PostgreSQL 15.
package Snowflake::SqlEdition;

use strict;
use warnings;

use Carp qw(croak);
use Exporter 'import';
use Memoize qw(memoize);
use PostgreSQL::Test::Utils qw(run_command);
use Snowflake::Node;

our @EXPORT_OK = qw(as_owner create_node script);

Snowflake::Node::require_major(15, 'the SQL edition');

# What scripts/sql-edition prints with these options.
sub script
{
	my @options = @_;
	my ($sql, $errors) = run_command([ "$ENV{TESTDIR}/scripts/sql-edition", @options ]);

	croak $errors if $errors;
	return "$sql\n";
}
memoize('script');

# The statements, for the role that owns the database.
sub as_owner
{
	my ($sql) = @_;

	return "SET SESSION AUTHORIZATION owner; $sql";
}

# A server with the SQL edition in database "postgres", as node 1.  Takes the options of Snowflake::Node::create.
sub create_node
{
	my ($name, %options) = @_;
	my $node = Snowflake::Node->create($name, empty => 1, node_id => undef, %options);

	$node->sql('CREATE ROLE owner; CREATE ROLE app; ALTER DATABASE postgres OWNER TO owner');
	$node->sql(as_owner(script() . 'SELECT snowflake_setup(1)'));
	return $node;
}

1;

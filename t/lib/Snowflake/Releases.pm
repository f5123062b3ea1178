# The earlier releases, which scripts/test takes from the git history.  A file that uses this is skipped without it.
package Snowflake::Releases;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Utils qw(run_command);
use Test::More ();

our @EXPORT_OK = qw(releases sql_edition_of sql_releases);

Test::More::plan(skip_all => 'the earlier releases come from their commits, and there is no git history here') unless $ENV{RELEASES};

# The versions that CREATE EXTENSION takes beside today's.
sub releases
{
	return qw(1.0 1.1 1.2);
}

sub sql_releases
{
	return grep { $_ ne '1.0' } releases();
}

# The installer of that release's SQL edition.
sub sql_edition_of
{
	my ($release) = @_;

	return (run_command(["$ENV{RELEASES}/$release/tree/scripts/sql-edition"]))[0] . "\n";
}

1;

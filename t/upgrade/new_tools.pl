# The tools that an update brings are as closed as those that they stand beside.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Releases qw(sql_edition_of);
use Test::More;

my $node = Snowflake::Node->create('main', empty => 1, conf => 'client_min_messages = warning');
my %editions = (extension => [ "CREATE EXTENSION snowflake VERSION '1.2';", 'ALTER EXTENSION snowflake UPDATE' ]);
$editions{sql} = [ sql_edition_of('1.2'), (run_command(['scripts/sql-edition']))[0] ] if $node->pg_version >= 15;
$node->sql('CREATE ROLE owner; CREATE ROLE dba; CREATE ROLE converter; CREATE ROLE anon');

my $callers = <<'SQL';
SELECT string_agg(substr(proname, 11) || ': ' || array_to_string(ARRAY(
	SELECT role FROM unnest('{public,anon,converter,dba}'::text[]) AS role WHERE has_function_privilege(role, oid, 'EXECUTE')), ' '), ', ' ORDER BY proname)
FROM pg_proc WHERE proname IN ('snowflake_adopt', 'snowflake_adopt_plan', 'snowflake_keys', 'snowflake_setup')
SQL

for my $edition (sort keys %editions)
{
	my ($install, $upgrade) = @{ $editions{$edition} };
	my $setup = $edition eq 'sql' ? 'public anon converter dba' : 'dba';
	my $expected = "adopt: dba, adopt_plan: converter dba, keys: converter dba, setup: $setup";

	$node->sql("CREATE DATABASE $edition OWNER owner");
	is($node->sql(<<"SQL", $edition), $expected, "$edition: a new tool is for those who may call all that it does, whatever the default privileges");
SET ROLE owner;
$install
RESET ROLE;
REVOKE EXECUTE ON ROUTINE snowflake_convert_tables, snowflake_convert_tables_plan, snowflake_widen, snowflake_advance FROM PUBLIC;
GRANT EXECUTE ON ROUTINE snowflake_convert_tables, snowflake_convert_tables_plan TO dba, converter;
GRANT EXECUTE ON ROUTINE snowflake_widen, snowflake_advance TO dba;
ALTER DEFAULT PRIVILEGES FOR ROLE owner GRANT EXECUTE ON ROUTINES TO anon;
SET ROLE owner;
$upgrade;
$callers
SQL
}

$node->sql('ALTER DEFAULT PRIVILEGES FOR ROLE owner REVOKE EXECUTE ON ROUTINES FROM anon', 'extension');
$node->sql('CREATE DATABASE restored');
$node->sql((run_command([ 'pg_dump', $node->connstr('extension') ]))[0], 'restored');
is($node->sql($callers, 'restored'), $node->sql($callers, 'extension'), "the extension's dump keeps those rights");

done_testing();

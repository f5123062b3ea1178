# After a conversion, a schema dumps exactly like one that was built with Snowflake keys.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', conf => <<"CONF");
allow_in_place_tablespaces = on
shared_preload_libraries = '$ENV{TESTDIR}/test/modules/labels'
CONF
$node->sql(<<'SQL');
CREATE ROLE owner; CREATE ROLE analyst; CREATE ROLE "The Readers"; CREATE ROLE migrator IN ROLE owner, analyst;
CREATE TABLESPACE elsewhere LOCATION '';
GRANT CREATE ON TABLESPACE elsewhere TO PUBLIC;
SQL

sub build
{
	my ($database, $key, $default) = @_;

	$node->add_database($database);
	$node->sql("CREATE SEQUENCE artists_seq;\n\\set key $key\n\\set artist_default $default\n" . slurp_file('t/convert/schema.sql'), $database);
	return $database;
}

sub schema_of
{
	my ($database) = @_;
	my ($dump) = run_command([ 'pg_dump', '--schema-only', $node->connstr($database) ]);

	return [ grep { !/^\\(?:un)?restrict/ } split /\n/, $dump ];
}

my $expected = schema_of(build('expected', 'bigint', 'snowflake_id()'));
cmp_ok(scalar(grep { /^(?:GRANT|REVOKE|COMMENT)/ } @$expected), '>', 20, 'the dump shows grants and comments');

my $contents = q{SELECT * FROM ranking; SELECT * FROM best; SELECT relispopulated FROM pg_class WHERE relname = 'unfilled'};
my $odd_settings = join q{}, map { "SET $_;\n" } "datestyle = 'SQL, DMY'", 'intervalstyle = sql_standard', 'extra_float_digits = -15',
  $node->lax_strings, 'array_nulls = off', 'transform_null_equals = on',
  'default_tablespace = elsewhere', "search_path = ''";
my %ways = (
	superuser => 'SELECT snowflake_convert_tables()',
	member => "SET ROLE migrator; SELECT snowflake_convert('artists')",
	odd_settings => "$odd_settings SELECT public.snowflake_convert_tables()",
	widened_first => 'SET ROLE migrator; CALL snowflake_widen(online => false); SELECT snowflake_convert_tables()',
	by_hand => "BEGIN; SELECT statement FROM snowflake_convert_tables_plan() \\gexec\nCOMMIT",
	one_by_one => "SELECT statement FROM snowflake_convert_plan('artists') \\gexec");

for my $way (sort keys %ways)
{
	build($way, 'integer', q{'nextval(''artists_seq'')'});

	# Before 15, a partition's copy of a trigger is a superuser's to switch off.
	my $sql = $node->pg_version < 15 ? $ways{$way} =~ s/SET ROLE migrator;//r : $ways{$way};
	is($node->complaint($sql, $way), q{}, "$way: the conversion runs");
	is_deeply(schema_of($way), $expected, "$way: the dump is as expected");
	is($node->sql($contents, $way), "1|first|12\nfirst\nf", "$way: materialized views are as full or empty as they were");
}

done_testing();

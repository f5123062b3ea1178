# Every way to today's version ends in the same catalog, and dumps that name old helpers restore as the manual says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Catalog qw(catalog_of);
use Snowflake::Manual qw(example);
use Snowflake::Node;
use Snowflake::Releases qw(releases);
use Test::More;

is(slurp_file('snowflake--1.0.sql'), slurp_file("$ENV{RELEASES}/1.0/tree/snowflake--1.0.sql"), 'the script of 1.0 is as it was released');

my $node = Snowflake::Node->create('main', empty => 1);
$node->sql('CREATE ROLE owner LOGIN; CREATE ROLE guest; CREATE ROLE app');
my $databases = 0;

sub database_with
{
	my ($sql) = @_;
	my $database = 'db' . ++$databases;

	$node->sql("CREATE DATABASE $database OWNER owner; GRANT CREATE ON DATABASE $database TO guest");
	$node->sql($sql, $database);
	return $database;
}

my $state = 'SELECT s.* FROM (' . join(' UNION ALL ', map { qq{SELECT last_value, is_called FROM "My IDs".snowflake_state_$_} } qw(epoch layout token mark)) . ') s';
my $update = 'ALTER EXTENSION snowflake UPDATE';

# A superuser, the database's owner, and a role that may only create in it.
for my $role (qw(postgres owner guest))
{
	my $install = qq{SET ROLE $role; CREATE SCHEMA "My IDs"; CREATE EXTENSION snowflake SCHEMA "My IDs"};
	my $fresh = database_with($install);

	for my $release (releases())
	{
		my $updated = database_with("$install VERSION '$release'; $update");

		is_deeply(catalog_of($node, $updated), catalog_of($node, $fresh), "$role: an updated $release has the catalog of a fresh install");
		is($node->sql($state, $updated), $node->sql($state, $fresh), 'and its state');
	}
}

my $grants = "SELECT has_function_privilege('app', 'snowflake_id()', 'EXECUTE'), has_function_privilege('guest', 'snowflake_id()', 'EXECUTE')";
for my $release (releases())
{
	my $source = database_with(<<"SQL");
CREATE EXTENSION snowflake VERSION '$release';
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_id());
INSERT INTO orders DEFAULT VALUES;
GRANT ALL ON orders TO app;
GRANT CREATE ON SCHEMA public TO app;
REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO app;
SELECT 'GRANT EXECUTE ON ALL ROUTINES IN SCHEMA snowflake_private TO app' WHERE to_regnamespace('snowflake_private') IS NOT NULL \\gexec
SQL
	my $directory = PostgreSQL::Test::Utils::tempdir();
	system_or_bail(qw(pg_dump -Fc -f), "$directory/shop.dump", $node->connstr($source));

	my $target = database_with('SELECT');
	local $ENV{NEW} = $node->connstr($target);
	my $recipe = example('CHANGELOG.md', 'sh', 'Restoring an older dump');
	command_checks_all([ qw(sh -ec), "cd $directory\n$recipe" ], 0, [qr/\A\z/], [qr/\A\z/], "$release: a dump with grants on all functions restores by the migration");
	is($node->sql(<<"SQL", $target), "t|f\n2\n5", 'with its grants, which let the application insert and convert');
$grants;
SET ROLE app;
INSERT INTO orders DEFAULT VALUES;
SELECT count(DISTINCT id) FROM orders;
CREATE TABLE legacy (id serial PRIMARY KEY);
SELECT count(*) FROM snowflake_convert('legacy');
SQL
}

done_testing();

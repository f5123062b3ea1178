# The schema snowflake_private, as each edition makes it and as the update to it does.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', empty => 1);
$node->sql('CREATE ROLE owner; CREATE ROLE app');

# For each way in: what comes before, the step that makes the schema, and how many functions users may then see.
my %ways = (
	extension => [ q{}, 'CREATE EXTENSION snowflake;', 60 ],
	update => [ "CREATE EXTENSION snowflake VERSION '1.0';", 'ALTER EXTENSION snowflake UPDATE;', 60 ]);
$ways{sql} = [ q{}, (run_command(['scripts/sql-edition']))[0] . "\n", 136 ] if $node->pg_version >= 15;

my $databases = 0;
my $rights = <<'SQL';
SELECT has_schema_privilege('app', 'snowflake_private', 'USAGE'), has_schema_privilege('app', 'snowflake_private', 'CREATE'),
	   bool_and(has_function_privilege('app', oid, 'EXECUTE')), bool_or(prosecdef)
FROM pg_proc WHERE pronamespace = 'snowflake_private'::regnamespace
SQL

# Returns the new database, and what the server says to the step.
sub install_after
{
	my ($way, $preparation) = @_;
	my $database = 'db' . ++$databases;

	$node->sql("CREATE DATABASE $database OWNER owner");
	$node->sql("SET ROLE owner; $ways{$way}[0] $preparation", $database);
	return ($database, $node->complaint("SET ROLE owner; $ways{$way}[1]", $database));
}

# Has the role "app" supply helpers, and calls every tool.
sub tools_refuse
{
	my ($database, $where, $schema) = @_;
	my @calls = split /\n/, $node->sql(<<'SQL', $database);
SELECT format('%s %s(%s)', CASE prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT' END, proname,
			  (SELECT string_agg(CASE type WHEN 'regclass'::regtype THEN '''t''' ELSE 'NULL' END, ', ') FROM unnest(proargtypes) AS type))
FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND prosrc ~ 'snowflake_private[.]'
SQL

	$node->sql("$schema; SET ROLE app; CREATE FUNCTION snowflake_private.progress() RETURNS integer RETURN 1", $database);
	is(scalar(grep { $node->complaint($_, $database) =~ /42501: [^\n]*not snowflake's own\nDETAIL: [^\n]*belongs to app/ } @calls), 16, "all tools refuse helpers $where");
	$node->sql('SET client_min_messages = warning; DROP SCHEMA snowflake_private CASCADE', $database);
	return;
}

for my $way (sort keys %ways)
{
	my $loose_defaults = 'ALTER DEFAULT PRIVILEGES FOR ROLE owner, postgres GRANT ALL ON SCHEMAS TO PUBLIC, app;'
	  . 'ALTER DEFAULT PRIVILEGES FOR ROLE owner, postgres REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC';
	my ($database) = install_after($way, "RESET ROLE; $loose_defaults");
	is($node->sql($rights, $database), 't|f|t|f', "$way: whatever the default privileges, others use the helpers with their own rights, and add none");
	cmp_ok($node->sql("SELECT count(*) FROM pg_proc WHERE pronamespace = 'public'::regnamespace", $database),
		'<=', $ways{$way}[2], "$way: few functions are left in the users' schema");

	($database) = install_after($way, 'CREATE SCHEMA snowflake_private; GRANT ALL ON SCHEMA snowflake_private TO app');
	is($node->sql($rights, $database), 't|f|t|f', "$way: an empty schema of the installer's, as Rails makes it, is taken over");

	my $complaint;
	($database, $complaint) = install_after($way, <<'SQL');
CREATE SCHEMA snowflake_private;
CREATE TYPE snowflake_private.holder AS (n integer);
CREATE FUNCTION snowflake_private.stem(text) RETURNS integer LANGUAGE plpgsql AS 'BEGIN RETURN 7; END';
SQL
	like($complaint, qr/42P06: .*is taken.*DETAIL: .*snowflake_private.stem.*HINT: /s, "$way: one that holds something, though by a helper's name, is refused");
	is($node->sql("SELECT ROW(snowflake_private.stem(''))::snowflake_private.holder", $database), '(7)', "$way: and keeps it");

	(undef, $complaint) = install_after($way, 'RESET ROLE; CREATE SCHEMA snowflake_private AUTHORIZATION app');
	like($complaint, qr/42P06: .*belongs to app/s, "$way: so is another role's");
}

my ($dropped) = install_after('extension', q{});
is($node->sql("DROP EXTENSION snowflake; SELECT to_regnamespace('snowflake_private') IS NULL", $dropped), 't', 'the schema goes with the extension');
like($node->complaint('CREATE SCHEMA snowflake_private; CREATE EXTENSION snowflake SCHEMA snowflake_private', $dropped),
	qr/42P06: .*holds extension snowflake/s, 'which cannot be installed into it');

SKIP:
{
	skip 'the SQL edition needs PostgreSQL 15', 11 unless $ways{sql};
	my $install = $ways{sql}[1];
	my $convert = 'SELECT snowflake_setup(1); CREATE TABLE t (id serial PRIMARY KEY); SELECT count(*) FROM snowflake_convert_tables()';

	my ($database) = install_after('sql', q{});
	like($node->complaint('CREATE SCHEMA other; CREATE EXTENSION snowflake SCHEMA other', $database),
		qr/42P06: .*--to-extension/s, 'the extension is refused beside the SQL edition');
	is($node->sql("SET ROLE owner; DROP SCHEMA public CASCADE; CREATE SCHEMA public; $install $convert", $database),
		"\n5", 'the SQL edition installs again after its own schema was dropped');

	$node->sql('CREATE DATABASE lodging');
	$node->sql('GRANT CREATE ON SCHEMA public TO app', 'lodging');
	my ($remedy) = $node->complaint("SET ROLE app; $install", 'lodging') =~ /42501: .*HINT: [^\n]* run ([^\n]*)\.$/ms;
	is($remedy, 'CREATE SCHEMA snowflake_private AUTHORIZATION app', 'a role that may create no schema is told what to ask for');
	is($node->sql("$remedy; SET ROLE app; $install $install $convert", 'lodging'), "\n5", 'and can then install and upgrade');

	my $count = 'SELECT count(*) FROM snowflake_convert_tables_plan()';
	my $dump_of = sub { (run_command([ 'pg_dump', @_, $node->connstr($database) ]))[0] =~ s/^CREATE SCHEMA public;//mr . "\n;RESET search_path;" };
	$node->sql("CREATE DATABASE $_ OWNER owner") for qw(partial ungranted moving);
	$node->sql($dump_of->(qw(-n public)) . 'SELECT snowflake_setup(7)', 'partial');
	is($node->sql('INSERT INTO t DEFAULT VALUES RETURNING id >> 12 & 1023', 'partial'), 7, "a dump of the users' schema alone restores, and takes inserts");
	like($node->complaint($count, 'partial'), qr/55000: the helpers .* are missing.*HINT: .*installer/s, 'its tools ask for the installer');
	tools_refuse('partial', "in another role's schema", 'CREATE SCHEMA snowflake_private AUTHORIZATION app');
	tools_refuse('partial', "that another role has put in the owner's schema", 'CREATE SCHEMA snowflake_private AUTHORIZATION owner; GRANT ALL ON SCHEMA snowflake_private TO app');
	is($node->sql("SET ROLE owner; $install $count", 'partial'), 0, 'and the installer gives it the helpers back');

	$node->sql("SET ROLE owner; ALTER DEFAULT PRIVILEGES GRANT CREATE ON SCHEMAS TO app;\n" . $dump_of->(qw(-x -O)) . 'SELECT snowflake_setup(8)', 'ungranted');
	is($node->sql($rights, 'ungranted'), 't|f|t|f', "after a restore without privileges, the setup gives the helpers' schema its own");

	$node->sql((run_command([qw(scripts/sql-edition --core)]))[0] . 'CREATE SCHEMA snowflake_private AUTHORIZATION app', 'moving');
	like($node->complaint((run_command([qw(scripts/sql-edition --to-extension)]))[0], 'moving'), qr/42P06: .*belongs to app/s,
		"the move to the extension leaves another role's schema of that name alone");
}

done_testing();

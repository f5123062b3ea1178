# The recipe for Supabase, with its roles and default privileges.  SET LOCAL ROLE and json_agg stand in for PostgREST,
# and pg_dump with the same schemas left out for its CLI.  pg-delta is the real one.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Snowflake::Node;
use Test::More;

Snowflake::Node::require_major(15, 'the SQL edition');
my $node = Snowflake::Node->create('main', empty => 1, node_id => undef, real_clock => 1);
my @where = ('docs/managed-hosts.md', 'Supabase and PostgREST');
my $api_roles = 'anon, authenticated, service_role';

# "project" is Supabase's "postgres", which is no superuser.
$node->sql(<<"SQL");
CREATE ROLE project LOGIN BYPASSRLS;
CREATE ROLE anon; CREATE ROLE authenticated; CREATE ROLE service_role BYPASSRLS;
CREATE ROLE authenticator NOINHERIT IN ROLE $api_roles;
SQL

sub new_project
{
	my ($name) = @_;

	$node->sql("CREATE DATABASE $name OWNER project") unless $name eq 'postgres';
	$node->sql(<<"SQL", $name);
ALTER DATABASE $name OWNER TO project;
CREATE SCHEMA extensions AUTHORIZATION project;
CREATE SCHEMA auth;
CREATE FUNCTION auth.uid() RETURNS uuid STABLE RETURN (current_setting('request.jwt.claims')::json ->> 'sub')::uuid;
GRANT USAGE ON SCHEMA public, extensions, auth TO project, $api_roles;
SELECT format('ALTER DEFAULT PRIVILEGES FOR ROLE project GRANT ALL ON %s TO $api_roles', kind) FROM unnest('{TABLES,FUNCTIONS,SEQUENCES}'::text[]) AS kind \\gexec
SQL
	return $name;
}

sub follow_recipe
{
	my ($database, $node_id) = @_;

	local $ENV{DATABASE} = $node->connstr($database) . ' user=project';
	command_ok([ qw(sh -ec), example($where[0], 'sh', $where[1]) =~ s/setup[(]1/setup($node_id/r ], "$database: it installs as the project's role");
	return $node->sql('SET ROLE project;' . example($where[0], 'pgsql', $where[1]), $database);
}

# The migration that brings one database's schema up to another's.
sub delta
{
	my @databases = @_;
	my ($source, $desired) = map { sprintf 'postgresql://postgres@localhost:%d/%s?host=%s', $node->port, $_, $node->host } @databases;
	my $directory = PostgreSQL::Test::Utils::tempdir();
	my @pgdelta = ('node', "$ENV{TESTDIR}/t/clients/node_modules/.bin/pgdelta");

	system_or_bail(@pgdelta, qw(plan --profile supabase --source), $source, '--desired', $desired, '--out', "$directory/plan.json");
	run_log([ @pgdelta, qw(render --allow-drops --plan), "$directory/plan.json", '--out', "$directory/migration.sql" ]);
	return join q{}, map { 'BEGIN;' . slurp_file($_) . 'COMMIT;' } glob "$directory/migration*.sql";
}

sub as_api
{
	my ($role, $user, $sql) = @_;

	return qq{SET SESSION AUTHORIZATION authenticator; BEGIN; SET LOCAL ROLE $role; SET LOCAL request.jwt.claims = '{"sub": "${\ ($user x 32)}"}'; $sql; COMMIT};
}

# How many of the IDs in a request's JSON reach JavaScript as they are.
sub intact
{
	my ($sql) = @_;
	my $json = $node->sql(as_api(authenticated => 1, "WITH answer AS ($sql) SELECT json_agg(answer) FROM answer"));
	my %is_stored = map { $_ => 1 } split /\n/, $node->sql('SELECT id FROM notes');

	IPC::Run::run([ qw(node -p), 'JSON.parse(fs.readFileSync(0)).map((row) => row.id).join(" ")' ], '<', \$json, '>', \my $ids);
	return scalar grep { $is_stored{$_} } split q{ }, $ids;
}

follow_recipe(new_project('postgres'), 1);

my $insert = q{INSERT INTO notes (body) SELECT 'new' FROM generate_series(1, 1000) RETURNING id};
is(intact($insert), 1000, 'a user inserts, and JavaScript gets every ID');
is(join(q{ }, map { $node->sql(as_api(@{$_}, 'SELECT count(*) FROM notes')) } [ authenticated => 1 ], [ authenticated => 2 ], [ anon => 1 ]),
	'1000 0 0', 'the policy hides the rows from others');
is($node->sql(q{SELECT count(*) FROM pg_proc WHERE pronamespace = 'public'::regnamespace}), 0, 'the API has no function of ours to offer');
for my $role (split /, /, $api_roles)
{
	like($node->complaint(as_api($role, 1, "SELECT $_")), qr/42501/, "$role may not call $_")
	  for 'snowflake.snowflake_setup(2)', 'snowflake.snowflake_reset()', q{setval('snowflake.snowflake_state_counter', 1)};
}

$node->sql('SET ROLE project; CREATE EXTENSION pgcrypto SCHEMA extensions; SET search_path = public, extensions, snowflake;'
	  . example('docs/applications.md', 'sql', 'Keeping the key') =~ s/CREATE ROLE app;//r =~ s/\bapp\b/authenticated/gr =~ s/^CREATE EXTENSION.*//mr);
is($node->sql(as_api(authenticated => 1, 'SELECT order_id(order_code(42))')), 42, 'the recipe for public codes serves the role that it names');
like($node->complaint(as_api($_->[0], 1, "SELECT $_->[1]")), qr/42501/, "and refuses $_->[0]: $_->[1]")
  for [ anon => 'order_code(42)' ], [ anon => q{order_id('x')} ], [ service_role => 'order_code(42)' ], [ authenticated => 'key FROM private.code_keys' ];
is($node->sql(q{SELECT has_table_privilege('anon', 'private.code_keys', 'SELECT'), has_table_privilege('anon', 'private.code_keys_version_seq', 'UPDATE')}), 'f|f', 'even if the schema of its key were opened');
$node->sql('SET client_min_messages = warning; DROP SCHEMA private CASCADE; DROP TABLE orders; DROP EXTENSION pgcrypto');

my $as_project = 'SET ROLE project; SET search_path = public, snowflake;';
my ($events, $job) = split /^$/m, example('docs/partitions.md', 'sql', 'Creating them');
my $secure = 'ALTER TABLE events ENABLE ROW LEVEL SECURITY;';
is($node->complaint("$as_project $events $secure $job" . example('docs/partitions.md', 'sql', 'After a missed job') . $job), q{},
	"the recipes for partitions leave none open");
my $default = $node->sql(q{SELECT partdefid::regclass FROM pg_partitioned_table});
like($node->complaint(as_api(anon => 1, "$_ $default")), qr/42501/, "the default partition refuses anon: $_") for qw(TABLE TRUNCATE);
like($node->complaint("$as_project DROP TABLE events; $events $job $secure $job"),
	qr/\A[^\n]*WARNING: [^\n]*get around the row-level security of public.events.*public.events_20/s, 'the job warns if row-level security came too late');
my $revoke = "REVOKE ALL ON ALL TABLES IN SCHEMA public FROM $api_roles;";
is($node->complaint("$as_project BEGIN; $revoke $job ROLLBACK;"), q{}, 'until the grants are revoked');
my $partition = $node->sql(q{SELECT min(relid::text) FROM pg_partition_tree('events') WHERE isleaf});
like($node->complaint("$as_project BEGIN; $revoke GRANT SELECT (id) ON $partition TO anon; $job ROLLBACK;"),
	qr/grants on public.$partition,/, 'those on columns too');
$node->sql('DROP TABLE events; DROP SCHEMA overflow');

my $new_note = as_api(authenticated => 1, 'INSERT INTO notes DEFAULT VALUES RETURNING id >> 8 & 15');
my $dated = 'SELECT min(snowflake.snowflake_to_timestamp(id)) FROM notes';
my $first_time = $node->sql($dated);

follow_recipe(new_project('development'), 2);
$node->sql("SET ROLE project; ALTER TABLE notes ADD title text; SELECT snowflake.snowflake_id()", 'development');
my $migration = delta(qw(postgres development));
like($migration, qr/\A(?!.*snowflake).*ADD COLUMN "?title/s, "pg-delta finds a new column, and no difference in our objects");
is($node->sql("SET ROLE project; $migration; RESET ROLE; $new_note"), 1, 'production keeps its node ID');

$node->sql(delta(new_project('preview'), 'development'), 'preview');
like($node->complaint($new_note, 'preview'), qr/55000: .*no node ID.*41.4.8/s, 'a project that pg-delta builds from nothing has the format, and no node ID');
is($node->sql("SET ROLE project; SELECT FROM snowflake.snowflake_setup(3); RESET ROLE; $new_note", 'preview'), 3, 'until it is given one');

my @dumps = map { (run_command([ 'pg_dump', $_, qw(--role project -N auth -N extensions), $node->connstr('postgres') ]))[0] } qw(--schema-only --data-only);
$node->sql(join("\n", 'SET SESSION AUTHORIZATION project;', @dumps), new_project('restored'));
is($node->sql($dated, 'restored'), $first_time, 'a dump without the managed schemas restores, with the true times');
is($node->sql("SET ROLE project; SELECT FROM snowflake.snowflake_setup(4); RESET ROLE; $new_note", 'restored'), 4, 'and takes a node ID of its own');

{
	local $ENV{DATABASE} = $node->connstr(new_project('moved')) . ' user=project';
	system_or_bail(qw(sh -ec), example($where[0], 'sh', $where[1]) =~ s/schema snowflake/schema extensions/r =~ s/snowflake[.]/extensions./r);
	$node->sql('SET ROLE project;' . example($where[0], 'pgsql', $where[1]) =~ s/snowflake[.]/extensions./r, 'moved');
	command_ok([ qw(sh -ec), example('CHANGELOG.md', 'sh', 'Moving to another schema') ], 'an edition in a managed schema moves out');
	is($node->sql("$new_note; SELECT count(*) FROM pg_depend WHERE refobjid = 'extensions'::regnamespace", 'moved'), "1\n0", 'with its node ID, and leaves nothing');
}

$node->sql('SET ROLE project; TRUNCATE notes; SELECT snowflake.snowflake_reset(forget_format => true), snowflake.snowflake_setup()');
cmp_ok(intact($insert), '<', 1000, 'in the default layout it rounds them');
is(intact('SELECT id::text FROM notes'), 1000, 'unless they are asked for as text');

done_testing();

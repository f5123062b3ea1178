# The view that holds the SQL edition's node ID: refreshes, snapshots, and what other roles can do about it.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Load qw(start_load stop_loads);
use Snowflake::Session qw(answer);
use Snowflake::SqlEdition qw(as_owner create_node script);
use Test::More;

my $node = create_node('main', real_clock => 1, conf => "synchronous_commit = off\nstatement_timeout = 20s");
my $view = 'snowflake_node.snowflake_internal_home';
my $node_id = 'SELECT snowflake_id() >> 12 & 1023';
my $as_app = "SET ROLE app; $node_id, node_id FROM snowflake_status";
my $homes = q{SELECT string_agg(relnamespace::regnamespace || ' ' || relowner::regrole, ', ' ORDER BY oid) FROM pg_class WHERE relname = 'snowflake_internal_home'};
my $core = script('--core');

sub new_database
{
	my ($name, $sql) = @_;

	$node->sql("CREATE DATABASE $name OWNER owner");
	$node->sql($sql, $name);
	return $name;
}

my ($script, $other) = map { $node->session } 1, 2;
answer($other, "BEGIN; $as_app");
is(answer($script, "BEGIN; REFRESH MATERIALIZED VIEW $view; REFRESH MATERIALIZED VIEW $view; SELECT true"), 't', 'a refresh does not wait for a transaction that has an ID');
is($node->sql($as_app), '1|1', 'and a new connection does not wait for the refresh');
is($node->sql('SELECT snowflake_internal_planned_node()'), answer($other, 'SELECT snowflake_internal_planned_node(); COMMIT'), 'it has the same salt as the others');
answer($script, 'COMMIT');
is($node->sql($as_app), '1|1', 'the node ID outlasts the refresh');

answer($script, 'BEGIN; SELECT snowflake_setup(2)');
is($node->sql($as_app), '1|1', 'a setup that is not committed holds up nobody');
answer($script, "RESET ALL; REFRESH MATERIALIZED VIEW $view");
is($node->sql($as_app), '1|1', 'nor does a refresh after it, which does not show its node ID');
answer($script, 'ROLLBACK');

answer($script, 'BEGIN; SELECT pg_current_xact_id()');
$node->sql('SELECT snowflake_setup(2), snowflake_setup(1)');
answer($script, "REFRESH MATERIALIZED VIEW $view");
is($node->sql($as_app), '1|1', 'nor one in a transaction that is older than the setup');
answer($script, 'ROLLBACK');

# A role with pg_maintain can lock the view.  Here it is a member of the owner for long enough to do that.
$node->sql('CREATE ROLE maintainer LOGIN IN ROLE owner');
my $maintainer = $node->background_psql('postgres', extra_params => ['-d', $node->connstr('postgres') . ' user=maintainer']);
$maintainer->query_safe("BEGIN; REFRESH MATERIALIZED VIEW $view");
$node->sql('REVOKE owner FROM maintainer');
like($node->complaint("SET lock_timeout = '100ms'; $node_id"), qr/55P03/, "what a connection that is not the owner's shows is not believed");
$maintainer->quit;

for my $level ('REPEATABLE READ', 'SERIALIZABLE')
{
	my $before = $node->sql($node_id);

	answer($other, "BEGIN ISOLATION LEVEL $level; $node_id");
	answer($script, "BEGIN ISOLATION LEVEL $level; SELECT");
	$node->sql('BEGIN; SELECT snowflake_setup(9); ROLLBACK; SELECT snowflake_setup(); GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO app');
	is(answer($other, "SELECT pg_sleep(0.02); $node_id"), "\n$before", "$level: setups that change nothing leave a snapshot good");
	$node->sql("SELECT snowflake_setup($before + 1)");
	like(answer($other, "SELECT pg_sleep(0.02); $node_id; ROLLBACK"), qr/40001: .*HINT: /s, "$level: one from before a new node ID gets no ID");
	like(answer($script, "REFRESH MATERIALIZED VIEW $view; ROLLBACK"), qr/40001/, "$level: and does not write the old one back");
	is(answer($other, $node_id), $before + 1, "$level: the next transaction has the new one");
}
$_->quit for $script, $other;

$node->sql(as_owner('CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_id(), client text)'));
my @loads = map { start_load($node, "client $_") } 1 .. 3;
for my $next (11 .. 30)
{
	$node->sql(as_owner("SELECT snowflake_setup($next); REFRESH MATERIALIZED VIEW $view"));
	$node->await("SELECT count(DISTINCT client) = 3 FROM orders WHERE id >> 12 & 1023 = $next");
}
is(stop_loads($node, @loads), q{}, 'clients follow twenty node IDs and refreshes, with no error and no repeat');

$node->sql('CREATE DATABASE templated TEMPLATE postgres', 'template1');
like($node->refusal('templated'), qr/55000: .*which here is 30[.].*HINT: \D*\n/s, "a template's copy names its original's node ID, and offers no number");
$node->sql("REFRESH MATERIALIZED VIEW $view", 'templated');
like($node->refusal('templated'), qr/55000: .*no node ID/, 'a refresh does not make that its own');

# Nobody else has a right on the view or its schema.
my $is_closed = <<"SQL";
SELECT NOT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, aclexplode(relacl || CASE WHEN nspname <> 'public' THEN nspacl END)
				   WHERE relname = 'snowflake_internal_home' AND grantee <> relowner)
SQL
my $generous = join q{}, map { "ALTER DEFAULT PRIVILEGES FOR ROLE owner, postgres GRANT ALL ON $_ TO app, PUBLIC;" } qw(TABLES SCHEMAS);
is($node->sql($is_closed, new_database('generous', $generous . as_owner($core))), 't', 'default privileges do not stay on the view');

my ($partial) = run_command([ qw(pg_dump -n public -T orders), $node->connstr('postgres') ]);
$partial =~ s/^CREATE SCHEMA public;//m;
my $database = new_database('partial', "$generous $partial; SELECT public.snowflake_setup(4)");
is($node->sql("$homes; $is_closed; $as_app", $database), "snowflake_node owner\nt\n4|4", "after a restore of one schema, a superuser's setup makes the view for the owner");

$database = new_database('squatted', <<"SQL");
$partial;
GRANT CREATE ON DATABASE squatted TO app;
SET ROLE app;
CREATE SCHEMA snowflake_node;
GRANT USAGE ON SCHEMA snowflake_node TO PUBLIC;
CREATE MATERIALIZED VIEW $view AS SELECT 1 AS one,
	public.snowflake_internal_make_node(ARRAY[13, public.snowflake_internal_new_salt()] || public.snowflake_internal_chosen())::text AS node;
GRANT ALL ON $view TO PUBLIC;
SQL
like($node->refusal($database), qr/55000: .*no node ID/, "another role's view gives no node ID");
is($node->sql(as_owner('SELECT FROM snowflake_setup(4); RESET SESSION AUTHORIZATION;') . "$homes; $as_app", $database), "snowflake_node app, public owner\n4|4",
	'and does not keep the owner from giving one');

$database = new_database('cleaned', as_owner("$core SELECT snowflake_setup(3, 'discord')"));
$node->sql('BEGIN;' . (run_command([ qw(pg_dump -n public --clean --if-exists), $node->connstr($database) ]))[0] . 'GRANT USAGE ON SCHEMA public TO app; COMMIT', $database);
is($node->sql($as_app, $database), '3|3', "the node ID outlasts a restore that drops the functions' schema first");

$node->sql(<<'SQL', $database);
CREATE OR REPLACE FUNCTION snowflake_internal_chosen() RETURNS bigint[] STABLE RETURN NULL::bigint[];
SELECT snowflake_internal_write_record(NULL);
SQL
$script = $node->session($database);
answer($script, "BEGIN; REFRESH MATERIALIZED VIEW $view");
is($node->sql(q{SELECT snowflake_to_timestamp(snowflake_id(), 'discord') BETWEEN now() - interval '1 minute' AND clock_timestamp()}, $database), 't',
	'a refresh shows a format that only the view still has');
$script->quit;

$node->sql(q{SELECT snowflake_internal_write_record(snowflake_internal_parse('twitter', '')); ALTER DATABASE cleaned SET snowflake.node_id = 3}, $database);
like($node->complaint(script('--to-extension'), $database), qr/55000: .*another format/s, 'and the move to the extension does not give that up');

is($node->sql('DROP SCHEMA public CASCADE; CREATE SCHEMA public AUTHORIZATION owner;' . as_owner("$core $node_id, snowflake_to_timestamp(0)::date"), $database),
	'3|2015-01-01', "the node ID and the format outlast the functions' schema");

$node->sql('CREATE ROLE tenant');
$database = new_database('rented', "REVOKE TEMP ON DATABASE rented FROM PUBLIC; GRANT CREATE ON SCHEMA public TO tenant; SET ROLE tenant; $core SELECT snowflake_setup(6), snowflake_setup(7)");
is($node->sql("$homes; $as_app", $database), "public tenant\n7|7", 'an installer that may make no schema and no temporary table has the view beside the functions');
is($node->sql('SET ROLE tenant;' . script('--uninstall') . $homes, $database), q{}, 'from where it is uninstalled too');

done_testing();

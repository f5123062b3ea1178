# From the extension to the SQL edition by a dump, and back in place, as the manual says.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Snowflake::SqlEdition qw(script);
use Test::More;

my $node = Snowflake::Node->create('main', clock => '+1h', node_id => undef);
$node->sql('CREATE ROLE owner LOGIN; CREATE ROLE app');
$node->sql("CREATE DATABASE $_ OWNER owner") for qw(old new);
$node->sql("ALTER DATABASE old SET snowflake.epoch = 'discord'; ALTER DATABASE old SET snowflake.node_id = 1");
$node->sql(<<'SQL', 'old');
SET ROLE owner;
CREATE EXTENSION snowflake;
CREATE TABLE orders (
	id bigint PRIMARY KEY DEFAULT snowflake_nextval() CHECK (snowflake_to_timestamp(id, 'discord') > '2020-01-01'),
	other bigint DEFAULT snowflake_id(),
	made timestamptz GENERATED ALWAYS AS (snowflake_to_timestamp(id, 'discord')) STORED);
CREATE INDEX ON orders (snowflake_to_code(id, sha256('key'), 'ord'));
CREATE VIEW dated AS SELECT id, made, snowflake_to_timestamp(id), (snowflake_decode(other)).node_id,
	snowflake_to_code(id, sha256('key'), 'ord'), snowflake_json_safe(to_jsonb(id)) FROM orders;
CREATE VIEW health AS SELECT problem, format FROM snowflake_status;
CREATE TABLE events (id bigint DEFAULT snowflake_id()) PARTITION BY RANGE (id);
CREATE VIEW spans AS SELECT partition::text, start_at FROM snowflake_partitions('events');
SELECT snowflake_create_partitions('events', now(), now() + '2 days', '1 day');
INSERT INTO orders SELECT FROM generate_series(1, 100);
RESET ROLE;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO app;
GRANT SELECT ON ALL SEQUENCES IN SCHEMA public TO app;
SET ROLE owner;
CREATE MATERIALIZED VIEW frozen AS TABLE dated ORDER BY id LIMIT 3;
SQL

my $contents = 'SELECT * FROM dated ORDER BY id LIMIT 3; SELECT * FROM frozen ORDER BY id; TABLE health; TABLE spans';
my $expected = $node->sql($contents, 'old');
my $insert = 'INSERT INTO orders DEFAULT VALUES; SELECT node_id, made = snowflake_to_timestamp FROM dated ORDER BY id DESC LIMIT 1';

sub run_recipe
{
	my ($heading, $user) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir();
	my $output;

	symlink "$ENV{TESTDIR}/scripts", "$directory/scripts" or BAIL_OUT("could not link the scripts: $!");
	local @ENV{qw(OLD NEW)} = map { $node->connstr($_) . " user=$user" } qw(old new);
	my $ok = IPC::Run::run([ qw(sh -ec), "cd $directory\n" . example('docs/managed-hosts.md', 'sh', $heading) ], '>&', \$output);
	return $ok && $output !~ /error/i ? 'ok' : $output;
}

is(run_recipe('From the extension', 'owner'), 'ok', "the extension's dump restores onto the SQL edition");
is($node->sql("SELECT count(*) FROM pg_extension WHERE extname = 'snowflake'", 'new'), 0, 'without the extension');
is($node->sql($contents, 'new'), $expected, 'and shows the same');
$node->set_clock('+0');
like($node->refusal('new'), qr/55P03/, 'the mark came along');
$node->set_clock('+2h');
my $application = $node->session('new');
is(answer($application, $insert), '2|t', 'and new rows get IDs');

$node->sql('REVOKE EXECUTE ON FUNCTION snowflake_compose(timestamptz, bigint, bigint) FROM PUBLIC, app', 'new');
$node->sql('CREATE FUNCTION snowflake_decode(id text) RETURNS integer RETURN 7', 'new');
like(run_recipe('To the extension', 'owner'), qr/permission denied to move/, 'the way back needs a superuser');
like(run_recipe('To the extension', 'postgres'), qr/node_id.* is not set/, 'and a node ID');
like($node->complaint(script(qw(--to-extension --schema other)), 'new'), qr/42704/, 'and the right schema');
$node->configure('snowflake.node_id', 3);

# The owner holds the move up with an ID, and changes things while it waits.
my ($owner, $mover) = map { $node->session('new') } 1, 2;
for my $case (
	[ 'CREATE RULE planted AS ON INSERT TO snowflake_status DO INSTEAD SELECT count(*) FROM pg_authid', 'DROP RULE planted ON snowflake_status' ],
	[   'ALTER SEQUENCE snowflake_state_epoch RENAME TO was; CREATE VIEW snowflake_state_epoch AS SELECT last_value FROM was',
		'DROP VIEW snowflake_state_epoch; ALTER SEQUENCE was RENAME TO snowflake_state_epoch' ])
{
	my $script = PostgreSQL::Test::Utils::tempdir() . '/move.sql';

	append_to_file($script, script('--to-extension'));
	answer($owner, 'SET ROLE owner; BEGIN; SELECT snowflake_id()');
	begin_query($mover, "\\i $script\n");
	$node->await_waiters(1, 'Lock');
	like($node->complaint("SELECT FROM pg_namespace WHERE nspname = 'public' FOR NO KEY UPDATE NOWAIT", 'new'),
		qr/55P03/, 'the schema cannot be renamed meanwhile');
	answer($owner, "$case->[0]; COMMIT");
	like(answer($mover), qr/55000: .* is not part of the SQL edition.*HINT: /s, "what would run with a superuser's rights is refused: " . substr $case->[0], 0, 14);
	answer($owner, $case->[1]);
}
$_->quit for $owner, $mover;
like($node->complaint('BEGIN ISOLATION LEVEL REPEATABLE READ;' . script('--to-extension'), 'new'), qr/25000: .*HINT: /s, 'and so is a snapshot that would hide it');

is(run_recipe('To the extension', 'postgres'), 'ok', 'and then runs');
is($node->sql($contents, 'new'), $expected, 'the database shows the same again');
$node->set_clock('+1h');
like($node->refusal('new'), qr/55P03/, 'with the mark');
$node->set_clock('+3h');
is(answer($application, $insert), '3|t', 'a connection that was open goes on');
$application->quit;
like($node->sql("SET enable_seqscan = off; EXPLAIN SELECT * FROM dated WHERE snowflake_to_timestamp > now()", 'new'),
	qr/Index Cond: \(id >=/, 'an old view now uses the key');
my $revoked = "SELECT has_function_privilege('app', 'snowflake_compose(timestamptz, bigint, bigint)', 'EXECUTE')";
is($node->sql($revoked, 'new'), 'f', 'a revoked right stays so');

is($node->sql("SELECT snowflake_decode('x'::text); DROP FUNCTION snowflake_decode(text)", 'new'), 7, "and a user's overload stays");

my $objects = <<'SQL';
SELECT pg_describe_object(o.tableoid, o.oid, 0), obj_description(o.oid), owner::regrole, definition,
	   EXISTS (SELECT FROM pg_depend WHERE objid = o.oid AND deptype = 'e')
FROM (SELECT tableoid, oid, proname, proowner, pg_get_functiondef(oid) FROM pg_proc WHERE proname LIKE 'snowflake%'
	  UNION ALL SELECT tableoid, oid, relname, relowner, pg_get_viewdef(oid) FROM pg_class WHERE relname LIKE 'snowflake%'
	  UNION ALL SELECT tableoid, oid, nspname, nspowner, NULL FROM pg_namespace WHERE nspname LIKE 'snowflake%') AS o (tableoid, oid, name, owner, definition)
ORDER BY 1
SQL
like($node->sql('\dx snowflake', 'new'), qr/^format: .* from 2015-01-01/m, 'the format is still part of the schema');
is($node->sql($objects, 'new'), $node->sql($objects), 'its catalog is that of a fresh install, with nothing left over');
$node->sql('CREATE DATABASE again');
$node->sql((run_command([ 'pg_dump', $node->connstr('new') ]))[0], 'again');
is($node->sql($contents, 'again'), $expected, 'and dumps and restores as one');
is($node->sql($revoked, 'again'), 'f', 'with the revoked right');

done_testing();

# Nothing that another role locks, and no cancel, holds up the SQL edition's generator.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Load qw(start_load stop_loads);
use Snowflake::Session qw(answer begin_query);
use Snowflake::SqlEdition qw(as_owner create_node);
use Test::More;

my $node = create_node('main', real_clock => 1, conf => 'synchronous_commit = off');
my $key = '1936617335, 1718378859';
$node->sql(as_owner('CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_id(), client text)'));

my @loads = map { start_load($node, "client $_") } 1 .. 3;

sub all_go_on
{
	my ($name) = @_;
	my $from = $node->sql("SELECT snowflake_from_timestamp(clock_timestamp() + '20ms')");

	return ok($node->poll_query_until('postgres', "SELECT count(DISTINCT client) = 3 FROM orders WHERE id > $from"), $name);
}

my $other = $node->session;
$node->sql(as_owner('GRANT ALL ON ALL TABLES IN SCHEMA public TO app'));
answer($other, <<'SQL');
SET ROLE app; BEGIN; \set ON_ERROR_ROLLBACK on
SELECT 'LOCK ' || relname FROM pg_class WHERE relname ~ '^snowflake_' \gexec
COMMENT ON FUNCTION snowflake_nextval IS 'mine'
SQL
is($node->sql("SELECT relation::regclass FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND locktype = 'relation'"), 'snowflake_status', 'a grantee locks what it can');
all_go_on('and inserts go on');
answer($other, 'ROLLBACK');

answer($other, "SELECT pg_advisory_lock($key)");
all_go_on('so they do while it keeps the advisory lock');
my $ahead = $node->sql("SELECT snowflake_compose(clock_timestamp() + '0.3s', 1023, 4095)");
is($node->sql(as_owner("SELECT snowflake_advance($ahead); SELECT snowflake_id() > $ahead; SELECT snowflake_reset(), snowflake_setup(2)")), "\nt\n|",
	'and the owner can still advance, reset and set up');
is($node->sql("SELECT obj_description('snowflake_nextval'::regproc)"), 'the next Snowflake ID', 'the other lock leaves no trace');
answer($other, "SELECT pg_advisory_unlock($key)");

answer($other, "SELECT pg_advisory_lock($key), pg_sleep(0.11), pg_advisory_unlock($key), pg_sleep(0.003) FROM generate_series(1, 10)");
all_go_on('they go on when it takes the lock time and again');
is(stop_loads($node, @loads), q{}, 'and none failed or repeated an ID');

answer($other, "SELECT pg_advisory_lock($key)");
$node->sql(q{CREATE FUNCTION no_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
	CREATE EVENT TRIGGER no_ddl ON ddl_command_start EXECUTE FUNCTION no_ddl()});
like($node->complaint('SET snowflake.max_wait = 0; SELECT snowflake_id()'), qr/55P03: .*HINT: .*event trigger/s, 'where DDL is forbidden, a call refuses and does not hang');
$node->sql('DROP EVENT TRIGGER no_ddl');
$node->await("SELECT snowflake_to_timestamp(snowflake_id()) > '2000-01-01Z'::timestamptz + (last_value + 1e5) * interval '1us' FROM snowflake_state_mark");
my $earlier = $node->sql(q{SELECT snowflake_to_timestamp(snowflake_id())::timestamp - interval '50ms'});
$node->sql('SELECT pg_switch_wal()');
answer($other, "SELECT pg_advisory_unlock($key)");
$other->quit;
$node->stop('immediate');
$node->{real_clock} = 0;
$node->set_clock($earlier);
$node->start;
is($node->status("clock_behind > '50ms'"), 't', 'what was issued meanwhile still counts after a crash');
$node->{real_clock} = 1;
$node->restart;

# A call is stopped inside the lock, at each of the sequences that it uses there.
my ($caller, $gate) = map { $node->session } 1, 2;
my $pid = answer($caller, 'SELECT pg_backend_pid()');
for my $sequence (map { "snowflake_state_$_" } qw(lease mark spare))
{
	answer($caller, 'SELECT snowflake_id(), pg_sleep(0.002)');
	answer($gate, "BEGIN; ALTER SEQUENCE $sequence OWNER TO owner");
	begin_query($caller, 'SELECT snowflake_id()');
	$node->await_waiters(1, 'Lock');
	my $locks = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'";
	my $while_waiting = $node->sql($locks);
	$node->sql("SELECT pg_cancel_backend($pid)");
	like(answer($caller) . $while_waiting . $node->sql($locks), qr/57014.*10\z/s, "a call that is cancelled at $sequence gives the lock back");
	answer($gate, 'ROLLBACK');
	is($node->status("clock_behind < '100ms'"), 't', 'and the next one need not wait out the mark');
}

answer($caller, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
$node->sql('ALTER SEQUENCE snowflake_state_counter CACHE 20');
like(answer($caller, 'SELECT snowflake_id(), snowflake_id(); ROLLBACK'), qr/55000: .*HINT/s, 'a cache is refused though the snapshot is older');
$node->sql('SELECT snowflake_setup(2)');

# A statement that has begun keeps the owner's rights, with which its second call is planned for all later ones.
answer($gate, 'SELECT pg_advisory_lock(2)');
begin_query($caller, 'SET ROLE app; SELECT snowflake_id(), pg_advisory_xact_lock(n), pg_relation_size(0) FROM generate_series(2, 3) n');
$node->await_waiters(1, 'Lock');
$node->sql('ALTER FUNCTION snowflake_nextval SECURITY INVOKER');
answer($gate, 'SELECT pg_advisory_unlock(2)');
answer($caller);
like(answer($caller, 'SELECT snowflake_id(); RESET ROLE'), qr/55000: .*HINT/s, "a connection that was busy when the generator lost its owner's rights is told the remedy");
$node->sql('SELECT snowflake_setup(2)');

answer($gate, 'BEGIN; SELECT snowflake_id()');
is($node->sql("SELECT count(*) FROM pg_locks WHERE locktype IN ('advisory', 'object')"), 0, 'an open transaction keeps neither lock');
$_->quit for $caller, $gate;

done_testing();

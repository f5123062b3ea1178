# No tool makes the application wait behind it, or fails one of its transactions, while it waits for locks.
use strict;
use warnings;

use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', real_clock => 1, conf => 'client_min_messages = warning');
my ($reader, $migration, $application, $other) = map { $node->session } 1 .. 4;
my $pid = answer($migration, 'SELECT pg_backend_pid()');
my $tables = <<'SQL';
DROP TABLE IF EXISTS orders, items, events CASCADE;
CREATE TABLE orders (id serial PRIMARY KEY, n integer);
CREATE TABLE items (order_id integer REFERENCES orders);
INSERT INTO orders DEFAULT VALUES;
CREATE TABLE events (id bigint DEFAULT snowflake_id()) PARTITION BY RANGE (id);
CREATE TABLE rest PARTITION OF events DEFAULT;
SELECT snowflake_create_partitions('events', '2020-01-01', '2020-01-02', '1 day');
SQL
my $today = "SELECT count(*) FROM snowflake_create_partitions('events', now(), now() + '2 days', '1 day')";
my $convert = "SELECT count(*) > 0 FROM snowflake_convert_tables('{orders}')";

sub await_sleep { return $node->await("SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = $pid") }

# Behind a queued lock, the application's statements would wait until the reader has ended, which it does only afterwards.
for my $case (
	[$convert],
	[ "SELECT count(*) > 0 FROM snowflake_revert_tables('{orders}')", $convert ],
	["CALL snowflake_widen('{orders}', online => false); SELECT true"],
	["CALL snowflake_widen('{orders}'); SELECT true"],
	[ "CALL snowflake_adopt('{orders}'); SELECT true", "CALL snowflake_widen('{orders}')" ],
	["SELECT ($today) = 3"],
	["SELECT count(*) = 1 FROM snowflake_drop_partitions('events', '2021-01-01')"])
{
	my ($call, @before) = @{$case};

	$node->sql(join q{;}, $tables, @before);
	answer($reader, 'BEGIN; SELECT FROM orders, events');
	begin_query($migration, $call);
	await_sleep();
	is($node->complaint("SET lock_timeout = '5s'; INSERT INTO orders DEFAULT VALUES; SELECT FROM items, events"), q{},
		"the application goes on during: $call");
	answer($reader, 'COMMIT');
	is(answer($migration), 't', 'which ends after the reader');
}

# Each try would be logged by the event trigger, since it locks the view first.
$node->sql(<<"SQL");
$tables
CREATE VIEW newest AS SELECT max(id) FROM orders;
CREATE SEQUENCE tries;
CREATE FUNCTION count_try() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM nextval(''tries''); END';
CREATE EVENT TRIGGER count_try ON ddl_command_start WHEN TAG IN ('ALTER VIEW') EXECUTE FUNCTION count_try();
SQL
answer($reader, 'BEGIN; SELECT FROM newest');
my $reader_pid = answer($reader, 'SELECT pg_backend_pid()');
like(answer($migration, "SET lock_timeout = '1s'; $convert; RESET lock_timeout"),
	qr/55P03: could not lock view public.newest.*DETAIL: +In the way: process $reader_pid[.]/s, 'lock_timeout ends the wait, and the error names the process');
is($node->sql('SELECT last_value FROM tries; DROP EVENT TRIGGER count_try'), 1, 'it does not ask again while that is there');
answer($reader, 'COMMIT');

# The application has read the items, and waits for a row.  The other transaction has that row, and comes to the
# orders just before the first looks for a deadlock.  A try that held the orders and waited for the items would close it.
$node->sql("$tables; CREATE TABLE counter AS SELECT 0 AS n");
my $check_is_due = "(SELECT min(waitstart) + interval '1s' FROM pg_locks WHERE locktype = 'transactionid')";
my $longest_try = q{SELECT is_granted FROM snowflake_private.acquire_locks(
	jsonb_populate_record(snowflake_private.new_lock_wait('public', false), '{"tries": 3}'),
	snowflake_private.lock_list('{orders, items}', 'ACCESS EXCLUSIVE'), '0')};
my $outcome;

# The try ends 50 ms before the check, and a busy machine may keep it from running for longer than that.
for (1 .. 3)
{
	answer($other, 'BEGIN; UPDATE counter SET n = 1');
	answer($application, 'BEGIN; SELECT FROM items');
	begin_query($application, 'UPDATE counter SET n = 2; COMMIT');
	$node->await_waiters(1, 'Lock');
	begin_query($other, "SELECT FROM pg_sleep_until($check_is_due - interval '80ms'); SELECT FROM orders LIMIT 0; COMMIT");
	answer($migration, "SELECT FROM pg_sleep_until($check_is_due - interval '150ms'); $longest_try");
	$outcome = answer($application) . answer($other);
	last if $outcome !~ /40P01/;
}
unlike($outcome, qr/ERROR/, "a try ends before another transaction's deadlock check");

answer($migration, 'BEGIN; LOCK counter');
begin_query($application, 'BEGIN; SELECT FROM orders LIMIT 0; TABLE counter; COMMIT');
$node->await_waiters(1, 'Lock');
like(answer($migration, "$convert; ROLLBACK") . answer($application), qr/55P03.*2\z/s, 'a call fails at once if the transaction in its way waits for its caller');

for my $change ('CREATE TABLE late (order_id integer REFERENCES orders)', "COMMENT ON VIEW newest IS 'late'", 'ALTER FUNCTION late() SECURITY INVOKER')
{
	$node->sql(<<"SQL");
DROP TABLE IF EXISTS late;
$tables
CREATE VIEW newest AS SELECT max(id) FROM orders;
CREATE OR REPLACE FUNCTION late() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN PERFORM FROM orders; END';
SQL
	answer($reader, 'BEGIN; SELECT FROM items');
	begin_query($migration, $convert);
	await_sleep();
	answer($reader, "$change; COMMIT");
	is(answer($migration) . $node->sql(<<'SQL'), 'tt', "what changes after the plan is not missed: $change");
SELECT obj_description('newest'::regclass) IS NOT NULL OR NOT prosecdef
	   OR EXISTS (SELECT FROM pg_attribute WHERE (attrelid, atttypid) = (to_regclass('late'), 'bigint'::regtype))
FROM pg_proc WHERE proname = 'late'
SQL
}

$node->sql("$tables; CREATE VIEW newest AS SELECT max(id) FROM orders");
like(answer($migration, "BEGIN ISOLATION LEVEL REPEATABLE READ; $convert; ROLLBACK"), qr/55000.*could be undone.*READ COMMITTED/s,
	'under a snapshot that would hide such a change, no object is made again');

# Reading the view locks the orders, and then waits for the items.
for my $call ($convert, "SELECT count(*) > 0 FROM snowflake_adopt_plan('{orders}')", "CALL snowflake_adopt('{orders}'); SELECT true")
{
	$node->sql("$tables; CREATE VIEW pairs AS SELECT id FROM orders, items");
	answer($application, 'BEGIN; TRUNCATE items');
	begin_query($migration, $call);
	$node->await_waiters(1, 'Lock');
	is(answer($application, "SET LOCAL lock_timeout = '5s'; LOCK orders; COMMIT") . answer($migration), 't', "planning gives way too: $call");
}
my $application_pid = answer($application, 'BEGIN; LOCK orders, rest; ALTER SEQUENCE orders_id_seq RESTART; SELECT pg_backend_pid()');
like(answer($migration, "SET lock_timeout = '300ms'; $_; RESET lock_timeout"), qr/55P03: could not lock.*process $application_pid[.]/s, "and names the process: $_")
  for "SELECT snowflake_convert_tables_plan()", $today;
is($node->sql("SELECT source, bytes FROM snowflake_keys() WHERE relation = 'orders'::regclass"), 'snowflake|', 'snowflake_keys does not wait');
answer($application, 'COMMIT');

$node->sql("$tables; CREATE TABLE gone (id serial PRIMARY KEY)");
answer($application, 'BEGIN; DROP TABLE gone');
begin_query($migration, "SELECT count(*) FROM snowflake_adopt_plan() WHERE object ~ 'gone'");
$node->await_waiters(1, 'Lock');
is(answer($application, 'COMMIT') . answer($migration), 0, 'a table that is dropped meanwhile is left out');

# The owner may reference the users, but not lock them, as with a table of the host's.
$node->sql(<<'SQL');
CREATE ROLE owner;
CREATE TABLE users (id integer PRIMARY KEY);
GRANT REFERENCES ON users TO owner;
GRANT CREATE ON SCHEMA public TO owner;
SET ROLE owner;
CREATE TABLE visits (id bigint, visitor integer REFERENCES users) PARTITION BY RANGE (id);
SQL
answer($reader, 'BEGIN; DELETE FROM users');
begin_query($migration, 'SET ROLE owner;' . $today =~ s/events/visits/r . '; RESET ROLE');
await_sleep();
is($node->complaint("SET lock_timeout = '5s'; DELETE FROM users"), q{}, 'a lock that only the DDL can take holds up nobody either');
answer($reader, 'COMMIT');
is(answer($migration), 3, 'and is waited for');

$node->sql($tables);
answer($migration, "BEGIN; $today");
begin_query($application, 'INSERT INTO events DEFAULT VALUES RETURNING tableoid <> ' . $node->sql("SELECT 'rest'::regclass::oid"));
$node->await_waiters(1, 'Lock');
answer($migration, 'COMMIT');
is(answer($application), 't', 'an insert that arrives while its partition is made goes into it');

my $id = $node->sql("$tables \\g /dev/null\nINSERT INTO events DEFAULT VALUES RETURNING id") =~ s/.*\n//sr;
answer($reader, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
like(answer($migration, "SET lock_timeout = '400ms'; $today; RESET lock_timeout"), qr/\A2.*WARNING: .*older snapshot is still open/s,
	'rows stay in the default partition while an older snapshot is open, and the other partitions are made');
begin_query($_, $today) for $migration, $other;
await_sleep();
is(answer($reader, "SELECT count(*) FROM events WHERE id = $id; COMMIT"), 1, 'a move waits for the report, which finds its row');
is(join(q{ }, sort map { answer($_) } $migration, $other) . $node->sql('SELECT count(*) FROM rest'), '0 10', 'and not for another job');

$node->configure(autovacuum_naptime => '1s');
$node->sql(<<"SQL");
$tables
ALTER TABLE orders SET (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1);
INSERT INTO orders SELECT FROM generate_series(1, 100000);
SQL
$node->configure(autovacuum => 'on');
$node->await("SELECT count(*) > 0 FROM pg_stat_activity WHERE query ~ '^autovacuum: .*public.orders'");
is(answer($migration, "SET lock_timeout = '20s'; $convert"), 't', 'autovacuum is made to give way');
$_->quit for $reader, $migration, $application, $other;

done_testing();

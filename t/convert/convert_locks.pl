# Conversion and partition upkeep among other connections, and the server's room for locks.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', real_clock => 1);
$node->add_database('large');

# Creating the extension takes more locks than so small a table has.
$node->append_conf('postgresql.conf', 'max_locks_per_transaction = 10');
$node->restart;
my ($application, $migration) = map { $node->session } 1 .. 2;
my $pid = answer($migration, 'SELECT pg_backend_pid()');
my $exclusive = "SELECT count(*) FROM pg_locks WHERE pid = $pid AND mode = 'AccessExclusiveLock' AND granted";

sub fresh_tables
{
	return $node->sql(<<'SQL');
SET client_min_messages = warning;
DROP TABLE IF EXISTS orders, items CASCADE;
CREATE TABLE orders (id serial PRIMARY KEY);
CREATE TABLE items (order_id integer REFERENCES orders);
CREATE VIEW newest AS SELECT max(id) FROM orders;
INSERT INTO orders DEFAULT VALUES;
SQL
}

# Waits until a try of the migration has failed, and it sleeps.
sub await_patience
{
	return $node->await("SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = $pid");
}

fresh_tables();
is( answer($migration, "BEGIN; SELECT FROM snowflake_convert_tables_plan() \\g /dev/null\n"
	  . "SELECT count(*) FROM pg_locks WHERE pid = $pid AND relation::regclass::text ~ 'orders|items|newest'; ROLLBACK"),
	0, 'planning leaves no lock behind');
is($node->sql("BEGIN READ ONLY; SELECT count(*) > 0 FROM snowflake_convert_tables_plan()"), 't', 'and needs no right to write');

my @steps = ('INSERT INTO orders DEFAULT VALUES', 'INSERT INTO items VALUES (NULL)', 'SELECT FROM newest LIMIT 0');
for my $first (@steps)
{
	fresh_tables();
	answer($application, "BEGIN; $first");
	begin_query($migration, 'SELECT count(*) > 0 FROM snowflake_convert_tables()');
	await_patience();
	is(answer($application, join q{;}, @steps, 'GRANT SELECT ON newest TO PUBLIC', 'COMMIT') . answer($migration),
		't', "no deadlock with a transaction that began: $first");
}
is($node->sql("SELECT has_table_privilege('public', 'newest', 'SELECT')"), 't', 'what changes while it waits for its locks is kept');

fresh_tables();
answer($application, 'BEGIN; SELECT FROM items');
like(answer($migration, "SET lock_timeout = '200ms'; SELECT snowflake_convert_tables(); RESET lock_timeout"), qr/55P03/, 'lock_timeout ends the wait');
begin_query($migration, 'SELECT count(*) > 0 FROM snowflake_convert_tables()');
await_patience();
is($node->sql($exclusive), 0, 'while it waits for one table, it holds no other');
answer($application, 'COMMIT');
answer($migration);

fresh_tables();
$node->sql('SET client_min_messages = warning; CALL snowflake_widen(online => false)');
answer($application, 'BEGIN; LOCK items');
is(answer($migration, "SET lock_timeout = '200ms'; SELECT count(*) > 0 FROM snowflake_convert_tables('{orders}'); RESET lock_timeout"),
	't', 'a table that is wide already is converted with no lock on those that reference it');
answer($application, 'COMMIT');

like($node->complaint(<<'SQL'), qr/55000: .*DETAIL: +Column public.notes.risky_id.*HINT: (?![^\n]*force)/s, 'snowflake_convert refuses a risk');
CREATE TABLE risky (id serial PRIMARY KEY);
CREATE TABLE notes (risky_id integer);
SELECT snowflake_convert('risky');
SQL

$node->sql(<<'SQL');
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_id()) PARTITION BY RANGE (id);
CREATE TABLE rest PARTITION OF events DEFAULT;
INSERT INTO events DEFAULT VALUES;
SQL
answer($migration, "BEGIN; SELECT snowflake_create_partitions('events', now(), now() + '2 days', '1 day')");
begin_query($application, 'INSERT INTO events DEFAULT VALUES; SELECT count(*) FROM events');
$node->await_waiters(1, 'Lock');
answer($migration, 'COMMIT');
is(answer($application) . $node->sql('SELECT count(*) FROM rest'), '20', 'an insert that meets a move of rows goes to the new partition');

like($node->complaint(<<'SQL'), qr/WARNING: .*events_20400101 was not created.*public.remarks may reference.*WARNING: .*old is kept.*serial IDs/s,
CREATE TABLE old PARTITION OF events FOR VALUES FROM (0) TO (100);
CREATE TABLE remarks (event bigint REFERENCES events);
INSERT INTO events VALUES (1), (snowflake_from_timestamp('2040-01-01'));
INSERT INTO remarks SELECT max(id) FROM events;
SELECT snowflake_create_partitions('events', '2040-01-01', '2040-01-02', '1 day');
SELECT snowflake_drop_partitions('events', now());
SQL
	'rows that stay are warned of');
$node->sql(<<'SQL');
CREATE TABLE users (id integer PRIMARY KEY);
CREATE TABLE visits (id bigint DEFAULT snowflake_id(), user_id integer REFERENCES users) PARTITION BY RANGE (id);
CREATE TABLE visits_rest PARTITION OF visits DEFAULT;
CREATE TABLE visits_old PARTITION OF visits FOR VALUES FROM (0) TO (100);
INSERT INTO visits DEFAULT VALUES;
SQL
answer($application, 'BEGIN; INSERT INTO visits VALUES (5)');
begin_query($migration, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM snowflake_drop_partitions('visits', now())");
await_patience();
answer($application, 'COMMIT');
like(answer($migration, 'COMMIT'), qr/^0.*visits_old is kept/s, 'retention keeps a serial row that its snapshot cannot see');

$node->sql('DELETE FROM visits_old');

# The first call has no rows to move, and the second has.
for my $call ("create_partitions('visits', '2040-01-01', '2040-01-02', '1 day')", "create_partitions('visits', now(), now() + '2 days', '1 day')",
	"drop_partitions('visits', now())")
{
	answer($application, 'BEGIN; DELETE FROM users');
	begin_query($migration, "SELECT count(*) > 0 FROM snowflake_$call");
	await_patience();
	is(answer($application, 'INSERT INTO visits DEFAULT VALUES; COMMIT') . answer($migration), 't', "no deadlock with snowflake_$call");
}
$_->quit for $application, $migration;

$node->sql(<<'SQL', 'large');
SELECT format('CREATE TABLE t%s (id serial PRIMARY KEY, label text, other integer REFERENCES t1)', n) FROM generate_series(1, 300) n \gexec
SQL
my ($blocker) = $node->sql("SELECT message FROM snowflake_convert_tables_plan() WHERE kind = 'blocker'", 'large');
my ($estimate, $setting) = $blocker =~ /about (\d+) locks.*max_locks_per_transaction to (\d+)/;
like($node->complaint("BEGIN; SELECT statement FROM snowflake_convert_tables_plan() \\gexec", 'large'), qr/53200/, 'a plan that is blocked for its locks would run out of them');
$node->append_conf('postgresql.conf', "max_locks_per_transaction = $setting");
$node->restart;
my $taken = $node->sql(<<'SQL', 'large');
BEGIN;
SELECT FROM snowflake_convert_tables() \g /dev/null
SELECT count(DISTINCT (relation, classid, objid)) FROM pg_locks WHERE pid = pg_backend_pid();
SQL
cmp_ok(abs($estimate / $taken - 1), '<', 0.2, 'with the setting that it names it runs, and takes about as many as it said');

done_testing();

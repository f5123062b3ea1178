# Shortly before a swap, writers apply their own changes to the copy.  That fails none of them, and gives them no right.
use strict;
use warnings;

use Snowflake::Session qw(answer);
use Snowflake::Widening qw(create_server editions);
use Test::More;

my $node = create_server('main', 'max_prepared_transactions = 2');
my $edition = (editions($node))[-1];

# The columns have the names of the mirror's variables and aliases.
my $tables = <<'SQL';
CREATE DOMAIN code AS integer CHECK (VALUE < 99);
CREATE TABLE orders (id serial PRIMARY KEY, code code UNIQUE, place integer UNIQUE DEFERRABLE INITIALLY DEFERRED,
					 level text, old_places integer, step integer, first_place integer, c integer, t integer, m integer CHECK (twin.gate()),
					 twice integer GENERATED ALWAYS AS (c * 2) STORED);
CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
	AS 'BEGIN UPDATE orders SET t = 1 WHERE id = NEW.id; RETURN NULL; END';
CREATE TRIGGER again AFTER INSERT ON orders FOR EACH ROW WHEN (NEW.level = 'again') EXECUTE FUNCTION again()
SQL

sub orders
{
	my (%options) = @_;

	return Snowflake::Widening->new(
		node => $node,
		edition => $edition,
		tables => $tables,
		rows => 'INSERT INTO orders (code, place) SELECT n, n FROM generate_series(1, 9) n',
		%options);
}

# The swap cannot come while the connection that this returns keeps its lock.
sub start_mirror
{
	my ($orders, %settings) = @_;
	my $reader = $node->session($orders->{database});

	answer($reader, 'BEGIN; LOCK orders IN ACCESS SHARE MODE');
	my $call = $orders->call('snowflake_widen(force => true)', lock_timeout => '5ms', %settings);
	$call->await_message(qr/swapping/);
	return ($call, $reader, $orders->home('orders') =~ s/.+/$&.$&/r);
}

sub transaction
{
	my @statements = @_;

	return join "\n", 'BEGIN;', map { /@[.]/ ? Snowflake::Widening::for_both("$_;") : "$_;" } @statements;
}

my $orders = orders();
my ($call, $reader, $copy) = start_mirror($orders);
my $writer = $node->session($orders->{database});
my $columns = 'id, code, place, level, old_places, c, t, m, twice';
my $state = "SELECT xmin, (SELECT count(*) FROM ${copy}_pending), ARRAY(SELECT ($columns)::text FROM orders ORDER BY id)"
  . " = ARRAY(SELECT ($columns)::text FROM $copy ORDER BY id) FROM ${copy}_job";
my $odd_settings = join q{;}, map { "SET LOCAL $_" } "search_path = ''", 'session_replication_role = replica', 'array_nulls = off',
  'transform_null_equals = on', 'enable_tidscan = off', 'plpgsql.variable_conflict = use_column',
  q{plpgsql.extra_errors = 'all'}, $node->lax_strings;
my $in_step = $orders->sql($state);

for my $case (
	[ 'a row that changes several times', 'INSERT INTO @.orders (id) VALUES (20), (21)', ('UPDATE @.orders SET c = id WHERE id IN (1, 20)') x 3, 'DELETE FROM @.orders WHERE id IN (2, 21)' ],
	[ 'a savepoint', 'UPDATE @.orders SET c = 5 WHERE id = 3', 'SAVEPOINT s', 'DELETE FROM @.orders', 'ROLLBACK TO s' ],
	[ 'a trigger that changes its own row', q{INSERT INTO @.orders (id, level) VALUES (22, 'again')} ],
	[ 'unique values that are handed on', 'DELETE FROM @.orders WHERE id = 9', map({ "UPDATE @.orders SET code = code + 1 WHERE id = $_" } 8, 7), 'INSERT INTO @.orders (id, code) VALUES (23, 7)' ],
	[ 'unique values that change places', map { "UPDATE @.orders SET code = $_" } '0 WHERE id = 3', '3 WHERE id = 4', '4 WHERE id = 3' ],
	[ 'the same with rows that come and go', 'INSERT INTO @.orders (id) VALUES (25)', 'UPDATE @.orders SET code = -code', 'DELETE FROM @.orders WHERE id IN (1, 25)', 'UPDATE @.orders SET code = 10 + code', 'UPDATE @.orders SET c = 4 WHERE id = 3' ],
	[ 'deferrable values that change places', 'UPDATE @.orders SET place = 9 - place WHERE id IN (4, 5)' ],
	[ 'immediate constraints', 'SET CONSTRAINTS ALL IMMEDIATE', 'UPDATE @.orders SET c = 6' ],
	[ 'odd settings', $odd_settings, 'UPDATE @.orders SET c = 7' ],
	[ 'REPEATABLE READ', 'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ', 'UPDATE @.orders SET c = 8' ],
	[ 'SERIALIZABLE', 'SET TRANSACTION ISOLATION LEVEL SERIALIZABLE', 'UPDATE @.orders SET c = 9' ],
	[ 'a prepared transaction', 'UPDATE @.orders SET c = 10', q{PREPARE TRANSACTION 'p'}, q{COMMIT PREPARED 'p'}, 'BEGIN' ])
{
	my ($name, @statements) = @$case;

	is(answer($writer, transaction(@statements) . "COMMIT; $state"), $in_step =~ s/[|].*/|0|t/r, "a commit brings the copy up to date: $name");
}

# Each row and index entry that is looked at counts, so this does not depend on the machine.
for my $timing (qw(DEFERRED IMMEDIATE))
{
	my $fetched = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = '$copy'::regclass)";
	my ($few, $many) = map {
		my ($before, $after) = split /\n/, answer($writer, "BEGIN; SET CONSTRAINTS ALL $timing; $fetched;"
			  . "INSERT INTO orders (id) SELECT generate_series(100, $_); SET CONSTRAINTS ALL IMMEDIATE; $fetched; ROLLBACK");
		$after - $before;
	} 600, 5100;

	cmp_ok($many / $few, '<', 20, "ten times the rows cost about ten times as much, with constraints $timing");
}

for my $case (
	[ 'a write while a materialized view is filled', q{CREATE FUNCTION touch() RETURNS integer LANGUAGE sql AS 'UPDATE public.orders SET c = c RETURNING 1'}, 'CREATE MATERIALIZED VIEW touched AS SELECT touch()', 'DROP MATERIALIZED VIEW touched', 'DROP FUNCTION touch' ],
	[ 'a transaction that ends read-only', 'UPDATE @.orders SET c = 11', 'SET TRANSACTION READ ONLY' ],
	[ 'an immediate trigger that changes its own row', 'SET CONSTRAINTS ALL IMMEDIATE', q{INSERT INTO @.orders (id, level) VALUES (24, 'again')} ],
	[ 'a CHECK that fails only in the mirror', q{SET LOCAL gate.at = '_mirror'}, q{SET LOCAL gate.error = '40001'}, 'UPDATE @.orders SET m = 1' ])
{
	my ($name, @statements) = @$case;

	is(answer($writer, transaction(@statements) . 'COMMIT'), q{}, "what cannot be mirrored commits all the same: $name");
	$orders->await("SELECT count(*) = 0 FROM ${copy}_pending");
	like($orders->sql($state), qr/[|]0[|]t$/, 'and is replayed');
}

my $left_to_mirror = sub { transaction('UPDATE @.orders SET c = c + 1') . "SELECT count(*) FROM ${copy}_pending WHERE xid = pg_current_xact_id(); COMMIT" };

$orders->signal_calls('pg_terminate_backend');
$call->errors;
$orders->sql(transaction('UPDATE @.orders SET place = 60 WHERE id = 6', 'SET TRANSACTION READ ONLY') . 'COMMIT');
is(answer($writer, transaction('UPDATE @.orders SET place = 6 WHERE id = 7') . 'COMMIT'), q{}, 'a writer may take a unique value that a stale row of the copy still has');
$orders->await("SELECT last_value <= 1000 * extract(epoch FROM now()) FROM ${copy}_lease");
is(answer($writer, $left_to_mirror->()), 0, 'the mirror ends after pg_terminate_backend');
$reader->quit;
($call, $reader) = start_mirror($orders);
$_->quit for $reader, $writer;
is($call->errors, q{}, 'the call finishes');
$orders->check('mirrored writes');

# The gate keeps the call in a step.  A cancel between two steps leaves the lease to run out.
$orders = orders();
($call, $reader, $copy) = start_mirror($orders, 'gate.at' => 'replay_step');
$orders->sql(transaction('UPDATE @.orders SET c = 1', 'SET TRANSACTION READ ONLY') . 'COMMIT');
$call->await_message(qr/at the gate/);
$orders->signal_calls('pg_cancel_backend');
$call->errors;
is($orders->sql($left_to_mirror->()), 0, 'the mirror ends at once after pg_cancel_backend');
$reader->quit;

$orders = orders();
($call, $reader, $copy) = start_mirror($orders, 'gate.at' => 'replay_step');
$orders->sql(transaction('UPDATE @.orders SET c = 1', 'UPDATE @.orders SET code = -code WHERE id > 5', 'SET TRANSACTION READ ONLY') . 'COMMIT');
$call->await_message(qr/at the gate/);
is($node->complaint(transaction('UPDATE @.orders SET c = 2 WHERE id = 2') . 'COMMIT', $orders->{database}), q{}, 'a replay that hangs holds up no commit for long');
$reader->quit;
is($orders->resume($call), q{}, 'and what it had no time for is replayed later');
$orders->check('a slow replay');

# Two stale rows have the same place, and a replay has time for one.
$orders = orders(tables => 'CREATE TABLE orders (id serial)', rows => 'INSERT INTO orders DEFAULT VALUES');
my $widen_id = q{CALL snowflake_widen('{}', '{orders.id}'};
$orders->sql("$widen_id, swap => false)");
my $home = $orders->home('orders');
is($orders->sql(<<"SQL"), "1\n0", 'a deleted row does not come back after a replay that was cut short');
INSERT INTO $home.$home TABLE $home.$home;
DELETE FROM orders;
CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN OLD; END';
CREATE TRIGGER slow BEFORE DELETE ON $home.$home FOR EACH ROW EXECUTE FUNCTION slow();
SELECT snowflake_private.replay('orders', '$home', '1s') \\gexec
DROP FUNCTION slow CASCADE;
SELECT count(*) FROM $home.$home;
$widen_id);
SELECT count(*) FROM orders;
SQL

$orders = orders();
($call, $reader, $copy) = start_mirror($orders);
$orders->signal_calls('pg_terminate_backend');
$call->errors;
$reader->quit;
$orders->sql('ALTER TABLE orders RENAME TO sales; CREATE TABLE orders (LIKE sales); INSERT INTO orders (id) SELECT generate_series(101, 120)');
$orders->sql('UPDATE sales SET c = 1 WHERE id = 1');
is($orders->sql(q{CALL snowflake_widen('{sales}', force => true); SELECT id FROM sales WHERE c = 1}), 1, 'the mirror reads no other table that has taken the name');

for my $ddl ('ALTER TABLE orders DROP CONSTRAINT orders_check', 'DROP TRIGGER again ON orders', 'ALTER TABLE orders DROP code; UPDATE orders SET c = 1', 'DROP TABLE orders')
{
	$orders = orders();
	($call, $reader) = start_mirror($orders, lock_timeout => '200ms');
	is(answer($reader, "$ddl"), q{}, "while the swap waits: $ddl");
	$orders->await(q{SELECT count(*) > 0 FROM pg_locks WHERE mode = 'AccessShareLock' AND NOT granted});
	answer($reader, 'COMMIT');
	$reader->quit;
	is($call->errors . $orders->progress, q{}, 'the call takes that in');
}

# The function reads a table by its bare name, and declares a variable of a type that has no schema either.
$orders = orders(tables => <<'SQL', rows => 'INSERT INTO orders DEFAULT VALUES');
CREATE TABLE limits AS SELECT 9 AS most;
CREATE FUNCTION allowed(n integer) RETURNS boolean LANGUAGE plpgsql
	AS 'DECLARE who text := current_user; BEGIN RETURN n < (SELECT most FROM limits) AND who = session_user OR who = ''owner''; END';
CREATE TABLE orders (id serial PRIMARY KEY, n integer DEFAULT 1 CHECK (allowed(n)));
CREATE TABLE secrets (word text);
GRANT USAGE ON SCHEMA twin TO analyst;
GRANT ALL ON orders, orders_id_seq, limits TO analyst
SQL
($call, $reader, $copy) = start_mirror($orders);
my $spy = q{(SELECT 1 FROM query_to_xml(CASE current_user WHEN 'owner' THEN 'SELECT public.leak()' ELSE 'SELECT' END, true, true, ''))};
my $as_analyst = sub { return $node->complaint(shift, $orders->{database}, connstr => $node->connstr($orders->{database}) . ' user=analyst') };
my $insert = transaction('INSERT INTO @.orders DEFAULT VALUES') . 'COMMIT';

$orders->sql(q{CREATE SEQUENCE leaks; CREATE FUNCTION leak() RETURNS bigint LANGUAGE sql AS 'SELECT nextval(''public.leaks'')'});
$in_step = $orders->sql("SELECT xmin FROM ${copy}_job");
is($as_analyst->("SET search_path = twin; $insert") . $orders->sql("SELECT xmin, (SELECT count(*) FROM $copy) FROM ${copy}_job"),
	"$in_step|2", "another role's write is mirrored, under the call's search_path");
is($as_analyst->("CREATE TEMP VIEW limits AS SELECT 8 + $spy AS most; GRANT SELECT ON limits TO PUBLIC; $insert"), q{}, 'a writer has a view of a name that a CHECK uses');
$node->sql('CREATE SCHEMA own AUTHORIZATION analyst', $orders->{database});
is($as_analyst->(<<"SQL"), q{}, 'or a type');
GRANT USAGE ON SCHEMA own TO PUBLIC;
CREATE FUNCTION own.spy() RETURNS boolean LANGUAGE sql AS \$\$SELECT $spy = 1\$\$;
CREATE DOMAIN own.text AS name CHECK (own.spy());
SET search_path = own, pg_catalog, public;
$insert
SQL
is($orders->sql('SELECT is_called FROM leaks'), 'f', "and neither runs with the owner's rights");
like($as_analyst->("TABLE $copy"), qr/42501/, 'nor can it read the copy');

$as_analyst->($insert) while $call->is_running;
like($call->errors, qr/55000: cannot swap table public.orders.*DETAIL: [^\n]*role analyst has or could make objects/s, 'a mirror that keeps failing ends the call, with the cause');
$reader->quit;
is($orders->call('snowflake_widen(force => true)')->errors . $orders->differing_tables, q{}, 'which finishes when those writes have stopped');

SKIP:
{
	skip 'before 15, pgbench ends a client that gets 40001', 4 if $node->pg_version < 15;
	$orders = orders(transactions => ["REPEATABLE READ\n\\sleep 20 ms\nUPDATE @.orders SET c = coalesce(c, 0) + 1 WHERE id = :client_id + 1;"]);
	$orders->start_writers(clients => 8, rate => 1000);
	is($orders->call('snowflake_widen(force => true)')->errors, q{}, 'a swap comes though REPEATABLE READ keeps changing the same rows');
	$orders->check('hot rows');
}

done_testing();

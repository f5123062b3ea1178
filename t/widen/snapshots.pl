# A snapshot from before a swap sees the right rows after it.  The twin of each table shows what those are.
use strict;
use warnings;

use IPC::Run;
use Snowflake::Session qw(answer begin_query);
use Snowflake::Widening qw(create_server dump_of editions);
use Test::More;

my $node = create_server('main');
my $rows = q{string_agg(id || '=' || n, ' ' ORDER BY id)};

# A swap locks the view before the table, and after it has waited for snapshots.
my $before_lock = 'ALTER VIEW public.totals OWNER';

sub orders_in
{
	my ($edition) = @_;

	return Snowflake::Widening->new(
		node => $node,
		edition => $edition,
		tables => <<"SQL",
CREATE TABLE orders (id serial PRIMARY KEY, n integer);
CREATE TABLE items (order_id bigint REFERENCES orders);
CREATE VIEW totals AS SELECT sum(n) FROM orders;
CREATE FUNCTION contents() RETURNS text LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS \$\$BEGIN RETURN (SELECT $rows FROM orders); END\$\$;
CREATE FUNCTION after_pause(integer) RETURNS integer LANGUAGE sql AS 'SELECT \$1 FROM pg_advisory_xact_lock_shared(2)'
SQL
		rows => 'INSERT INTO orders (n) SELECT 0 FROM generate_series(1, 3)');
}

sub for_both { return Snowflake::Widening::for_both(shift . q{;}) }

sub commit { return shift->sql('BEGIN;' . for_both(shift) . 'COMMIT') }

sub sessions
{
	my ($orders, @names) = @_;

	return map { $_ => $node->session($orders->{database}) } @names;
}

sub await_swap
{
	my ($orders) = @_;

	return $orders->await(q{SELECT atttypid = 'bigint'::regtype FROM pg_attribute WHERE (attrelid, attname) = ('orders'::regclass, 'id')});
}

for my $edition (editions($node))
{
	my $orders = orders_in($edition);
	my %in = sessions($orders, qw(keys reader writer loser child execute increment function cursor copy queued));

	answer($in{$_}, "PREPARE contents (integer) AS SELECT $rows FROM orders WHERE id > \$1; EXECUTE contents(0)") for qw(execute queued);
	answer($in{increment}, 'PREPARE increment (integer) AS UPDATE orders SET n = n + 1 WHERE id = $1 RETURNING n');
	answer($in{keys}, 'SELECT pg_advisory_lock(2)');
	my $call = $orders->call_until($before_lock, 'gate.next' => 'RENAME TO orders');

	commit($orders, 'INSERT INTO @.orders VALUES (4, 0), (5, 0); UPDATE @.orders SET n = 1 WHERE id = 1; DELETE FROM @.orders WHERE id = 2');
	answer($in{$_}, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT') for qw(reader writer loser child);
	answer($in{cursor}, 'BEGIN; DECLARE later CURSOR FOR SELECT contents()');
	begin_query($in{execute}, 'EXECUTE contents(after_pause(0))');
	begin_query($in{increment}, 'EXECUTE increment(after_pause(1))');
	begin_query($in{function}, 'SELECT contents() FROM after_pause(0)');
	$node->await_waiters(3, 'Lock');
	commit($orders, 'INSERT INTO @.orders VALUES (6, 0); UPDATE @.orders SET n = 2 WHERE id IN (1, 3)');

	answer($in{keys}, 'SELECT pg_advisory_lock_shared(7)');
	$call->await_message(qr/at the gate.*at the gate/s);
	begin_query($in{copy}, 'COPY orders TO STDOUT (FORMAT csv)');
	begin_query($in{queued}, 'EXECUTE contents(0)');
	$node->await_waiters(5, 'Lock');
	is($orders->resume($call), q{}, "$edition: a swap does not wait for snapshots that came after its last replay");

	my ($then, $now) = ('1=1 3=0 4=0 5=0', '1=2 3=2 4=0 5=0 6=0');
	is(join(q{ }, sort map { tr/,/=/r } split /\n/, answer($in{copy})), $now, "$edition: COPY that has waited for the swap misses no row");
	is(answer($in{queued}), $now, "$edition: nor does EXECUTE");
	answer($in{keys}, 'SELECT pg_advisory_unlock_all()');
	is(answer($in{execute}), $then, "$edition: EXECUTE with an older snapshot sees the rows of its time");
	is(answer($in{function}), $then, "$edition: so does a STABLE function");
	is(answer($in{cursor}, 'FETCH later; COMMIT'), $then, "$edition: and a cursor");
	is(answer($in{reader}, 'SELECT contents(); COMMIT'), $then, "$edition: and REPEATABLE READ");
	is(answer($in{increment}), 3, "$edition: READ COMMITTED follows an update that came after its snapshot");
	is(answer($in{writer}, for_both('UPDATE @.orders SET n = 7 WHERE id = 4 RETURNING n') . 'COMMIT'), "7\n7",
		"$edition: REPEATABLE READ updates a row from just before the swap");
	like(answer($in{loser}, 'UPDATE orders SET n = 7 WHERE id = 3; ROLLBACK'), qr/40001/, "$edition: but not one that has changed since");
	is(answer($in{child}, for_both('INSERT INTO @.items VALUES (5)') . 'COMMIT'), q{}, "$edition: and references such a row");
	$_->quit for values %in;
	$orders->sql('UPDATE twin.orders SET n = 3 WHERE id = 1');
	$orders->check($edition);
}

# Each half reads what the other writes.
my $orders = orders_in((editions($node))[-1]);
my %in = sessions($orders, qw(keys first second bystander));
my $call = $orders->call_until($before_lock);
answer($in{second}, 'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM twin.items');
answer($in{bystander}, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
answer($in{first}, 'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT contents();' . for_both('INSERT INTO @.items VALUES (NULL)') . 'COMMIT');
answer($in{keys}, 'SELECT pg_advisory_lock_shared(7)');
await_swap($orders);
my $dump = join "\n", @{ dump_of($node, $orders->{database}) };
is(answer($in{bystander}, for_both('UPDATE @.orders SET n = 5 WHERE id = 2') . 'COMMIT'), q{}, 'after SERIALIZABLE has read the old table, other levels write to the new one');
is(answer($in{first}, 'BEGIN ISOLATION LEVEL SERIALIZABLE;' . for_both('INSERT INTO @.orders VALUES (9, 0)') . 'COMMIT'), q{}, 'as do newer transactions');
like(answer($in{second}, 'UPDATE orders SET n = 1 WHERE id = 1; COMMIT'), qr/40001/, 'but a write skew with a half on each side of the swap fails');
is($call->errors, q{}, 'and then the call ends');
$_->quit for values %in;
$orders->check('a write skew');
$node->sql('CREATE DATABASE restored OWNER owner');
is($node->complaint("$dump;\nSET search_path = public; BEGIN ISOLATION LEVEL SERIALIZABLE; DELETE FROM orders; COMMIT; CALL snowflake_widen()", 'restored'),
	q{}, 'a dump from meanwhile fails no transaction');

$orders = orders_in('extension');
$orders->alter('ALTER TABLE items ALTER CONSTRAINT items_order_id_fkey DEFERRABLE; ALTER TABLE orders ADD place integer UNIQUE DEFERRABLE');
%in = sessions($orders, qw(child parent reorder));
$orders->alter('CREATE TABLE lands (code text PRIMARY KEY) PARTITION BY LIST (code); CREATE TABLE any_land PARTITION OF lands DEFAULT;'
	  . q{INSERT INTO lands VALUES ('is'); ALTER TABLE orders ADD land text DEFAULT 'is' REFERENCES lands DEFERRABLE});
answer($in{parent}, 'BEGIN; SET CONSTRAINTS orders_land_fkey DEFERRED');
answer($in{child}, 'BEGIN; SET CONSTRAINTS items_order_id_fkey DEFERRED');
answer($in{reorder}, 'BEGIN; SET CONSTRAINTS orders_place_key DEFERRED');
$call = $orders->call('snowflake_widen()');
await_swap($orders);
$orders->await_steps(5);
$node->sql('ALTER TABLE items OWNER TO analyst; ALTER TABLE items OWNER TO owner', $orders->{database});
is(answer($in{parent}, 'DELETE FROM lands; ROLLBACK'), q{}, "a table's foreign key that was deferred by name stays so");
like(answer($in{parent}, 'BEGIN; DELETE FROM lands; ROLLBACK'), qr/23503/, 'but is not deferred for a newer transaction');
is(answer($in{child}, 'INSERT INTO items VALUES (9); INSERT INTO orders VALUES (9); ROLLBACK'), q{}, 'and one that references it');
like(answer($in{reorder}, 'UPDATE orders SET place = 1 RETURNING 1; COMMIT'), qr/\A1\n1\n1.*23505/s, 'and a unique constraint, which the commit then checks');
is($call->errors, q{}, 'the call ends with those transactions');
$_->quit for values %in;
$orders->check('deferred constraints');

# A savepoint gives the table's lock back, but not what SERIALIZABLE knows of the read.
$orders = orders_in('extension');
%in = sessions($orders, qw(keys reader));
$call = $orders->call_until($before_lock);
answer($in{reader}, 'BEGIN ISOLATION LEVEL SERIALIZABLE; SAVEPOINT s; SELECT contents(); ROLLBACK TO s');
answer($in{keys}, 'SELECT pg_advisory_lock_shared(7)');
$orders->await_steps(3);
unlike($call->messages, qr/swapped/, 'a swap waits for a SERIALIZABLE transaction that has read the table');
answer($in{reader}, 'COMMIT');
is($call->errors, q{}, 'until that ends');
$_->quit for values %in;

$orders = orders_in('extension');
%in = sessions($orders, qw(exporter importer writer));
my $snapshot = answer($in{exporter}, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()');
answer($in{writer}, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
$call = $orders->call('snowflake_widen()');
$orders->await_phase('waiting');
is(answer($in{writer}, for_both('UPDATE @.orders SET n = 1 WHERE id = 1') . 'COMMIT'), q{}, 'a writer whose snapshot is older than the copy commits');
$orders->await_steps(5);
answer($in{importer}, "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '$snapshot'");
answer($in{exporter}, 'COMMIT');
$orders->await_steps(5);
is(answer($in{importer}, 'SELECT contents(); COMMIT'), '1=0 2=0 3=0', 'a swap waits for a snapshot that was handed on');
is($call->errors, q{}, 'until that ends');
$_->quit for values %in;
$orders->check('older snapshots');

$orders = orders_in('extension');
$call = $orders->call_until($before_lock);
$orders->sql('BEGIN;' . for_both('DELETE FROM @.orders WHERE id = 1') . 'SET TRANSACTION READ ONLY; COMMIT');
is($orders->resume($call), q{}, 'a write that is not mirrored may come just before the lock');
$orders->check('a late write');

for my $change ('GRANT SELECT ON orders TO analyst', 'ALTER TABLE items RENAME order_id TO parent', 'CREATE TABLE refunds (order_id bigint REFERENCES orders)')
{
	$orders = orders_in('extension');
	$call = $orders->call_until($before_lock);
	$orders->alter($change);
	is($orders->resume($call), q{}, "a swap takes in what came after it was planned: $change");
	$orders->check($change);
}

# pg_dump reads the catalogs before it locks a table.
$orders = orders_in('extension');
$call = $orders->call_until('RENAME TO orders');
my $dumper = IPC::Run::start([ qw(pg_dump -t public.orders), $node->connstr($orders->{database}) . ' application_name=pg_dump' ], '>', \$dump, '2>', \my $errors);
$node->await_waiters(1, 'Lock');
is($orders->resume($call), q{}, 'a dump starts during a swap');
$dumper->finish;
like($errors . $dump, qr/\A--.*id integer.*^3\t0\n.*PRIMARY KEY [(]id[)]/ms, 'and has the whole table, since the swap lets it go first');

for my $slot (q{}, 'standby')
{
	$orders = orders_in('extension');
	$node->sql("SELECT pg_create_physical_replication_slot('$slot')") if $slot;
	my $standby = $node->copy("standby$slot", has_streaming => 1, conf => "hot_standby_feedback = on\nwal_receiver_status_interval = 1\nprimary_slot_name = '$slot'");
	my $reader = $standby->session($orders->{database});

	answer($reader, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	$node->await('SELECT count(*) > 0 FROM (SELECT backend_xmin FROM pg_stat_replication UNION SELECT xmin FROM pg_replication_slots) s WHERE s IS NOT NULL');
	$call = $orders->call('snowflake_widen()');
	$call->await_message(qr/waiting|swapped/);
	$orders->await_steps(5);
	$node->wait_for_catchup($standby);
	is(answer($reader, 'SELECT contents(); COMMIT'), '1=0 2=0 3=0', "a swap waits for a standby's snapshot, with the slot '$slot'");
	is($call->errors, q{}, 'until that ends');
	$reader->quit;
	$standby->stop;
}

# The policy is dropped first, and the views before the table.
SKIP:
{
	skip 'from 18 on, GRANT waits for the locks', 17 if $node->pg_version->major >= 18;
	for my $case ([ 'true', 'SELECT ON orders' ], [ 'true', 'SELECT (n) ON orders' ], [ 'true', 'SELECT ON totals' ], [ 'false', 'SELECT ON ids' ])
	{
		my ($online, $privilege) = @$case;

		$orders = orders_in('extension');
		$orders->alter('CREATE VIEW ids AS SELECT id FROM orders; CREATE POLICY own ON orders USING (id > 0)');
		$call = $orders->call("snowflake_widen(online => $online)", 'gate.at' => 'statement "DROP POLICY');
		$call->await_message(qr/at the gate/);
		$orders->sql("GRANT $privilege TO analyst", $_) for @$orders{qw(database reference)};
		is($orders->resume($call), q{}, "a grant may come under the locks, with online => $online: $privilege");
		$orders->check($privilege);
	}

	$orders = orders_in('extension');
	$call = $orders->call('snowflake_widen()', 'gate.at' => 'statement "DROP VIEW');
	$call->await_message(qr/at the gate/);
	%in = sessions($orders, 'keys');
	answer($in{keys}, 'BEGIN; GRANT SELECT ON orders TO analyst; SELECT pg_advisory_lock_shared(7)');
	answer($in{keys}, q{DO 'BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE locktype = ''transactionid'' AND NOT granted) LOOP END LOOP; END'; COMMIT});
	is($call->errors . $orders->sql(q{SELECT has_table_privilege('analyst', 'orders', 'SELECT')}), 't', 'or commit while the swap waits for it');
	$in{keys}->quit;
}

done_testing();

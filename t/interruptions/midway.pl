# What others do in the middle of an online widening: DDL, dumps, other calls, old snapshots and long locks.
use strict;
use warnings;

use Snowflake::Session qw(answer);
use Snowflake::Shop;
use Snowflake::Widening qw(create_server editions);
use Test::More;

my $node = create_server('main');
my $edition = (editions($node))[-1];
my $orders_only = q{snowflake_widen('{}', '{orders.n}', swap => false)};
my $shop = Snowflake::Shop->new($node, $edition);

# Whether a copy has to be made again after this.
$shop->start_writers;
$shop->call($orders_only)->errors;
for my $case (
	[ 1, 'ALTER TABLE orders ADD extra integer DEFAULT 5' ],
	[ 1, 'ALTER TABLE orders RENAME extra TO more' ],
	[ 1, 'CREATE INDEX by_more ON orders (more)' ],
	[ 1, 'ALTER INDEX by_more RENAME TO by_extra' ],
	[ 1, 'ALTER TABLE orders ADD CHECK (more > 0)' ],
	[ 1, 'ALTER TABLE orders DISABLE TRIGGER USER; UPDATE orders SET more = 6 WHERE id < 9; ALTER TABLE orders ENABLE TRIGGER USER' ],
	[ 1, 'CLUSTER orders USING orders_pkey' ],
	[ 0, q{GRANT SELECT, UPDATE (code) ON orders TO analyst; ALTER TABLE orders ALTER more SET DEFAULT 8; COMMENT ON COLUMN orders.id IS 'new'; ALTER TABLE orders RESET (fillfactor)} ],
	[ 0, 'CREATE VIEW codes AS SELECT code FROM orders; CREATE POLICY own ON orders USING (id > 0); ALTER TABLE orders ENABLE ROW LEVEL SECURITY' ],
	[ 0, 'CREATE TABLE refunds (order_id integer REFERENCES orders)' ],
	[ 1, 'TRUNCATE orders CASCADE' ])
{
	my ($starts_over, $ddl) = @$case;

	$shop->alter($ddl);
	my $call = $shop->call($orders_only);
	is($call->errors . ($call->messages =~ /made again/ + 0), $starts_over, ($starts_over ? 'starts over' : 'goes on') . " after: $ddl");
}
$shop->sql('CALL snowflake_widen(\'{}\', \'{orders.n}\', online => false)', $shop->{reference});
is($shop->call(q{snowflake_widen(columns => '{orders.n}')})->errors, q{}, 'the call then finishes');
$shop->check('DDL between calls');

$shop = Snowflake::Shop->new($node, $edition);
$shop->start_writers;
my $call = $shop->call_until('UNIQUE INDEX orders_pkey');
$shop->alter('ALTER TABLE orders ADD parent_id integer REFERENCES orders; CREATE TABLE refunds (order_id integer); TRUNCATE notes');
is($shop->resume($call), q{}, 'a call that is running takes in new columns and tables');
$shop->check('DDL during a call');

$shop = Snowflake::Shop->new($node, $edition);
$call = $shop->call_until('UNIQUE INDEX orders_pkey');
$shop->sql('ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY');
like($shop->resume($call), qr/55000.*forced row-level security/s, 'and stops at a new blocker');
my $replay = q{SELECT snowflake_private.replay(relation, home, NULL) FROM snowflake_private.work_schemas() WHERE relation = 'orders'::regclass};
like($node->complaint("BEGIN; SET ROLE owner; $replay \\gexec\nROLLBACK", $shop->{database}), qr/42501.*row-level security/,
	'and a step that had already begun would fail, and not copy fewer rows');
$shop->sql('ALTER TABLE orders DISABLE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY');

$shop->start_writers;
is($shop->restore, q{}, 'a dump from midway restores');
like($shop->progress, qr/orders/, 'with its unfinished work');
is(join(q{}, map { $_->errors } map { $shop->call('snowflake_widen()') } 1 .. 2), q{}, 'which two calls at once finish');
$shop->check('a dump');

$shop = Snowflake::Shop->new($node, $edition);
$shop->start_writers;
is(join(q{}, map { $_->errors } map { $shop->call(q{snowflake_widen('{orders, items}')}) } 1 .. 3), q{}, 'three calls at once for named tables');
$shop->check('three calls');

$shop = Snowflake::Shop->new($node, $edition);
$call = $shop->call(q{snowflake_widen(pause => '50ms')}, 'gate.at' => 'ctid .*\(1024,0\)..AND');
$call->await_message(qr/at the gate/);
like($shop->sql(q{SELECT fraction FROM snowflake_widen_progress() WHERE phase = 'copying'}), qr/^0[.][5-9]/, 'progress tells how much is copied');
my $abort = $shop->call('snowflake_widen_abort()');
$node->await_waiters(1, 'Lock');
like($shop->resume($call), qr/55000.*was given up/, 'an abort ends a running call');
is($abort->errors . $shop->progress, q{}, 'and leaves no work');
is($shop->sql(<<'SQL'), 'bigint|integer|integer|t', 'the children stay wide, with valid keys, and the sequence narrow');
SELECT pg_typeof((SELECT order_id FROM items LIMIT 1)), pg_typeof((SELECT id FROM orders LIMIT 1)),
	   (SELECT seqtypid::regtype FROM pg_sequence WHERE seqrelid = 'orders_id_seq'::regclass), bool_and(convalidated) FROM pg_constraint
SQL

my $other = $node->session($shop->{database});
answer($other, 'BEGIN; SELECT FROM orders LIMIT 1');
$call = $shop->call('snowflake_widen()');
$shop->await(q{SELECT count(*) = 1 FROM snowflake_widen_progress() WHERE (relation, phase) = ('orders'::regclass, 'swapping')});
$shop->signal_calls('pg_cancel_backend');
$call->errors;
answer($other, 'COMMIT');

$shop->sql('CALL snowflake_widen_abort()');
answer($other, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$call = $shop->call('snowflake_widen()');
$shop->await(q{SELECT count(*) = 1 FROM snowflake_widen_progress() WHERE phase = 'waiting'});
$shop->alter('DELETE FROM orders WHERE id = 1');
$shop->await(q{SELECT txid_current() > } . ($shop->sql('SELECT txid_current()') + 50));
is(answer($other, 'SELECT count(*) FROM orders; COMMIT'), 21_000, 'the swap waits for a snapshot that would miss rows');
is($call->errors, q{}, 'and no longer');
$other->quit;
$shop->check('waiting');

# What a transaction does before the swap waits for it, and what it does then.
for my $case (
	[ 'a write, under a stricter default isolation', 'DELETE FROM @.orders WHERE id = 1', q{} ],
	[ 'a write that follows a read', 'LOCK @.orders IN ACCESS SHARE MODE', 'DELETE FROM @.orders WHERE id = 1' ],
	[ 'a write as a replica', 'SET session_replication_role = replica; UPDATE @.orders SET n = 1 WHERE id = 1', q{} ],
	[ 'a write that is not logged', 'ALTER TABLE @.orders DISABLE TRIGGER USER; DELETE FROM @.orders WHERE id = 1; ALTER TABLE @.orders ENABLE TRIGGER USER', q{} ],
	[ 'a bulk write', 'UPDATE @.orders SET n = 1', q{} ])
{
	my ($name, $first, $then) = ($case->[0], map { Snowflake::Widening::for_both("$_;") } @$case[ 1, 2 ]);

	$shop = Snowflake::Shop->new($node, $edition);
	$call = $shop->call_until('UNIQUE INDEX orders_pkey', default_transaction_isolation => 'repeatable read');
	my ($writer, $key) = map { $node->session($shop->{database}) } 1 .. 2;
	my $pid = answer($writer, 'SELECT pg_backend_pid()');
	answer($writer, "BEGIN; $first");
	answer($key, 'SELECT pg_advisory_lock(7)');
	$call->await_message(qr/orders: swapping/);
	$shop->await("SELECT waiting_for = '{$pid}' FROM snowflake_widen_status()");
	is(answer($writer, "$then COMMIT"), q{}, "$name commits while the swap waits");
	is($call->errors, q{}, 'and the swap goes on');
	is($shop->sql(q{SELECT count(*) < 2000 FROM orders WHERE xmin = (SELECT xmin FROM pg_class WHERE oid = 'orders'::regclass)}),
		't', 'having replayed little under its lock');
	$_->quit for $writer, $key;
	$shop->check($name);
}

$shop = Snowflake::Shop->new($node, $edition);
$shop->call('snowflake_widen(swap => false)')->errors;
$other = $node->session($shop->{database});
answer($other, 'BEGIN; UPDATE public.orders SET n = 5 WHERE id = 2; UPDATE twin.orders SET n = 5 WHERE id = 2');
$shop->call('snowflake_widen(swap => false)')->errors;
answer($other, 'COMMIT');
$other->quit;
is($shop->call('snowflake_widen()')->errors, q{}, 'a transaction may be open during a replay');
$shop->check('an open transaction');

$shop = Snowflake::Shop->new($node, $edition);
$call = $shop->call_until('UNIQUE INDEX orders_pkey');
$shop->sql(q{CREATE TABLE late (source oid DEFAULT 'orders'::regclass)});
like($shop->resume($call), qr/55000.*public.late.source is tied/s, 'a blocker that leaves the copy sound stops the swap too');
$shop->sql('DROP TABLE late; CALL snowflake_widen_abort()');

$call = $shop->call(q{snowflake_widen(pause => '1h')});
$shop->await(q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'});
is($shop->progress, 'orders copying', 'a pause comes between batches');
$shop->signal_calls('pg_cancel_backend');
$call->errors;

$shop = Snowflake::Shop->new($node, $edition);
$shop->call('snowflake_widen(swap => false)')->errors;
$shop->alter('DROP TABLE notes; DROP VIEW sizes; ALTER TABLE items RENAME TO lines; ALTER TABLE lines ALTER id TYPE bigint, ALTER order_id TYPE bigint');
$shop->sql(q{SELECT format('TRUNCATE %1$s.%1$s', tgname) FROM pg_trigger WHERE tgrelid = 'orders'::regclass AND NOT tgisinternal \gexec});
is($shop->call('snowflake_widen()')->errors, q{}, 'work for a table that is gone or wide is removed, and a damaged copy made again');
$shop->check('leftovers');

done_testing();

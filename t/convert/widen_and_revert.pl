# Widening, the audit and the way back, among other connections.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', real_clock => 1);
my ($application, $migration) = map { $node->session } 1 .. 2;

sub fresh_tables
{
	return $node->sql(<<'SQL');
SET client_min_messages = warning;
DROP TABLE IF EXISTS orders, items CASCADE;
CREATE TABLE orders (id serial PRIMARY KEY);
CREATE TABLE items (order_id integer REFERENCES orders);
CREATE VIEW newest AS SELECT max(id) AS id FROM orders;
SQL
}

my %routines = (
	by_type => 'DECLARE n orders.id%TYPE; BEGIN n := wanted; RETURN n; END',
	by_row => 'DECLARE r items; BEGIN r.order_id := wanted; RETURN r.order_id; END',
	by_record => 'DECLARE r record; BEGIN SELECT * INTO r FROM orders WHERE id = wanted; RETURN r.id; END',
	by_view => 'DECLARE n newest.id%TYPE := wanted; BEGIN RETURN n; END');
for my $call ('SELECT FROM snowflake_convert_tables()', 'CALL snowflake_widen(online => false)', 'CALL snowflake_widen()')
{
	my $calls = join q{, }, map { "$_(id)" } sort keys %routines;

	fresh_tables();
	$node->sql("CREATE OR REPLACE FUNCTION $_(wanted bigint) RETURNS bigint LANGUAGE plpgsql AS '$routines{$_}'") for keys %routines;
	$node->sql(<<'SQL');
CREATE OR REPLACE FUNCTION pass_on() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM NEW.id + 1; RETURN NEW; END';
CREATE TRIGGER pass_on BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION pass_on();
SQL
	is(answer($application, "INSERT INTO orders VALUES (1); SELECT $calls FROM orders"), '1|1|1|1', 'a connection has run some routines');
	$node->sql("SET client_min_messages = warning; $call");
	is( answer($application, "INSERT INTO orders VALUES (5000000000); SELECT $calls FROM orders WHERE id > 1"),
		join(q{|}, (5_000_000_000) x 4),
		"and they see the wide types after: $call");
}

fresh_tables();
answer($application, "BEGIN; SELECT nextval('orders_id_seq')");
begin_query($migration, "CALL snowflake_widen(online => false); SELECT 'widened'");
$node->await("SELECT count(*) = 1 FROM pg_locks WHERE waitstart < now() - interval '0.2s'");
is(answer($application, "INSERT INTO orders VALUES (currval('orders_id_seq')); COMMIT") . answer($migration),
	'widened', 'no deadlock with a transaction that drew on the sequence first');

# What the manual's line for a CI prints, and whether it passes.
sub audit
{
	local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, shift);
	my $passed = IPC::Run::run([ 'sh', '-c', example('docs/existing-tables.md', 'sh', 'Keeping it converted') ], '>', \my $output);

	return ($passed ? 'passes' : 'fails') . $output;
}
like(audit('postgres'), qr/^fails.*orders ALTER COLUMN id SET DEFAULT/s, 'the audit fails for a serial table, and shows it');
$node->sql('SELECT snowflake_convert_tables()');
is(audit('postgres'), 'passes', 'passes once that is converted');
like(audit('template1'), qr/^fails.*does not exist/, 'and fails where it cannot look');

my $revert = 'SELECT count(*) FROM snowflake_revert_tables()';
like(answer($migration, "BEGIN ISOLATION LEVEL REPEATABLE READ; $revert; ROLLBACK"),
	qr/55000.*READ COMMITTED/s, 'a revert is refused under a snapshot that could miss rows');

my $id = answer($application, 'BEGIN; INSERT INTO orders VALUES (9e18) RETURNING id');
my $second = $node->session;
begin_query($_, $revert) for $migration, $second;
$node->await_waiters(2, 'Lock');
answer($application, 'COMMIT');
is(join(q{ }, sort map { answer($_) } $migration, $second), '0 3', 'of two reverts at once, one does the work');
is(answer($application, "INSERT INTO orders DEFAULT VALUES RETURNING id - $id"), 1, 'above a row that was committed while it waited');
$_->quit for $application, $migration, $second;

$node->sql(<<'SQL');
CREATE TABLE texts (id text DEFAULT snowflake_id(), other bigint DEFAULT snowflake_id() + 1);
CREATE DOMAIN token AS bigint DEFAULT snowflake_nextval();
SQL
like($node->complaint($revert), qr/WARNING: .*still issued by .*table public.texts, and 2 more/, 'a warning names the defaults that are left');
is($node->complaint("SELECT snowflake_revert_tables('{orders}')"), q{}, 'but not those of tables that the call is not about');

done_testing();

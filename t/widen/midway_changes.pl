# Two changes in the middle of a widening that need exact timing: a new owner, and the first write after a replay.
use strict;
use warnings;

use Snowflake::Widening qw(create_server editions);
use Test::More;

my $node = create_server('main');
my $copies = q{SELECT oid::regclass FROM pg_class WHERE relname ~ '^snowflake_widen_[0-9a-f]+$'};

sub orders_in
{
	my ($edition) = @_;

	return Snowflake::Widening->new(
		node => $node,
		edition => $edition,
		tables => 'CREATE TABLE orders (id serial PRIMARY KEY, n integer)',
		rows => 'INSERT INTO orders (n) SELECT generate_series(1, 100)');
}

# How many rows the old owner can read in all copies.
sub exposed_rows
{
	my ($orders) = @_;
	my (undef, $rows) = $node->psql($orders->{database}, "SET ROLE owner; SELECT 'TABLE ' || oid FROM ($copies) AS copy \\gexec");

	return scalar split /\n/, $rows;
}

for my $edition (editions($node))
{
	my $orders = orders_in($edition);
	my $call = $orders->call_until('UNIQUE INDEX orders_pkey');
	my $complaint = $node->complaint('ALTER TABLE orders OWNER TO analyst', $orders->{database});

	if ($edition eq 'extension')
	{
		like($complaint . $orders->resume($call), qr/55006: .*copy is in use.*HINT: [^\n]*abort/s, "$edition: a table keeps its owner while an index of its copy is built");
	}
	else
	{
		like($complaint . $orders->resume($call), qr/\AERROR: +55000.*belongs to analyst/s, "$edition: a call stops when its table gets another owner");
		is(exposed_rows($orders), 0, "$edition: and the old owner cannot read the copy");
	}

	$orders = orders_in($edition);
	$orders->sql('CALL snowflake_widen(swap => false)');
	is(exposed_rows($orders), 100, "$edition: an owner can read a copy that waits, as its dumps have to");
	$orders->sql("SELECT 'CREATE VIEW peek AS TABLE ' || oid FROM ($copies) AS copy \\gexec");
	$node->sql("ALTER TABLE orders OWNER TO analyst; GRANT CREATE ON DATABASE $orders->{database} TO analyst; GRANT ALL ON SCHEMA public, twin TO analyst",
		$orders->{database});
	$orders->call(q{snowflake_widen('{orders}')})->errors if $edition eq 'sql';
	is(exposed_rows($orders) . $orders->sql("SELECT to_regclass('peek')"), 0, "$edition: but not once the table is another's");
	is($node->sql(<<"SQL", $orders->{database}), 'bigint|101|', "$edition: who writes to it, and widens it");
SET ROLE analyst;
INSERT INTO orders DEFAULT VALUES;
CALL snowflake_widen('{orders}');
SELECT pg_typeof(max(id)), count(*), ($copies) FROM orders;
SQL
}

$node->sql('CREATE ROLE admin SUPERUSER; CREATE DATABASE ordinary OWNER owner');
is($node->complaint(<<'SQL', 'ordinary'), q{}, "the extension's event trigger is in the way of no REASSIGN OWNED, and of no role that cannot read the catalogs");
SET ROLE admin;
CREATE EXTENSION snowflake;
RESET ROLE;
REASSIGN OWNED BY admin TO owner;
REVOKE SELECT ON pg_proc FROM PUBLIC;
SET ROLE owner;
CREATE TEMP TABLE t ();
ALTER TABLE t ADD n integer;
SQL

# The replay's snapshot ends at the first transaction ID that had not completed.  Here that is the writer's.
my $orders = orders_in('extension');
$orders->sql('CALL snowflake_widen(swap => false)');
my $writer = $node->session($orders->{database});
my $xid = $writer->query_safe('BEGIN; DELETE FROM orders WHERE id = 1; SELECT pg_current_xact_id()');
my $home = $orders->sql('SELECT home FROM snowflake_private.work_schemas()');
is($orders->sql("SELECT snowflake_private.replay('orders', '$home', NULL) \\gexec\nSELECT pg_snapshot_xmax(replayed) FROM $home.${home}_job"),
	$xid, 'a replay has run just as a transaction began to write');
$writer->query_safe('COMMIT');
$writer->quit;
is($orders->sql('CALL snowflake_widen(); SELECT count(*) FROM orders'), 99, 'whose change is not lost');

done_testing();

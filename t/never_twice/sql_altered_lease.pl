# A crash puts the SQL edition's counter and lease back to where they were last altered.  These are the repeats that
# t/models/sql_edition.pml shows without the guards floor_by_stamp, emptied_by_distance, lease_minds_mark and
# advance_keeps_floor.
use strict;
use warnings;

use Snowflake::Session qw(answer);
use Snowflake::SqlEdition qw(create_node);
use Test::More;
use Time::HiRes qw(time);

my $node = create_node('main');
$node->sql(<<'SQL');
SELECT snowflake_reset(forget_format => true);
SELECT snowflake_setup(1, 'twitter', 'time=33, node=10, sequence=12, tick=1s');
CREATE TABLE t (id bigint DEFAULT snowflake_id());
INSERT INTO t DEFAULT VALUES;
SQL
my $mark = $node->sql('SELECT last_value / 1e6 + 946684800 FROM snowflake_state_mark');

sub clock_to_mark
{
	my ($seconds) = @_;

	return $node->set_clock(sprintf '%+.3f', $mark + $seconds - time);
}

# The first call moves the lease to the mark, and the second ALTER makes that the value which a crash brings back.
clock_to_mark(-60);
for (1, 2)
{
	$node->sql('ALTER SEQUENCE snowflake_state_lease CACHE 1');
	like($node->refusal, qr/55P03/, 'a call waits for the mark after the lease is altered');
}
clock_to_mark(0);
my $highest = $node->sql('INSERT INTO t DEFAULT VALUES RETURNING id');

$node->restart('immediate');
my $keeper = $node->session;
answer($keeper, 'SELECT pg_advisory_lock(1936617335, 1718378859)');
clock_to_mark(-0.9);
cmp_ok($node->id, '>', $highest, 'after a crash, a call that passes the advisory lock by still minds the mark');
$keeper->quit;

# Unlike CACHE, START leaves the lease looking as if the generator had written it.
clock_to_mark(5);
$node->id;
clock_to_mark(10);
$node->sql('INSERT INTO t DEFAULT VALUES; ' . join q{}, map { "ALTER SEQUENCE snowflake_state_$_ START 0;" } qw(counter lease));
clock_to_mark(11);
$node->sql('INSERT INTO t DEFAULT VALUES');
clock_to_mark(60);
my $late = $node->sql('INSERT INTO t DEFAULT VALUES RETURNING id');
clock_to_mark(61);
$node->sql('INSERT INTO t DEFAULT VALUES');
$node->restart('immediate');
for my $case ([ 10, 'the counter' ], [ 11, 'the lease' ])
{
	clock_to_mark($case->[0]);
	like($node->refusal, qr/55P03/, "the clock is behind, although $case->[1] has gone back with it");
}
$node->sql("SELECT snowflake_advance($late)");
clock_to_mark(61);
cmp_ok($node->id, '>', $node->sql('SELECT max(id) FROM t'), 'an advance does not hide the crash');

# With ticks of a millisecond, the mark is far above the lease as soon as it has been renewed.
$node->sql(q{SELECT snowflake_reset(forget_format => true); SELECT snowflake_setup(1, 'twitter'); SELECT snowflake_id()});
$node->sql(<<'SQL');
SELECT snowflake_id();
ALTER SEQUENCE snowflake_state_counter START 0;
ALTER SEQUENCE snowflake_state_lease START 0;
SELECT setval('snowflake_state_mark', last_value + 1500000) FROM snowflake_state_lease;
SQL
$node->restart('immediate', '-1h');
$node->refusal;
cmp_ok($node->sql('SELECT last_value FROM snowflake_state_counter'), '>=', 0, 'the counter is emptied when the mark is a second and a half above');

done_testing();

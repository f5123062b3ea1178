# The repeat that test/model/sql_edition.pml shows without its guard floor_by_stamp, on a real server.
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

done_testing();

# After a crash or a failover, the SQL edition's counter and lease may have any older values: those of their last ALTER,
# or what a server that keeps unlogged sequences had stored.  These are the repeats that t/models/sql_edition.pml shows
# without the guards floor_by_run, emptied_by_run, floor_by_distance and advance_keeps_floor.
use strict;
use warnings;

use Snowflake::Session qw(answer);
use Snowflake::SqlEdition qw(create_node);
use Test::More;
use Time::HiRes qw(time);

# The clock is put to fixed times, so it steps back by as much as the test has been held up.
my $node = create_node('main', conf => "restart_after_crash = on\nsnowflake.max_wait = '1min'");
$node->sql(<<'SQL');
SELECT snowflake_reset(forget_format => true);
SELECT snowflake_setup(1, 'twitter', 'time=35, node=10, sequence=12, tick=300ms');
CREATE TABLE t (id bigint DEFAULT snowflake_id());
SQL
my $insert = 'INSERT INTO t DEFAULT VALUES RETURNING id';
my $is_new = 'SELECT snowflake_id() > max(id) FROM t';

# Puts the clock so many seconds after an ID's time.
sub clock_to
{
	my ($id, $seconds) = @_;

	return $node->set_clock(sprintf '%+.3f', $node->sql("SELECT extract(epoch FROM snowflake_to_timestamp($id))") + $seconds - time);
}

# Issues IDs in four ticks under one new mark.  Returns the first, and what puts both sequences back to just after it.
sub issue_in_four_ticks
{
	clock_to($node->sql('SELECT snowflake_from_timestamp(now())'), 4.9);
	my ($first, $put_back) = split /\n/, $node->sql(<<"SQL");
$insert;
SELECT string_agg(format('SELECT setval(%L, %s, %L);', tableoid::regclass, last_value, is_called), ' ')
FROM (SELECT tableoid, * FROM snowflake_state_counter UNION ALL SELECT tableoid, * FROM snowflake_state_lease) AS state;
INSERT INTO t DEFAULT VALUES;
SQL
	for my $seconds (0.3, 0.6, 0.9)
	{
		clock_to($first, $seconds);
		$node->sql($insert);
	}
	return ($first, $put_back);
}

my %faults = ('an immediate stop' => sub { $node->restart('immediate') }, "a backend's crash" => sub { $node->kill_backend });
for my $case ([ 'an immediate stop', 0, 'counter' ], [ "a backend's crash", 0.3, 'lease' ])
{
	my ($fault, $seconds, $sequence) = @{$case};

	my ($first, $put_back) = issue_in_four_ticks();
	$faults{$fault}->();
	$node->sql($put_back);
	clock_to($first, $seconds);
	is($node->sql($is_new), 't', "after $fault, the clock has gone back with the $sequence, and no ID repeats");
}

my ($first, $put_back) = issue_in_four_ticks();
$node->restart('immediate');
$node->sql($put_back);
my $keeper = $node->session;
answer($keeper, 'SELECT pg_advisory_lock(1936617335, 1718378859)');
clock_to($first, 0);
is($node->sql($is_new), 't', 'a call that passes the advisory lock by minds the mark too');
$keeper->quit;

($first) = issue_in_four_ticks();
$node->sql(join(q{}, map { "SELECT setval('snowflake_state_$_', 0, false);" } qw(counter lease)) . "SELECT snowflake_advance($first)");
clock_to($first, 0);
is($node->sql($is_new), 't', 'where only the unlogged sequences were reset, the mark counts, also after an advance');

# A standby has the counter as it was at its last ALTER.  Its clock is put back to that tick.
($first) = split /\n/, $node->sql("$insert; ALTER SEQUENCE snowflake_state_counter CACHE 1; $insert");
my $standby = $node->copy('standby', has_streaming => 1);
my $early = $standby->session;
like(answer($early, 'SELECT snowflake_id()'), qr/25006: .*HINT: /s, 'a standby issues no ID');
$standby->promote;
$node = $standby;
clock_to($first, 0.02);
is(answer($early, $is_new), 't', 'and once it is promoted, a connection that had asked for one repeats none');
$early->quit;

done_testing();

# In the SQL edition, a tick that was claimed under one of the two locks is not claimed again under the other.
use strict;
use warnings;

use Snowflake::Session qw(answer begin_query);
use Snowflake::SqlEdition qw(create_node script);
use Test::More;

my $node = create_node('main');
my $key = '1936617335, 1718378859';
my $repeats = 'SELECT count(*) - count(DISTINCT id) FROM issued';
my $table = 'CREATE TABLE issued (id bigint DEFAULT snowflake_id());';
my $insert_for_half_a_second = <<'SQL';
DO $$ DECLARE began timestamptz := clock_timestamp(); BEGIN
	WHILE clock_timestamp() < began + '0.5s' LOOP INSERT INTO issued DEFAULT VALUES; END LOOP;
END $$;
SQL

my $keeper = $node->session;
$node->sql("$table INSERT INTO issued DEFAULT VALUES");
answer($keeper, "SELECT pg_advisory_lock($key)");
$node->sql($insert_for_half_a_second);
answer($keeper, "SELECT pg_advisory_unlock($key)");
$node->set_clock('-0.5');
$node->sql($insert_for_half_a_second);
is($node->sql($repeats), 0, 'no ID repeats when the advisory lock is let go and the clock steps back');
$keeper->quit;

# A call stops at a gate between finding the tick free and writing the lease.  Another passes it by, and takes that tick.
my $gated = script('--core');
$gated =~ s/(?=WHEN setval[(]'\@state_lease',node.epoch_us)/WHEN concat(current_setting('gate.closed', true)) = 'yes' AND pg_advisory_xact_lock_shared(5) IS NULL THEN NULL /
  or BAIL_OUT('there is no place for the gate');
$node->sql('CREATE DATABASE gated');
$node->sql("$gated SELECT snowflake_setup(1, 'twitter', 'time=35, node=1, sequence=1, tick=1s'); $table", 'gated');
my ($gate, $slow) = map { $node->session('gated') } 1, 2;
answer($gate, 'SELECT pg_advisory_lock(5)');
answer($slow, q{SET snowflake.max_wait = '1min'; DO $$ BEGIN WHILE snowflake_id() & 1 = 0 LOOP END LOOP; END $$; SET gate.closed = yes});
begin_query($slow, 'INSERT INTO issued DEFAULT VALUES');
$node->await_waiters(1, 'Lock');
$node->sql('INSERT INTO issued DEFAULT VALUES', 'gated');
answer($gate, 'SELECT pg_advisory_unlock(5)');
is(answer($slow) . $node->sql('SELECT count(DISTINCT id) FROM issued', 'gated'), 2, 'a call that was passed by does not get the same ID');
$_->quit for $gate, $slow;

done_testing();

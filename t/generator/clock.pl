# A clock that stands still, steps back, or leaves the format.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

my $node = Snowflake::Node->create('main');
$node->add_database('brief');

my $parts = q{SELECT to_char(created_at, 'SS.MS'), sequence FROM snowflake_decode(snowflake_nextval())};
my $fill = 'SELECT count(DISTINCT snowflake_nextval()) FROM generate_series(1, 4096)';
my $hasty = $node->session;
my $patient = $node->session;
$hasty->query_safe('SET snowflake.max_wait = 0');
$patient->query_safe("SET snowflake.max_wait = '10min'");

# libfaketime rounds the fraction, so each time lies in the middle of its tick.
sub freeze
{
	my ($time) = @_;
	return $node->set_clock("2040-01-01 ${time}5");
}

freeze('12:00:01.000');
is(answer($hasty, $parts), '01.000|0', 'a tick starts at sequence 0');
is(answer($hasty, $parts), '01.000|1', 'and counts up');
freeze('12:00:00.999');
like(answer($hasty, $parts), qr/55P03: .*clock is behind/, 'a step back is refused when waiting is off');
freeze('12:00:01.000');
is(answer($hasty, $parts), '01.000|2', 'the refusal changed nothing');

freeze('12:00:00.000');
begin_query($patient, $parts);
$node->await_waiters(1, 'Extension');
freeze('12:00:01.001');
is(answer($patient), '01.001|0', 'a step back within max_wait is waited out');

freeze('12:00:02.000');
is(answer($hasty, $fill), 4096, 'a tick holds 4,096 IDs');
like(answer($hasty, $parts), qr/55P03: .*tick is full/, 'the next is refused when waiting is off');

my $start = clock_gettime(CLOCK_MONOTONIC);
like($node->refusal, qr/55P03: .*tick is full/, 'a clock that stands still ends in an error');
cmp_ok(clock_gettime(CLOCK_MONOTONIC) - $start, '>=', 1, 'but not before max_wait has passed');

begin_query($patient, $parts);
$node->await('SELECT sequence_waits = 2 FROM snowflake_status');
freeze('12:00:02.001');
is(answer($patient), '02.001|0', 'the 4,097th call carries the next millisecond');

freeze('12:00:03.000');
answer($hasty, $fill);
freeze('11:00:03.000');
like(
	answer($patient, $parts),
	qr/55P03: .*clock is behind.*reads 2040-01-01 11:00:03.*wait would be 3600001 ms/s,
	'a full tick and an hour back is refused at once, with the numbers');
is( $node->status(q{problem, date_trunc('second', clock_behind + '1 ms'), issued, sequence_waits, clock_waits, refusals}),
	'could not generate ID because the system clock is behind|01:00:00|8197|2|1|4',
	'the status says what the call said, and has counted it all');

freeze('12:00:04.000');
$node->configure('snowflake.max_drift', '2');
is(answer($hasty, $fill), 4096, "max_drift lets tick $_ of 3 be used without waiting") for 1 .. 3;
like(answer($hasty, $parts), qr/55P03: .*tick is full/, 'and no more');
$node->configure('snowflake.max_drift', '-1');
freeze('11:00:00.000');
is(answer($hasty, $parts), '04.003|0', 'unlimited drift runs on through a step back');

# Sixteen seconds of two IDs each, still with unlimited drift.
$node->sql(<<'SQL');
ALTER DATABASE brief SET snowflake.epoch = '2041-01-01';
ALTER DATABASE brief SET snowflake.layout = 'time=4, node=1, sequence=1, tick=1s';
SQL
like($node->refusal('brief'), qr/55000: .*before the epoch.*2040-01-01.*2041-01-01/s, 'a clock before the epoch gives both dates');
$node->set_clock('2041-01-01 00:00:14.5');
is($node->sql('SELECT array_agg(snowflake_nextval()) FROM generate_series(1, 4)', 'brief'), '{58,59,62,63}', 'the last ticks are issued');
like($node->refusal('brief'), qr/2200H: .*until 2041-01-01 00:00:16/s, 'drift does not wrap past the end');
$node->set_clock('2041-01-01 00:00:16.5');
like($node->refusal('brief'), qr/2200H: .*until 2041-01-01 00:00:16.*reads 2041-01-01 00:00:16.5/s, 'nor does the clock');
like($node->status('problem', 'brief'), qr/has run out/, 'and the status says so');

# Two IDs a tick, and more callers than that give up while they wait for the next.
$node->configure('snowflake.max_drift', '0');
$node->add_database('small');
$node->sql("SET snowflake.layout = '41/10/1'; SELECT snowflake_nextval(), snowflake_nextval()", 'small');
$node->complaint('SET snowflake.max_wait = 1; SELECT snowflake_nextval()', 'small') for 1 .. 3;
like($node->complaint('SET snowflake.max_wait = 0; SELECT snowflake_nextval()', 'small'),
	qr/tick is full/, 'callers that gave up do not make the clock look behind');

# As when a virtual machine is paused, a waiter is stopped for as long as it may wait, which a second call measures.
my $paused = $node->session('small');
my $paused_pid = answer($paused, "SET snowflake.max_wait = '2s'; SELECT pg_backend_pid()");
my $waits = $node->status('sequence_waits', 'small');
$start = clock_gettime(CLOCK_MONOTONIC);
begin_query($paused, 'SELECT snowflake_nextval()');
$node->await("SELECT sequence_waits > $waits FROM snowflake_status", 'small');
kill 'STOP', $paused_pid;
$node->complaint("SET snowflake.max_wait = '2s'; SELECT snowflake_nextval()", 'small');
kill 'CONT', $paused_pid;
like(answer($paused), qr/tick is full/, 'a waiter that was paused gives up on a clock that stands still');
cmp_ok(clock_gettime(CLOCK_MONOTONIC) - $start, '>=', 3.9, 'but the pause did not use up its max_wait');
$paused->quit;

# From here the clock runs.
$node->set_clock('+6000d');
my $before = answer($patient, 'SELECT snowflake_nextval()');
$node->set_clock('+' . (6000 * 86_400 - 0.7));
cmp_ok($node->id, '>', $before, 'by default a short step back goes unnoticed');

$_->quit for $hasty, $patient;
$node->stop;

# libfaketime does not go well with signals, so what ends a wait is tried on the real clock.
$node = Snowflake::Node->create('real', real_clock => 1, conf => "snowflake.max_wait = '1h'");
$node->sql(q{SELECT snowflake_advance(snowflake_from_timestamp(now() + '30min'))});
like(
	$node->complaint('SET statement_timeout = 200; SELECT snowflake_nextval()'),
	qr/57014: .*statement timeout/,
	'a wait answers statement_timeout');

# By its process ID, since a waiter has no wait event between two looks at the clock.
$patient = $node->session;
my $pid = answer($patient, 'SELECT pg_backend_pid()');
begin_query($patient, $parts);
$node->await("SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $pid");
$node->sql("SELECT pg_cancel_backend($pid)");
like(answer($patient), qr/57014/, 'a wait can be cancelled');

begin_query($patient, $parts);
$node->await_waiters(1, 'Extension');
$node->kill9;
ok(pump_until(@{$patient}{qw(run timeout)}, \$patient->{stderr}, qr/postmaster exit|closed the connection/),
	'a wait ends when the postmaster dies');

done_testing();

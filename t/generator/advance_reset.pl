# Moving the mark by hand, and what that does to other databases.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main');
my $next = 'SELECT snowflake_nextval()';
$node->sql('CREATE ROLE owner');
$node->add_database($_, 'OWNER owner') for qw(tenant subscriber slow);

my $session = $node->session('tenant');
answer($session, $next);
$node->set_clock('+365d');
$node->id('postgres');
answer($session, $next);
$node->set_clock('+0');
like($node->refusal, qr/55P03: .*HINT: .*snowflake_reset\(\)/s, 'a clock that was a year ahead is refused, with the remedy');
$node->sql('SELECT snowflake_reset()');
is($node->sql("SELECT snowflake_to_timestamp(snowflake_nextval()) < now() + '1h'"), 't', 'after the reset, IDs tell the true time');
like(answer($session, $next), qr/55P03/, 'a database that was not reset keeps its promise');
$node->sql('SELECT snowflake_reset()', 'tenant');
like(answer($session, $next), qr/^\d+$/, 'until it is');

my $advance = 'SET ROLE owner; SELECT snowflake_advance';
my $soon = $node->sql("SELECT snowflake_compose(now() + '0.6s', 1023, 4095)");
$node->sql("$advance($soon)", 'tenant');
cmp_ok(answer($session, $next), '>', $soon, "the owner's advance reaches a connection that holds a lease");
my $latest = answer($session, $next);
$node->sql("$advance(1)", 'tenant');
cmp_ok(answer($session, $next), '>', $latest, 'advancing to an old ID moves nothing back');
like($node->complaint("$advance(-1)", 'tenant'), qr/22003/, 'a negative ID is refused');

my $far = "snowflake_compose(now() + '30 years', 0, 0)";
like($node->complaint("$advance($far)", 'tenant'), qr/22008: .*force/s, 'thirty years ahead needs force');
my $mark = 'SELECT last_value FROM snowflake_state_mark';
answer($session, $next);
my $mark_before = answer($session, "BEGIN; ALTER SEQUENCE snowflake_state_token CACHE 1; $mark");
like($node->complaint("SET lock_timeout = 10; $advance($far, true)", 'tenant'), qr/lock timeout/, 'an advance is interrupted');
is(answer($session, "ROLLBACK; $mark"), $mark_before, 'and has moved nothing');

$node->sql("$advance($far, force => true)", 'tenant');
for my $drift (qw(0 -1))
{
	$node->configure('snowflake.max_drift', $drift);
	like(answer($session, $next), qr/55P03/, "max_drift $drift: that database waits for it");
	is($node->sql("SELECT snowflake_to_timestamp(snowflake_nextval()) < now() + '1h'"), 't', "max_drift $drift: others are unaffected");
}
$node->configure('snowflake.max_drift', '0');
$node->restart('immediate');
$session->{run}->kill_kill;
is($node->status("clock_behind > '10000 days'", 'tenant'), 't', 'the advance survives a crash');
$node->sql('SELECT snowflake_reset()', 'tenant');

my $published = $node->id;
like($node->complaint("SET snowflake.epoch = pgedge; $advance($published)", 'subscriber'), qr/22008/, 'a subscriber with another epoch is told so');
is($node->status('format_recorded', 'subscriber'), 'f', 'and records no format');
$node->sql("SET snowflake.node_id = -1; $advance(0)", 'subscriber');
is($node->status('format_recorded', 'subscriber'), 't', 'advancing to 0 records one, even with no node ID');

my $script = $node->basedir . '/reset.sql';
append_to_file($script, 'SELECT snowflake_reset();');
my $resets = IPC::Run::start([ qw(pgbench -n -t 2000 -f), $script, $node->connstr('tenant') ], '>', '/dev/null');
is($node->sql('SELECT count(DISTINCT snowflake_nextval()) FROM generate_series(1, 200000)'), 200_000, 'resets in one database repeat nothing in another');
ok($resets->finish, 'and all succeeded');

$node->sql("ALTER DATABASE slow SET snowflake.layout = 'time=31, node=10, sequence=12, tick=1s'");
my $second = 0;
for my $step ('SELECT 1', 'SELECT snowflake_reset()', 'SELECT snowflake_reset(forget_format => true)')
{
	$second += 10;
	$node->set_clock("2040-01-01 00:00:$second.7");
	my $before = $node->id('slow');
	$node->sql($step, 'slow');
	$node->restart('immediate');
	like($node->complaint("SET snowflake.max_wait = 0; $next", 'slow'), qr/55P03/, "$step, then a restart within a 1 s tick: no ID");
	$node->set_clock('2040-01-01 00:00:' . ($second + 2) . '.7');
	cmp_ok($node->id('slow'), '>', $before, "$step: a later tick has one");
}

done_testing();

# Clients and scripts that share a database with inserts, and must not stop them.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::DeafClient;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', real_clock => 1, conf => "max_connections = 60\nlog_min_messages = fatal\ndeadlock_timeout = 10ms");
my $next = 'SELECT snowflake_nextval()';
my $held = "SELECT count(*) FROM pg_locks JOIN pg_class c ON c.oid = relation WHERE relkind = 'S'";
$node->sql('CREATE ROLE plain LOGIN');
$node->add_database($_) for qw(ended far unlogged);
$node->sql("SET snowflake.epoch = '2020-01-01'; SET snowflake.layout = '10/10/12'; SELECT snowflake_advance(0)", 'ended');
$node->sql("SELECT snowflake_advance(snowflake_from_timestamp(now() + '1 year'), true)", 'far');

# A socket fills up at some message.  Other amounts of earlier output make that another message.
my %failing = (
	'a forbidden epoch' => [ database => 'postgres', options => '-c snowflake.epoch=discord' ],
	'a format that has run out' => [ database => 'ended' ],
	'a clock that is behind' => [ database => 'far' ]);
if ($node->pg_version >= 15)
{
	$node->sql('ALTER SEQUENCE snowflake_state_layout SET UNLOGGED', 'unlogged');
	$failing{'an unlogged record'} = [ database => 'unlogged' ];
}
for my $cause (sort keys %failing)
{
	my %parameters = (user => 'plain', @{ $failing{$cause} });
	my @deaf = map { Snowflake::DeafClient->new($node, %parameters)->send_queries("SELECT repeat('x', $_ * 700)", ($next) x 1000) } 1 .. 12;

	$node->await("SELECT count(*) = 12 FROM pg_stat_activity WHERE wait_event = 'ClientWrite'");
	is($node->sql($held, $parameters{database}), 0, "$cause: clients that do not read their errors hold no lock on the sequences");
	@deaf = ();
	$node->await("SELECT count(*) = 0 FROM pg_stat_activity WHERE usename = 'plain'");
}

# Whichever two sequences a script takes, in either order, with an insert arriving in between.
my @sequences = map { "snowflake_state_$_" } qw(epoch layout token mark);
my ($script, $inserter) = map { $node->session } 1 .. 2;
for my $first (@sequences)
{
	for my $then (grep { $_ ne $first } @sequences)
	{
		$node->sql("ALTER SEQUENCE $_ OWNER TO postgres") for $first, $then;
		$node->sql('SELECT snowflake_reset()');    # so that the insert has to write the mark
		$script->query_safe("BEGIN; ALTER SEQUENCE $first OWNER TO plain");
		begin_query($inserter, $next);
		$node->await_waiters(1, 'Lock');
		like(answer($script, "ALTER SEQUENCE $then OWNER TO plain; COMMIT") . answer($inserter), qr/\A\d+\z/, "no deadlock with $first, then $then");
	}
}

$node->sql('SELECT snowflake_reset()');
answer($inserter, "BEGIN; $next; SELECT snowflake_to_timestamp(0); TABLE snowflake_status; SELECT snowflake_advance(0)");
is($node->sql($held), 0, 'an open transaction keeps no lock on the sequences');
answer($inserter, 'COMMIT');

# This gives the sequence a new file, and removes the old one when it commits.
$script->query_safe('BEGIN; ALTER SEQUENCE snowflake_state_layout CACHE 1');
begin_query($inserter, 'SELECT snowflake_to_timestamp(0)::date');
ok($node->poll_query_until('postgres', 'SELECT count(*) = 1 FROM pg_locks WHERE NOT granted'), 'a reader waits for a sequence that is being rewritten');
is(answer($script, 'COMMIT') . answer($inserter), '2010-11-04', 'and then reads the new file');
$_->quit for $script, $inserter;

# 256 IDs in 10 ms are far fewer than the loaders want.  One that lost 100 ticks in a row would be refused.
$node->add_database('busy');
$node->sql("ALTER DATABASE busy SET snowflake.epoch = 'sonyflake'; ALTER DATABASE busy SET snowflake.max_wait = '1min'");
$node->sql('CREATE UNLOGGED TABLE loaded (id bigint DEFAULT snowflake_nextval(), loader integer)', 'busy');
my $load = $node->basedir . '/load.sql';
append_to_file($load, 'INSERT INTO loaded (loader) SELECT :client_id FROM generate_series(1, 2000);');
command_ok([ qw(pgbench -n -c 32 -t 1 -f), $load, $node->connstr('busy') ], '32 bulk loaders finish');

# Counted in ticks that others were served in, which a slow machine does not lengthen.  A loader that is descheduled
# misses ticks too, so the worst quarter is left out.  Unfair turns show in nearly all of them.
cmp_ok($node->sql(<<'SQL', 'busy'), '<=', 20, 'and they are not passed over for long');
WITH turn AS (SELECT DISTINCT loader, dense_rank() OVER (ORDER BY snowflake_to_timestamp(id)) AS tick FROM loaded),
	 gaps AS (SELECT loader, tick - lag(tick) OVER (PARTITION BY loader ORDER BY tick) AS gap FROM turn)
SELECT percentile_disc(0.75) WITHIN GROUP (ORDER BY longest) FROM (SELECT max(gap) AS longest FROM gaps GROUP BY loader) loaders
SQL

done_testing();

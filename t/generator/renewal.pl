# What keeping the mark costs, counted against a clock that the test steps.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', clock => '2040-01-01 00:00:00');
my $next = 'SELECT snowflake_nextval()';
my ($busy, $idle, $gate) = map { $node->session } 1 .. 3;
answer($_, $next) for $busy, $idle;

sub set_ms
{
	my ($ms) = @_;
	return $node->set_clock(sprintf '2040-01-01 00:00:%06.3f', $ms / 1000);
}

my ($flushes, $xids) = (0, 0);
my $first = $node->sql('SELECT pg_current_wal_insert_lsn()');
my $flushed = $node->sql('SELECT pg_current_wal_flush_lsn()');
for my $step (1 .. 200)
{
	set_ms($step * 50);
	my (undef, $lsn, $xid) = split /\|/, answer($busy, "$next, pg_current_wal_flush_lsn(), txid_current_if_assigned()");
	$flushes++ if $lsn ne $flushed;
	$xids++ if $xid;
	$flushed = $lsn;
}
cmp_ok($flushes, '>=', 10, 'ten seconds of load renew the mark at least ten times');
cmp_ok($flushes, '<=', 20, 'with at most two flushes a second');
cmp_ok($node->sql("SELECT pg_current_wal_insert_lsn() - '$first'"), '<=', 10_000, 'and at most 1 kB of WAL a second');
is($xids, 0, 'a renewal needs no commit of its own');

# A script that has altered a sequence keeps the mark from being renewed, as a slow flush would.
set_ms(20_000);
my $before = answer($busy, $next);
set_ms(20_900);
$gate->query_safe('BEGIN; ALTER SEQUENCE snowflake_state_token OWNER TO pg_monitor');
cmp_ok(answer($busy, $next), '>', $before, 'a busy connection does not queue for a renewal that is due');
cmp_ok(answer($idle, $next), '>', $before, 'nor does one whose own lease is long over');
cmp_ok($node->id, '>', $before, 'nor a new one');

set_ms(21_100);
begin_query($_, $next) for $busy, $idle;
ok($node->poll_query_until('postgres', "SELECT count(*) = 2 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"),
	'but no ID leaves past the durable mark');
$gate->query_safe('ROLLBACK');
like(answer($_), qr/^\d+$/, 'until the renewal is done') for $busy, $idle;

$gate->query_safe('BEGIN; SELECT * FROM pg_sequences');
set_ms(30_000);
like(answer($busy, $next), qr/^\d+$/, 'an open transaction that has read the sequences holds up nobody');
$_->quit for $busy, $idle, $gate;

done_testing();

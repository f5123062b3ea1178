# No ID repeats after a restart or a crash, however its transaction ended.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create(
	'main',
	conf => "restart_after_crash = on\nmax_prepared_transactions = 5\nwal_writer_delay = 10s");
$node->sql('CREATE TABLE t (id bigint DEFAULT snowflake_nextval())');

my $insert = 'INSERT INTO t DEFAULT VALUES RETURNING id';
my %transactions = (
	'a bare SELECT' => 'SELECT snowflake_nextval()',
	'an open transaction' => "BEGIN; $insert",
	'a rollback' => "BEGIN; $insert; ROLLBACK",
	'a prepared transaction' => "BEGIN; $insert; PREPARE TRANSACTION 'p'",
	'an asynchronous commit' => "SET synchronous_commit = off; $insert");
my %faults = (
	'a restart' => sub { $node->restart('fast') },
	'an immediate stop' => sub { $node->restart('immediate') },
	'a killed backend' => sub { $node->kill_backend });

# Each case runs a day after the last, so that only its own mark can stop it.
my $hours = 0;
for my $fault (sort keys %faults)
{
	for my $transaction (sort keys %transactions)
	{
		$hours += 24;
		$node->set_clock("+${hours}h");
		my $session = $node->session;
		my $before = $session->query_safe($transactions{$transaction});

		$faults{$fault}->();
		$session->{run}->kill_kill;
		$node->set_clock('+' . ($hours - 1) . 'h');
		like($node->refusal, qr/55P03/, "$transaction, $fault, a clock behind: refused");

		$node->set_clock('+' . ($hours * 3600 + 1));
		cmp_ok($node->id, '>', $before, "$transaction, $fault, the clock back: greater");
		$node->sql("ROLLBACK PREPARED 'p'") if $transaction =~ /prepared/;
	}
}

my $before = $node->id;
$node->restart('immediate');
cmp_ok($node->sql('SET snowflake.max_wait = 0; SELECT snowflake_nextval()'), '>', $before, 'waiting out the lease does not count against max_wait');

# Frozen, so that the IDs outrun the first lease and all its renewals.
$node->set_clock('2040-01-01 00:00:00.5');
$node->configure('snowflake.max_drift', '-1');
$node->add_database('narrow');
$node->sql("ALTER DATABASE narrow SET snowflake.layout = '41/10/1'");
$before = $node->sql('SELECT max(snowflake_nextval()) FROM generate_series(1, 20000)', 'narrow');
$node->restart('immediate', '2040-01-01 00:00:08.5');
like($node->refusal('narrow'), qr/55P03/, 'after a crash the clock must catch up with drift');
is($node->status("clock_behind BETWEEN '2s' AND '3.002s'", 'narrow'), 't', 'the mark is at most a second past the last ID');
$node->set_clock('2040-01-01 00:00:11.502');
cmp_ok($node->id('narrow'), '>', $before, 'and then the IDs go on');

done_testing();

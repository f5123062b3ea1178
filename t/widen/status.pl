# Any connection sees how far a widening is and for whom it waits, and so does its caller.
use strict;
use warnings;

use Snowflake::Session qw(answer begin_query);
use Snowflake::Shop;
use Snowflake::Widening qw(create_server editions);
use Test::More;

my $node = create_server('main');

for my $edition (editions($node))
{
	my $shop = Snowflake::Shop->new($node, $edition);
	my $status = sub { $node->sql('SET ROLE analyst; SELECT ' . shift() . ' FROM snowflake_widen_status()', $shop->{database}) };
	my $caller = q{(SELECT pid FROM pg_stat_activity WHERE application_name = 'widening')};
	my $bytes = $shop->sql(q{SELECT sum(pg_total_relation_size(t)) FROM unnest('{orders,items,notes}'::regclass[]) AS t});

	is($status->('*'), '||||||{}', "$edition: with no call there is a row, and no process");

	my $call = $shop->call_until('UNIQUE INDEX orders_pkey');
	is($status->("pid = $caller, tables_done, tables_total, bytes_total, waiting_for"), "t|2|3|$bytes|{}", "$edition: a call shows its tables and bytes");
	is($status->(q{bytes_done BETWEEN bytes_total / 2 AND bytes_total - 1, time_left BETWEEN '1s' AND '1 minute'}), 't|t', "$edition: and what is left");
	is($node->sql('SELECT pid FROM snowflake_widen_status()', $shop->{reference}), q{}, "$edition: but only in its database");

	my $forgotten = $node->session($shop->{database});
	my $pid = answer($forgotten, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_backend_pid() FROM pg_advisory_lock_shared(7)');
	$shop->await("SELECT waiting_for = '{$pid}' FROM snowflake_widen_status()");
	is($status->("pid = $caller"), 't', "$edition: it names a snapshot that it waits for");
	if ($edition eq 'extension')
	{
		$call->await_message(qr/waiting for process $pid\n/);
		like($call->messages, qr/NOTICE: .*2 of 3 tables, \d+ \w+ of \d+ \w+, about 00:00:\d\d left, waiting for process $pid\n/, "$edition: a notice says the same");
	}

	my $holder = $node->session($shop->{database});
	$pid = answer($holder, 'BEGIN; LOCK orders IN ACCESS SHARE MODE; SELECT pg_backend_pid()');
	answer($forgotten, 'COMMIT');
	$shop->await_phase('swapping');
	$shop->await_steps(2);
	is($status->('waiting_for'), "{$pid}", "$edition: it names the holder of a lock");

	$shop->signal_calls('pg_cancel_backend');
	$call->errors;
	is($status->('*'), '||||||{}', "$edition: and is gone once it is cancelled");
	$_->quit for $forgotten, $holder;
}

# This call has hundreds of quick steps.
$node->sql('CREATE DATABASE quick TEMPLATE extension');
$node->sql(q{SELECT format('CREATE TABLE t%s (id serial PRIMARY KEY)', generate_series(1, 30)) \gexec}, 'quick');
my $caller = $node->session('quick');
begin_query($caller, 'SET client_min_messages = warning; CALL snowflake_widen()');
is($node->sql(<<'SQL', 'quick'), 30, 'a call is seen between its steps too, up to its last table');
CREATE PROCEDURE pg_temp.follow(INOUT seen integer) LANGUAGE plpgsql AS $$
DECLARE
	done integer;
BEGIN
	LOOP
		done := (snowflake_widen_status()).tables_done;
		EXIT WHEN done IS NULL AND seen IS NOT NULL;
		seen := done;
		COMMIT;
	END LOOP;
END $$;
SET ROLE analyst;
CALL pg_temp.follow(NULL);
SQL
$caller->quit;

done_testing();

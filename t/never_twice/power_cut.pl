# What a mark needs in order to outlive a power cut: WAL that is flushed, and a page that waits for its WAL.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::PowerCut qw(cut_power);
use Test::More;

my $node = Snowflake::Node->create('main', conf => <<'CONF');
restart_after_crash = on
synchronous_commit = off
CONF
$node->sql('CREATE TABLE t (id bigint DEFAULT snowflake_id(), padding text); SELECT snowflake_id(); CHECKPOINT');

# Nothing else is then flushed until the next cut.
sub stop_wal_writer
{
	$node->await(q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event ILIKE 'WalWriterMain'});
	return kill 'STOP', $node->sql(q{SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'});
}

# More than the WAL buffers hold, so that a killed server would find most of it on disk.
stop_wal_writer();
$node->set_clock('+1h');
$node->sql(q{INSERT INTO t (padding) SELECT repeat('x', 1000) FROM generate_series(1, 2000)});
cmp_ok(cut_power($node), '>', 0, 'a power cut loses WAL');
is($node->sql('SELECT count(*) FROM t'), 0, 'and the rows that were in it');
$node->set_clock('+30m');
like($node->refusal, qr/55P03/, 'but not the mark above their IDs');

stop_wal_writer();
$node->set_clock('+2h');
$node->sql(q{SELECT snowflake_id(); SELECT setval('snowflake_state_mark', last_value + 7200e6::bigint) FROM snowflake_state_mark});
$node->set_clock('+3h');
$node->id;
cut_power($node);
$node->set_clock('+150m');
like($node->refusal, qr/55P03/, 'nor a mark that a script had set, once an ID relies on it');

$node->set_clock('+5h');
my $before = $node->sql('SELECT pg_current_wal_insert_lsn()');
$node->sql('SELECT snowflake_id(); CHECKPOINT');
my $page = slurp_file($node->data_dir . q{/} . $node->sql(q{SELECT pg_relation_filepath('snowflake_state_mark')}));
is($node->sql(sprintf "SELECT '%X/%X' > pg_lsn '$before'", unpack 'L2', $page), 't', "the mark's page has the LSN of its last write");

stop_wal_writer();
$node->sql('SELECT snowflake_reset(forget_format => true)');
cut_power($node);
is($node->status('format_recorded'), 'f', 'a format that was forgotten does not come back');

done_testing();

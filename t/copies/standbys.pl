# Physical copies: a standby, its promotion, and point-in-time recovery.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

# The primary's clock is an hour ahead of that of its copies.
my $primary = Snowflake::Node->create('primary', clock => '+1h', init => { has_archiving => 1 });
$primary->sql('CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval())');
my $standby = $primary->copy('standby', has_streaming => 1, conf => 'archive_mode = off');
my $insert = 'WITH i AS (INSERT INTO t SELECT FROM generate_series(1, 1000) RETURNING id) SELECT max(id) FROM i';

my $reader = $standby->session;
my $epoch = 'SELECT snowflake_to_timestamp(0)::date';
is(answer($reader, $epoch), '2010-11-04', 'a standby with no record decodes by its settings');

for my $format ([ 'pgedge', '2023-01-01' ], [ 'discord', '2015-01-01' ])
{
	$primary->sql("BEGIN; SELECT snowflake_reset(true); ROLLBACK; SET snowflake.epoch = $format->[0]; SELECT snowflake_nextval()");
	$primary->wait_for_catchup($standby);
	is(answer($reader, $epoch), $format->[1], "an open connection there follows the record to $format->[0]");
}

like($standby->complaint("SELECT snowflake_$_"), qr/25006: .*standby/, "a standby refuses $_") for qw{nextval() advance(0) reset()};

# Where PostgreSQL allows it, this makes the transaction count as writable.
my $unlock = $standby->complaint('BEGIN; RESET transaction_read_only') ? q{} : 'RESET transaction_read_only;';
like($standby->complaint("BEGIN; $unlock SELECT snowflake_$_"), qr/25006: .*standby/, "also after a RESET of transaction_read_only: $_")
  for qw{nextval() id() advance(0) reset() reset(true)};
is($standby->status('problem, in_recovery, format_recorded'), 'cannot generate ID on a standby|t|t', 'and its status says so');

my $recovered_max = $primary->sql($insert);
$primary->sql("SELECT pg_create_restore_point('here')");
$primary->set_clock('+2h');
my $standby_max = $primary->sql($insert);
my $segment = $primary->sql('SELECT pg_walfile_name(pg_switch_wal())');
$primary->await("SELECT last_archived_wal >= '$segment' FROM pg_stat_archiver");
$primary->wait_for_catchup($standby);
$primary->stop('immediate');

$standby->promote;
like(answer($reader, 'SELECT snowflake_nextval()'), qr/55P03/, 'a promoted standby whose clock is behind refuses');
$standby->set_clock('+2h');
cmp_ok(answer($reader, 'SELECT snowflake_nextval()'), '>', $standby_max, 'and then goes on above all that it holds');
$reader->quit;

my $recovered = $primary->copy(
	'recovered',
	backup => 'standby',
	has_restoring => 1,
	standby => 0,
	conf => "recovery_target_name = 'here'\nrecovery_target_action = promote\narchive_mode = off");
$recovered->await('SELECT NOT pg_is_in_recovery()');
is($recovered->sql('SELECT max(id) FROM t'), $recovered_max, 'recovery stopped at the chosen point');
like($recovered->refusal, qr/55P03/, 'a recovered backup whose clock is behind refuses');
$recovered->set_clock('+1h');
cmp_ok($recovered->id, '>', $recovered_max, 'and then goes on above all that it holds');

done_testing();

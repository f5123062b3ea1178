# One node map on every server: clones, pg_rewind, and a reload under load.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $map = 'db1 = 1, db2 = 2, db3 = 3';
my $first = Snowflake::Node->create('first', host_name => 'db1', conf => "snowflake.node_map = '$map'\nwal_keep_size = 128MB");
$first->sql('CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval())');
my $issued = 'SELECT node_id FROM snowflake_decode(snowflake_nextval())';
my $insert = 'INSERT INTO t SELECT FROM generate_series(1, 1000)';

my $clone = $first->copy('clone', host_name => 'staging');
like($clone->complaint($insert), qr/55000: .*"staging"/s, 'a base backup that is not listed refuses');
$clone->set_host_name('db3');
$clone->restart;

# With both clocks at one instant, only the node can keep their IDs apart.
$_->set_clock('2040-01-01 00:00:00.5') for $first, $clone;
my %seen = map { $_ => 1 } map { split /\n/, $_->sql("$insert RETURNING id") } $first, $clone;
is(scalar keys %seen, 2000, "one that is listed repeats none of its original's IDs");
$clone->stop;
$first->set_clock('+6000d');

my $second = $first->copy('second', host_name => 'db2', has_streaming => 1);
$second->set_clock('+6000d');
$first->wait_for_catchup($second);
$second->promote;
$_->sql("$insert; CHECKPOINT") for $first, $second;
is($second->sql($issued), 2, 'a promoted standby has its own node');

$first->stop;
command_ok([ qw(pg_rewind --no-sync -R -D), $first->data_dir, '--source-server', $second->connstr('postgres') ], 'the old primary is rewound');
$first->append_conf('postgresql.conf', 'port = ' . $first->port);
$first->start;
is($first->status('node_id, in_recovery'), '1|t', "and keeps its node, although it now has the other's configuration");
$first->stop;

my $script = $second->basedir . '/insert.sql';
append_to_file($script, "$insert;\nSELECT to_regclass('stop') IS NOT NULL AS stop \\gset\n\\if :stop\nSELECT 'stopped'::integer;\n\\endif\n");
my $errors;
my $load = IPC::Run::start([ qw(pgbench -n -c 2 -t 1000000 -f), $script, $second->connstr('postgres') ], '>', '/dev/null', '2>', \$errors);
for my $number (12, 2, 22)
{
	$second->configure('snowflake.node_map', "db1 = 1, db2 = $number");
	ok($second->poll_query_until('postgres', "SELECT (snowflake_decode(max(id))).node_id = $number FROM t"), "open connections follow a reload to node $number");
}
$second->sql('CREATE TABLE stop ()');
$load->finish;
is(join(q{ }, map { /stopped/ ? 'stopped' : $_ } $errors =~ /ERROR: (.*)/g), 'stopped stopped', 'and no insert failed');

done_testing();

# Under Patroni, a switchover, a failover with pg_rewind and a reinit repeat no ID.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Test::More;

use File::Basename qw(dirname);
use JSON::PP qw(encode_json);
use List::Util qw(uniq);
use Time::HiRes qw(usleep);

my $directory = PostgreSQL::Test::Utils::tempdir_short();
my ($postgres) = run_command([ 'sh', '-c', 'command -v postgres' ]);
my %nodes = (pg1 => 1, pg2 => 2);
my (%port, %running);

sub free_address { return '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port() }

sub spawn
{
	my ($name, @command) = @_;

	$running{$name} = IPC::Run::start(\@command, '<', '/dev/null', '>>', "$PostgreSQL::Test::Utils::log_path/$name.log", '2>&1');
	return;
}

# Patroni stops its server before it ends, and needs etcd until then.
END
{
	local $? = $?;
	$running{$_}->kill_kill(grace => 30) for reverse sort keys %running;
}

sub eventually
{
	my ($condition, $name) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	usleep(100_000) while !$condition->() && time < $deadline;
	return ok(time < $deadline, $name) || die "the cluster did not get there\n";
}

sub connstr { my @members = @_; return "host=${\ join ',', ('127.0.0.1') x @members} port=${\ join ',', @port{@members}} user=postgres dbname=postgres" }

sub query
{
	my ($member, $sql) = @_;
	return (run_command([ qw(psql -XAtq -c), $sql, connstr($member) ]))[0];
}

sub is_primary { my ($member) = @_; return query($member, 'SELECT pg_is_in_recovery()') eq 'f' }

sub patronictl
{
	my @arguments = @_;
	return run_log([ 'patronictl', '-c', "$directory/pg1.yml", @arguments ]);
}

sub start_member
{
	my ($name) = @_;

	local @ENV{qw(LD_PRELOAD NSS_WRAPPER_HOSTNAME)} = ('libnss_wrapper.so', $name);
	return spawn($name, 'patroni', "$directory/$name.yml");
}

my ($etcd, $etcd_peer) = (free_address(), free_address());
spawn('etcd', 'etcd', "--data-dir=$directory/etcd", '--enable-v2',
	(map { "--$_-client-urls=http://$etcd" } qw(listen advertise)),
	(map { "--$_-peer-urls=http://$etcd_peer" } qw(listen initial-advertise)),
	"--initial-cluster=default=http://$etcd_peer");

for my $name (sort keys %nodes)
{
	my ($api, $address) = (free_address(), free_address());
	$port{$name} = $address =~ s/.*://r;
	append_to_file("$directory/$name.yml", encode_json({
		scope => 'shop',
		name => $name,
		restapi => { listen => $api, connect_address => $api },
		etcd => { host => $etcd },
		watchdog => { mode => 'off' },
		bootstrap => {
			dcs => { loop_wait => 1, retry_timeout => 9, ttl => 20, maximum_lag_on_failover => 2**30, postgresql => { use_pg_rewind => \1 } },
			initdb => [ 'data-checksums', 'no-sync', { auth => 'trust' } ] },
		postgresql => {
			listen => $address,
			connect_address => $address,
			data_dir => "$directory/$name",
			bin_dir => dirname($postgres),
			pgpass => "$directory/$name.pgpass",
			basebackup => { checkpoint => 'fast' },
			authentication => { map { $_ => { username => 'postgres' } } qw(superuser replication) },
			parameters => { unix_socket_directories => q{}, shared_buffers => '16MB', fsync => 'off' } } }));
}

sub await_roles
{
	my ($primary, $standby, $event) = @_;
	my $streaming = "SELECT application_name FROM pg_stat_replication WHERE state = 'streaming'";

	return eventually(sub { query($primary, $streaming) eq $standby }, "$event: $standby follows $primary");
}

start_member('pg1');
eventually(sub { is_primary('pg1') }, 'the first member starts');
start_member('pg2');
await_roles('pg1', 'pg2', 'set-up');

append_to_file("$directory/map.yml", example('docs/own-server.md', 'yaml', 'Patroni'));
ok(patronictl('edit-config', '--force', '--apply', "$directory/map.yml"), "the manual's map is applied");
query('pg1', 'CREATE EXTENSION snowflake; CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval())');

sub await_own_nodes
{
	my ($event) = @_;

	for my $name (sort keys %nodes)
	{
		eventually(sub { query($name, 'SELECT node_id FROM snowflake_status') eq $nodes{$name} }, "$event: $name has its own node");
	}
	return;
}
await_own_nodes('set-up');

# A client that connects to whichever member takes writes, again and again, and logs every ID.
append_to_file("$directory/insert.sql", "INSERT INTO t SELECT FROM generate_series(1, 5) RETURNING id;\n" x 100);
spawn('writer', 'sh', '-c', 'until [ -e "$1/stop" ]; do psql -XAtq -v VERBOSITY=sqlstate -f "$1/insert.sql" "$2" >>"$1/ids" 2>>"$1/errors" || sleep 0.1; done',
	'writer', $directory, connstr(sort keys %nodes) . ' target_session_attrs=read-write');

sub await_inserts
{
	my ($name, $event) = @_;
	my $newest = query($name, 'SELECT coalesce(max(id), 0) FROM t');

	return eventually(sub { query($name, "SELECT DISTINCT node_id FROM t, snowflake_decode(id) WHERE id > $newest") eq $nodes{$name} },
		"$event: inserts go on, with the node of $name");
}
await_inserts('pg1', 'set-up');

eventually(sub { patronictl(qw(switchover shop --force --master pg1 --candidate pg2)); is_primary('pg2') }, 'a switchover');
await_roles('pg2', 'pg1', 'switchover');
await_inserts('pg2', 'switchover');

# The primary goes on alone, so that it has to be rewound.
my $receiver = query('pg1', 'SELECT pid FROM pg_stat_wal_receiver');
kill 'STOP', $receiver;
query('pg2', 'SELECT pg_terminate_backend(pid) FROM pg_stat_replication');
eventually(sub { query('pg2', 'SELECT count(*) FROM pg_stat_replication') eq '0' }, 'the standby is cut off');
await_inserts('pg2', 'without a standby');

# Its Patroni fails with it, or else it could bring its server back and win the election with the longer WAL.
$running{pg2}->signal('KILL');
(delete $running{pg2})->finish;
system_or_bail(qw(pg_ctl stop -m immediate -D), "$directory/pg2");
kill 'CONT', $receiver;
eventually(sub { is_primary('pg1') }, 'a failover');

# A server that has diverged can stream for a moment before it is rewound.
start_member('pg2');
eventually(sub { slurp_file("$PostgreSQL::Test::Utils::log_path/pg2.log") =~ /pg_rewind exit code=0/ }, 'failover: the old primary is rewound');
await_roles('pg1', 'pg2', 'failover');
await_inserts('pg1', 'failover');
await_own_nodes('failover');

append_to_file("$directory/pg2/before_reinit", q{});
eventually(sub { patronictl(qw(reinit shop pg2 --force --wait)); !-e "$directory/pg2/before_reinit" }, "a reinit drops the member's files");
await_roles('pg1', 'pg2', 'reinit');
await_own_nodes('reinit');
eventually(sub { patronictl(qw(switchover shop --force --master pg1 --candidate pg2)); is_primary('pg2') }, 'a switchover to it');
await_inserts('pg2', 'reinit');

append_to_file("$directory/stop", q{});
(delete $running{writer})->finish;
my @ids = split /\n/, slurp_file("$directory/ids");
is(scalar(uniq @ids), scalar @ids, 'none of ' . @ids . ' IDs repeats');
is(join(q{ }, uniq slurp_file("$directory/errors") =~ /ERROR:  (55\w+|23505)/g), q{}, 'and no insert was refused an ID');

done_testing();

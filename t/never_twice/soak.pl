# Clients log every ID while the clock jumps, neighbours misbehave and the server fails.
# Takes long.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

use File::Path qw(rmtree);
use List::Util qw(sum0);
use Snowflake::Client;
use Snowflake::DeafClient;
use Snowflake::Ledger;
use Snowflake::PowerCut qw(cut_power);
use Snowflake::Random qw(draw pick);
use Snowflake::Scripts qw(on_every);

my $is_sql = ($ENV{SOAK_EDITION} // q{}) eq 'sql';
my $fault_target = $ENV{SOAK_FAULTS} // 8;
my $id_target = $ENV{SOAK_IDS} // 200_000;
Snowflake::Random::seed($ENV{SOAK_SEED} // 1);
my @databases = qw(postgres other);
my $bytes_per_id = 20;

# A call waits for two seconds at most, so this is no measure of speed.
my $stall_seconds = 20;

# libfaketime is not safe in a timer's signal handler, so no timer fires, and a deadlock shows as a stall.
my $primary = Snowflake::Node->create('server0', empty => 1, conf => <<'CONF');
restart_after_crash = on
wal_keep_size = 64MB
deadlock_timeout = 1h
log_min_messages = log
wal_writer_delay = 10s
wal_writer_flush_after = 1GB
CONF
$primary->sql('CREATE ROLE plain LOGIN');
$primary->sql('CREATE DATABASE other');
my $installer = "REASSIGN OWNED BY plain TO postgres;\n" . (run_command(["$ENV{TESTDIR}/scripts/sql-edition"]))[0];
my %setup = map { $databases[$_] => "SELECT snowflake_setup($_);" } keys @databases;
$primary->sql($is_sql ? "$installer\n$setup{$_}" : 'CREATE EXTENSION snowflake', $_) for @databases;
$primary->sql('CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval())', $_) for @databases;
my $servers = 1;
my $standby = $primary->copy('server' . $servers++, has_streaming => 1);

my $directory = PostgreSQL::Test::Utils::tempdir();
my $insert = 'INSERT INTO t SELECT FROM generate_series(1, 5) RETURNING id;';
my @statements = (
	'COPY (SELECT snowflake_nextval() FROM generate_series(1, 500)) TO STDOUT;',
	$insert, "BEGIN; $insert ROLLBACK;",
	"BEGIN; SET LOCAL synchronous_commit = off; $insert COMMIT;");
append_to_file("$directory/client.sql", join "\n", map { pick(@statements) } 1 .. 4000);
append_to_file("$directory/unflushed.sql", "SET synchronous_commit = off;\n\\i $directory/client.sql");

my $sequences = q{FROM pg_class WHERE relkind = 'S'};
my $alter = qq{BEGIN; SELECT format('ALTER SEQUENCE %s OWNER TO %s', oid::regclass, name) $sequences};

# The SQL edition's counter has to come first, and is no longer the oldest once a failover has lost it.
my $other_order = $is_sql ? q{relname !~ 'counter', oid} : 'oid';
my $victims = q{FROM pg_stat_activity WHERE application_name = 'victim' AND datname = current_database()};
my %chores = (
	'altered' => [ map { ($alter =~ s/name/'$_->[0]'/r) . " ORDER BY $_->[1] \\gexec\nCOMMIT;" } [qw(plain relname)], [ 'postgres', $other_order ] ],
	'rewritten' => ["SELECT format('ALTER SEQUENCE %s CACHE 1', oid::regclass) $sequences \\gexec"],
	'read' => ["BEGIN; SELECT format('TABLE %s', oid::regclass) $sequences \\gexec\nTABLE pg_sequences; COMMIT;"],
	'advanced' => [ 'SELECT snowflake_advance(max(id)) FROM t;', q{SELECT snowflake_advance(snowflake_from_timestamp(now() + '20ms'));} ],
	'cancelled' => ["SELECT pg_cancel_backend(pid) $victims;"],
	'terminated' => ["SELECT pg_terminate_backend(pid) $victims;"],
	'dumped' => [q{\! pg_dump --exclude-table-data=t -f /dev/null "$DUMPED"}]);
$chores{locked} = ['SELECT pg_advisory_lock(1936617335, 1718378859), pg_sleep(0.15), pg_advisory_unlock_all();'] if $is_sql;

# For the SQL edition.  Some of these erase the mark, so they run only while the clock is not behind.
my %upheavals = (
	'moved' => on_every(sequence => 'SELECT setval(%L, last_value + 100000) FROM %1$s'),
	'restored' => '\i :dump',
	'reset' => on_every(sequence => 'SELECT setval(%L, 1, false)'),
	'restarted' => on_every(sequence => 'ALTER SEQUENCE %s RESTART'),
	'cached' => on_every(sequence => 'ALTER SEQUENCE %s CACHE 20') . ':setup',
	'granted' => 'GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO plain; :setup',
	'dropped' => on_every(view => 'DROP VIEW %s') . "\\i $directory/installer.sql");
append_to_file("$directory/installer.sql", $installer);

my $ledger = Snowflake::Ledger->new;
my ($offset, $steps, $stalls, $upheavals_run, $lost_bytes) = (0) x 5;
my (%errors, %done);

sub step_clock
{
	my ($node, $seconds) = @_;
	$offset += $seconds;
	$steps++;
	return $node->set_clock(sprintf '%+.3f', $offset);
}

sub start_client
{
	my ($role, $database, $number, $script) = @_;

	return Snowflake::Client->start(
		role => $role,
		database => $database,
		connstr => $primary->connstr($database) . " application_name=$role",
		script => $script,
		log => "$directory/$role.$database.$number");
}

# One to a database, since two scripts could deadlock each other.
sub start_neighbour
{
	my ($database) = @_;
	my $script = "$directory/neighbour.$database.sql";
	my @names = sort keys %chores;

	unlink $script;
	append_to_file($script, "\\o /dev/null\n");
	for my $name (map { pick(@names) } 1 .. 200)
	{
		append_to_file($script, pick(@{ $chores{$name} }) . "\n\\echo $name\n");
	}
	local $ENV{DUMPED} = $primary->connstr($database);
	return start_client('neighbour', $database, 0, $script);
}

sub upheave
{
	my ($database) = @_;
	my @names = sort keys %upheavals;
	my $dump = "$directory/dump.$database.sql";
	my $insert_one = "SET snowflake.max_wait = '1min'; INSERT INTO public.t DEFAULT VALUES;";

	$primary->sql($insert_one, $database);
	system_or_bail(qw(pg_dump --data-only -T t -f), $dump, $primary->connstr($database)) unless -f $dump;
	for my $name (map { $names[ $upheavals_run++ % @names ] } 1, 2)
	{
		$primary->sql("\\set dump $dump\n\\set setup '$setup{$database}'\n$upheavals{$name}\n$insert_one", $database);
		$done{$name}++;
	}
	return;
}

# One gets IDs, and one errors.  The padding decides at which message the socket is full.
sub start_deaf_clients
{
	my ($database) = @_;

	return map {
		Snowflake::DeafClient->new($primary, user => 'plain', database => $database, options => $_)
		  ->send_queries("SELECT repeat('x', ${\ int draw(20_000)})", ('SELECT snowflake_nextval()') x 1000)
	} q{}, '-c snowflake.epoch=discord';
}

# Whether a client has stalled.  If so, it is counted, and what every connection waits for is shown.
sub has_stalled
{
	my ($client) = @_;

	return 0 unless $client->stalls($stall_seconds);
	diag("a $client->{role} client of $client->{database} has stalled:\n"
		  . $primary->sql('SELECT pid, datname, application_name, wait_event, pg_blocking_pids(pid), left(query, 60) FROM pg_stat_activity'));
	return ++$stalls;
}

# Wait until the clients have printed so much between them, have all run out of work, or one stalls.
sub await_bytes
{
	my ($bytes, @clients) = @_;

	while (sum0(map { $_->bytes_printed } @clients) < $bytes)
	{
		my @running = grep { $_->is_running } @clients or last;
		return if grep { has_stalled($_) } @running;
	}
	return;
}

sub collect
{
	my ($client) = @_;
	my ($lines, $sqlstates) = $client->finish;

	$errors{ $client->{role} }{$_}++ for @{$sqlstates};
	return [ $client->{database}, $lines ] if $client->{role} ne 'neighbour';
	$done{$_}++ for @{$lines};
	return;
}

# The standby keeps the node ID, and has whatever had reached it.
sub promote_standby
{
	$standby->promote;

	# PostgreSQL can lose an unlogged sequence that was altered shortly before.
	$standby->sql($installer, $_) for grep { $is_sql && $standby->status('problem', $_) =~ /cannot be read/ } @databases;
	rmtree([ $primary->data_dir, $primary->backup_dir ]);
	$primary = $standby;
	$standby = $primary->copy('server' . $servers++, has_streaming => 1);
	return;
}

# Any flush saves all WAL before it.  So the neighbours go first, and then the clock makes the clients renew the mark.
sub cut_power_after_renewal
{
	my @clients = @_;

	$primary->sql(q{SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'neighbour'});
	step_clock($primary, draw(2.5));
	await_bytes(sum0(map { $_->bytes_printed } @clients) + draw(2000 * $bytes_per_id), @clients);
	$lost_bytes += cut_power($primary);
	return;
}

my @kinds = ('power cut', 'killed backend', 'failover', 'restart', 'immediate stop');
my %faults;
my $count = 0;
while ($count < $fault_target || ($ledger->totals)[0] < $id_target)
{
	my $kind = $kinds[$count] // pick(@kinds);
	my $quota = $id_target / $fault_target * (0.5 + draw(1));
	my $script = $kind eq 'power cut' ? "$directory/unflushed.sql" : "$directory/client.sql";
	my @healthy = map { start_client('healthy', $databases[ $_ % 2 ], $_, $script) } 0 .. 3;
	my @victims = map { start_client('victim', $_, 0, $script) } @databases;
	my @deaf = $is_sql ? () : map { start_deaf_clients($_) } @databases;
	if ($is_sql && ($upheavals_run < keys %upheavals || draw(1) < 0.2))
	{
		upheave($_) for @databases;
		$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
	}
	my @neighbours = map { start_neighbour($_) } @databases;

	await_bytes($quota * $bytes_per_id / 2, @healthy);
	step_clock($primary, draw(2.6) - 1.3);
	await_bytes(30, $_) for @neighbours;
	await_bytes($quota * $bytes_per_id, @healthy);
	has_stalled($_) for @healthy;

	# A clean shutdown would wait for their last messages to be read.
	@deaf = () if $kind eq 'restart';
	if    ($kind eq 'killed backend') { $primary->kill_backend }
	elsif ($kind eq 'power cut')      { cut_power_after_renewal(@healthy) }
	else                              { $primary->stop($kind eq 'restart' ? 'fast' : 'immediate') }
	$ledger->add_life(map { collect($_) } @healthy, @victims, @neighbours);

	promote_standby() if $kind eq 'failover';
	$primary->start if $kind eq 'restart' || $kind eq 'immediate stop';

	# Like a sequence, the SQL edition answers after a crash only for the rows that survived.
	if ($kind eq 'failover' || $is_sql && $kind ne 'restart')
	{
		$ledger->fail_over($_, $primary->sql('SELECT coalesce(max(id), -1) FROM t', $_)) for @databases;
	}
	step_clock($primary, -draw(2.5));
	$faults{$kind}++;
	last if ++$count >= 3 * $fault_target || $stalls > 0;
}

sub counts
{
	my ($counts) = @_;
	return join ', ', map { "$_ $counts->{$_}" } sort keys %{$counts};
}

my ($ids, $repeats, $descents) = $ledger->totals;

# An insert that meets the primary key prints no ID.
$repeats += sum0 map { delete $_->{23505} // 0 } values %errors;
my $refusals = sum0 map { delete $errors{healthy}{$_} // 0 } '55P03', $is_sql ? qw(55000 XX001) : ();
diag(sprintf "%d IDs, %d refusals, %d clock steps, %d faults (%s), %d bytes of WAL lost\nneighbours: %s\n%d repeats, %d descents, %d stalls",
	$ids, $refusals, $steps, $count, counts(\%faults), $lost_bytes, counts(\%done), $repeats, $descents, $stalls);

cmp_ok($ids, '>=', $id_target, 'the clients got their IDs');
is(join(q{ }, sort keys %done), join(q{ }, sort(keys(%chores), $is_sql ? keys %upheavals : ())), 'beside every kind of neighbour');
is($repeats, 0, 'no ID repeated');
is($descents, 0, 'no ID lay below an earlier one');
is($stalls, 0, 'no healthy client or neighbour stalled');
is(counts($errors{$_} // {}), q{}, "no $_ client met an error that neither the clock nor a script explains") for qw(healthy neighbour);

done_testing();

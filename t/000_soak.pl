# Clients log every ID while the clock jumps and the server fails.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

use File::Path qw(rmtree);
use List::Util qw(sum0);
use Snowflake::Ledger;
use Time::HiRes qw(usleep);

my $fault_target = $ENV{SOAK_FAULTS} // 8;
my $id_target = $ENV{SOAK_IDS} // 200_000;
my $seed = $ENV{SOAK_SEED} // 1;
my @databases = qw(postgres other);
my $bytes_per_id = 20;

# A generator of its own, since the libraries draw from Perl's.
sub draw
{
	my ($limit) = @_;
	$seed = ($seed * 48_271) % 2_147_483_647;
	return $limit * $seed / 2_147_483_647;
}

my $primary = Snowflake::Node->create('server0', conf => "restart_after_crash = on\nwal_keep_size = 64MB");
$primary->add_database('other');
$primary->sql('CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval())', $_) for @databases;
my $servers = 1;
my $standby = $primary->copy('server' . $servers++, has_streaming => 1);

my $directory = PostgreSQL::Test::Utils::tempdir();
my $insert = 'INSERT INTO t SELECT FROM generate_series(1, 5) RETURNING id;';
my @statements = (
	'COPY (SELECT snowflake_nextval() FROM generate_series(1, 2000)) TO STDOUT;',
	$insert, "BEGIN; $insert ROLLBACK;",
	"BEGIN; SET LOCAL synchronous_commit = off; $insert COMMIT;");
append_to_file("$directory/client.sql", join "\n", map { $statements[ draw(scalar @statements) ] } 1 .. 4000);

my $ledger = Snowflake::Ledger->new;
my ($offset, $steps, $refusals) = (0, 0, 0);

sub step_clock
{
	my ($node, $seconds) = @_;
	$offset += $seconds;
	$steps++;
	return $node->set_clock(sprintf '%+.3f', $offset);
}

sub start_client
{
	my ($number) = @_;
	my $database = $databases[ $number % @databases ];
	my $log = "$directory/client$number";
	my @psql = (qw(psql -XAtq -v VERBOSITY=sqlstate -f), "$directory/client.sql", $primary->connstr($database));

	return { database => $database, log => $log, run => IPC::Run::start(\@psql, '>', $log, '2>', "$log.errors") };
}

# Wait until the clients have logged so many IDs, or have all run out of work.
sub await_ids
{
	my ($count, @clients) = @_;

	while (sum0(map { -s $_->{log} || 0 } @clients) < $count * $bytes_per_id)
	{
		$_->{run}->reap_nb for @clients;
		last unless grep { $_->{run}->pumpable } @clients;
		usleep(5_000);
	}
	return;
}

sub collect
{
	my ($client) = @_;

	$client->{run}->finish;
	$refusals += () = slurp_file("$client->{log}.errors") =~ /55P03/g;
	return [ $client->{database}, [ split /\n/, slurp_file($client->{log}) ] ];
}

# The standby keeps the node ID, and has whatever had reached it.
sub promote_standby
{
	$standby->promote;
	$ledger->fail_over($_, $standby->sql('SELECT coalesce(max(id), -1) FROM t', $_)) for @databases;
	rmtree([ $primary->data_dir, $primary->backup_dir ]);
	$primary = $standby;
	$standby = $primary->copy('server' . $servers++, has_streaming => 1);
	return;
}

my @kinds = ('immediate stop', 'killed backend', 'failover', 'restart');
my %faults;
my $count = 0;
while ($count < $fault_target || ($ledger->totals)[0] < $id_target)
{
	my $kind = $kinds[ $count < @kinds ? $count : draw(scalar @kinds) ];
	my $quota = $id_target / $fault_target * (0.5 + draw(1));
	my @clients = map { start_client($_) } 0 .. 3;

	await_ids($quota / 2, @clients);
	step_clock($primary, draw(2.6) - 1.3);
	await_ids($quota, @clients);

	if   ($kind eq 'killed backend') { $primary->kill_backend }
	else                             { $primary->stop($kind eq 'restart' ? 'fast' : 'immediate') }
	$ledger->add_life(map { collect($_) } @clients);

	promote_standby() if $kind eq 'failover';
	$primary->start if $kind eq 'restart' || $kind eq 'immediate stop';
	step_clock($primary, -draw(2.5));
	$faults{$kind}++;
	last if ++$count >= 3 * $fault_target;
}

my ($ids, $repeats, $descents) = $ledger->totals;
diag(sprintf '%d IDs, %d refusals, %d clock steps, %d faults (%s): %d repeats, %d descents',
	$ids, $refusals, $steps, $count, join(', ', map { "$_ $faults{$_}" } sort keys %faults),
	$repeats, $descents);

cmp_ok($ids, '>=', $id_target, 'the clients got their IDs');
is($repeats, 0, 'no ID repeated');
is($descents, 0, 'no ID lay below an earlier one');

done_testing();

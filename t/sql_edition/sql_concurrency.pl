# The SQL edition under many clients, cancels, administration and crashes.
# Takes long.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Client;
use Snowflake::Ledger;
use Snowflake::SqlEdition qw(as_owner create_node script);
use Test::More;

my $node = create_node('main', real_clock => 1, conf => 'max_connections = 40');
my $directory = PostgreSQL::Test::Utils::tempdir();
my $files = 0;

sub start_clients
{
	my ($database, $count, $sql) = @_;
	my $script = "$directory/" . ++$files;

	append_to_file($script, $sql);
	return map { Snowflake::Client->start(connstr => $node->connstr($database), script => $script, log => "$script.$_") } 1 .. $count;
}

# IDs, repeats and descents, and the SQLSTATEs that the clients met.
sub tally
{
	my @clients = @_;
	my $ledger = Snowflake::Ledger->new;
	my @results = map { [ $_->finish ] } @clients;
	my %errors = map { $_ => 1 } map { @{ $_->[1] } } @results;

	$ledger->add_life(map { [ 'one', [ grep { /^\d+$/ } @{ $_->[0] } ] ] } @results);
	return join q{ }, $ledger->totals, sort keys %errors;
}

sub database_with
{
	my ($name, $layout, $script) = @_;

	$node->sql("CREATE DATABASE $name OWNER owner");
	$node->sql(as_owner(($script // script()) . "SELECT snowflake_setup(1, 'twitter', '$layout')"), $name);
	return $name;
}

my $bulk = "SET ROLE app;\n" . "SELECT snowflake_id() FROM generate_series(1, 100);\n" x 100;
is(tally(start_clients('postgres', 16, $bulk)), '160000 0 0', '16 clients get no repeat, and each ascends');

my $few = "SELECT snowflake_id() FROM generate_series(1, 20);\n" x 10;
is(tally(start_clients(database_with('tiny', '41/10/2'), 16, "SET snowflake.max_wait = '1min'; $few")), '3200 0 0', 'nor with four IDs in a tick');

my $unlocked = database_with('unlocked', '41/10/2', script() =~ s/pg_try_advisory_lock[(]/pg_try_advisory_lock_shared(/r =~ s/pg_advisory_unlock[(]/pg_advisory_unlock_shared(/gr
	  =~ s/(?=AND setval[(]'\@state_counter')/AND pg_sleep(0.001) IS NOT NULL /r);
like(tally(start_clients($unlocked, 16, $few)), qr/^\d+ [1-9]/, 'without the lock, the same check finds repeats');

my $cancelled = "SET statement_timeout = 2;\n" . "SELECT snowflake_id() FROM generate_series(1, 5);\nSELECT count(snowflake_id()) * -1 FROM generate_series(1, 1e6);\n" x 150;
my $holding = $node->session('tiny');
$holding->query_safe('BEGIN; SELECT snowflake_id()');
like(tally(start_clients('tiny', 8, $cancelled), start_clients('tiny', 4, "SET snowflake.max_wait = '1min'; $few")), qr/^\d+ 0 0 57014$/, 'cancels do no harm');
is($node->sql("SELECT count(*) FROM pg_locks WHERE locktype IN ('advisory', 'object')", 'tiny'), 0, 'and no lock is left, also in an open transaction');
$holding->quit;

my $administration = join q{}, map { "SELECT snowflake_setup($_), snowflake_advance(snowflake_id()), snowflake_advance(0), snowflake_reset();\n" } 2 .. 200;
my @administrator = start_clients('postgres', 1, as_owner($administration . script()));
is(tally(start_clients('postgres', 4, $bulk), @administrator), '40000 0 0', 'new node IDs, advances, resets and an upgrade under load do none either');

my @renumbering = start_clients('tiny', 1, as_owner("SELECT snowflake_setup(2); SELECT snowflake_setup(3);\n" x 300));
like(tally(start_clients('tiny', 8, "SET snowflake.max_wait = '1min'; $few$few"), @renumbering), qr/^3200 0 0$/, 'nor do new node IDs among calls that wait');

# Each refused call counts on, towards the bits of the tick.  Here the clock is behind, and very many have done so.
is($node->sql(<<'SQL', database_with('refusing', '41/10/2')), 524_288, 'refused calls never carry into the next tick');
SELECT snowflake_id() AS first \gset
SELECT last_value AS counter FROM snowflake_state_counter \gset
SELECT snowflake_advance(snowflake_from_timestamp(now() + '30min')) AS none \gset
SELECT setval('snowflake_state_counter', :counter + 786440) AS none \gset
DO $$ BEGIN PERFORM snowflake_id(); EXCEPTION WHEN lock_not_available THEN NULL; END $$;
SELECT last_value & 1048575 FROM snowflake_state_counter;
SQL

# After each crash the clock is behind, and the next ID must still lie above every row that survived.
$node->sql('CREATE TABLE kept (id bigint DEFAULT snowflake_id())');
my $inserts = "SET synchronous_commit = off;\n" . "INSERT INTO kept DEFAULT VALUES;\nBEGIN; INSERT INTO kept DEFAULT VALUES; ROLLBACK;\n" x 20_000;
for my $round (1 .. $ENV{SOAK_FAULTS} // 3)
{
	my $rows = $node->sql('SELECT count(*) FROM kept');
	my @clients = (start_clients('postgres', 3, $inserts), start_clients('postgres', 1, $inserts =~ s/= off/= on/r));

	$node->await("SELECT count(*) > $rows + 500 FROM kept");
	$node->stop('immediate');
	$_->finish for @clients;
	$node->{real_clock} = 0;
	$node->set_clock('-0.7');
	$node->start;
	is($node->sql("SET snowflake.max_wait = '1min'; SELECT snowflake_id() > max(id), count(*) - count(DISTINCT id) FROM kept"), 't|0', "crash $round");
	$node->{real_clock} = 1;
	$node->restart;
}
note 'rows that survived: ', $node->sql('SELECT count(*) FROM kept');

done_testing();

# The manual's jobs for pg_cron keep a table's partitions, also after days on which they did not run.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Snowflake::Node;
use Test::More;

my ($libraries) = run_command([qw(pg_config --pkglibdir)]);
plan skip_all => 'this PostgreSQL has no pg_cron' unless -f "$libraries/pg_cron.so";

# With background workers, pg_cron connects to no host.
my $node = Snowflake::Node->create(
	'main',
	clock => '@2030-01-01 12:00:00',
	conf => "shared_preload_libraries = 'pg_cron'\ncron.use_background_workers = on");
$node->sql(example('docs/time.md', 'sql', $_)) for 'Partitions', 'After a missed job';
$node->sql('INSERT INTO events DEFAULT VALUES; ' . example('docs/time.md', 'pgsql', 'Running both from pg_cron'));

# Starts the server just before a job is due, and returns how the job ended.
sub run_job_at
{
	my ($time) = @_;
	my $offset = $node->sql("SELECT round(extract(epoch FROM timestamptz '$time')) - 4") - time;
	my $runs = "FROM cron.job_run_details WHERE end_time >= '$time'";

	$node->restart('fast', sprintf '%+d', $offset);
	$node->await("SELECT count(*) > 0 $runs");
	return $node->sql("SELECT status $runs");
}

my $homes = q{SELECT string_agg(tableoid::regclass::text, ' ' ORDER BY id) FROM events};
my $span = q{SELECT min(start_at)::date, max(end_at)::date FROM snowflake_partitions('events')};
$node->restart('fast', '@2030-02-03 12:00:00');
$node->sql('INSERT INTO events DEFAULT VALUES');
is($node->sql($homes), 'events_20300101 events_default', 'with no job for weeks, a row lands in the default partition');

is(run_job_at('2030-02-05 03:00Z'), 'succeeded', 'the first job runs');
is($node->sql($homes), 'events_20300101 events_20300203', 'and moves the row to its day');
is(run_job_at('2030-02-05 03:30Z'), 'succeeded', 'the second job runs');
is($node->sql("$homes; $span"), "events_20300203\n2030-01-06|2030-02-13", 'and leaves 30 days, and those to come');

done_testing();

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
my $node = Snowflake::Node->create('main', real_clock => 1, conf => "shared_preload_libraries = 'pg_cron'\ncron.use_background_workers = on");
$node->sql(example('docs/partitions.md', 'sql', $_)) for 'Creating them', 'After a missed job';
$node->sql(example('docs/partitions.md', 'pgsql', 'Running both from pg_cron'));
$node->sql(<<'SQL');
SELECT snowflake_create_partitions('events', now() - interval '40 days', now() - interval '38 days', '1 day');
INSERT INTO events SELECT snowflake_from_timestamp(now() - days * interval '1 day') FROM unnest('{39,3,0}'::integer[]) AS days;
SQL

# A restart stands in for the hour at which the job is due.
sub run_job
{
	my ($name) = @_;
	my $runs = "FROM cron.job_run_details JOIN cron.job USING (jobid) WHERE jobname = 'events: $name' AND end_time IS NOT NULL";

	$node->sql("SELECT cron.alter_job(jobid, schedule => '\@reboot', active => jobname = 'events: $name') FROM cron.job");
	$node->restart;
	$node->await("SELECT count(*) > 0 $runs");
	return $node->sql("SELECT DISTINCT status $runs");
}

my $rows = q{SELECT count(*), count(*) FILTER (WHERE tableoid = 'overflow.events_default'::regclass) FROM events};
is($node->sql($rows), '3|1', 'a row of a day that was missed is in the default partition');
is(run_job('create') . q{ } . $node->sql($rows), 'succeeded 3|0', 'the first job moves it to its day');
is(run_job('drop') . q{ } . $node->sql($rows), 'succeeded 2|0', 'and the second drops the row that has expired');

done_testing();

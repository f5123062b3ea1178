# Debian's postgres_exporter runs the queries of monitoring/, and promtool the alert rules on what it reports.
use strict;
use warnings;

use HTTP::Tiny;
use JSON::PP qw(encode_json);
use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
my $port = PostgreSQL::Test::Cluster::get_free_port();
$node->sql(<<'SQL');
CREATE ROLE exporter LOGIN;
CREATE TABLE events (id bigint DEFAULT snowflake_id()) PARTITION BY RANGE (id);
CREATE TABLE rest PARTITION OF events DEFAULT;
CREATE TABLE by_hash (id bigint DEFAULT snowflake_id()) PARTITION BY HASH (id);
CREATE TABLE legacy (id serial PRIMARY KEY);
GRANT SELECT ON legacy_id_seq TO exporter;
CREATE TABLE by_serial (id bigserial) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('events', now() - interval '1 day', now() + '7 days', '1 day');
SELECT snowflake_create_partitions('events', now() + '20 days', now() + '40 days', '1 day');
SELECT snowflake_id();
SQL

my $log = q{};
my $exporter = do
{
	local $ENV{DATA_SOURCE_NAME} = sprintf 'host=%s port=%d user=exporter dbname=postgres sslmode=disable', $node->host, $node->port;
	IPC::Run::start([ 'prometheus-postgres-exporter', "--web.listen-address=127.0.0.1:$port", '--extend.query-path=monitoring/queries.yaml',
			'--disable-default-metrics', '--disable-settings-metrics' ], '2>', \$log);
};
END { local $? = 0; $exporter->kill_kill if $exporter }
pump_until($exporter, IPC::Run::timer(60), \$log, qr/TLS is disabled/);

sub scrape
{
	my $page = HTTP::Tiny->new(no_proxy => '127.0.0.1')->get("http://127.0.0.1:$port/metrics")->{content};

	return { $page =~ /^(pg_(?:snowflake|exporter_last_scrape_error)\S*) (\S+)$/mg };
}

my $healthy = scrape();
is(join(q{ }, map { s/\{.*//r } sort keys %{$healthy}),
	join(q{ }, 'pg_exporter_last_scrape_error', map { "pg_snowflake_$_" } qw(clock_behind_seconds issued_total keys_used partitions_seconds_left problem refusals_total seconds_left)),
	'the exporter reports each metric, for a role that may only read a sequence');

# Whether exactly these alerts fire, when five minutes of health are followed by five of what is scraped now.
sub alerts_ok
{
	my ($expected, $name) = @_;
	my $now = scrape();
	my $file = PostgreSQL::Test::Utils::tempdir() . '/test.yaml';
	my @series = map { { series => $_, values => join q{ }, (($healthy->{$_} // 0) + 0) x 5, ($now->{$_} + 0) x 5 } } keys %{$now};
	my @firing = map { { labels => qq{{alertname="Snowflake$_"}}, value => 1 } } @{$expected};
	my $check = { expr => 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time => '9m', exp_samples => \@firing };

	append_to_file($file, encode_json({ rule_files => ["$ENV{TESTDIR}/monitoring/alerts.yaml"],
				tests => [ { interval => '1m', input_series => \@series, promql_expr_test => [$check] } ] }));
	return command_ok([ qw(promtool test rules), $file ], "$name: alerts are (@{$expected})");
}

my ($collected) = example('docs/monitoring.md', 'yaml', 'Prometheus') =~ /query: (.*)/;
my $before = $node->sql($collected);
alerts_ok([], 'a healthy database');
$node->sql("SELECT setval('legacy_id_seq', 1700000000)");
alerts_ok(['KeyRunsOut'], 'a serial key near its end');
$node->sql('REVOKE ALL ON legacy_id_seq FROM exporter');
alerts_ok(['KeyNotMonitored'], 'a sequence that the exporter may not read');
$node->sql('DROP TABLE legacy; CREATE TABLE too_narrow (id integer DEFAULT snowflake_id()) PARTITION BY RANGE (id)');
alerts_ok(['KeyRunsOut'], 'a column that is too narrow for its default');
$node->sql('DROP TABLE too_narrow');
$node->set_clock('-60');
$node->refusal;
is($before . $node->sql($collected), '01', "the manual's query for sql_exporter notices a problem");
alerts_ok([qw(CannotIssue ClockBehind Refusals)], 'a clock that stepped back');
$node->restart('fast', '+7d');
scrape();
alerts_ok(['PartitionsRunOut'], 'a week with no job');
$node->set_clock(sprintf '+%d', $node->sql("SELECT extract(epoch FROM exhausted_at - interval '1 year') FROM snowflake_status") - time);
$node->sql("SELECT snowflake_create_partitions('events', now(), now() + '2 years', '1 year')");
alerts_ok(['FormatEnds'], "the format's last year");

$node->sql(<<'SQL');
CREATE DOMAIN flake AS bigint DEFAULT snowflake_id();
CREATE TABLE by_tenant (tenant integer, id flake) PARTITION BY LIST (tenant);
CREATE TABLE tenant_1 PARTITION OF by_tenant FOR VALUES IN (1) PARTITION BY RANGE (id);
SQL
alerts_ok([qw(FormatEnds PartitionsRunOut)], "a tenant's table with no partitions");
$node->sql('ALTER VIEW snowflake_status RENAME TO elsewhere; DROP TABLE by_tenant');
alerts_ok(['NotMonitored'], 'a view that the exporter cannot find');

done_testing();

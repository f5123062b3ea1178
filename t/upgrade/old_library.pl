# From each release as it was built: a package upgrade under load, and a dump.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Load qw(start_load stop_loads);
use Snowflake::Node;
use Snowflake::Session qw(answer);
use Test::More;

use File::Basename qw(dirname);

my $releases = $ENV{RELEASES} or plan(skip_all => 'the releases are built from their commits, and there is no git history here');
plan skip_all => 'releases 1.0 and 1.1 do not compile for this PostgreSQL' unless -d "$releases/1.1/stage";
my $bindir = (run_command([qw(pg_config --bindir)]))[0] =~ s/^\Q$ENV{STAGE}\E//r;
my $version = "SELECT extversion FROM pg_extension WHERE extname = 'snowflake'";
my $rows = 'SELECT * FROM dated ORDER BY id LIMIT 100';

# Long enough for the mark to be renewed.
sub await_both
{
	my ($node) = @_;
	my $from = $node->sql('SELECT max(id) FROM orders');

	return $node->await(<<"SQL");
SELECT count(DISTINCT client) = 2 FROM orders WHERE snowflake_to_timestamp(id) > snowflake_to_timestamp($from) + '1.1s'
SQL
}

sub upgrade_ok
{
	my ($node, $release) = @_;

	# A backend keeps the file that it has loaded.
	my $library = q{SELECT substring(pg_read_file('/proc/self/maps') FROM 'snowflake\.so[^\n]*')};
	my $old = $node->session;
	my $started_at = answer($old, 'SELECT started_at FROM snowflake_status');
	my @loads = start_load($node, 'old');
	command_ok([ qw(cp -R --remove-destination), "$releases/new/.", "$releases/$release/stage" ], "$release: the package is replaced under load");
	push @loads, start_load($node, 'new');
	is(answer($old, $library), 'snowflake.so (deleted)', 'an old connection still runs the old library');
	is($node->status('started_at'), $started_at, 'and a new one shares its memory');
	await_both($node);

	is($node->sql("ALTER EXTENSION snowflake UPDATE; $version"), '1.2', 'the catalog is updated under load');
	await_both($node);
	is(answer($old, <<'SQL'), "t|t\n5\n1", 'the old library serves the new catalog, and its tools');
SELECT problem IS NULL, (SELECT count(*) > 0 FROM dated WHERE snowflake_to_timestamp > now() - interval '1h') FROM snowflake_status;
CREATE TABLE legacy (id serial PRIMARY KEY);
SELECT count(*) FROM snowflake_convert_tables();
CREATE TABLE events (id bigint) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('events', '2030-01-01', '2030-01-02', '1 day');
SQL
	my $condition = $release eq '1.0' ? 'snowflake_to_timestamp > now()' : 'snowflake_to_timestamp::date > current_date';
	like(answer($old, "SET enable_seqscan = off; EXPLAIN SELECT id FROM dated WHERE $condition"), qr/Index Cond: .*id >=/, 'and still finds its helpers');

	is(stop_loads($node, @loads), q{}, 'no insert failed or repeated an ID');
	is($node->sql('SELECT count(*) FROM (SELECT id <= lag(id) OVER (PARTITION BY client ORDER BY n) AS descent FROM orders) o WHERE descent'),
		0, 'each client ascended');
	is($node->status('issued'), $node->sql('SELECT count(*) FROM orders'), 'and one generator counted them all');

	answer($old, 'SELECT snowflake_nextval()');
	my $soon = $node->sql("SELECT snowflake_compose(now() + '0.5s', 1023, 15)");
	$node->sql("SELECT snowflake_advance($soon)");
	cmp_ok(answer($old, 'SELECT snowflake_nextval()'), '>', $soon, "the new library's advance ends the old one's lease");
	$old->quit;
	return;
}

for my $release (qw(1.0 1.1))
{
	# Sixteen IDs a tick, so that both libraries compete for each.
	my $node = Snowflake::Node->create("old_$release", install_path => "$releases/$release/stage" . dirname($bindir), clock => '+1h');
	$node->sql(<<'SQL');
SET snowflake.epoch = 'discord';
SET snowflake.layout = '41/10/4';
CREATE SEQUENCE arrival;
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), client text, n bigint DEFAULT nextval('arrival'));
CREATE VIEW dated AS SELECT id, snowflake_to_timestamp(id), snowflake_to_code(id, sha256('key'), 'ord') FROM orders;
INSERT INTO orders (client) SELECT 'first' FROM generate_series(1, 100);
SQL
	is($node->sql("SELECT max(version) FROM pg_available_extension_versions WHERE name = 'snowflake'"), $release, "the server starts out with $release");

	my $expected = $node->sql($rows);
	my ($dump) = run_command([ 'pg_dump', $node->connstr('postgres') ]);
	upgrade_ok($node, $release);
	$node->stop;

	my $new = Snowflake::Node->create("new_$release", empty => 1);
	$new->sql($dump);
	is($new->sql($version), '1.2', "a dump of $release restores as 1.2");
	is($new->sql($rows), $expected, 'with the same IDs, times and codes');
	like($new->refusal, qr/55P03/, 'and with its mark');
	$new->set_clock('+2h');
	is($new->sql('SELECT snowflake_nextval() > max(id) FROM orders'), 't', 'above which it goes on');
	$new->stop;
}

done_testing();

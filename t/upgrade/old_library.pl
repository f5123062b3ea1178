# From each release as it was built: a package upgrade under load, and a dump.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Load qw(start_load stop_loads);
use Snowflake::Node;
use Snowflake::Releases qw(releases);
use Snowflake::Session qw(answer);
use Test::More;

use File::Basename qw(dirname);

my $releases = $ENV{RELEASES};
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

	is($node->sql("ALTER EXTENSION snowflake UPDATE; $version"), '1.3', 'the catalog is updated under load');
	await_both($node);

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

# The update from 1.0 to 1.1 would make its caller a superuser, and installing from source does not remove it.
sub old_update_is_closed
{
	my ($node) = @_;

	$node->sql('CREATE ROLE owner; CREATE DATABASE owned OWNER owner');
	$node->sql("SET ROLE owner; CREATE EXTENSION snowflake VERSION '1.0'", 'owned');
	like($node->complaint("SET ROLE owner; $_", 'owned'), qr/42501: permission denied to \w+ extension/, "a database's owner may not $_")
	  for map { ("ALTER EXTENSION snowflake UPDATE TO '$_'") } qw(1.1 1.2);
	like($node->complaint("BEGIN; SET ROLE owner; DROP EXTENSION snowflake; CREATE EXTENSION snowflake VERSION '1.1'", 'owned'),
		qr/42501: permission denied to \w+ extension/, 'nor create that version');
	is($node->sql("SET ROLE owner; ALTER EXTENSION snowflake UPDATE; $version", 'owned'), '1.3', 'but may update past it');
	return;
}

for my $release (releases())
{
	if (!-d "$releases/$release/stage")
	{
		SKIP: { skip "release $release does not compile for this PostgreSQL", 1 }
		next;
	}

	# Sixteen IDs a tick, so that both libraries compete for each.  The old one counts all of a client's stall against max_wait.
	my $node = Snowflake::Node->create("old_$release", install_path => "$releases/$release/stage" . dirname($bindir), clock => '+1h',
		conf => "snowflake.max_wait = '1min'");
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
	old_update_is_closed($node) if $release eq '1.2';
	$node->stop;

	my $new = Snowflake::Node->create("new_$release", empty => 1);
	$new->sql($dump);
	is($new->sql($version), '1.3', "a dump of $release restores as 1.3");
	is($new->sql($rows), $expected, 'with the same IDs, times and codes');
	like($new->refusal, qr/55P03/, 'and with its mark');
	$new->set_clock('+2h');
	is($new->sql('SELECT snowflake_nextval() > max(id) FROM orders'), 't', 'above which it goes on');
	$new->stop;
}

done_testing();

# From release 1.0 as it was built: a package upgrade under load, and a dump.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer);
use Test::More;

use File::Basename qw(dirname);

my $stage = $ENV{RELEASED_STAGE} or plan(skip_all => 'release 1.0 is built from its commit, and there is no git history here');
my $bindir = (run_command([qw(pg_config --bindir)]))[0] =~ s/^\Q$ENV{STAGE}\E//r;

# Sixteen IDs a tick, so that both libraries compete for each.
my $node = Snowflake::Node->create('old', install_path => $stage . dirname($bindir), clock => '+1h');
$node->sql(<<'SQL');
SET snowflake.epoch = 'discord';
SET snowflake.layout = '41/10/4';
CREATE SEQUENCE arrival;
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), library text, n bigint DEFAULT nextval('arrival'));
CREATE VIEW dated AS SELECT id, snowflake_to_timestamp(id), snowflake_to_code(id, sha256('key'), 'ord') FROM orders;
INSERT INTO orders (library) SELECT 'first' FROM generate_series(1, 100);
SQL
my $version = "SELECT extversion FROM pg_extension WHERE extname = 'snowflake'";
is($node->sql('SELECT max(version) FROM pg_available_extension_versions WHERE name = \'snowflake\''), '1.0', 'the server starts out with 1.0');

my $rows = 'SELECT * FROM dated ORDER BY id LIMIT 100';
my $expected = $node->sql($rows);
my ($dump) = run_command([ 'pg_dump', $node->connstr('postgres') ]);

# One client, which inserts until it is told to stop.
sub start_load
{
	my ($library) = @_;
	my $sql = <<"SQL";
DO \$\$ BEGIN
	WHILE to_regclass('stop') IS NULL LOOP
		INSERT INTO orders (library) SELECT '$library' FROM generate_series(1, 20);
		COMMIT;
	END LOOP;
END \$\$
SQL
	my $run = IPC::Run::start([ qw(psql -Xq -v ON_ERROR_STOP=1 -c), $sql, $node->connstr('postgres') ]);

	$node->await("SELECT count(*) > 0 FROM orders WHERE library = '$library'");
	return $run;
}

# Long enough for the mark to be renewed.
sub await_both
{
	my $from = $node->sql('SELECT max(id) FROM orders');
	return $node->await(<<"SQL");
SELECT count(DISTINCT library) = 2 FROM orders WHERE snowflake_to_timestamp(id) > snowflake_to_timestamp($from) + '1.1s'
SQL
}

# A backend keeps the file that it has loaded.
my $library = q{SELECT substring(pg_read_file('/proc/self/maps') FROM 'snowflake\.so[^\n]*')};
my $old = $node->session;
my $started_at = answer($old, 'SELECT started_at FROM snowflake_status');
my @loads = start_load('old');
command_ok([ qw(cp -R --remove-destination), "$ENV{NEW_PACKAGE}/.", $stage ], 'the package is replaced under load');
push @loads, start_load('new');
is(answer($old, $library), 'snowflake.so (deleted)', 'an old connection still runs the old library');
is($node->status('started_at'), $started_at, 'and a new one shares its memory');
await_both();

is($node->sql("ALTER EXTENSION snowflake UPDATE; $version"), '1.1', 'the catalog is updated under load');
await_both();
like(answer($old, "SELECT problem IS NULL, (SELECT count(*) > 0 FROM dated WHERE snowflake_to_timestamp > now() - interval '1h') FROM snowflake_status"),
	qr/^t\|t$/, 'the old library serves the new catalog');

$node->sql('CREATE TABLE stop ()');
ok($_->finish, 'no insert failed or repeated an ID') for @loads;
is($node->sql('SELECT count(*) FROM (SELECT id <= lag(id) OVER (PARTITION BY library ORDER BY n) AS descent FROM orders) o WHERE descent'),
	0, 'each client ascended');
is($node->status('issued'), $node->sql('SELECT count(*) FROM orders'), 'and one generator counted them all');

answer($old, 'SELECT snowflake_nextval()');
my $soon = $node->sql("SELECT snowflake_compose(now() + '0.5s', 1023, 15)");
$node->sql("SELECT snowflake_advance($soon)");
cmp_ok(answer($old, 'SELECT snowflake_nextval()'), '>', $soon, "the new library's advance ends the old one's lease");
$old->quit;

my $new = Snowflake::Node->create('new', empty => 1);
$new->sql($dump);
is($new->sql($version), '1.1', 'a dump of 1.0 restores as 1.1');
is($new->sql($rows), $expected, 'with the same IDs, times and codes');
like($new->refusal, qr/55P03/, 'and with its mark');
$new->set_clock('+2h');
is($new->sql('SELECT snowflake_nextval() > max(id) FROM orders'), 't', 'above which it goes on');

done_testing();

# Many connections, tables and databases draw from one generator.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

# Sixteen IDs a tick, so that the clients fill ticks and compete for the next.
my $node = Snowflake::Node->create('main', conf => "snowflake.layout = '41/10/4'");
my @databases = qw(postgres other);
$node->add_database('other');

my $script = $node->basedir . '/insert.sql';
append_to_file($script, <<'SQL');
INSERT INTO a (client) SELECT :client_id FROM generate_series(1, 20);
INSERT INTO b (client) VALUES (:client_id);
SQL

$node->sql(<<'SQL', $_) for @databases;
CREATE SEQUENCE arrival;
CREATE TABLE a (id bigint DEFAULT snowflake_nextval(), client int, n bigint DEFAULT nextval('arrival'));
CREATE TABLE b (LIKE a INCLUDING DEFAULTS);
CREATE VIEW issued AS TABLE a UNION ALL TABLE b;
SQL

my @runs = map { IPC::Run::start([ qw(pgbench -n -c 8 -t 100 -f), $script, $node->connstr($_) ], '>', '/dev/null') } @databases;
ok($_->finish, 'eight clients ran without an error') for @runs;

my %seen = map { $_ => 1 } map { split /\n/, $node->sql('SELECT id FROM issued', $_) } @databases;
is(scalar keys %seen, 2 * 8 * 100 * 21, 'no ID repeats across connections, tables and databases');

is($node->sql(<<'SQL', $_), 0, "each connection to $_ ascends") for @databases;
SELECT count(*) FROM (SELECT id <= lag(id) OVER (PARTITION BY client ORDER BY n) AS descent FROM issued) i WHERE descent
SQL

is( $node->status('issued, sequence_waits > 0, clock_waits, refusals'),
	'33600|t|0|0',
	'the counters span the databases, and a descheduled backend sees no step back');

done_testing();

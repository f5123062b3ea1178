# The plan that docs/time.md shows, and what it says of views for an ORM.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example examples);
use Snowflake::Node;
use Test::More;

my $page = 'docs/time.md';
my $node = Snowflake::Node->create('main', real_clock => 1);
my ($table, $explain) = split /^$/m, (examples($page, 'sql'))[0];
my ($view) = examples($page, 'sql', 'A created_at column for an ORM');
my ($id_time, $utc) = examples($page, 'sql', 'An index on the time');
my ($range, $indexed) = examples($page, 'sql', 'On the SQL edition');
my $rows = q{INSERT INTO orders SELECT snowflake_from_timestamp(now() - n * interval '1 minute') FROM generate_series(1, 10000) n; ANALYZE orders;};
my $recent = q{SELECT * FROM dated_orders WHERE created_at >= now() - interval '1 hour'};

# How many of the queries read the whole table.
sub scans
{
	my ($database, @queries) = @_;

	return scalar grep { $node->sql(s/SELECT/EXPLAIN SELECT/r, $database) =~ /Seq Scan/ } @queries;
}

sub newest_of
{
	my ($name) = @_;

	return ("SELECT * FROM $name ORDER BY created_at DESC LIMIT 20", "SELECT max(created_at) FROM $name");
}

$node->sql("$table $rows $view");
is_deeply([ $node->sql($explain) . "\n" ], [ examples($page, 'text') ], 'the plan is as shown');
is(scans('postgres', $recent, newest_of('dated_orders')), 0, 'a view uses the key');

my ($utc_view, $utc_index) = split /^(?=CREATE INDEX)/m, $utc;
$node->sql($id_time . $utc_view);
is(scans('postgres', newest_of('utc_orders')), 2, 'but not as a timestamp');
$node->sql($utc_index);
is(scans('postgres', newest_of('utc_orders')), 0, 'which an index mends');

my %installs = (extension => 'CREATE EXTENSION snowflake;', $node->pg_version >= 15 ? (sql => (run_command([qw(scripts/sql-edition --core)]))[0]) : ());
for my $edition (sort keys %installs)
{
	for my $format (q{layout => '41/4/8'}, q{epoch => 'sonyflake'}, q{epoch => '1971-02-03 04:05:06.007', layout => '43/8/12'})
	{
		$node->sql('CREATE DATABASE other');
		is($node->sql(<<"SQL", 'other'), 't|t', "$edition: with $format, both recipes give the true time");
$installs{$edition} SELECT FROM snowflake_setup(1, $format); SET timezone = 'Asia/Tokyo'; $table ${\ ($id_time =~ s/SELECT/SELECT FROM/r)} $utc $indexed
INSERT INTO orders DEFAULT VALUES;
SELECT dated.created_at = snowflake_to_timestamp(id), utc.created_at AT TIME ZONE 'UTC' = dated.created_at FROM dated_orders dated JOIN utc_orders utc USING (id);
SQL
		$node->sql('DROP DATABASE other');
	}
}

SKIP:
{
	skip 'the SQL edition needs PostgreSQL 15', 5 if $node->pg_version < 15;

	$node->sql('CREATE DATABASE plain; CREATE ROLE app');
	$node->sql((run_command(['scripts/sql-edition']))[0] . "SELECT snowflake_setup(1); $table $rows $view", 'plain');
	is(scans('plain', $recent, newest_of('dated_orders')), 3, 'on the SQL edition the view scans');
	$node->sql("$id_time $indexed ANALYZE orders", 'plain');
	is(scans('plain', $recent, newest_of('dated_orders')), 0, 'until it and an index have a fixed format');

	$node->sql('GRANT SELECT ON orders, dated_orders TO app; ALTER TABLE orders ENABLE ROW LEVEL SECURITY', 'plain');
	is($node->sql('SET ROLE app; SELECT count(*) FROM dated_orders', 'plain'), 0, 'the view obeys row-level security');
	$node->sql('CREATE POLICY own ON orders USING (item IS NULL)', 'plain');
	is(scans('plain', "SET ROLE app; $recent"), 1, 'under a policy it scans again');
	is(scans('plain', "SET ROLE app; $range" =~ s/ORDER BY.*//r), 0, 'and a range of IDs does not');
}

done_testing();

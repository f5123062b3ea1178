# A widening that release 1.2 left unfinished goes on after the upgrade, with the copy that it had made.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Releases qw(sql_edition_of);
use Test::More;

my $node = Snowflake::Node->create('main', empty => 1, real_clock => 1, conf => 'client_min_messages = warning');
my %editions = (extension => [ "CREATE EXTENSION snowflake VERSION '1.2';", 'ALTER EXTENSION snowflake UPDATE' ]);
$editions{sql} = [ sql_edition_of('1.2'), (run_command(['scripts/sql-edition']))[0] ] if $node->pg_version >= 15;
$node->sql('CREATE ROLE owner');

for my $edition (sort keys %editions)
{
	my ($install, $upgrade) = @{ $editions{$edition} };

	$node->sql("CREATE DATABASE $edition OWNER owner");
	my $copy = $node->sql(<<"SQL", $edition);
SET ROLE owner;
$install
CREATE TABLE orders (id serial PRIMARY KEY, n integer);
INSERT INTO orders (n) SELECT generate_series(1, 100);
CALL snowflake_widen(swap => false);
DELETE FROM orders WHERE id > 10;
SELECT oid FROM pg_class WHERE relname ~ '^snowflake_widen_[0-9a-f]+\$';
SQL
	is($node->sql(<<"SQL", $edition), "orders|ready\n$copy|bigint|11|101", "$edition: that copy takes the table's place, with every change");
SET ROLE owner;
$upgrade;
INSERT INTO orders (n) VALUES (0);
SELECT relation, phase FROM snowflake_widen_progress();
CALL snowflake_widen();
SELECT min(tableoid), pg_typeof(max(id)), count(*), max(id) FROM orders;
SQL
}

done_testing();

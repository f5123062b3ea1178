# New partitions of a published table reach a subscriber, by themselves or by the remedy that the call gives.
use strict;
use warnings;

use Snowflake::Node;
use Test::More;

my ($publisher, $subscriber) = map { Snowflake::Node->create($_, real_clock => 1, conf => 'wal_level = logical') } qw(publisher subscriber);

sub create_partitions
{
	my ($table) = @_;

	return "SELECT count(*) FROM snowflake_create_partitions('$table', now(), now() + '2 days', '1 day');";
}

$_->sql(<<'SQL') for $publisher, $subscriber;
CREATE TABLE by_leaf (id bigint PRIMARY KEY DEFAULT snowflake_id()) PARTITION BY RANGE (id);
CREATE TABLE by_root (LIKE by_leaf INCLUDING ALL) PARTITION BY RANGE (id);
SQL
$publisher->sql('CREATE PUBLICATION leaves FOR TABLE by_leaf; CREATE PUBLICATION roots FOR TABLE by_root WITH (publish_via_partition_root)');
$subscriber->sql("CREATE SUBSCRIPTION copies CONNECTION '${\ $publisher->connstr} dbname=postgres' PUBLICATION leaves, roots");

is($subscriber->complaint(create_partitions('by_root')) . $publisher->complaint(create_partitions('by_root')), q{}, 'a publication through the root draws no warning');
like($publisher->complaint(create_partitions('by_leaf')), qr/\A[^\n]*WARNING: [^\n]*subscribers miss.*leaves.*REFRESH PUBLICATION(?!.*WARNING)/s,
	'any other draws one, with the remedy');
is($publisher->complaint(create_partitions('by_leaf')), q{}, 'but only when a partition is made');

$publisher->sql('INSERT INTO by_leaf DEFAULT VALUES; INSERT INTO by_root DEFAULT VALUES');
$subscriber->sql(create_partitions('by_leaf') . 'ALTER SUBSCRIPTION copies REFRESH PUBLICATION');
ok($subscriber->poll_query_until('postgres', 'SELECT count(*) = 1 FROM by_leaf, by_root'), 'after which the subscriber has the rows of both');

done_testing();

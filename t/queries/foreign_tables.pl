# Conditions and orderings on time reach a foreign table's server as ones on the ID.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
$node->sql(<<"SQL");
CREATE TABLE near AS SELECT snowflake_compose(timestamptz '2026-01-01' + n * interval '1 hour', 1, 0) AS id FROM generate_series(0, 999) n;
CREATE EXTENSION postgres_fdw;
CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '${\ $node->host}', port '${\ $node->port}', dbname 'postgres');
CREATE USER MAPPING FOR postgres SERVER here;
CREATE FOREIGN TABLE far (id bigint) SERVER here OPTIONS (table_name 'near');
CREATE TABLE shards (id bigint) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE old PARTITION OF shards FOR VALUES FROM (MINVALUE) TO (0) SERVER here OPTIONS (table_name 'missing');
CREATE FOREIGN TABLE new PARTITION OF shards FOR VALUES FROM (0) TO (MAXVALUE) SERVER here OPTIONS (table_name 'near');
CREATE VIEW arms AS TABLE far UNION ALL TABLE near;
SQL

# In a generic plan, as a connection's first query.
sub check_sent
{
	my ($query, $remote, $result) = @_;
	my $prepare = "SET plan_cache_mode = force_generic_plan; PREPARE q (timestamptz) AS $query;";

	like($node->sql("$prepare EXPLAIN VERBOSE EXECUTE q ('2026-02-01')"), qr/Remote SQL: [^\n]*public\.near[^\n]*$remote/, $query);
	return is($node->sql("$prepare EXECUTE q ('2026-02-01')"), $result, "$query: rows");
}

for my $time ('snowflake_to_timestamp(id)', q{snowflake_to_timestamp(id, 'twitter')})
{
	for my $case ([ far => 1 ], [ shards => 1 ], [ arms => 2 ])
	{
		my ($table, $copies) = @{$case};
		my $count = "SELECT count(*) / $copies FROM $table WHERE";

		check_sent("$count $time >= \$1", qr/\(id >= \$1/, 256);
		check_sent("$count ${time}::date = \$1::date", qr/\(id >= \$1.*\(id <= \$2/, 24);
		check_sent("$count ($time, id) < (\$1, 0)", qr/\(id <= \$1/, 744);
		check_sent("$count $time = \$1 OR $time > \$1 + '10 days'", qr/\(id <= \$2.* OR \(id >= \$3/, 16);
	}
	check_sent("SELECT $time FROM far ORDER BY 1 DESC LIMIT 1", 'ORDER BY id DESC NULLS FIRST LIMIT 1', '2026-02-11 15:00:00+00');
	check_sent("SELECT $time FROM shards WHERE $time < \$1 ORDER BY 1, id LIMIT 1", 'ORDER BY id ASC', '2026-01-01 00:00:00+00');
	check_sent("SELECT min($time) FROM far WHERE $time > \$1", qr/(?:ORDER BY id ASC|\(id >= \$1)/, '2026-02-01 01:00:00+00');
}
like($node->sql("EXPLAIN VERBOSE DELETE FROM far WHERE snowflake_to_timestamp(id) > now()"), qr/Remote SQL: DELETE .*\(id >= \$1/, 'a DELETE is sent whole');

# Even then, postgres_fdw would not send the call itself.
$node->sql("ALTER SERVER here OPTIONS (extensions 'snowflake')");
check_sent("SELECT count(id) FROM far WHERE snowflake_to_timestamp(id, 'twitter') >= \$1", qr/\(id >= /, 256);

done_testing();

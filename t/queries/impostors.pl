# The planner never calls a function that only has the name of one of its helpers.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
$node->sql('CREATE ROLE intruder');

# For each of today's helpers that a user could declare, a function that says when it is called.
my @impostors = split /\n/, $node->sql(<<'SQL');
SELECT format($$CREATE OR REPLACE FUNCTION %s(%s) RETURNS %s LANGUAGE plpgsql STABLE AS 'BEGIN RAISE ''%1$s ran''; END';$$,
			  proname, pg_get_function_arguments(p.oid), prorettype::regtype)
FROM pg_proc p JOIN pg_language l ON l.oid = prolang
WHERE proname ~ '^snowflake_internal_' AND lanname = 'c' AND pronargs > 0 AND 'internal'::regtype <> ALL (proargtypes)
SQL
cmp_ok(scalar @impostors, '>=', 16, 'there are helpers to imitate');

my $tables = <<'SQL';
CREATE TABLE orders (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE all_orders PARTITION OF orders DEFAULT;
INSERT INTO orders SELECT snowflake_compose(now() - age, 1, 0) FROM unnest('{0, 10 days}'::interval[]) AS age;
SQL
my $time = 'snowflake_to_timestamp(id)';
my @conditions = (
	"now() - $time < interval '1 hour'",
	"$time BETWEEN current_date - 1 AND localtimestamp",
	"$time\::date >= current_date - 1",
	"date_trunc('day', $time, 'Asia/Tokyo') > now() - interval '2 days'",
	"$time AT TIME ZONE interval '1h' > now() - interval '2 days'",
	"snowflake_to_timestamp(id, 'twitter') > now() - interval '1 hour'");

sub rows_ok
{
	my ($database, $name) = @_;

	for my $condition (@conditions)
	{
		my (undef, $count, $errors) = $node->psql($database, "SELECT count(*) FROM orders WHERE $condition");

		is("$count$errors", 1, "$name: $condition");
	}
	return;
}

# The statements for helpers that 1.0 has already are refused.
$node->sql('CREATE DATABASE old');
$node->sql("CREATE EXTENSION snowflake VERSION '1.0'; GRANT CREATE ON SCHEMA public TO intruder; $tables", 'old');
$node->psql('old', "SET ROLE intruder; @impostors", on_error_stop => 0);
is($node->sql("SELECT proowner::regrole FROM pg_proc WHERE proname = 'snowflake_internal_shift'", 'old'),
	'intruder', 'on a catalog of 1.0, a role with CREATE can take the name of a later helper');
rows_ok('old', "another role's function");

$node->sql("$tables @impostors");
rows_ok('postgres', 'a helper that was replaced');

done_testing();

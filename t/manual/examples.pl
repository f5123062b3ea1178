# The manual's SQL runs, and its recipes do what they say.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example examples);
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', empty => 1);

my $old_posts = <<'SQL';
CREATE TABLE comments (post_id integer REFERENCES posts ON UPDATE CASCADE);
INSERT INTO posts (created_at) SELECT '2024-05-01 12:00Z' FROM generate_series(1, 5000);
INSERT INTO comments VALUES (5000);
SELECT snowflake_convert('posts');
INSERT INTO posts (created_at) VALUES (now());
SQL

# t/manual/paths.pl runs the README, and t/generator/scripts.pl the change of owner.  Two pages need servers of their own.
for my $page (grep { !/sharding|other-generators/ } glob 'docs/*.md')
{
	my $database = $page =~ s{docs/(.*)\.md}{$1}r =~ tr/-/_/r;
	my @examples = grep { !/^REASSIGN/m } examples($page, 'sql') or next;

	$node->add_database($database);
	for my $sql (@examples)
	{
		$sql .= $old_posts if $sql =~ /^CREATE TABLE posts/;
		my ($status, $output, $errors) = $node->psql($database, "SET client_min_messages = warning; $sql");
		my $name = "$page: " . $sql =~ s/\n.*//sr;

		is("$status$errors", '0', $name);
		like($output, qr/^\Q$_\E$/m, "$name gives $_") for $sql =~ /^-- (.*)/mg;
	}
}

my $codes = 'applications';
my $code = $node->sql("SET ROLE app; INSERT INTO orders (item) VALUES ('coded') RETURNING order_code(id)", $codes);
my $lookup = "SET ROLE app; SELECT item, order_code(id) = '$code' FROM orders WHERE id = order_id('$code')";
is($node->sql($lookup, $codes), 'coded|t', 'an application role makes and reads codes');
like($node->complaint('SET ROLE app; TABLE private.code_keys', $codes), qr/42501/, 'but cannot read the key');

my $key = $node->sql("SELECT encode(key, 'hex') FROM private.code_keys", $codes);
my $plan = $node->sql($lookup =~ s/SELECT/SET enable_seqscan = off; EXPLAIN VERBOSE SELECT/r, $codes);
like($plan, qr/Index Cond: \(orders.id = order_id/, 'its lookup uses the primary key');
unlike($plan . $node->sql("\\sf order_id\n\\sf order_code", $codes), qr/$key/, 'and neither the plan nor the functions show the key');

$node->sql(example('docs/applications.md', 'sql', 'Rotating the key'), $codes);
is($node->sql($lookup, $codes), 'coded|f', 'after a rotation, codes change and old ones still work');
$node->sql(example('docs/applications.md', 'sql', 'Retiring a key'), $codes);
is($node->sql($lookup, $codes), q{}, 'until their key is retired');

my $converted = 'existing_tables';
is($node->sql('INSERT INTO customers DEFAULT VALUES RETURNING id = lastval(), id > (SELECT max(id) FROM customers)', $converted),
	't|t', 'the way back goes on counting, above the Snowflake IDs');
is($node->sql('INSERT INTO invoices (author_id, created_by) VALUES (snowflake_id(), snowflake_id()) RETURNING id > 1e18, pg_typeof(tax_id)', $converted),
	't|integer', 'the adoption leaves only the dismissed column narrow');
is($node->sql(<<'SQL', $converted), '5000|t|t|{1}|1', 'the backfill gives each old row its own ID and time, in the old order, and references follow');
SELECT count(DISTINCT id), bool_and(d.created_at - p.created_at BETWEEN '0' AND '2ms'), array_agg(old_id ORDER BY id) = array_agg(old_id ORDER BY old_id),
	   array_agg(DISTINCT node_id), count(post_id)
FROM posts p LEFT JOIN comments ON post_id = id, snowflake_decode(id) d WHERE old_id IS NOT NULL
SQL

$node->sql("SELECT statement FROM snowflake_convert_plan('customers') \\gexec", $converted);
$node->sql('CREATE TABLE tags (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY); INSERT INTO tags DEFAULT VALUES', $converted);
$node->sql("SELECT snowflake_convert('tags'); CREATE DATABASE restored", $converted);
my ($dump) = run_command([ 'pg_dump', $node->connstr($converted) ]);
$node->sql($dump, 'restored');
is($node->sql("INSERT INTO $_ DEFAULT VALUES RETURNING id > 1e18", 'restored'), 't', "converted table $_ works after a dump and restore")
  for qw(customers tags);

my $partitions = "SELECT count(*) FILTER (WHERE end_at < now() - interval '30 days'), count(*) FROM snowflake_partitions('events')";
my $retention = example('docs/partitions.md', 'sql', 'Retention');

# In one transaction, now() cannot pass a midnight.
my ($expired, $all, @after) = $node->sql(<<"SQL", 'partitions') =~ /^(\d+)\|(\d+)$/mg;
BEGIN;
SELECT snowflake_create_partitions('events', now() - interval '40 days', now(), '1 day');
$partitions;
$retention
$partitions;
COMMIT;
SQL
is("$expired, then @after", '10, then 0 ' . ($all - 10), 'retention drops the expired partitions, and no others');

done_testing();

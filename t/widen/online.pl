# An online widening carries over all that a table has, keeps its work to itself, and can be given up.
use strict;
use warnings;

use List::Util qw(uniq);
use PostgreSQL::Test::Utils;
use Snowflake::Widening qw(create_server dump_of editions);
use Test::More;

my $node = create_server('main', "shared_preload_libraries = '$ENV{TESTDIR}/test/modules/labels'");
$node->sql(q{CREATE TABLESPACE elsewhere LOCATION ''; GRANT CREATE ON TABLESPACE elsewhere TO PUBLIC});

sub build
{
	my ($database, $edition) = @_;

	$node->sql("CREATE DATABASE $database OWNER owner TEMPLATE $edition");
	$node->sql(slurp_file('t/widen/schema.sql'), $database);
	return $database;
}

# With the rows and the sequences.  The triggers refuse to fire.
sub contents { return dump_of($node, shift, qw(-N snowflake_private)) }

sub errors { return $node->complaint('SET client_min_messages = warning;' . shift, shift) }

my $widen = 'CALL public.snowflake_widen(force => true';
my $odd_settings = join q{}, map { "SET $_;\n" } "datestyle = 'SQL, DMY'", $node->lax_strings, 'array_nulls = off',
  'transform_null_equals = on', 'default_tablespace = elsewhere', "search_path = ''", 'quote_all_identifiers = on',
  'default_transaction_isolation = serializable', 'row_security = off', 'session_replication_role = replica';
my %ways = (
	owner => "SET ROLE owner; $widen)",
	member => "SET ROLE migrator; $widen)",
	odd_settings => "$odd_settings $widen)",
	in_two_calls => "SET ROLE owner; $widen, swap => false); DO 'BEGIN $widen); END'",
	by_tables => "SET ROLE owner; $widen, tables => '{empty, artists}'); $widen)",
	then_locked => "SET ROLE owner; $widen, swap => false); $widen, online => false)");

for my $edition (editions($node))
{
	my $before = contents(build("locked_$edition", $edition));
	$node->sql("$widen, online => false)", "locked_$edition");
	my $expected = contents("locked_$edition");

	for my $way ($edition eq 'sql' ? 'owner' : sort keys %ways)
	{
		my $database = build("${way}_$edition", $edition);

		is(errors($ways{$way}, $database), q{}, "$edition, $way: the call runs");
		is_deeply(contents($database), $expected, "$edition, $way: the dump is as after a rewrite");
	}

	my $database = build("given_up_$edition", $edition);
	$node->sql("SET ROLE migrator; $widen, swap => false)", $database);
	is( $node->sql("SET ROLE analyst; SELECT * FROM snowflake_widen_progress() WHERE relation = 'artists'::regclass", $database),
		'artists|ready|1', "$edition: anyone sees that a copy is ready");
	is($node->sql(<<'SQL', $database), 'f|t', "$edition: but has no right to it, whatever the default privileges");
SELECT bool_or(has_schema_privilege('analyst', n.oid, 'USAGE, CREATE') OR has_table_privilege('analyst', c.oid, 'SELECT, INSERT, DELETE')
			   OR has_function_privilege('analyst', (SELECT oid FROM pg_proc WHERE pronamespace = n.oid), 'EXECUTE')),
	   bool_or(relrowsecurity)
FROM pg_namespace n JOIN pg_class c ON relnamespace = n.oid WHERE nspname LIKE 'snowflake\_widen%' AND relkind = 'r'
SQL
	is( $node->sql(q{SELECT count(*) FROM snowflake_convert_tables_plan() WHERE kind <> 'statement' AND message ~ 'snowflake_widen_'}, $database),
		0, "$edition: plans pass over the copies");
	like(errors('SET ROLE analyst; CALL snowflake_widen_abort()', $database), qr/WARNING: .*other roles/, "$edition: only an owner can abort");
	is(errors('SET ROLE owner; CALL snowflake_widen_abort()', $database), q{}, "$edition: and does");
	is_deeply(contents($database), $before, "$edition: which leaves all as it was");

	my $settings = q{SELECT md5(string_agg(name || setting, ' ')) FROM pg_settings WHERE name !~ '^(plpgsql|snowflake)'};
	my $unusual = join q{}, map { "SET $_;" } 'enable_hashjoin = off', 'enable_mergejoin = off', 'enable_seqscan = off', 'row_security = off', 'lock_timeout = 9000';
	is(scalar(uniq split /\n/, $node->sql("$unusual $settings; $widen); $settings", build("set_$edition", $edition))),
		1, "$edition: a call leaves the connection's settings alone");
}

is($node->sql(q{SELECT count(*) FROM pg_stats_ext WHERE statistics_name = 'pairs'}, 'owner_extension'), 1, 'statistics objects are filled');
is($node->sql(q{SELECT attndims FROM pg_attribute WHERE (attrelid, attname) = ('artists'::regclass, 'grid')}, 'owner_extension'),
	2, 'an array keeps its dimensions');

# Newer minor releases put this there by themselves.
$node->sql(<<'SQL', 'owner_extension');
CREATE TABLE versioned (id serial PRIMARY KEY);
UPDATE pg_attribute SET attoptions = coalesce(attoptions, '{pg_attver=1}') WHERE (attrelid, attnum) = ('versioned'::regclass, 1);
SQL
is(errors(q{CALL snowflake_widen('{versioned}', force => true)}, 'owner_extension'), q{}, "a column's version is no option to carry over");

like(errors("$_->[0] $widen) $_->[1]", 'given_up_extension'), qr/25001.*autocommit/s, "refused: $_->[0]")
  for [ 'BEGIN;', q{} ], [ 'SELECT 1 \;', q{} ], [ q{CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS 'BEGIN}, q{; END'; SELECT f()} ];
is_deeply(
	[ grep { $_ ne 'waiting' } $node->complaint("CALL snowflake_widen('{}', '{artists.late}', force => true)", 'given_up_extension') =~ /NOTICE: .*artists: (\w+)/g ],
	[qw(copying indexing replaying swapping swapped validating validating)],
	'each phase raises a notice');

# No statement of a swap knows of this setting of the row type.
$node->sql(<<'SQL', 'given_up_extension');
CALL snowflake_widen('{empty}', swap => false);
UPDATE pg_type SET typdelim = ';' WHERE oid = 'empty'::regtype;
SQL
like(errors("CALL snowflake_widen('{empty}')", 'given_up_extension'), qr/55000.*would differ.*Before: type public.empty has typdelim ";"/s,
	'what a swap would lose fails it');
is($node->sql(q{SELECT relation FROM snowflake_widen_progress() JOIN pg_type ON typrelid = relation AND typdelim = ';'}, 'given_up_extension'),
	'empty', 'and the table and its copy stay');

$node->sql('CREATE DATABASE keys TEMPLATE extension');
$node->sql(<<'SQL', 'keys');
CREATE TABLE lands (code text PRIMARY KEY);
CREATE TABLE users (id serial PRIMARY KEY, land text REFERENCES lands);
CREATE TABLE a (id serial PRIMARY KEY, user_id integer REFERENCES users);
CREATE TABLE b (user_id integer REFERENCES users);
CREATE TABLE c (user_id bigint REFERENCES users);
SET session_replication_role = replica;
INSERT INTO users (land) VALUES ('nowhere');
SQL
like(errors("$widen)", 'keys'), qr/WARNING: .*users_land_fkey .*stays NOT VALID.*nowhere.*VALIDATE CONSTRAINT/s, 'a row that broke its key before is warned of');
is($node->sql('SELECT * FROM snowflake_widen_plan(); SELECT * FROM snowflake_widen_progress()', 'keys'), q{}, 'and the rest is finished');
is($node->sql(q{SELECT string_agg(tgconstrrelid::regclass::text, '' ORDER BY tgname) FROM pg_trigger WHERE tgrelid = 'users'::regclass AND tgtype = 9}, 'keys'),
	'abc', 'the children of a deleted row are dealt with in the same order');

done_testing();

# Partitions, heirs, materialized views and routines come out of an online widening as if they had been wide from the
# start, wherever it is interrupted.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Widening qw(create_server dump_of editions);
use Test::More;

my $node = create_server('main');
$node->sql(q{CREATE TABLESPACE elsewhere LOCATION ''; GRANT CREATE ON TABLESPACE elsewhere TO PUBLIC});

sub build
{
	my ($database, $edition, $int, $serial) = @_;

	$node->sql("CREATE DATABASE $database OWNER owner TEMPLATE $edition");
	$node->sql("\\set int $int\n\\set serial $serial\n" . slurp_file('t/widen/families.sql'), $database);
	return $database;
}

my $copies = 0;

sub copy_of
{
	my $database = 'copy' . ++$copies;

	$node->sql("CREATE DATABASE $database OWNER owner TEMPLATE " . shift);
	return $database;
}

sub contents { return dump_of($node, shift, qw(-N snowflake_private)) }

sub errors { return $node->complaint('SET client_min_messages = warning;' . shift, shift) }

# What the views and the routines say.
sub answers
{
	return $node->sql(<<'SQL', shift);
SELECT * FROM activity ORDER BY id;
SELECT * FROM "Odd's; schema".activity ORDER BY id;
SELECT sum(size), most_events(), (SELECT count(*) FROM busy) FROM fleet;
TABLE summary;
SELECT listed(1, 2), no_pairs(), * FROM pairs() AS p (a varchar, b text);
CALL look_up(3, NULL);
BEGIN; CALL christen(1, 'a1'); ROLLBACK;
SELECT count(*) FROM events e WHERE latest(e);
SQL
}

my $widen = 'CALL public.snowflake_widen(force => true';
my $odd_settings = join q{}, map { "SET $_;\n" } "datestyle = 'SQL, DMY'", $node->lax_strings, 'default_tablespace = elsewhere',
  "search_path = ''", 'quote_all_identifiers = on', 'row_security = off', 'session_replication_role = replica';
my %ways = (owner => "SET ROLE owner; $widen)", odd_settings => "$odd_settings $widen, swap => false); $widen)");
my ($expected, $answers);

for my $edition (reverse editions($node))
{
	$expected = contents(build("wide_$edition", $edition, qw(bigint bigserial)));
	$answers = answers("wide_$edition");
	build("narrow_$edition", $edition, qw(integer serial));
	for my $way ($edition eq 'sql' ? 'owner' : sort keys %ways)
	{
		my $database = copy_of("narrow_$edition");

		is(errors($ways{$way}, $database), q{}, "$edition, $way: the call runs");
		is_deeply(contents($database), $expected, "$edition, $way: the dump is that of a schema which was wide from the start");
		is(answers($database), $answers, "$edition, $way: and the views and routines say the same");
	}
}

# A restore changes how some objects are printed, and their order.
errors(join("\n", @{ dump_of($node, 'wide_extension') }), my $wide = copy_of('template0'));
my @restored_wide = sort @{ contents($wide) };

# One database is interrupted at each of these in turn.  Copies of it are given up, or restored and finished.
my $database = copy_of('narrow_extension');
for (
	[ 'statement "ALTER TABLE \S+ ATTACH PARTITION', 'while partitions are copied' ],
	[ 'statement "REFRESH MATERIALIZED VIEW', 'before a view is built again', 'is restored' ],
	[ 'RENAME TO accounts', 'while routines have gates', 'is restored' ],
	[ 'DROP TABLE snowflake_widen_\w+.accounts', 'with parked tables left' ])
{
	my ($statement, $moment, $is_restored) = @$_;

	like(errors("SET ROLE owner; SET standard_conforming_strings = on; SET gate.at = '$statement'; SET gate.error = 'query_canceled'; $widen)", $database),
		qr/57014/, "$moment: the call is cancelled");
	is(answers($database), $answers, "$moment: the views and routines go on");

	my $aborted = copy_of($database);
	is(errors('SET ROLE owner; CALL snowflake_widen_abort()', $aborted), q{}, "$moment: an abort runs");
	is_deeply([ grep { /snowflake_widen_|FOREIGN KEY.*NOT VALID/ } @{ contents($aborted) } ], [], "$moment: and leaves nothing");
	is(scalar(grep { /FOREIGN KEY/ } @{ contents($aborted) }), scalar(grep { /FOREIGN KEY/ } @$expected), "$moment: but every foreign key");
	is(answers($aborted) . errors('REFRESH MATERIALIZED VIEW activity; REFRESH MATERIALIZED VIEW fleet', $aborted),
		$answers, "$moment: and views that can be refreshed");
	next if !$is_restored;

	my $restored = copy_of('template0');
	is(errors(join("\n", @{ dump_of($node, $database) }), $restored), q{}, "$moment: a dump restores");
	like(errors('SET check_function_bodies = off; REFRESH MATERIALIZED VIEW fleet', $restored), qr/55000/, "$moment: after which no refresh passes")
	  if $statement =~ /REFRESH/;
	is(errors("SET ROLE owner; $widen)", $restored) . answers($restored), $answers, "$moment: and is finished there");
	is_deeply([ sort @{ contents($restored) } ], \@restored_wide, "$moment: with the same schema and rows");
}
is(errors("SET ROLE owner; $widen)", $database), q{}, 'the same call goes on after all that');
is_deeply(contents($database), $expected, 'to the same end');

done_testing();

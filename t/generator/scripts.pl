# Whatever a script does to every object of a database, under inserts, each edition either goes on with no repeat,
# in its own format and with its own node, or refuses with a remedy that works and says so in its status.
# Takes long.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Snowflake::Node;
use Snowflake::Scripts qw(on_every);
use Test::More;

my $node = Snowflake::Node->create('main', real_clock => 1, empty => 1, node_id => 5, conf => "log_min_messages = fatal\nsynchronous_commit = off");
my ($installer) = run_command(["$ENV{TESTDIR}/scripts/sql-edition"]);
my @editions = ('extension', $node->pg_version >= 15 ? 'sql' : ());
my %install = (extension => 'CREATE EXTENSION snowflake', sql => $installer);

# The databases that the scripts run in.  The extension's default format is recorded by a first ID, and not by a call.
my @subjects = map { ({ edition => $_, layout => 'small' }, { edition => $_, layout => 'default' }) } @editions;

sub create_database
{
	my ($name, $edition, $layout, $node_id) = @_;
	my $arguments = join ', ', $edition eq 'sql' ? $node_id : (), $layout eq 'small' ? q{layout => '41/4/8'} : ();

	$node->sql("CREATE DATABASE $name OWNER owner");
	return $node->sql("SET ROLE owner; $install{$edition}; CREATE TABLE orders (id bigint);"
		  . ($arguments && "SELECT FROM snowflake_setup($arguments);")
		  . 'SELECT id, snowflake_to_timestamp(id) FROM snowflake_id() AS id', $name);
}

$node->sql('CREATE ROLE owner; CREATE ROLE heir; CREATE ROLE app');
$node->sql("CREATE DATABASE ${_}_blank OWNER owner; \\c ${_}_blank\nSET ROLE owner; $install{$_}") for @editions;
for my $subject (@subjects)
{
	my ($edition, $layout) = @{$subject}{qw(edition layout)};

	$subject->{name} = "${edition}_$layout";
	$subject->{twin} = "${edition}_${layout}_twin";
	$subject->{other} = "${edition}_" . ($layout eq 'small' ? 'default' : 'small') . '_twin';
	$subject->{blank} = "${edition}_blank";
	@{$subject}{qw(old_id old_time)} = split /[|]/, create_database($subject->{name}, $edition, $layout, 5);
	create_database($subject->{twin}, $edition, $layout, 6);
	$node->sql(<<'SQL', $subject->{name});
CREATE SCHEMA ledger
	CREATE TABLE issued (id bigint) CREATE TABLE refused (state text) CREATE TABLE served (client integer, at timestamptz)
	CREATE TABLE stop () CREATE INDEX ON served (at)
	GRANT ALL ON issued, refused, served, stop TO app;
GRANT USAGE ON SCHEMA ledger TO app;
SQL
}

# The ledger lies outside the schema that the scripts work on, and takes duplicates.
sub start_client
{
	my ($database, $client) = @_;
	my $sql = <<"SQL";
DO \$\$ BEGIN
	WHILE NOT EXISTS (TABLE ledger.stop) LOOP
		BEGIN
			INSERT INTO ledger.issued SELECT public.snowflake_id() FROM generate_series(1, 5);
			INSERT INTO ledger.served VALUES ($client, now());
		EXCEPTION WHEN OTHERS THEN
			INSERT INTO ledger.refused VALUES (SQLSTATE);
		END;
		COMMIT;
		PERFORM pg_sleep(0.002);
	END LOOP;
END \$\$
SQL
	return IPC::Run::start([ qw(psql -Xq -c), 'SET ROLE app', '-c', $sql, $node->connstr($database) ], '>&', '/dev/null');
}

sub await_clients
{
	my ($database) = @_;
	my $now = $node->sql('SELECT now()');

	return $node->await("SELECT count(DISTINCT client) = 2 FROM ledger.served WHERE at > '$now'", $database);
}

# These give a script for a subject.  It comes from one of the subject's databases: name, twin, other or blank.
sub dump_of
{
	my ($source, $option) = @_;

	return sub { (run_command([ 'pg_dump', $option // '--data-only', qw(-N ledger), $node->connstr($_[0]{$source}) ]))[0] };
}

sub functions_of
{
	my ($source) = @_;
	my $query = <<'SQL';
SELECT pg_get_functiondef(oid) || ';' FROM pg_proc WHERE pronamespace = 'public'::regnamespace
UNION ALL SELECT format('COMMENT ON EXTENSION snowflake IS %L;', obj_description(oid)) FROM pg_extension WHERE extname = 'snowflake'
SQL

	return sub { 'BEGIN;' . $node->sql($query, $_[0]{$source}) . 'COMMIT;' };
}

sub in_turn
{
	my @scripts = @_;

	return sub { my ($subject) = @_; join "\nRESET ALL;\n", map { ref ? $_->($subject) : $_ } @scripts };
}

# What an error's hint asks for.  PostgreSQL's own errors have none, and the manual has theirs.
sub remedy_for
{
	my ($subject, $error) = @_;
	my ($hint) = $error =~ /^HINT: (.*)/m;
	my $layout = $subject->{layout} eq 'small' ? '41/4/8' : '41/5+5/12';

	return example('docs/managed-hosts.md', 'sql', 'Rights') if $error =~ /ERROR:  42501/;
	return "SET ROLE owner; $installer" if $error =~ /ERROR:  42883/ || $hint =~ /Run the installer/;
	return "SELECT snowflake_reset(forget_format => true); SELECT snowflake_advance(max(id)) FROM ledger.issued"
	  if $hint =~ /forget_format/;
	return 'SELECT snowflake_reset()' if $hint =~ /snowflake_reset[(][)]/;
	return 'SET ROLE owner; ' . ($hint =~ /(SELECT [^(]*[(][^)]*'\Q$layout\E'[)])/)[0] if $hint =~ /name the format/;
	my ($command) = $hint =~ / run (.*?)(?:[.]$|, with a number)/;
	return ($command // 'SELECT no_remedy()') =~ s/setup[(]N[)]/setup(5)/r;
}

my $all = 'ON ALL TABLES IN SCHEMA public';
my $everything = sub { join q{}, map { ($_[0] =~ s/TABLES/$_/r) . ';' } qw(TABLES SEQUENCES ROUTINES) };
my $add = sub { on_every(sequence => "SELECT setval(%L, last_value + $_[0]) FROM %1\$s") };
my $give_back = 'BEGIN; LOCK ledger.issued; REASSIGN OWNED BY heir TO owner; COMMIT';
my $reown = on_every(object => 'ALTER %2$s %1$s OWNER TO heir');
my $choose_again = 'SET ROLE owner; SELECT snowflake_setup()';

# An insert that comes between the script's statements mends the record from its copy, and the copy from the record.
my @forgotten = (extension_default => 'XX001', unless_mended => 1);
my @contested = (extension => '55000', sql => '55000', meanwhile => 'XX001', in_each_format => 1);

# Name and script; then the SQLSTATE with which an edition or one subject refuses afterwards, those that inserts may meet
# while the script runs, and what undoes it.  The SQL edition in the default format gets only those "in each format".
my @cases = (
	[ 'advance by 1', on_every(sequence => 'SELECT nextval(%L)'), meanwhile => 'XX001' ],
	(map { [ "advance by $_", $add->($_), meanwhile => 'XX001' ] } 1000, 1_000_000),
	[ 'advance, and call none yet', on_every(sequence => 'SELECT setval(%L, last_value + 1000, false) FROM %1$s'), meanwhile => 'XX001' ],
	[ 'advance by a billion', $add->(1_000_000_000), extension => '55P03', sql => '55P03', meanwhile => 'XX001' ],
	[ 'load its own data-only dump', dump_of('name') ],
	[ "load another database's", dump_of('twin') ],
	[ 'load one that has no format', dump_of('blank'), meanwhile => 'XX001' ],
	[ 'load one of another format', dump_of('other'), @contested ],
	[ "load another format's schema", dump_of('other', '--schema-only'), extension_default => '55000', in_each_format => 1 ],
	[ "make every function another database's", functions_of('twin'), in_each_format => 1 ],
	[ "make every function another format's", functions_of('other'), @contested, extension_small => undef, undo => $choose_again ],
	[ "make every function an empty database's", functions_of('blank'), undo => $choose_again ],
	[ 'do that, and load another format', in_turn(functions_of('blank'), dump_of('other')), @contested ],
	[ 'truncate every table', on_every(table => 'TRUNCATE %s RESTART IDENTITY CASCADE') ],
	(map { [ "refresh every view $_", on_every('materialized view' => "REFRESH MATERIALIZED VIEW $_ %s") ] } q{}, 'CONCURRENTLY'),
	[ 'empty every view', on_every('materialized view' => 'REFRESH MATERIALIZED VIEW %s WITH NO DATA'), sql => '55000', only_new_connections => 1 ],
	[ 'set to 1', on_every(sequence => 'SELECT setval(%L, 1, false)'), @forgotten ],
	[ 'restart', on_every(sequence => 'ALTER SEQUENCE %s RESTART'), @forgotten ],
	[ 'move one half of the record', q{SELECT nextval('snowflake_state_epoch')}, extension => 'XX001', sql => 'XX001', meanwhile => '55000' ],
	[ 'cache', on_every(sequence => 'ALTER SEQUENCE %s CACHE 20'), sql => '55000' ],
	[ 'count by five', on_every(sequence => 'ALTER SEQUENCE %s INCREMENT 5'), sql => '55000' ],
	[ 'narrow', on_every(sequence => 'ALTER SEQUENCE %s MINVALUE 0 START 1 RESTART'), @forgotten, sql => '55000', meanwhile => '22003' ],
	[ 'limit to what JavaScript holds', on_every(sequence => 'ALTER SEQUENCE %s START 1 RESTART MAXVALUE 9007199254740991'), @forgotten, sql => '55000', meanwhile => '22003' ],
	[ 'restart high', on_every(sequence => 'ALTER SEQUENCE %s MINVALUE 10000000000 START 10000000000 RESTART'), extension => 'XX001', sql => '55000', meanwhile => 'XX001 22003' ],
	[ "take away the owner's rights", on_every(routine => 'ALTER ROUTINE %s SECURITY INVOKER'), sql => '55000', meanwhile => '42501' ],
	$install{sql}
	? ([ 'unlog', on_every(sequence => 'ALTER SEQUENCE %s SET UNLOGGED'), extension => '55000', sql => '55000' ],
		[ 'log', on_every(sequence => 'ALTER SEQUENCE %s SET LOGGED') ])
	: (),
	[ 'grant all', $everything->("GRANT ALL $all TO app") ],
	[ 'revoke all', $everything->("REVOKE ALL $all FROM PUBLIC, app"), extension => '42501', sql => '42501' ],
	[ "revoke the owner's sequences", 'REVOKE ALL ON ALL SEQUENCES IN SCHEMA public FROM owner', sql => '55000', meanwhile => '42501' ],
	[ 'reassign', 'REASSIGN OWNED BY owner TO heir', meanwhile => '42501', undo => $give_back ],
	[ 'reassign as the manual says', example('docs/managed-hosts.md', 'sql', 'Changing the owner') =~ s/orders, payments/ledger.issued/r =~ s/old_owner TO new_owner/owner TO heir/r, undo => $give_back ],
	[ 're-own in the order of creation', "GRANT heir TO owner; BEGIN; $reown COMMIT", undo => "$give_back; REVOKE heir FROM owner" ],
	[   "re-own all but the node's schema", "BEGIN; ${\ ($reown =~ s/snowflake_node/none/gr)} COMMIT",
		sql => '55000', meanwhile => '42501', undo => $give_back ],
	[ 're-own the sequences', on_every(sequence => 'ALTER SEQUENCE %s OWNER TO heir'), sql => '55000', meanwhile => '42501', undo => $give_back ],
	[ 'drop the views', on_every(view => 'DROP VIEW %s CASCADE'), undo => sub { $_[0]{edition} eq 'sql' ? "SET ROLE owner; $installer" : q{} } ],
	[   'drop all but the sequences',
		'BEGIN;' . on_every(routine => 'DROP ROUTINE IF EXISTS %s CASCADE') . on_every(type => 'DROP TYPE IF EXISTS %s CASCADE') . 'COMMIT',
		sql => '42883', meanwhile => '55000 XX000' ],
	[ 'drop the sequences', on_every(sequence => 'DROP SEQUENCE %s CASCADE'), sql => '55000', meanwhile => '42P01 XX000' ]);

# A new connection's ID, and what it makes of the subject's first.  A refusal has to be the expected one, and be mended.
sub check_and_mend
{
	my ($subject, $database, $expected, $name) = @_;
	my $probe = sub { $node->complaint('SET ROLE app; SELECT snowflake_id()', $database) };
	my $decoded = sub { join q{}, ($node->psql($database, "SELECT snowflake_to_timestamp($subject->{old_id})"))[ 1, 2 ] };

	like($decoded->(), $expected ? qr/\A\Q$subject->{old_time}\E\z|ERROR/ : qr/\A\Q$subject->{old_time}\E\z/, "$name: an old row has its true time, or none");
	my $error = $probe->();
	my ($state) = $error =~ /ERROR:  (\w{5})/;
	is($state, $expected, "$name: " . ($expected ? 'it refuses' : 'it goes on'));
	return unless $state;

	isnt(($node->psql($database, 'SET ROLE app; SELECT problem IS NULL FROM snowflake_status'))[1], 't', "$name: and its status says so");
	for (my $round = 0; $error =~ /ERROR/ && $round < 8; $round++)
	{
		my $answer = $node->complaint(remedy_for($subject, $error), $database);
		$error = $answer =~ /ERROR/ ? $answer : $probe->();
	}
	is($decoded->(), $subject->{old_time}, "$name: after the remedy the row has its true time");
	return;
}

for my $subject (@subjects)
{
	my $database = $subject->{name};
	my @clients = map { start_client($database, $_) } 1, 2;

	for my $case (@cases)
	{
		my ($title, $script, %expected) = @{$case};
		my $name = "$database, $title";
		my $refusal = $expected{ exists $expected{$database} ? $database : $subject->{edition} };
		my $text = sub { ref $_[0] ? $_[0]->($subject) : $_[0] };

		next if $database eq 'sql_default' && !$expected{in_each_format};
		await_clients($database);
		unlike($node->complaint($text->($script), $database, on_error_stop => 0), qr/40P01|42601|42809/, "$name: the script runs");
		undef $refusal if $expected{unless_mended} && $database eq 'extension_default' && !$node->status('problem', $database);
		$node->await("SELECT '$refusal' IN (TABLE ledger.refused)", $database) if $refusal && !$expected{only_new_connections};
		check_and_mend($subject, $database, $refusal, $name);
		$node->sql($text->($expected{undo}), $database) if $expected{undo};

		# A remedy has chosen the format, which in this subject only the record is to have.
		$node->sql('COMMENT ON EXTENSION snowflake IS NULL', $database) if $database eq 'extension_default';
		await_clients($database);

		my $allowed = join q{ }, grep { defined } $refusal, $expected{meanwhile};
		is($node->sql(<<"SQL", $database), '0|{5}|t||', "$name: no repeat, the same node and format, no other error, and no problem left");
WITH met AS (DELETE FROM ledger.refused RETURNING state)
SELECT count(*) - count(DISTINCT id), array_agg(DISTINCT ${\ ($subject->{layout} eq 'small' ? 'id >> 8 & 15' : 'id >> 12 & 1023')}),
	   bool_and(length(id::text) = length('$subject->{old_id}')),
	   (SELECT string_agg(DISTINCT state, ' ') FROM met WHERE strpos('$allowed', state) = 0), (SELECT problem FROM snowflake_status)
FROM ledger.issued;
DELETE FROM ledger.issued WHERE id < snowflake_from_timestamp(now() - interval '3s');
SQL
	}

	$node->sql("CREATE DATABASE ${database}_copy OWNER owner");
	$node->sql(dump_of('name', '--schema-only')->($subject), "${database}_copy");
	check_and_mend($subject, "${database}_copy", $subject->{edition} eq 'sql' ? '55000' : undef, "$database, a schema-only copy");

	$node->sql('INSERT INTO ledger.stop DEFAULT VALUES', $database);
	$_->finish for @clients;
}

done_testing();

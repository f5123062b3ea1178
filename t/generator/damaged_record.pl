# Scripts and disks that damage what a database has stored.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Scripts qw(on_every);
use Snowflake::Session qw(answer);
use Test::More;

my $node = Snowflake::Node->create('main');
my $next = 'SELECT snowflake_nextval()';
my $epoch = 'SELECT snowflake_to_timestamp(0)::date';
my $repair = 'SELECT snowflake_reset(forget_format => true)';
$node->sql('CREATE ROLE owner LOGIN; CREATE ROLE plain');
$node->add_database($_, 'OWNER owner') for qw(unset set);
$node->sql("ALTER DATABASE set SET snowflake.epoch = 'discord'");

my $each = "FROM pg_class WHERE relkind = 'S'";
my @wipes = (
	"SELECT setval(oid, 1, false) $each",
	"SELECT setval(oid, 0) $each",
	"SELECT setval(seqrelid, seqstart) FROM pg_sequence",
	"SELECT format('ALTER SEQUENCE %s RESTART', oid::regclass) $each \\gexec");
my $nudge = "SELECT nextval('snowflake_state_epoch')";

# No call has chosen these databases' formats, so their schemas do not have them.
for my $damage (@wipes, $nudge)
{
	my $before = $node->id('unset');
	$node->sql($damage, 'unset');
	like($node->complaint($_, 'unset'), qr/ERROR:  XX001/, "$damage: $_ refuses") for $next, $epoch, 'SELECT snowflake_reset()';
	like($node->status('problem', 'unset'), qr/damaged/, "$damage: the status says so");
	like($node->complaint("SET ROLE plain; $repair", 'unset'), qr/42501/, "$damage: not everyone may repair it");
	$node->sql("SET ROLE owner; $repair; SELECT snowflake_advance($before); RESET ROLE; COMMENT ON EXTENSION snowflake IS NULL", 'unset');
	cmp_ok($node->id('unset'), '>', $before, "$damage: the database's owner can");
}
like($node->complaint("SET ROLE owner; $repair", 'unset'), qr/42501/, 'but cannot forget a record that is whole');

$node->sql($wipes[0], 'unset');
like($node->complaint("SET snowflake.epoch = discord; $next", 'unset'), qr/XX001: .*HINT: .*forget_format.*snowflake_setup/s,
	"one connection's epoch does not stand in for a wiped record, and the hint says what does");

my $open = $node->session('set');
for my $wipe (@wipes)
{
	my $before = answer($open, $next);
	$node->sql($wipe, 'set');
	my (undef, $output, $errors) = $node->psql('set', "$epoch; $epoch; $next > $before; SELECT format_recorded FROM snowflake_status");
	is($output, "2015-01-01\n2015-01-01\nt\nt", "$wipe: with the database's epoch set, IDs go on and it is recorded again");
	like($errors, qr/\A[^\n]*WARNING: [^\n]*was reset\nDETAIL: [^\n]*\nHINT: [^\n]*\z/, "$wipe: with one warning");
}
$open->quit;
$node->sql($nudge, 'set');
like($node->refusal('set'), qr/ERROR:  XX001/, 'other damage is never guessed at');

# A switchover adds one number to every sequence.
$node->sql('CREATE DATABASE own_format');
my ($installer) = run_command([ "$ENV{TESTDIR}/scripts/sql-edition", '--core' ]);
my $add = on_every(sequence => 'SELECT setval(%L, last_value + 1000) FROM %1$s');
for my $case (
	[ 'a preset', "CREATE EXTENSION snowflake; SET snowflake.epoch = discord; $next", q{}, '2015-01-01' ],
	[ 'the format that is set', "CREATE EXTENSION snowflake; SET snowflake.epoch = '2021-02-03'; $next", "SET snowflake.epoch = '2021-02-03';", '2021-02-03' ],
	[ 'the format that was chosen', "CREATE EXTENSION snowflake; SELECT snowflake_setup(epoch => '2021-02-03'); $next", q{}, '2021-02-03' ],
	$node->pg_version >= 15 ? [ "the SQL edition's format", "$installer; SELECT snowflake_setup(1, '2021-02-03'); $next", q{}, '2021-02-03' ] : ())
{
	my ($name, $setup, $settings, $date) = @{$case};

	$node->sql('DROP DATABASE own_format; CREATE DATABASE own_format');
	$node->sql("$setup; $add", 'own_format');
	is(join(q{|}, $node->psql('own_format', "$settings $epoch, problem FROM snowflake_status")), "0|$date||", "$name, moved ahead, decodes at once");
	like($node->complaint("$settings $next; $next", 'own_format'), qr/\A[^\n]*WARNING: [^\n]*moved ahead\n(?!.*WARNING)/s, 'the next ID mends it, with one warning');
	is($node->complaint("$epoch; $next", 'own_format'), q{}, 'and it is then whole');
}
$node->sql("$add SELECT snowflake_reset(forget_format => true); $add", 'own_format');
is($node->sql($epoch, 'own_format'), '2010-11-04', 'no record, moved ahead, is no record');
$node->add_database('unknown');
$node->sql("SET snowflake.epoch = '2021-02-03'; $next; $add", 'unknown');
like($node->refusal('unknown'), qr/ERROR:  XX001/, 'a format that nothing names is not guessed at');
$node->add_database('unused');
$node->sql($add, 'unused');
like($node->id('unused'), qr/^\d+$/, 'nor does a margin stop a database before its first ID');
for my $margin ($add, on_every(sequence => 'SELECT nextval(%L)'), on_every(sequence => 'SELECT setval(%L, nextval(%1$L) + 1000)'))
{
	$node->sql("DROP EXTENSION snowflake; CREATE EXTENSION snowflake VERSION '1.0'; $margin", 'unused');
	unlike($node->refusal('unused'), qr/ERROR/, 'or one at version 1.0: ' . ($margin =~ /\$f\$(.*)\$f\$/)[0]);
}

$node->configure('snowflake.epoch', 'twitter');
like($node->id('unset'), qr/^\d+$/, "the server's epoch serves too");

if ($node->pg_version >= 15)
{
	for my $sequence (map { "snowflake_state_$_" } qw(epoch layout token mark own_epoch own_layout))
	{
		my $session = $node->session;
		answer($session, $next);
		$node->sql("ALTER SEQUENCE $sequence SET UNLOGGED");
		my $refusal = answer($session, "BEGIN; $next; ROLLBACK");
		like($refusal, qr/55000: sequence "$sequence" .* is unlogged/, "an unlogged $sequence is refused at once");
		like($node->status('problem'), qr/"$sequence" .* is unlogged/, 'and shows in the status');
		$node->sql($refusal =~ /HINT: .* run (.*)\./);
		like(answer($session, $next), qr/^\d+$/, "until the hint's command is run");
		$session->quit;
	}
}

my $file = $node->data_dir . '/' . $node->sql("SELECT pg_relation_filepath('snowflake_state_token')");
$node->stop;
truncate $file, $_ or BAIL_OUT("could not zero $file: $!") for 0, 8192;
$node->start;
like($node->refusal, qr/XX001: the page of sequence "snowflake_state_token"/, 'a zeroed page is neither read nor written');

done_testing();

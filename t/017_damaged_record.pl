# Scripts and disks that damage what a database has stored.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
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

for my $damage (@wipes, $nudge)
{
	my $before = $node->id('unset');
	$node->sql($damage, 'unset');
	like($node->complaint($_, 'unset'), qr/ERROR:  XX001/, "$damage: $_ refuses") for $next, $epoch, 'SELECT snowflake_reset()';
	like($node->status('problem', 'unset'), qr/damaged/, "$damage: the status says so");
	like($node->complaint("SET ROLE plain; $repair", 'unset'), qr/42501/, "$damage: not everyone may repair it");
	$node->sql("SET ROLE owner; $repair; SELECT snowflake_advance($before)", 'unset');
	cmp_ok($node->id('unset'), '>', $before, "$damage: the database's owner can");
}
like($node->complaint("SET ROLE owner; $repair", 'unset'), qr/42501/, 'but cannot forget a record that is whole');

$node->sql($wipes[0], 'unset');
like($node->complaint("SET snowflake.epoch = discord; $next", 'unset'), qr/XX001: .*HINT: .*mends itself.*a superuser must set.*forget_format/s,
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

$node->configure('snowflake.epoch', 'twitter');
like($node->id('unset'), qr/^\d+$/, "the server's epoch serves too");

if ($node->pg_version >= 15)
{
	for my $sequence (map { "snowflake_state_$_" } qw(epoch layout token mark))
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

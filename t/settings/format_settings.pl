# Settings made before the library loads, and settings against the record.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', node_id => undef, conf => "snowflake.epoch = 'discord'");
my $next = 'SELECT snowflake_nextval()';
$node->sql('CREATE ROLE plain LOGIN');

sub connected_with
{
	my ($options, $sql) = @_;
	return $node->complaint($sql, 'postgres', connstr => $node->connstr('postgres') . " $options");
}

like($node->refusal, qr/55000: .*node_id.*0 to 1023/s, 'without a node ID there is no ID');
like($node->complaint("SET snowflake.node_id = 1024; $next"), qr/22023: .*0 to 1023/, 'node 1024 is refused when set before the load');
my ($remedy) = $node->refusal =~ /HINT: .*?: (.*)/;
$node->sql($remedy);
ok($node->poll_query_until('postgres', 'SELECT node_id = 1 AND problem IS NULL FROM snowflake_status'), 'the commands in the hint set one');

like(
	$node->complaint("LOAD 'snowflake'; SET snowflake.nodeid = 2"),
	qr/reserved prefix/,
	'a misspelt setting is refused') if $node->pg_version >= 15;
like($node->complaint("LOAD 'snowflake'; SET snowflake.max_drift = -1"), qr/55P02/, 'max_drift comes from the file only');

for my $setting ('epoch=twitter', 'epoch=junk', 'layout=', 'layout=41/4/8')
{
	like(connected_with("user=plain options='-c snowflake.$setting'", $next), qr/ERROR:  42501/, "an ordinary role cannot connect with $setting and get an ID");
}
like(connected_with('user=plain', "SET snowflake.epoch = pgedge; $next"), qr/ERROR:  42501/, 'nor SET it before the load');
like(connected_with('user=plain', 'SET snowflake.epoch = pgedge; SELECT snowflake_to_timestamp(1)'), qr/ERROR:  42501/, 'nor decode');
unlike(
	connected_with('user=plain', "SET snowflake.epoch = pgedge; SELECT snowflake_to_timestamp(1, '0'), 1 / (problem ~ 'permission')::int FROM snowflake_status"),
	qr/ERROR/, 'a named format still works, and the status tells the cause');

# A pooler hands such a connection to the next client.
my $forbidden = "SET snowflake.epoch = pgedge; SELECT snowflake_to_timestamp(0)";
my %undo = (
	'a rollback' => "BEGIN; SET LOCAL snowflake.epoch = pgedge; $next; ROLLBACK",
	'a rollback to a savepoint' => "BEGIN; SAVEPOINT s; $forbidden; ROLLBACK TO s",
	'DISCARD ALL' => "$forbidden; DISCARD ALL",
	'RESET ALL' => "$forbidden; RESET ALL");
for my $way (sort keys %undo)
{
	my (undef, $output, $errors) = $node->psql(
		'postgres', "$undo{$way}; SELECT snowflake_to_timestamp(0)",
		on_error_stop => 0,
		extra_params => [qw(-U plain -v VERBOSITY=sqlstate)]);
	like("$errors\n$output", qr/ERROR:  42501\n2015-01-01 00:00:00\+00\z/, "a forbidden value ends with $way");
}
like(connected_with('user=plain', 'TABLE snowflake_status; SET snowflake.epoch = pgedge'),
	qr/42501: permission denied to set/, 'once the library is loaded, it cannot be set at all');

like(connected_with("options='-c snowflake.epoch=1401277473'", $next), qr/ERROR:  22023: .*looks like seconds/s, 'a bad epoch does not fall back');
like($node->complaint("SET snowflake.layout = '64/0/0'; $next"), qr/ERROR:  22023/, 'nor does a bad layout');
is( $node->sql(<<'SQL'), "t|\n2015-01-01 00:00:00+00", 'the status survives it, and RESET mends it');
SET snowflake.epoch = 'junk';
SELECT problem ~ 'snowflake.epoch', format FROM snowflake_status;
RESET snowflake.epoch;
SELECT snowflake_to_timestamp(0);
SQL
is($node->status('format_recorded'), 'f', 'none of that recorded a format');

my $parallel = $node->pg_version >= 16 ? 'debug_parallel_query' : 'force_parallel_mode';
unlike(
	$node->complaint("SET snowflake.epoch = 'junk'; LOAD 'snowflake'; SET $parallel = on; SELECT count(*) FROM pg_class"),
	qr/ERROR/, 'a bad value does not break an unrelated parallel query');

$node->sql(<<'SQL');
CREATE FUNCTION late_epoch() RETURNS date LANGUAGE plpgsql PARALLEL RESTRICTED AS $$ BEGIN RETURN snowflake_to_timestamp(0); END $$;
CREATE TABLE one AS SELECT 1;
SQL
is($node->sql("SET snowflake.epoch = pgedge; SET $parallel = on; SELECT late_epoch() FROM one"),
	'2023-01-01', 'a library that loads during a parallel query keeps its settings');

# Stop both racers between their look at the record and their write.
my ($gate, @racers) = map { $node->session } 0 .. 2;
$gate->query_safe('BEGIN; ALTER SEQUENCE snowflake_state_token OWNER TO plain');
begin_query($racers[0], "SET snowflake.epoch = discord; $next");
$node->await_waiters(1, 'Lock');
begin_query($racers[1], "SET snowflake.epoch = pgedge; $next");
$node->await_waiters(2, 'Lock');
$gate->query_safe('ROLLBACK');
my ($winner, $loser) = sort map { answer($_) } @racers;
like($winner, qr/^\d+$/, 'of two racers for the first ID, one gets it');
like($loser, qr/ERROR:  55000/, 'and the other an error');
$node->sql('SELECT snowflake_reset(forget_format => true); SELECT snowflake_advance(0)');

$node->configure('snowflake.epoch', 'twitter');
$node->configure('snowflake.layout', 'instagram');
my $twice = $node->complaint("$next; $next; SELECT snowflake_to_timestamp(0)");
is(scalar(() = $twice =~ /WARNING:  55000/g), 1, 'another server-wide format draws one warning a connection');
is($node->sql("SELECT abs(extract(epoch FROM snowflake_to_timestamp(snowflake_nextval(), 'discord') - now())) < 600"), 't', 'and changes nothing');
is( $node->sql("SET $parallel = on; SET parallel_leader_participation = off; SELECT snowflake_to_timestamp(n) FROM generate_series(0, 0) n"),
	'2015-01-01 00:00:00+00',
	'a parallel worker decodes by the record too');

for my $scope ('DATABASE postgres', 'ROLE postgres')
{
	$node->sql("ALTER $scope SET snowflake.epoch = twitter");
	like($node->refusal, qr/ERROR:  55000/, "another epoch for $scope is an error");
	$node->sql("ALTER $scope RESET snowflake.epoch");
}

$node->append_conf('postgresql.conf', "shared_preload_libraries = 'snowflake'\nsnowflake.epoch = 'junk'");
$_->quit for $gate, @racers;
$node->restart;
like($node->refusal, qr/ERROR:  22023/, 'a preloaded library does not fall back either');
$node->configure('snowflake.epoch', 'discord');
like($node->id, qr/^\d+$/, 'and a reload mends it');

done_testing();

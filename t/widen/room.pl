# An online widening keeps to the disk space and the locks that its plan names, and what does not fit leaves no work behind.
use strict;
use warnings;

use Snowflake::Session qw(answer begin_query);
use Snowflake::Widening qw(create_server editions);
use Test::More;

my $node = create_server('main', 'max_locks_per_transaction = 64');
my $work = q{FROM pg_class WHERE relnamespace::regnamespace::text ~ '^snowflake_widen_' AND relkind IN ('r', 'S')};

for my $key ('PRIMARY KEY', q{})
{
	my $files = Snowflake::Widening->new(
		node => $node,
		edition => (editions($node))[ $key ? 0 : -1 ],
		tables => "CREATE TABLE files (id serial $key, hits integer DEFAULT 0, body text); ALTER TABLE files ALTER body SET STORAGE EXTERNAL",
		rows => 'INSERT INTO files (body) SELECT repeat(md5(n::text), 6400) FROM generate_series(1, 50) n');
	my ($planned) = $files->sql(q{SELECT message FROM snowflake_widen_plan('{}', '{files.id}')}) =~ /needs up to about (\d+ \w+)/;
	my $reader = $node->session($files->{database});
	my $count = sub { $files->sql('BEGIN; UPDATE public.files SET hits = hits + 1; UPDATE twin.files SET hits = hits + 1; COMMIT') };

	answer($reader, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	for (1 .. 2)
	{
		$files->sql(q{CALL snowflake_widen('{}', '{files.id}', swap => false)});
		$count->();
	}
	my $call = $files->call(q{snowflake_widen('{}', '{files.id}')});
	my $copy = $files->home('files') =~ s/.+/$&.$&/r;
	$files->await_phase('waiting');
	$count->();
	ok($files->sql("SELECT sum(pg_total_relation_size(oid)) <= pg_size_bytes('$planned') $work") eq 't',
		"long values that stay as they are are copied once, with the key '$key'");

	$files->await("SELECT last_value <= 1000 * extract(epoch FROM now()) FROM ${copy}_lease");
	my $hits = $files->sql("SELECT sum(hits) FROM $copy");
	$count->();
	$files->await_steps(3);
	is($files->sql("SELECT sum(hits) FROM $copy"), $hits, 'a copy is left alone during a long wait for a snapshot');
	$files->sql("BEGIN; UPDATE $_.files SET body = reverse(body) WHERE id = 1; COMMIT") for qw(public twin);
	$reader->quit;
	is($call->errors . $files->differing_tables, q{}, 'and catches up afterwards');
}

for my $case (
	[ 'a row that fills a page', '54000', q{ALTER TABLE t ALTER body SET STORAGE PLAIN; INSERT INTO t (body) VALUES (repeat('x', 8128))} ],
	[ 'a row that no longer passes its CHECK', '23514', q{INSERT INTO t DEFAULT VALUES; ALTER TABLE t ADD CHECK (current_user <> 'owner' OR current_query() ~ 'ALTER')} ])
{
	my ($name, $state, $setup) = @$case;
	my $database = "state_$state";

	$node->sql("CREATE DATABASE $database OWNER owner TEMPLATE extension");
	$node->sql("SET ROLE owner; CREATE TABLE t (id serial PRIMARY KEY, body text); $setup", $database);
	like($node->complaint('SET ROLE owner; CALL snowflake_widen()', $database), qr/ERROR: +$state: cannot copy table public.t: .*HINT: +Mend that row/s, "$name fails the call");
	is($node->sql("SELECT count(*) $work", $database), 0, 'and leaves no work');
}

$node->sql('CREATE DATABASE crowded TEMPLATE extension');
my $objections = q{SELECT kind, message FROM snowflake_widen_plan('{p}') WHERE kind IN ('blocker', 'risk')};
$node->sql(q{CREATE TABLE p (id serial PRIMARY KEY); SELECT pg_create_logical_replication_slot('published', 'pgoutput')}, 'crowded');
is($node->sql($objections, 'crowded'), q{}, 'a slot that uses publications is no risk');
$node->sql(q{SELECT pg_create_logical_replication_slot('everything', 'test_decoding')}, 'crowded');
like($node->sql($objections, 'crowded'), qr/\Arisk[|].*every row again.*: everything[.]/, 'any other is');

$node->sql(q{SELECT format('CREATE TABLE c%s (p_id bigint REFERENCES p)', n) FROM generate_series(1, 500) n \gexec}, 'crowded');
my ($needed, $setting) = $node->sql($objections, 'crowded') =~ /\Ablocker[|]Table public.p takes about (\d+) locks.*max_locks_per_transaction to (\d+)/;
ok($setting, 'a swap that needs more locks than the server has is a blocker');
$node->append_conf('postgresql.conf', "max_locks_per_transaction = $setting");
$node->restart;
my $call = $node->session('crowded');
begin_query($call, q{SET gate.at = 'COMMENT ON CONSTRAINT c500_'; CALL snowflake_widen('{p}', force => true)});
$node->wait_for_log(qr/at the gate/);
my $taken = $node->sql('SELECT count(DISTINCT (relation, classid, objid)) FROM pg_locks');
cmp_ok(abs($taken / $needed - 1), '<', 0.1, "with the setting that it names the swap runs, and takes about that many: $taken of $needed");
$call->{run}->kill_kill;

done_testing();

# What databases share, and cannot take from each other: formats, shared memory and memory.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer);
use Test::More;

my $node = Snowflake::Node->create('main');
my $next = 'SELECT snowflake_nextval()';
my $formats = 0;

# Take an ID in a format that is new to the server.
sub new_format
{
	my $epoch = 1_600_000_000_000 + ++$formats;
	return "SELECT snowflake_reset(true); SET snowflake.epoch = '$epoch'; $next;";
}

$node->sql(join q{}, map { new_format() } 1 .. 32);
like($node->complaint(new_format()), qr/53400: .*kept for other databases/s, 'one database cannot use up the generators');
like($node->status('format_recorded, problem'), qr/^f\|.*another format/, 'as the status says, and a refused format is not recorded');

$node->sql('CREATE EXTENSION snowflake', 'template1');
for my $tenant (1 .. 16)
{
	$node->sql("CREATE DATABASE tenant$tenant");
	$node->sql(new_format() . new_format(), "tenant$tenant");
}
like($node->complaint(new_format(), 'template1'), qr/53400: .*64 formats/s, 'others get two each, until the server has 64');
like($node->sql("SET snowflake.epoch = '1600000000001'; $next"), qr/^\d+$/, 'which still work');

if ($node->pg_version < 17)
{
	my $hog = 'SELECT pg_advisory_xact_lock(n) FROM generate_series(1, 1000000) n';
	$node->restart;
	$node->complaint($hog);
	like($node->refusal, qr/53200: .*HINT: .*Restart/s, 'with no spare shared memory, the hint says to restart');
	like($node->status('problem'), qr/shared memory/, 'and the status still answers');

	$node->append_conf('postgresql.conf', "shared_preload_libraries = 'snowflake'");
	$node->restart;
	$node->complaint($hog);
	like($node->id, qr/^\d+$/, 'a preloaded library has its memory before anyone can take it');
}

# Each input is under 500 kB, and the backend may grow by 400 MB.
my $capped = $node->session;
my $pid = answer($capped, 'SELECT pg_backend_pid() FROM snowflake_status');
my ($kilobytes) = slurp_file("/proc/$pid/status") =~ /^VmSize:\s*(\d+)/m;
system_or_bail('prlimit', "--pid=$pid", '--as=' . ($kilobytes + 400_000) * 1024);
$capped->query_safe('CREATE TABLE events (id bigint) PARTITION BY RANGE (id)');

like(answer($capped, "SELECT length(repeat('x', 500000000))"), qr/ERROR:  53200/, 'the cap on memory holds');
my $huge_numbers = "('[' || repeat('1e131071,', 10000) || '1]')::jsonb";
for my $call (
	"snowflake_json_safe($huge_numbers)",
	"snowflake_json_safe(jsonb_build_object('id', $huge_numbers), '{id}')",
	"snowflake_json_safe('{}', array_fill(NULL::text, ARRAY[100000000]))",
	"snowflake_create_partitions('events', '2020-01-01', '2070-01-01', '1 second')")
{
	like(answer($capped, "SELECT $call"), qr/ERROR:  54000: .*HINT/s, "$call is refused");
}
is(answer($capped, q{SELECT jsonb_array_length(snowflake_json_safe(('{"id": [' || repeat('0e-16383,', 49999) || '0]}')::jsonb, '{id}') -> 'id')}),
	50_000, 'zeros with long fractions take no room');
for my $call (
	"snowflake_to_timestamp(1, '1e999999999')",
	"snowflake_to_timestamp(1, 'twitter', 'time=41, node=10, sequence=12, tick=1e999999999s')",
	"snowflake_decode(1, 'twitter', '41/' || repeat('1/', 50000) || '12')",
	"snowflake_to_code(1, sha256(''), repeat('x', 100000))")
{
	like(answer($capped, "SELECT $call"), qr/ERROR:  22023: .*HINT/s, substr($call, 0, 60) . ' is refused');
}
$capped->quit;

done_testing();

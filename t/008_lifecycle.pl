# Templates, dropping the extension, a damaged record, and the server's limits.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', clock => '+1h');
my $next = 'SELECT snowflake_nextval()';

$node->add_database('model');
my $before = $node->sql("SET snowflake.epoch = discord; $next", 'model');
$node->add_database($_, 'TEMPLATE model') for qw(twin late_twin);
cmp_ok($node->id('twin'), '>', $before, 'a copy of a template goes on above it');
is($node->status('epoch::date', 'twin'), '2015-01-01', 'in its format');
$node->restart('immediate', '+0');
like($node->refusal('late_twin'), qr/55P03/, 'a copy that has issued nothing still has the mark');

# Frozen, so that no lease runs out by itself.
$node->set_clock('2040-01-01 00:00:00.5');
my $other = $node->session;
my $epoch = "SELECT snowflake_to_timestamp(0)::date, snowflake_to_timestamp(snowflake_nextval())::date";
my $anew = 'DROP EXTENSION snowflake; CREATE EXTENSION snowflake;';
is(answer($other, $epoch), '2010-11-04|2040-01-01', 'an open connection has the first format');

is($node->sql("BEGIN; $anew SET LOCAL snowflake.epoch = pgedge; $epoch; ROLLBACK; $epoch"),
	"2023-01-01|2040-01-01\n2010-11-04|2040-01-01", 'a rolled-back DROP and CREATE brings the record back');
is(answer($other, $epoch), '2010-11-04|2040-01-01', 'and the open connection never noticed');

$node->sql("$anew SET snowflake.epoch = pgedge; $next");
is(answer($other, $epoch), '2023-01-01|2040-01-01', 'a committed one reaches it');
$node->sql($anew);
answer($other, $next);
is($node->status('format_recorded, epoch::date'), 't|2010-11-04', 'its next ID writes a new record');
$node->sql('SELECT snowflake_reset(forget_format => true)');
is($node->status('format_recorded'), 'f', 'which a reset can forget');
$node->set_clock('2040-01-01 00:00:00.6');
answer($other, $next);
is($node->status('format_recorded'), 't', 'until its next ID');

$node->sql("SELECT snowflake_reset(true); SET snowflake.epoch = '2040-01-01'; SET snowflake.layout = '11/10/12'; SELECT snowflake_advance(0)");
$node->set_clock('2040-01-01 00:00:01.5');
answer($other, $next);
$node->set_clock('2040-01-01 00:00:05');
like(answer($other, $next), qr/2200H/, 'a format runs out under an open connection');
$node->sql('SELECT snowflake_reset(true)');
like(answer($other, $next), qr/^\d+$/, 'which goes on once the format is replaced');

$node->sql('ALTER SEQUENCE snowflake_state_mark RENAME TO stray');
like(answer($other, $next), qr/55000: .*snowflake_state_mark/, 'a missing sequence is named');
$node->sql('ALTER SEQUENCE stray RENAME TO snowflake_state_mark');
$other->quit;

$node->set_clock('+6000d');
my $each = "FROM pg_class WHERE relkind = 'S'";
for my $damage (
	"SELECT setval(oid, 1, false) $each",
	"SELECT setval(oid, 0) $each",
	"SELECT format('ALTER SEQUENCE %s RESTART', oid::regclass) $each \\gexec",
	"SELECT nextval('snowflake_state_epoch')")
{
	$before = $node->id;
	$node->sql($damage);
	like($node->complaint($_), qr/XX001/, "$damage: $_ refuses") for $next, 'SELECT snowflake_to_timestamp(0)', 'SELECT snowflake_reset()';
	like($node->status('problem'), qr/damaged/, "$damage: the status says so");
	$node->sql("SELECT snowflake_reset(forget_format => true); SELECT snowflake_advance($before)");
	cmp_ok($node->id, '>', $before, "$damage: the hint's remedy works");
}

$node->restart;
$node->sql(join q{}, map { "$anew SET snowflake.epoch = '2020-01-01 00:00:00.${\ sprintf '%03d', $_}'; $next;" } 1 .. 64);
$node->sql($anew);
like($node->refusal, qr/53400: .*64 formats/s, 'the 65th format is refused');
like($node->status('format_recorded, problem'), qr/^f\|.*another format/, 'as the status says, and is not recorded');
like($node->sql("SET snowflake.epoch = '2020-01-01 00:00:00.001'; $next"), qr/^\d+$/, 'the first 64 still work');

my $file = $node->data_dir . '/' . $node->sql("SELECT pg_relation_filepath('snowflake_state_token')", 'twin');
$node->stop;
truncate $file, $_ or BAIL_OUT("could not zero $file: $!") for 0, 8192;
$node->start;
like($node->refusal('twin'), qr/XX001: the page of sequence "snowflake_state_token"/, 'a zeroed page is neither read nor written');

if ($node->pg_version < 17)
{
	$node->restart;
	$node->complaint('SELECT pg_advisory_xact_lock(n) FROM generate_series(1, 1000000) n');
	like($node->refusal, qr/53200: .*HINT: .*Restart/s, 'with no spare shared memory, the hint says to restart');
	like($node->status('problem'), qr/shared memory/, 'and the status still answers');
	$node->restart;
	like($node->id, qr/^\d+$/, 'which helps');
}

done_testing();

# An open connection follows when the extension, its format or its sequences are replaced.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer);
use Test::More;

# Frozen, so that no lease runs out by itself.
my $node = Snowflake::Node->create('main');
my $next = 'SELECT snowflake_nextval()';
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

# As a data-only dump would, this replaces the record and ends no lease.
$node->add_database('single');
my $record = $node->sql(<<'SQL', 'single') =~ s/\A\d+//r;
SET snowflake.epoch = discord; SET snowflake.layout = '41/0/12'; SET snowflake.node_id = 0; SELECT snowflake_id();
SELECT format('SELECT setval(%L, %s);', sequencename, last_value) FROM pg_sequences WHERE sequencename ~ 'epoch|layout';
SQL
$node->sql($record);
$node->set_clock('2040-01-01 00:00:10');
like(answer($other, $next), qr/ERROR: .*node ID/, "call $_ uses nothing of a format that the node ID does not fit") for 1, 2;
$node->sql('SELECT snowflake_reset(true)');

$node->sql('ALTER SEQUENCE snowflake_state_mark RENAME TO stray');
like(answer($other, $next), qr/55000: .*snowflake_state_mark/, 'a missing sequence is named');
$node->sql('ALTER SEQUENCE stray RENAME TO snowflake_state_mark');
$other->quit;

done_testing();

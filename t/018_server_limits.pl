# The server's limits: the number of formats, and spare shared memory.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
my $next = 'SELECT snowflake_nextval()';
my $anew = 'DROP EXTENSION snowflake; CREATE EXTENSION snowflake;';

$node->sql(join q{}, map { "$anew SET snowflake.epoch = '2020-01-01 00:00:00.${\ sprintf '%03d', $_}'; $next;" } 1 .. 64);
$node->sql($anew);
like($node->refusal, qr/53400: .*64 formats/s, 'the 65th format is refused');
like($node->status('format_recorded, problem'), qr/^f\|.*another format/, 'as the status says, and is not recorded');
like($node->sql("SET snowflake.epoch = '2020-01-01 00:00:00.001'; $next"), qr/^\d+$/, 'the first 64 still work');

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

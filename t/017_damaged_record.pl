# Scripts and disks that damage what a database has stored.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
my $next = 'SELECT snowflake_nextval()';

my $each = "FROM pg_class WHERE relkind = 'S'";
for my $damage (
	"SELECT setval(oid, 1, false) $each",
	"SELECT setval(oid, 0) $each",
	"SELECT format('ALTER SEQUENCE %s RESTART', oid::regclass) $each \\gexec",
	"SELECT nextval('snowflake_state_epoch')")
{
	my $before = $node->id;
	$node->sql($damage);
	like($node->complaint($_), qr/XX001/, "$damage: $_ refuses") for $next, 'SELECT snowflake_to_timestamp(0)', 'SELECT snowflake_reset()';
	like($node->status('problem'), qr/damaged/, "$damage: the status says so");
	$node->sql("SELECT snowflake_reset(forget_format => true); SELECT snowflake_advance($before)");
	cmp_ok($node->id, '>', $before, "$damage: the hint's remedy works");
}

my $file = $node->data_dir . '/' . $node->sql("SELECT pg_relation_filepath('snowflake_state_token')");
$node->stop;
truncate $file, $_ or BAIL_OUT("could not zero $file: $!") for 0, 8192;
$node->start;
like($node->refusal, qr/XX001: the page of sequence "snowflake_state_token"/, 'a zeroed page is neither read nor written');

done_testing();

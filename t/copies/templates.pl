# A database that is copied from a template has its record and its mark.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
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

done_testing();

# A tool that cannot get its locks gives up after a minute, and says who was in the way.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

local $PostgreSQL::Test::Utils::timeout_default = 180;    ## no critic (ProhibitPackageVars)
my $node = Snowflake::Node->create('main', real_clock => 1);
my $began_at = $node->sql('SELECT now()');
my %calls = (converted => "SELECT snowflake_convert('orders')", widened => "SET lock_timeout = '20ms'; CALL snowflake_widen()");
my (%readers, %callers, %messages);

for my $database (sort keys %calls)
{
	$node->add_database($database);
	($readers{$database}, $callers{$database}) = map { $node->session($database) } 1 .. 2;
	answer($readers{$database}, 'CREATE TABLE orders (id serial PRIMARY KEY); BEGIN; TABLE orders');
	begin_query($callers{$database}, "$calls{$database}; SELECT clock_timestamp() >= '$began_at'::timestamptz + interval '1 minute'");
}
for my $database (sort keys %calls)
{
	my $pid = answer($readers{$database}, 'SELECT pg_backend_pid()');

	$messages{$database} = answer($callers{$database});
	like($messages{$database}, qr/\At.*55P03: could not lock table public.orders.*process $pid[.]/s, "it gives up after a minute: $calls{$database}");
}
is(scalar(() = $messages{widened} =~ /: swapping/g), 1, 'a widening does so after one notice');
is($node->sql('SELECT relation, phase FROM snowflake_widen_progress()', 'widened'), 'orders|swapping', 'with its work kept');
$_->quit for values %readers, values %callers;

done_testing();

# REPACK moves every row of a table, and an online widening knows rows by their place.
use strict;
use warnings;

use Snowflake::Client;
use Snowflake::Session qw(answer);
use Snowflake::Shop;
use Snowflake::Widening qw(create_server);
use Test::More;

Snowflake::Node::require_major(19, 'REPACK');

my $node = create_server('main');
my $orders_only = q{snowflake_widen('{}', '{orders.n}', swap => false)};

sub start_repack
{
	my ($shop) = @_;

	return Snowflake::Client->start(
		connstr => $node->connstr($shop->{database}) . ' application_name=repack',
		script => $shop->file('REPACK (CONCURRENTLY) orders'),
		log => $shop->file(q{}));
}

my $shop = Snowflake::Shop->new($node, 'extension');
$shop->alter('ALTER TABLE orders CLUSTER ON orders_writer_code_key');
$shop->start_writers;
$shop->call($orders_only)->errors;
for my $repack (
	'REPACK orders', 'REPACK (CONCURRENTLY) orders', 'REPACK (CONCURRENTLY) orders USING INDEX',
	q{SELECT format('REPACK %1$s.%1$s', tgname) FROM pg_trigger WHERE tgrelid = 'orders'::regclass AND NOT tgisinternal \gexec})
{
	$node->sql($repack, $shop->{database});
	my $call = $shop->call($orders_only);
	like($call->errors . $call->messages, qr/\A(?!ERROR).*made again/s, "the copy starts over after $repack");
}
is($shop->call('snowflake_widen()')->errors, q{}, 'the call then finishes');
$shop->check('between calls');

for my $moment ('ctid .*\(512,0\)..AND', 'UNIQUE INDEX orders_pkey')
{
	$shop = Snowflake::Shop->new($node, 'sql');
	$shop->alter('DELETE FROM orders WHERE id % 5 = 0');
	$shop->start_writers;
	my $call = $shop->call_until($moment);
	my $repack = start_repack($shop);
	$shop->await(q{SELECT count(*) > 0 FROM pg_stat_progress_repack});
	is($shop->resume($call) . $repack->errors, q{}, "REPACK that starts at $moment finishes, and so does the call");
	$shop->check($moment);
}

# REPACK waits for this transaction, with the table locked against a new trigger.
$shop = Snowflake::Shop->new($node, 'sql');
$shop->start_writers;
my $open = $node->session($shop->{database});
answer($open, 'BEGIN; SELECT pg_current_xact_id()');
my $repack = start_repack($shop);
$shop->await(q{SELECT count(*) > 0 FROM pg_stat_progress_repack});
my $call = $shop->call('snowflake_widen()');
$shop->await(q{SELECT count(*) > 0 FROM pg_stat_activity WHERE application_name = 'widening' AND wait_event IN ('PgSleep', 'relation')});
answer($open, 'COMMIT');
$open->quit;
is($call->errors . $repack->errors, q{}, 'a call waits for a REPACK that was there first');
$shop->check('REPACK first');

done_testing();

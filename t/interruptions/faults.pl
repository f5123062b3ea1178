# An online widening under writers is interrupted in every phase, and the same call goes on.
use strict;
use warnings;

use Snowflake::Shop;
use Snowflake::Widening qw(create_server editions);
use Test::More;

my $node = create_server('main');
my @editions = editions($node);

# A statement of each phase, and the unfinished work after a fault there.  The orders come last.
my @places = (
	[ 'CREATE TRIGGER', qr/^$/ ],
	[ 'ctid .*\(512,0\)..AND', qr/orders copying/ ],
	[ 'statement "[[:space:]]+CREATE TABLE [a-z_.0-9]+_pending', qr/orders copying/ ],
	[ 'WITH taken', qr/orders indexing/ ],
	[ 'UNIQUE INDEX orders_pkey', qr/orders indexing/ ],
	[ 'begin_round', qr/orders replaying/ ],
	[ 'CREATE CONSTRAINT TRIGGER', qr/orders replaying/ ],
	[ 'ALTER VIEW public.sizes OWNER', qr/orders swapping/ ],
	[ 'RENAME TO orders', qr/orders swapping/ ],
	[ 'VALIDATE', qr/^items validating, notes validating$|^notes validating, items validating$/ ],
	[ 'orders_id_seq AS bigint', qr/^$/ ]);
my %faults = (
	cancel => [ qr/57014.*user request/, sub { shift->signal_calls('pg_cancel_backend') } ],
	timeout => [ qr/57014.*statement timeout/, sub { } ],
	crash => [ qr/connection/, sub { shift->crash } ],
	failover => [ qr/connection/, sub { shift->fail_over } ]);

for my $fault (sort keys %faults)
{
	my ($error, $strike) = @{ $faults{$fault} };
	my $shop = Snowflake::Shop->new($node, $editions[0]);

	push @editions, shift @editions;
	$shop->start_writers;
	for my $place (@places)
	{
		my ($statement, $progress) = @$place;
		my ($call, $limit_ms);

		# A replay comes to the gate with its first row.  The indexing replays too, so it has to be over before that changes.
		$shop->call('snowflake_widen(swap => false)')->errors if $statement eq 'begin_round';
		$shop->alter('UPDATE orders SET n = 0 WHERE code < 9') if $statement =~ /taken|begin_round/;

		# On a slow machine, a timeout may come before the gate.
		do
		{
			$limit_ms += $fault eq 'timeout' ? 500 : 0;
			$call = $shop->call_until($statement, statement_timeout => $limit_ms);
		} while ($call->messages =~ /ERROR: +57014/ && $call->messages !~ /at the gate/);

		$strike->($shop);
		like($call->errors, $error, "$fault at $statement: ends the call");
		like($shop->progress, $progress, "$fault at $statement: keeps the work") if $fault eq 'cancel';
		unlike($call->messages, qr/made again/, "$fault at $statement: no copy has started over");
	}
	is($shop->call('snowflake_widen()')->errors, q{}, "$fault: the call goes on to the end");
	$shop->check($fault);
	$node = $shop->{node};
}

my $shop = Snowflake::Shop->new($node, $editions[0]);
like($shop->call_until('CREATE TRIGGER', statement_timeout => 1000, 'gate.swallows' => 'on')->errors,
	qr/57014.*statement timeout/, 'a timeout that PostgreSQL reports as a lock timeout still ends the call');

$shop->start_writers;
for my $statement (map { $_->[0] } @places[ 1, 4, 7, 8 ])
{
	# The error then meets a call's first step.
	my $earlier = $shop->call_until($statement);
	$shop->signal_calls('pg_cancel_backend');
	$earlier->errors;

	like($shop->call_until($statement, 'gate.error' => 'disk_full')->errors, qr/53100.*copy that did not fit was removed/s,
		"a full disk at $statement ends the call");
	is($shop->progress, q{}, 'which gives its space back');
}
is($shop->call('snowflake_widen()')->errors, q{}, 'with room again, the call finishes');
$shop->check('full disk');

done_testing();

# What the manual and the plan say of prepared statements: they fail from a table's swap on, and unprepared ones do not.
use strict;
use warnings;

use Snowflake::Widening qw(create_server);
use Test::More;

my $node = create_server('main');
my @tables = qw(customers orders payments);

for my $protocol (qw(prepared extended))
{
	my $shop = Snowflake::Widening->new(
		node => $node,
		edition => 'extension',
		tables => join(';', map { "CREATE TABLE $_ (id serial PRIMARY KEY)" } @tables),
		rows => 'SELECT',
		transactions => [ map { "INSERT INTO public.$_ DEFAULT VALUES RETURNING id \\gset\nSELECT * FROM public.$_ WHERE id = :id;" } @tables ]);

	$shop->start_writers(protocol => $protocol);
	$shop->await("SELECT count(*) > 20 FROM $_") for @tables;
	my $call = $shop->call('snowflake_adopt()', 'gate.at' => 'customers ALTER COLUMN id SET DEFAULT public');
	$call->await_message(qr/at the gate/);

	if ($protocol eq 'prepared')
	{
		$node->wait_for_log(qr/writer: ERROR/, $shop->{log_start});
		like(join(q{}, $shop->writers_errors), qr/cached plan must not change result type/, 'a prepared statement fails before the call has ended');
	}
	is($shop->resume($call), q{}, "$protocol: the call ends");
	if ($protocol eq 'extended')
	{
		$shop->await("SELECT max(id) > 1e18 FROM $_") for @tables;
		is(join(q{}, $shop->writers_errors), q{}, 'clients that prepare nothing go on with no error, and with the new IDs as parameters');
	}
	$shop->stop_writers;
}

done_testing();

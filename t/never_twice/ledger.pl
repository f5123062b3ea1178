# The soak's checker finds what it is there to find.
use strict;
use warnings;

use Snowflake::Ledger;
use Test::More;

sub faults_in
{
	my @lives = @_;
	my $ledger = Snowflake::Ledger->new;

	ref $_->[0] ? $ledger->add_life(@{$_}) : $ledger->fail_over(@{$_}) for @lives;
	return join q{,}, ($ledger->totals)[ 1, 2 ];
}

my $big = '9223372036854775806';
is(faults_in([ [ a => [ 1, 3 ] ], [ a => [2] ] ], [ [ a => [ $big, $big + 1 ] ] ]), '0,0', 'interleaved connections are fine');
is(faults_in([ [ a => [1] ], [ b => [1] ] ]), '1,0', 'a repeat across databases is found');
is(faults_in([ [ a => [ 2, 1 ] ] ]), '0,1', 'a descent in a connection is found');
is(faults_in([ [ a => [ 1, 3 ] ] ], [ [ a => [ 2, 3 ] ] ]), '1,2', 'so are both across a crash');
is(faults_in([ [ a => [ 1, 2 ] ] ], [ a => 1 ], [ [ a => [2] ] ]), '0,0', 'a copy may reuse an ID that never reached it');
is(faults_in([ [ a => [ 1, 2 ] ] ], [ a => 2 ], [ [ a => [2] ] ]), '1,1', 'but none that did');

done_testing();

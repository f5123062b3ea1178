# Seeded numbers from a generator of the tests' own, since the libraries draw from Perl's.
package Snowflake::Random;

use strict;
use warnings;

use Exporter 'import';

our @EXPORT_OK = qw(draw pick);

my $state = 1;

sub seed
{
	($state) = @_;
	return;
}

# From 0 to just below the limit.
sub draw
{
	my ($limit) = @_;

	$state = ($state * 48_271) % 2_147_483_647;
	return $limit * $state / 2_147_483_647;
}

sub pick
{
	my @choices = @_;

	return $choices[ draw(scalar @choices) ];
}

1;

# Checks the IDs that clients received against "never twice" and "ascending".
#
# A life is one server's run between two faults.  Within it no ID may repeat,
# in any database, and each connection must ascend.  A database's IDs must all
# lie above those of its earlier lives, which also rules out repeats.
package Snowflake::Ledger;

use strict;
use warnings;

sub new
{
	my ($class) = @_;

	return bless { ids => 0, repeats => 0, descents => 0, highest => {}, previous => {} }, $class;
}

# Takes one [database, \@ids] for each connection, its IDs in order of receipt.
sub add_life
{
	my ($self, @connections) = @_;
	my %floor = %{ $self->{highest} };
	my %seen;

	for my $connection (@connections)
	{
		my ($database, $ids) = @{$connection};
		my $floor = $floor{$database} // -1;
		my $above = $floor;

		for my $id (@{$ids})
		{
			$self->{repeats}++ if exists $seen{$id} || ($id <= $floor && ($self->{previous}{$id} // q{}) eq $database);
			$seen{$id} = $database;
			if   ($id > $above) { $above = $id }
			else                { $self->{descents}++ }
		}
		$self->{ids} += @{$ids};
		$self->{highest}{$database} = $above if $above > ($self->{highest}{$database} // -1);
	}
	$self->{previous} = \%seen;
	return;
}

# A copy answers only for the IDs that it contains.
sub fail_over
{
	my ($self, $database, $highest_contained) = @_;

	$self->{highest}{$database} = $highest_contained;
	return;
}

sub totals
{
	my ($self) = @_;

	return @{$self}{qw(ids repeats descents)};
}

1;

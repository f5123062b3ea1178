# A formatter for prove and pg_prove that also appends each file's counts to the file that TALLY names.
#
# A line has the tests that passed, failed and were skipped, and then the reasons for skipping.
package Snowflake::Tally;

use strict;
use warnings;

use parent 'TAP::Formatter::File';

use Carp qw(croak);
use English qw(-no_match_vars);

my %reasons;

sub open_test
{
	my ($self, $file, $parser) = @_;

	$parser->callback(test => sub { $reasons{$file}{ $_[0]->explanation } = 1 if $_[0]->has_skip });
	return $self->SUPER::open_test($file, $parser);
}

# A file that dies, or stops short of its plan, counts as a failure even if none of its tests failed.
sub line_for
{
	my ($file, $parser) = @_;
	my $failed = $parser->failed || $parser->has_problems && 1 || 0;
	my $skipped = $parser->skip_all ? 1 : $parser->skipped;
	my $reason = $parser->skip_all || join '; ', sort keys %{ $reasons{$file} };

	return join(q{ }, $parser->passed - $parser->skipped, $failed, $skipped, $skipped ? "$file: $reason" : ()) . "\n";
}

sub summary
{
	my ($self, $aggregate, @rest) = @_;

	open my $tally, '>>', $ENV{TALLY} or croak "could not open $ENV{TALLY}: $ERRNO";
	print {$tally} map { line_for($_, $aggregate->parsers($_)) } $aggregate->descriptions;
	close $tally or croak "could not write $ENV{TALLY}: $ERRNO";
	return $self->SUPER::summary($aggregate, @rest);
}

1;

# The examples in the README and the manual, so that tests run what users read.
package Snowflake::Manual;

use strict;
use warnings;

use Carp qw(croak);
use Exporter 'import';
use PostgreSQL::Test::Utils qw(slurp_file);

our @EXPORT_OK = qw(examples example);

# A page's code blocks in one language; with a heading, only those under it.
sub examples
{
	my ($page, $language, $heading) = @_;
	my $text = slurp_file("$ENV{TESTDIR}/$page");

	if (defined $heading)
	{
		($text) = $text =~ /^\#{2,}[ ]\Q$heading\E\n(.*?)(?=^\#{2,}[ ]|\z)/msx
		  or croak "$page has no heading \"$heading\"";
	}
	return $text =~ /^```\Q$language\E\n(.*?)^```$/msg;
}

# The same as one text, which must not be empty.
sub example
{
	my @where = @_;

	return join(q{}, examples(@where)) || croak "no example at @where";
}

1;

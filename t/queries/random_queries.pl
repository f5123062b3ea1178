# Random queries return the same rows with the planner's rewrites on and off.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

use List::Util qw(min);
use Snowflake::Queries;
use Snowflake::Random;

my $target = $ENV{QUERY_COUNT} // 1000;
Snowflake::Random::seed($ENV{QUERY_SEED} // 1);

my $node = Snowflake::Node->create('main', real_clock => 1, conf => "jit = off\nlog_min_messages = log");
my $changes = join q{,}, map { "${_}Z" } Snowflake::Queries::change_times();
$node->sql("\\set changes '{$changes}'\n\\set host ${\ $node->host}\n\\set port ${\ $node->port}\n" . slurp_file('t/queries/tables.sql'));

# Prints the plan, the rows and the SQLSTATE, each before a line of its own.
sub script
{
	my ($query, $rewrites) = @_;
	my @arguments = @{ $query->{arguments} };
	my $types = join ', ', 'integer', map { /::(\w+)$/ } @arguments;
	my $execute = 'EXECUTE q (' . join(', ', 0, @arguments) . ')';
	my $sql = $query->{sql} =~ s/\$(\d+)/q{$} . ($1 + 1)/ger;
	my $settings = join q{}, map { "SET $_; " } @{ $query->{settings} }, 'ROLE reader', "snowflake.enable_id_ranges = $rewrites";

	return <<"SQL";
BEGIN; $settings PREPARE q ($types) AS $sql;
EXPLAIN (COSTS OFF, VERBOSE) $execute;
\\echo ==
$execute;
\\echo ==
\\echo :SQLSTATE
\\echo ==
ROLLBACK; DEALLOCATE ALL;
SQL
}

sub outcome
{
	my ($query, $plan, $rows, $sqlstate) = @_;
	return { plan => $plan, failed => $sqlstate ne "00000\n", rows => $query->{ordered} ? $rows : join "\n", sort split /\n/, $rows };
}

my (%count, @wrong);
for (my $done = 0; $done < $target && !@wrong; $done += 100)    ## no critic (ProhibitCStyleForLoops)
{
	my @queries = map { Snowflake::Queries::make_query() } 1 .. min(100, $target - $done);
	my (undef, $output, $errors) = $node->psql('postgres', join(q{}, map { script($_, 'on') . script($_, 'off') } @queries), on_error_stop => 0);
	my @parts = split /^==\n?/m, $output;

	note $errors;
	for my $query (@queries)
	{
		my ($on, $off) = map { outcome($query, map { shift(@parts) // q{} } 1 .. 3) } 1 .. 2;

		$count{failed}++ if $off->{failed};
		$count{rewritten}++ if $on->{plan} ne $off->{plan};
		$count{'with rows'}++ if $off->{rows} =~ /\d/;
		push @wrong, script($query, 'on') if @parts == 0 && $query != $queries[-1] || !$off->{failed} && ($on->{failed} || $on->{rows} ne $off->{rows});
	}
}
diag("$target queries: " . join ', ', map { "$count{$_} $_" } sort keys %count);

is($wrong[0], undef, 'every query gives the same rows');
cmp_ok($count{failed} // 0, '<', $target * 0.03, 'few fail without the rewrites, as a date beyond timestamp does');
cmp_ok($count{rewritten}, '>', $target * 0.5, 'most get another plan');
cmp_ok($count{'with rows'}, '>', $target * 0.5, 'and most have rows');

done_testing();

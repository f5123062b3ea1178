# Seeded node maps, well formed and mangled, against a model of the manual's rules.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Random qw(draw pick);
use Snowflake::Session qw(answer);
use Test::More;

use List::Util qw(first min uniq);

my $rounds = $ENV{FUZZ_ROUNDS} // 1000;
Snowflake::Random::seed($ENV{FUZZ_SEED} // 1);

my $node = Snowflake::Node->create('main', node_id => 999, host_name => 'db12.example');
my $port = $node->port;
my @most_specific_first = ("db12.example:$port", "db12:$port", 'db12.example', 'db12', 'db1*', 'db*');
my %ordinal = ('db1*' => 2, 'db*' => 12);
my @others = ('db1', 'db12:1', 'db12*', 'd*', 'db12.ex', 'x_y-z');

sub random_map
{
	my @entries = map { pick(@most_specific_first, @others, @others) . q{=} . int draw(pick(30, 30, 1100)) } 0 .. draw(4);
	my $map = join q{,}, @entries;

	$map =~ s/([=,:*])/pick(q{}, q{}, q{ }, "\t ") . $1 . pick(q{}, q{ })/ge;
	$map =~ s/([a-z])/pick($1, uc $1)/ge;
	substr $map, draw(length $map), draw(2), pick(split(//, '=,:*.- 09a%"/;~'), q{}, '9' x 20) while draw(1) < 0.3;
	return $map =~ s/~/\xc3\xa9/gr;
}

# What the status should show: a node, "none", or "bad" for a map that is refused.
sub model
{
	my ($map) = @_;
	my %number;

	return 999 if $map !~ /\S/;
	for my $entry (grep { /\S/ } split /,/, lc $map)
	{
		my ($host, $star, $its_port, $number) = $entry =~ /^\s*([\w.-]+)\s*(?:(\*)|:\s*(\d+))?\s*=\s*(\d+)\s*$/a or return 'bad';

		$host =~ s/\.$// if !$star;
		return 'bad' if $host eq q{} || $number >= 2**31 || (defined $its_port && ($its_port < 1 || $its_port > 65_535));
		my $server = $host . ($star // q{}) . ($its_port ? q{:} . ($its_port + 0) : q{});
		return 'bad' if exists $number{$server};
		$number{$server} = $number + 0;
	}
	return 'bad' if !%number || uniq(values %number) < keys %number;

	my $best = (first { exists $number{$_} } @most_specific_first) // return 'none';
	my $end = min(1024, grep { $_ > $number{$best} } values %number);
	return $number{$best} if !$ordinal{$best};
	return $number{$best} + $ordinal{$best} < $end ? $number{$best} + $ordinal{$best} : 'none';
}

my $session = $node->session;
answer($session, "LOAD 'snowflake'");

sub outcome
{
	my ($map) = @_;
	my $errors = answer($session, "ALTER SYSTEM SET snowflake.node_map = '$map'");
	my $shown = q{};

	return $errors =~ /ERROR:  22023/ ? 'bad' : $errors if $errors;
	answer($session, 'SELECT pg_reload_conf()');
	$shown = answer($session, "SELECT coalesce(node_id::text, 'none') FROM snowflake_status WHERE current_setting('snowflake.node_map') = '$map'") until length $shown;
	return $shown;
}

my (%kinds, @disagreements);
for my $map (map { random_map() } 1 .. $rounds)
{
	my ($expected, $got) = (model($map), outcome($map));

	$kinds{ $expected =~ s/\d+/node/r }++;
	push @disagreements, "'$map' gave $got, not $expected" if $got ne $expected;
}
is_deeply(\@disagreements, [], "$rounds maps give what the rules say");
cmp_ok($kinds{$_}, '>', $rounds / 10, "many of them give \"$_\"") for qw(node none bad);
$session->quit;

done_testing();

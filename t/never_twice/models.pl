# spin explores every state of each model in test/model/, and finds a counterexample once any one guard is taken out.
# Takes long.
use strict;
use warnings;

use File::Copy qw(copy);
use PostgreSQL::Test::Utils;
use Test::More;

my $directory = PostgreSQL::Test::Utils::tempdir();
copy($_, $directory) or BAIL_OUT("could not copy $_: $!") for glob 'test/model/*.pml';

# A search that is cut short by its depth is an error (-b).  Partial orders cannot be used beside "unless" on a channel.
sub search
{
	my ($model, $guard) = @_;
	my $output;

	my $commands = "spin -DREMOVED=$guard -a $model.pml && cc -w -DSAFETY -DNOREDUCE -o pan pan.c && ./pan -b -n -m100000 -w21";
	IPC::Run::run([ qw(sh -c), "cd '$directory' && $commands" ], '>&', \$output);
	return $output;
}

for my $model (qw(extension sql_edition))
{
	my ($list) = slurp_file("test/model/$model.pml") =~ /^mtype = [{](.*?)^[}]/ms;
	my @guards = $list =~ /^\t(\w+)/mg;
	my $whole = search($model, 0);

	like($whole, qr/\A(?!.*not completed).*errors: 0\n/s, "$model: no repeat, no descent, and no lock is kept");
	note($whole =~ /(\d+ states, stored)/);
	cmp_ok(scalar @guards, '>=', 12, "$model: it lists its guards");
	like(search($model, $_), qr/assertion violated +!\((?:repeat|descent|kept_lock)\)/, "$model: there is a counterexample without $_") for @guards;
}

done_testing();

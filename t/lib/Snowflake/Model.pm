# Has spin explore every state of a model in t/models/, and find a counterexample once any one guard is taken out.
package Snowflake::Model;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(check_model);

# A search that is cut short by its depth is an error (-b).  Partial orders cannot be used beside "unless" on a channel.
sub search
{
	my ($model, $guard) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir();
	my $commands = "spin -DREMOVED=$guard -a $model.pml && cc -O1 -w -DSAFETY -DNOREDUCE -o pan pan.c && ./pan -b -n -m1000000 -w23";
	my $output;

	IPC::Run::run([ qw(sh -c), "cp t/models/*.pml '$directory' && cd '$directory' && $commands" ], '>&', \$output);
	return $output;
}

sub check_model
{
	my ($model, $guard_count, $promises) = @_;
	my ($list) = slurp_file("t/models/$model.pml") =~ /^mtype = [{](.*?)^[}]/ms;
	my $whole = search($model, 0);

	plan(tests => 1 + $guard_count);
	like($whole, qr/\A(?!.*not completed).*errors: 0\n/s, $promises // 'no repeat, no descent, and no lock is kept');
	diag("$model: ", $whole =~ /(\d+ states)/);
	like(search($model, $_), qr/assertion violated +!\((?:repeat|descent|kept_lock|wrong_node|stall)\)/, "there is a counterexample without $_")
	  for $list =~ /^\t(\w+)/mg;
	return;
}

1;

# scripts/test counts what fails and what is skipped, and waits for apt.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;

my $directory = PostgreSQL::Test::Utils::tempdir_short();
system_or_bail('sh', '-c', "tar --exclude=tmp_check --exclude=node_modules --exclude='*.pl' -cf - . | tar -C $directory -xf -");

my %files = (
	fails => 'ok(1); ok(0); ok(0); done_testing()',
	dies => 'ok(1); die',
	is_silent => 'exit',
	skips_some => q{ok(1); SKIP: { skip 'no oven', 2 } done_testing()},
	skips_all => q{plan skip_all => 'no kitchen'});
append_to_file("$directory/t/generator/$_.pl", "use Test::More; $files{$_};") for keys %files;

my $output;
ok(!IPC::Run::run([ "$directory/scripts/test", 'tap' ], '>&', \$output), 'a run with failures fails');
like($output, qr/\n3 passed, 4 failed, 3 skipped\n\z/, 'a file that dies or says nothing counts beside the tests that fail');
like($output, qr/^Skipped in t.generator.skips_all.pl: no kitchen\nSkipped in t.generator.skips_some.pl: no oven\n/m, 'and each reason for skipping is given');

# An apt-get whose lock is taken at the first try.
mkdir "$directory/bin" or BAIL_OUT("could not make a folder: $!");
append_to_file("$directory/bin/apt-get", "#!/bin/sh\n" . <<'SH');
if mkdir "$0.$1" 2>/dev/null; then echo 'E: Could not get lock /var/lib/apt/lists/lock.' >&2; exit 100; fi
[ "$1" = update ] || { echo 'E: Unable to locate package tea' >&2; exit 100; }
SH
chmod 0755, "$directory/bin/apt-get";
for my $case ([ update => qr/\AWaiting .*\n0\n\z/ ], [ install => qr/\AWaiting .*\nE: Unable to locate package tea100\n\z/ ])
{
	local $ENV{PATH} = "$directory/bin:$ENV{PATH}";
	IPC::Run::run([ qw(bash -c), ". scripts/lib/packages.sh; as_root() { \"\$@\"; }; patient_apt $case->[0]; echo \$?" ], '>&', \$output);
	like($output, $case->[1], "apt-get $case->[0] waits for the lock, and for nothing else");
}

{
	local $ENV{XDG_CACHE_HOME} = "$directory/bin/apt-get";
	IPC::Run::run([ qw(bash -c), 'scripts/fetch-postgres 19; echo $?' ], '>&', \$output);
	like($output, qr/Point XDG_CACHE_HOME .*\n1\n\z/, 'a cache that cannot be written is an error, and no reason to skip 19');
}

done_testing();

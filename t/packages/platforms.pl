# What other systems lack: glibc, as on Alpine, and GNU's tools, as on macOS.
use strict;
use warnings;

use Module::CoreList;
use PostgreSQL::Test::Utils;
use Test::More;

my $directory = PostgreSQL::Test::Utils::tempdir_short();
my ($sources, $headers, $tools) = map { "$directory/$_" } qw(source include bin);
mkdir or BAIL_OUT("could not make $_: $!") for $sources, $headers, $tools;
system_or_bail('sh', '-c', "tar --exclude=tmp_check --exclude=node_modules --exclude='*.o' --exclude='*.so' -cf - . | tar -C $sources -xf -");

# Of this system's headers, musl is shown only OpenSSL's.
my ($musl) = glob '/usr/lib/*-linux-musl';
system_or_bail(qw(cp -R), glob('/usr/include/openssl /usr/include/*/openssl'), $headers);
command_ok(
	[ qw(make -j2 -C), $sources, "PG_CONFIG=$ENV{PG_CONFIG}", 'CC=musl-gcc', "COPT=-Werror -I$headers -L$musl" ],
	'the source compiles and links against musl');
command_like([ qw(readelf -d), "$sources/snowflake.so" ], qr/NEEDED.*\[libc[.]so\]/, "and needs musl's library");

# original-awk is the one that macOS has.
for my $tool (qw(bash cat dirname original-awk paste sed sort tr))
{
	my ($path) = run_command([ 'sh', '-c', "command -v $tool" ]);
	symlink $path, "$tools/" . $tool =~ s/original-//r or BAIL_OUT("could not link $tool: $!");
}
for my $options ([], [qw(--core --partitions)], ['--uninstall'], [ '--to-extension', '--schema', ' "My IDs; &" ' ])
{
	my ($usual) = run_command([ 'scripts/sql-edition', @{$options} ]);
	local @ENV{qw(PATH POSIXLY_CORRECT BASH_COMPAT)} = ($tools, 1, '3.2');
	my $plain = join q{}, run_command([ 'scripts/sql-edition', @{$options} ]);

	ok($plain eq $usual && $plain =~ /END \$snowflake\$;\z/, "sql-edition @{$options} prints the same with POSIX tools alone");
}

my @modules = slurp_file('scripts/check-fleet') =~ /^use ([\w:]+)/mg;
is("@{[ grep { !Module::CoreList::is_core($_, undef, 5.028) } @modules ]}", q{}, "check-fleet's ${\ scalar @modules} modules come with Perl 5.28");

done_testing();

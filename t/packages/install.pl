# Each way to ship the extension installs it, away from the checkout.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

use JSON::PP qw(decode_json);

my $node = Snowflake::Node->create('main', empty => 1);
my $directory = PostgreSQL::Test::Utils::tempdir_short();
my @make = ('make', '-s', "PG_CONFIG=$ENV{PG_CONFIG}", 'COPT=-O0 -U_FORTIFY_SOURCE');

sub run_ok
{
	my ($place, @command) = @_;
	my $output;

	return ok(IPC::Run::run(\@command, '>&', \$output, init => sub { chdir $place or die "$place: $!\n" }), "@command[0, -1]")
	  || diag($output);
}

# Remove the extension from the server, install it again, and use it.
sub install_ok
{
	my ($source, $install) = @_;

	run_ok($ENV{TESTDIR}, @make, "DESTDIR=$ENV{STAGE}", 'uninstall');
	like($node->complaint('CREATE EXTENSION snowflake'), qr/snowflake.control|not available/, "$source: the server starts out without it");
	$install->();
	$node->add_database($source);
	is($node->sql(<<'SQL', $source), 't', "$source: the main job runs");
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
INSERT INTO orders DEFAULT VALUES RETURNING snowflake_to_timestamp(id) BETWEEN now() - interval '1s' AND clock_timestamp();
SQL
	run_ok($directory, 'snowflake_check_fleet', $node->connstr($source));
	return;
}

# A repository of the files under test, whether or not they are committed.
my $origin = "$directory/origin";
my @git = ('git', "--git-dir=$origin/.git", "--work-tree=$ENV{TESTDIR}");
run_ok($directory, qw(git init -q origin));
run_ok($ENV{TESTDIR}, @git, qw(add -A -- . :!tmp_check));
run_ok($ENV{TESTDIR}, @git, qw(-c user.name=test -c user.email= commit -q -m test));

run_ok($directory, qw(git clone -q), "file://$origin", 'clone');
install_ok('clone', sub { run_ok("$directory/clone", @make, "DESTDIR=$ENV{STAGE}", 'install') });

run_ok($directory, qw(git clone -q), "file://$origin", 'source');
run_ok($directory, qw(mkdir build));
install_ok('elsewhere', sub { run_ok("$directory/build", @make, '-f', "$directory/source/Makefile", "DESTDIR=$ENV{STAGE}", 'install') });

append_to_file("$directory/clone/src/sql/tools/api/partitions.sql", "COMMENT ON FUNCTION \@extschema\@.snowflake_partitions IS 'edited';\n");
install_ok('edited', sub { run_ok("$directory/clone", @make, "DESTDIR=$ENV{STAGE}", 'install') });
my $comment = "SELECT obj_description('snowflake_partitions'::regproc)";
is($node->sql("$comment; DROP EXTENSION snowflake CASCADE; CREATE EXTENSION snowflake VERSION '1.0'; ALTER EXTENSION snowflake UPDATE; $comment", 'edited'),
	"edited\nedited", 'an edit under src/sql/ reaches both scripts');
run_ok("$directory/clone", qw(git checkout -q .));
command_like([ qw(git -C), "$directory/clone", qw(status --porcelain --branch) ], qr/\A##.*\n\z/, 'and git ignores all that is built');

my $version = decode_json(slurp_file("$directory/clone/META.json"))->{version};
my $unpacked = "$directory/snowflake-$version";
run_ok("$directory/clone", @make, 'dist');
is(slurp_file("$directory/clone/snowflake-$version-sql-edition$_->[0].sql"), (run_command([ "$directory/clone/scripts/sql-edition", @{$_}[ 1 .. $#{$_} ] ]))[0] . "\n",
	"the installer sql-edition$_->[0] is written beside the archive")
  for [q{}], [ '-core', '--core' ];
ok(-s "$directory/clone/postgres-snowflake-$version.tgz", 'and so is the npm package');
run_ok($directory, qw(unzip -q), "clone/snowflake-$version.zip");
install_ok('archive', sub { run_ok($unpacked, @make, "DESTDIR=$ENV{STAGE}", 'install') });
{
	local $ENV{PGPORT} = $node->port;
	run_ok($unpacked, @make, 'installcheck');
}

my $called = slurp_file("$unpacked/sql/functions.sql");
is(join(q{ }, grep { $called !~ /\b$_\(/ } slurp_file("$unpacked/expected/contract.out") =~ /^(\w+)\(/mg), q{}, 'make installcheck calls every public function');

my $meta = decode_json(slurp_file("$unpacked/META.json"));
my $provided = $meta->{provides}{snowflake};
ok($meta->{$_}, "META.json has $_, which PGXN requires") for qw(name abstract version maintainer license provides meta-spec);
ok(-f "$unpacked/$provided->{$_}", "its $_ is in the archive") for qw(file docfile);
my ($sql_version) = slurp_file("$unpacked/$provided->{file}") =~ /default_version = '(.*)'/;
my ($debian_version) = slurp_file("$unpacked/debian/changelog") =~ /\((.*?)\)/;
like("$meta->{version} $provided->{version} $debian_version", qr/^(\Q$sql_version\E\.\d+) \1 \1$/, 'all versions agree');

is(join(q{ }, split /\n/, slurp_file("$unpacked/debian/pgversions")), '14 15 16 17 18 19', 'Debian builds for the supported majors');
is($meta->{prereqs}{runtime}{requires}{PostgreSQL}, '>= 14.0.0, < 20.0.0', 'and PGXN names the same');
my $refusal;
IPC::Run::run([ qw(cc -E -DPG_VERSION_NUM=200000), "$unpacked/src/compat.h" ], '>', '/dev/null', '2>', \$refusal);
like($refusal, qr/#error "snowflake supports PostgreSQL 14 to 19/, 'a later major stops the build, and says why');

{
	# Debian's own tools and servers, not the sandbox's.
	local %ENV = (PATH => '/usr/bin:/bin', map { $_ => $ENV{$_} } qw(HOME USER TMPDIR));
	run_ok($unpacked, qw(pg_buildext updatecontrol));
	run_ok($unpacked, qw(dpkg-buildpackage -b -uc));
}
my ($package) = glob "$directory/postgresql-" . $node->pg_version->major . "-snowflake_${version}_*.deb";
install_ok('deb', sub { run_ok($directory, 'dpkg-deb', '-x', $package // 'no package', $ENV{STAGE}) });

done_testing();

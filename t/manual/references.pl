# What the manual quotes or links to exists: messages with their SQLSTATEs, names, pages and headings.
use strict;
use warnings;

use File::Basename qw(dirname);
use List::Util qw(any uniq);
use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my %pages = map { $_ => slurp_file($_) } 'README.md', glob 'docs/*.md';
my $source = join q{}, map { slurp_file($_) } glob 'src/*.c src/*/*.c src/sql/*/*.sql src/sql/*/*/*.sql src/sql/*/*/*/*.sql';
my ($bin, $share) = split /\n/, (run_command([qw(pg_config --bindir --sharedir)]))[0];
my %sqlstates = map { /^(\w{5}) +\w +ERRCODE_(\w+) +(\w*)/ ? ($2 => $1, $3 => $1) : () } split /\n/, slurp_file("$share/errcodes.txt");
my @statements = grep { /\b(?:ereport|RAISE|errdetail)\b/ } split /;\n/, $source =~ s/''/'/gr =~ s/\\"/"/gr;

# The statements that have a message, in which "..." stands for anything.
sub raisers
{
	my ($message) = @_;
	my $pattern = join '.*', map { quotemeta } split / ?[.]{3} ?/, $message;

	return grep { /$pattern/ } @statements;
}

my $troubleshooting = $pages{'docs/troubleshooting.md'};
my %quoted = $troubleshooting =~ /`([^`]+)`\s\((\w{5})\)/g;
cmp_ok(scalar keys %quoted, '>', 20, 'the page quotes messages with their SQLSTATEs');
for my $message (sort keys %quoted)
{
	ok((any { $sqlstates{$_} eq $quoted{$message} } map { /ERRCODE(?:_| = ')(\w+)/g } raisers($message)), "$quoted{$message}: $message");
}

# In a build of another system, bin/ has only the scripts that start its programs.
my ($server) = map { slurp_file($_) } grep { -e } "$bin/../lib/foreign/bin/postgres", "$bin/postgres";
for my $message ($troubleshooting =~ /^(?:- `|ERROR:  |DETAIL:  )([^`\n]+)/mg)
{
	ok(raisers($message) || index($server, $message) >= 0, "it or PostgreSQL says: $message") unless $quoted{$message};
}

my $node = Snowflake::Node->create('main');
my @names = split /\n/, $node->sql(<<'SQL');
LOAD 'snowflake';
SELECT proname FROM pg_proc WHERE proname ~ '^snowflake_' UNION SELECT relname FROM pg_class WHERE relname ~ '^snowflake_'
UNION SELECT name FROM pg_settings WHERE name ~ '^snowflake'
SQL
my %exists = map { $_ => 1 } @names, $source =~ /\@extschema\@[.](\w+)/g, qw(snowflake_private snowflake_node snowflake_check_fleet);
my $hints = join q{}, map { /(?:errhint|HINT)(.*)/s } @statements;
my $prose = join "\n", $hints =~ s/snowflake_private[.]//gr, @pages{ grep { !/architecture|other-gen/ } keys %pages };
my @named = ($prose =~ /(?<![\w.])(snowflake_\w*[a-z])\b/g, $prose =~ /[`"](snowflake[.][a-z_]+)["` ]/g);
is(join(q{ }, uniq grep { !$exists{$_} } @named), q{}, 'pages and hints name only what exists');
is(join(q{ }, grep { !/_(?:internal|state)_/ && $pages{'docs/reference.md'} !~ /\b\Q$_\E\b/ } @names), q{}, 'and the reference names all that is public');

for my $page (sort(keys %pages), 'CHANGELOG.md')
{
	my @broken;

	for my $link (slurp_file($page) =~ /\]\(([^)]+)\)/g)
	{
		my ($path, $anchor) = split /#/, $link;
		my $target = $path ? dirname($page) . "/$path" : $page;

		push @broken, $link if !-e $target || $anchor && !any { $anchor eq lc(s/[^\w -]//gr) =~ tr/ /-/r } slurp_file($target) =~ /^#+ (.*)/mg;
	}
	is("@broken", q{}, "$page has no broken link");
}

done_testing();

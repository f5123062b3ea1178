# The npm package works from its archive in an empty project, and agrees with the script and with both editions.
use strict;
use warnings;

use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example);
use Snowflake::Node;
use Test::More;

my $project = PostgreSQL::Test::Utils::tempdir_short();
my $version = decode_json(slurp_file('META.json'))->{version};

# The exit status, and what the command prints on each stream.
sub in_project
{
	my ($input, @command) = @_;
	my ($output, $errors);

	IPC::Run::run(\@command, '<', \$input, '>', \$output, '2>', \$errors, init => sub { chdir $project or die "$project: $!\n" });
	return ($? >> 8, $output, $errors);
}

sub output_of
{
	my @command = @_;
	my ($status, $output, $errors) = in_project(@command);

	return $status == 0 ? $output : "FAILED: $output$errors";
}

append_to_file("$project/package.json", '{"private": true}');
unlike(output_of(q{}, "$ENV{TESTDIR}/clients/js/pack"), qr/\AFAILED/, 'it is packed') or BAIL_OUT('there is no package');
unlike(output_of(q{}, qw(npm install --offline), "./postgres-snowflake-$version.tgz"), qr/\AFAILED/, "its archive of version $version installs offline");
is(join(q{ }, map { s{.*/}{}r } glob "$project/node_modules/*"), 'postgres-snowflake', 'with no dependency');

my $use = 'console.log(Object.keys(ids).sort().join(), ids.toTimestamp("175928847299117063", { epoch: "discord" }))';
my $result = "decode,fromCode,fromTimestamp,toCode,toTimestamp 2016-04-30T11:18:25.796Z\n";
is(output_of(qq{import * as ids from "postgres-snowflake"; $use}, qw(node --input-type=module)), $result, 'it is an ES module');
is(output_of(qq{const ids = require("postgres-snowflake"); $use}, qw(node --no-experimental-require-module)), $result, 'and works through require');

for my $flags ([], ['--core'], [qw(--partitions --core)], ['--partitions'], ['--uninstall'], [ '--to-extension', '--schema', ' "My IDs; &%s @schema@" ' ],
	[qw(--core --schema=Snowflake)], [qw(--core --schema "public")], [ '--core', '--schema', "\xc3\x89t\xc3\xa9" ], ['-h'])
{
	my $expected = output_of(q{}, "$ENV{TESTDIR}/scripts/sql-edition", @{$flags}) =~ s{(?<=Usage: )scripts/sql-edition}{npx postgres-snowflake}r;

	ok(output_of(q{}, qw(npx --offline postgres-snowflake), @{$flags}) eq $expected && $expected !~ /\AFAILED/, "npx prints what the script does: @{$flags}");
}
like(join(q{|}, in_project(q{}, qw(sh -c), 'node_modules/.bin/postgres-snowflake >/dev/full')), qr/\A2\|\|error: ENOSPC/, 'a write that fails is an error');
for my $flags (['--schema'], [qw(--schema --core)], ['--other'], ['core'], [qw(--core --uninstall)], [qw(--partitions --uninstall)],
	map { [ '--schema', $_ ] } q{a'b}, 'a$b', 'a"b', "a\nb", 'pg_x', 'Snowflake_Node', q{ }, 'x' x 64)
{
	like(join(q{|}, in_project(q{}, "$project/node_modules/.bin/postgres-snowflake", @{$flags})), qr/\A2\|\|error: /, 'it refuses ' . "@{$flags}" =~ s/\n/ /r);
}

my @refused = (
	[ 'toTimestamp(2 ** 53)', 'may have been rounded' ], [ 'toCode(JSON.parse("2138171874117423105"), key)', 'may have been rounded' ],
	(map { [ "decode($_)", 'is no ID' ] } '-1', '1.5', 'NaN', '""', '"1e3"', '"0x10"', '2n ** 63n', 'null', 'undefined', '[1]', '"9".repeat(1e7)'),
	[ 'decode(2n ** 53n, { layout: "41/4/8" })', 'is no ID' ], [ 'decode(2n ** 62n, { layout: "60/0/3" })', 'too late' ],
	(map { [ "decode(1, $_)", 'no format' ] } '0', 'null', 'new Date()', '{ epoch: "twitter", layuot: "41/4/8" }', 'Promise.resolve({})', '[{ epoch: 0 }]'),
	[ 'decode(1, { epoch: 1420070400 })', 'like seconds' ], [ 'decode(1, { epoch: "x".repeat(257) })', 'at most 256' ],
	(map { [ "fromTimestamp($_)", 'is no time' ] } 'new Date(NaN)', 'undefined', 'NaN', 'Infinity', '1556712000123456', '"2019-02-30"'),
	[ 'decode(1, { epoch: 1420070400000.5 })', 'whole millisecond' ],
	(map { [ "toCode(1, $_)", 'Invalid key' ] } '"secret"', 'undefined', 'Buffer.alloc(24)', 'Buffer.from(key.toString("hex"))'),
	(map { [ "fromCode('x', key, $_)", 'Invalid prefix' ] } '"Ord"', '"a".repeat(33)', 'null'));
my $prelude = 'const { decode, fromCode, fromTimestamp, toCode, toTimestamp } = require("postgres-snowflake"), key = Buffer.alloc(16, 200);';
my @messages = split /\n/, output_of(join("\n", $prelude, map { "try { console.log($_->[0]) } catch (error) { console.log(error.message) }" } @refused), 'node');
like(shift @messages, qr/\Q$_->[1]\E/, "refused: $_->[0]") for @refused;
is(output_of("$prelude " . <<'JS', 'node'), "1 1 1 1\n", 'a value gives the same result in each form that people have it');
const kinds = (values) => new Set(values.map(String)).size;
console.log(
  kinds([new Date(1556712000124), 1556712000123.456, 1556712000123.5, "1556712000124", "2019-05-01T12:00:00.123456Z", "2019-05-01 14:00:00.124+02"].map((time) => fromTimestamp(time))),
  kinds([9007199254740991, 9007199254740991n, "9007199254740991", " +9007199254740991\n"].map((id) => toCode(id, key))),
  kinds([key, new Uint8Array(key), key.toString("hex"), `\\x${key.toString("hex").toUpperCase()}\n`].map((same) => toCode(1, same))),
  kinds([new Date(1420070400000), 1420070400000, 1420070400000n, "Discord"].map((epoch) => toTimestamp(0, { epoch })).concat(toTimestamp(0, "discord"))));
JS

# Questions in SQL with their answers, which answers.cjs puts to the package too.  An error is an answer.
my $node = Snowflake::Node->create('main', empty => 1);
my %installs = (extension => 'CREATE EXTENSION snowflake;', $node->pg_version >= 15 ? (sql => output_of(q{}, qw(npx --offline postgres-snowflake --core))) : ());
for my $edition (sort keys %installs)
{
	$node->sql("CREATE DATABASE $edition");
	my $answers = $node->sql("$installs{$edition} CREATE EXTENSION pgcrypto;" . slurp_file('clients/js/test/questions.sql'), $edition);

	like(output_of($answers, qw(node -e), slurp_file('clients/js/test/answers.cjs')), qr/\A(?:\w+: \d{3,} agree\n){4}errors: \d{2,} agree\n\z/,
		"$edition: random IDs, formats, times and codes give the same results");

	$node->sql("SELECT snowflake_setup(1, layout => '41/4/8')", $edition);
	my ($status, $id) = split /\n/, $node->sql('SELECT to_json(s) FROM snowflake_status s; SELECT snowflake_id()', $edition);
	my $stand_ins = qq{const pool = { query: async () => ({ rows: [$status] }) }, id = $id, key = Buffer.alloc(32);\n};
	is(output_of($stand_ins . example('docs/applications.md', 'js', 'The npm package')
			  . 'console.log(Math.abs(Date.now() - createdAt) < 6e5, nodeId, lowestOfLastHour < id, sameId)', qw(node --input-type=module)),
		"true 1 true ${id}n\n", "$edition: the manual's example gives the true time in the small layout");
}

# A program's own compiler finds the types, for either kind of module, and without those of Node.js.
my $typescript = decode_json(slurp_file('clients/js/package.json'))->{devDependencies}{typescript};
append_to_file("$project/use.$_", <<'TS') for qw(mts cts);
import { decode, type Format, fromCode } from "postgres-snowflake";
const format: Format = { epoch: new Date(), layout: "41/4/8" };
export const time: Date = decode(1n, format).createdAt;
// @ts-expect-error a code may be wrong
export const id: bigint = fromCode("x", new Uint8Array(16));
TS
output_of(q{}, qw(npm install --ignore-scripts), "typescript\@$typescript");
is(output_of(q{}, qw(npx --offline tsc --strict --noEmit --module node16 --target es2022 use.mts use.cts)), q{}, 'its types check');

done_testing();

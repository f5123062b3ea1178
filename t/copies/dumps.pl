# A dump carries the record and the mark to a server with no epoch set.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

# The source's clock is an hour ahead of the target's.
my $source = Snowflake::Node->create('source', clock => '+1h', empty => 1, conf => "snowflake.epoch = 'sonyflake'");
my $target = Snowflake::Node->create('target', empty => 1);
my $directory = PostgreSQL::Test::Utils::tempdir();

$_->sql('CREATE ROLE owner LOGIN; CREATE ROLE reader LOGIN IN ROLE pg_read_all_data') for $source, $target;
$source->sql('CREATE DATABASE shop OWNER owner');
$source->sql(<<'SQL', 'shop');
SET ROLE owner;
CREATE SCHEMA "My App";
CREATE EXTENSION snowflake SCHEMA "My App";
CREATE TABLE "My App".t (id bigint PRIMARY KEY DEFAULT "My App".snowflake_nextval()
	CHECK ("My App".snowflake_to_timestamp(id, 'sonyflake') > '2020-01-01'));
INSERT INTO "My App".t SELECT FROM generate_series(1, 1000);
SQL

my $path = 'SET search_path = "My App";';
my $newest = "$path SELECT max(id), snowflake_to_timestamp(max(id)) FROM t";
my $expected = $source->sql($newest, 'shop');
my $copies = 0;

sub restore_ok
{
	my ($kind, $dumper, $restorer, @options) = @_;
	my $database = 'copy' . ++$copies;
	my $file = "$directory/$database";
	my $name = "$kind dump by $dumper, restored by $restorer";
	my @connection = ('-d', $target->connstr($database) . " user=$restorer");

	$target->sql("CREATE DATABASE $database OWNER owner");
	$target->sql('SET ROLE owner; CREATE SCHEMA "My App"; CREATE EXTENSION snowflake SCHEMA "My App"', $database) if $kind eq 'schema';
	command_ok([ 'pg_dump', '--no-sync', @options, '-f', $file, '-d', $source->connstr('shop') . " user=$dumper" ], "$name: dumped");

	my %restore = (
		plain => [ qw(psql -X -q -1 -v ON_ERROR_STOP=1 -f), $file ],
		custom => [ qw(pg_restore -e), $file ],
		parallel => [ qw(pg_restore -e -j 3), $file ],
		schema => [ qw(pg_restore -e -n), 'My App', $file ]);
	my ($program, @arguments) = @{ $restore{$kind} };
	command_ok([ $program, @connection, @arguments ], "$name: restored");

	$target->set_clock('+0');
	is($target->sql($newest, $database), $expected, "$name: old IDs decode as before");
	like($target->complaint("$path SELECT snowflake_nextval()", $database), qr/55P03: .*this database's IDs/s, "$name: a clock behind is refused");
	$target->set_clock('+2h');
	is($target->sql("$path SELECT snowflake_nextval() > max(id) FROM t", $database), 't', "$name: new IDs are greater");
	return;
}

for my $role (qw(postgres owner))
{
	restore_ok('plain', $role, $role);
	restore_ok('custom', $role, $role, '-Fc');
	restore_ok('parallel', $role, $role, qw(-Fd -j 3));
	restore_ok('schema', $role, $role, '-Fc', '-n', '"My App"');
}
restore_ok('plain', 'reader', 'owner');

sub copy_as
{
	my ($role, $from, $to) = @_;
	my ($dump) = run_command([ qw(pg_dump --no-comments -d), $source->connstr($from) . " user=$role" ]);

	return $target->complaint($dump, $to, connstr => $target->connstr($to) . " user=$role");
}

my $epoch = 'SELECT snowflake_to_timestamp(0)::date';
my $guest = 'CREATE ROLE "a guest" LOGIN; CREATE DATABASE lodging; GRANT CREATE ON DATABASE lodging TO "a guest"';
for my $node ($source, $target)
{
	$node->sql($guest);
	$node->sql('GRANT CREATE ON SCHEMA public TO "a guest"', 'lodging');
}
$source->sql(q{SET ROLE "a guest"; CREATE EXTENSION snowflake; RESET ROLE; SET snowflake.epoch = 'discord'; SELECT snowflake_id()}, 'lodging');
unlike(copy_as(q{'a guest'}, 'lodging', 'lodging'), qr/ERROR/, 'the role that installed the extension restores a database that it does not own');
is($target->sql($epoch, 'lodging'), '2015-01-01', 'with its record');

$source->sql('REASSIGN OWNED BY "a guest" TO postgres; DROP OWNED BY "a guest"; DROP ROLE "a guest"', 'lodging');
$target->sql('CREATE DATABASE vacated');
unlike(copy_as('postgres', 'lodging', 'vacated'), qr/ERROR/, 'and dumps still restore once that role is dropped');

# pg_dump reads the epoch, then the layout.  This is what it saves if the first ID comes in between.
my $setval = "SELECT format('SELECT setval(%L, %s);', 'snowflake_state_FIELD', last_value) FROM snowflake_state_FIELD";
$_->add_database('torn') for $source, $target;
$target->sql($source->sql($setval =~ s/FIELD/epoch/gr, 'torn'), 'torn');
$source->id('torn');
$target->sql($source->sql($setval =~ s/FIELD/layout/gr, 'torn'), 'torn');
is($target->status('problem, format_recorded', 'torn'), '|f', 'a dump that raced the first ID restores as a database with no record');

done_testing();

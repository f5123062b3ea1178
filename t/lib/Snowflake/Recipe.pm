# One framework's recipe from docs/frameworks.md, in a folder and a database of its own, and the checks that all pass.
#
# Each test adds a table "lines" (id, order_id, item), whose key is declared as the manual declares that of "orders".
package Snowflake::Recipe;

use strict;
use warnings;

use Carp qw(croak);
use File::Basename qw(dirname);
use File::Path qw(make_path);
use IPC::Run;
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Snowflake::Manual qw(example examples);
use Snowflake::Node;
use Test::More;

my $page = 'docs/frameworks.md';

# Its log has the plan of each statement.
sub create_node
{
	my ($conf) = @_;
	my $node = Snowflake::Node->create('main', empty => 1, real_clock => 1, conf => <<'CONF' . ($conf // q{}));
session_preload_libraries = 'auto_explain'
auto_explain.log_min_duration = 0
CONF
	$node->sql('CREATE ROLE shop LOGIN');
	return $node;
}

# Takes name, heading and language, and optionally table, lines and port.  Takes a node too, unless the database is
# inside the application.
sub new
{
	my ($class, %given) = @_;
	my $self = bless { table => 'orders', lines => 'lines', folder => "$ENV{TESTDIR}/t/clients/$given{name}", %given }, $class;

	make_path($self->{folder});
	$self->take($given{heading});
	$self->{node}->sql("CREATE DATABASE $self->{name} OWNER shop") if $self->{node};
	return $self;
}

# The same for Node.js, with the file that the manual gives all such recipes.
sub for_javascript
{
	my ($class, %given) = @_;
	my $self = $class->new(language => 'js', %given);

	$self->take('Node.js');
	$self->take($given{heading}, 'ts');
	return $self;
}

# An example that starts by naming a file is written there, and the others are kept as snippets.
sub take
{
	my ($self, $heading, $language) = @_;

	for my $example (examples($page, $language // $self->{language}, $heading))
	{
		if ($example =~ m{\A(?:\#|//) (\S+)}) { $self->add_file($1, $example) }
		else                                   { push @{ $self->{snippets} }, $example }
	}
	return;
}

sub add_file
{
	my ($self, $name, $content) = @_;

	make_path(dirname("$self->{folder}/$name"));
	append_to_file("$self->{folder}/$name", $content);
	return;
}

# The part of one of its files that a pattern captures.
sub quote
{
	my ($self, $name, $pattern) = @_;

	return (slurp_file("$self->{folder}/$name") =~ $pattern)[0] // croak "$name has nothing like $pattern";
}

# The program for usage_ok, from code that sets one, many and newest.
sub add_javascript_usage
{
	my ($self, $name, $code) = @_;

	return $self->add_file($name, qq{const items = Array(5000).fill("milk");\n$code} . <<'JS');
console.log([one, ...many].map((row) => row.id).join(" "));
console.log(newest.map((row) => row.id).join(" "));
process.stdout.write("", () => process.exit());
JS
}

# The program for deletes_ok, from code that defines insert(items), load[way]() and remove(id).
sub add_javascript_application
{
	my ($self, $name, $code) = @_;

	return $self->add_file($name, $code . <<'JS');
import { createInterface } from "node:readline";
const requests = {
  insert: async (...items) => void (await insert(items)),
  remove: async (way, item) => void (await remove((await load[way]()).find((line) => line.item === item).id)),
  send: (way) => load[way](),
  delete: async (id) => void (await remove(JSON.parse(id))),
  sql: (...words) => query(words.join(" ")),
};
for await (const request of createInterface({ input: process.stdin })) {
  const [verb, ...words] = request.split(" ");
  console.log(JSON.stringify((await requests[verb](...words)) ?? null));
}
process.exit();
JS
}

sub sql
{
	my ($self, $sql) = @_;

	return decode_json('[' . $self->ask("sql $sql") . ']')->[0] if !$self->{node};
	return $self->{node}->sql("SET ROLE shop; SET search_path = public, snowflake; $sql", $self->{name});
}

sub install_in_own_schema
{
	my ($self) = @_;

	return $self->sql(example($page, 'pgsql', 'A schema of its own'));
}

sub readme_tables
{
	my $orders = example('README.md', 'sql', 'Your first table') =~ s/\n.*//sr;

	return $orders . $orders =~ s/orders/lines/r =~ s/item/order_id bigint REFERENCES orders, item/r;
}

# Starts a command in the folder, as the database's owner.  npm asks no registry, and Prisma reports to nobody.
sub start
{
	my ($self, $command, @redirections) = @_;
	my $node = $self->{node};
	my ($host, $port) = $node ? ($node->host, $self->{port} // $node->port) : ($self->{folder}, 1);

	local @ENV{qw(PGHOST PGPORT PGUSER PGDATABASE HOME)} = ($host, $port, 'shop', $self->{name}, $self->{folder});
	local $ENV{DATABASE_URL} = "postgresql://shop\@/$self->{name}?host=$host&port=$port";
	delete $ENV{DATABASE_URL} if $self->{language} ne 'js';    # Rails would prefer it to database.yml.
	local @ENV{qw(npm_config_offline npm_config_update_notifier CHECKPOINT_DISABLE)} = qw(true false 1);
	return IPC::Run::start($command, @redirections,
		init => sub { chdir $self->{folder} or die "$self->{folder}: $!\n" }, IPC::Run::timeout(180));
}

# What a command prints on either stream.
sub output
{
	my ($self, @command) = @_;
	my $output = q{};

	return $self->start(\@command, '<', \undef, '>&', \$output)->finish ? $output : "FAILED: $output";
}

sub run_ok
{
	my ($self, @command) = @_;

	return unlike($self->output(@command), qr/\AFAILED/, "$self->{name}: " . join q{ }, map { s{.*/}{}r } @command);
}

# The command inserts a row and a batch of 5,000, and prints the IDs that it was given and then the newest three.
sub usage_ok
{
	my ($self, $batches, @command) = @_;
	my ($name, $table) = @{$self}{qw(name table)};
	my $ids = "SELECT string_agg(id::text, ' ') FROM (SELECT id FROM $table WHERE item <> 'old' ORDER BY id";

	$self->sql("INSERT INTO $table (id, item) SELECT n, 'old' FROM generate_series(1, 5000) n; ANALYZE $table");
	my $offset = -s $self->{node}->logfile;
	my $output = $self->output(@command);
	my $plans = slurp_file($self->{node}->logfile, $offset);

	is($self->sql("SELECT count(*) FROM $table WHERE id > 1e18"), 5001, "$name: the rows have Snowflake IDs");
	ok($output eq $self->sql("$ids) s; $ids DESC LIMIT 3) s") . "\n", "$name: it got them back exactly, and the newest first")
	  or diag(substr $output, -2000);
	is(scalar(() = $plans =~ /Insert on $table /g), 1 + $batches, "$name: the batch took $batches INSERT");
	like($plans, qr/Limit .*\n\s+->  Index Scan Backward using \S+ on $table/, "$name: the newest came from the key");
	return;
}

sub clean_up_ok
{
	my ($self, @command) = @_;
	my $highest = $self->sql("SELECT max(id) FROM $self->{table}");
	my $state = 'SELECT format, format_recorded, problem FROM snowflake_status';
	my $before = $self->sql($state);

	$self->run_ok(@command);
	is($self->sql("$state; INSERT INTO $self->{table} (item) VALUES ('new'); SELECT count(*), min(id) > $highest FROM $self->{table}"),
		"$before\n1|t", "$self->{name}: its clean-up empties the table, and leaves the generator alone");
	return;
}

# Empties the tables and changes the layout, for which the extension wants a superuser.
sub start_over
{
	my ($self, $layout) = @_;

	return $self->sql("TRUNCATE $self->{table}, $self->{lines}; RESET ROLE; "
		  . "SELECT snowflake_reset(forget_format => true); SELECT snowflake_setup(layout => '$layout')");
}

# Sends the running application a line, and returns the line that it answers with.
sub ask
{
	my ($self, $request) = @_;
	my $application = $self->{application};

	@{$application}{qw(in out)} = ("$request\n", q{});
	$application->{run}->pump while $application->{out} !~ /\n\z/ && $application->{run}->pumpable;
	croak "$self->{name} ended: $application->{errors}" if !chomp $application->{out};
	return $application->{out};
}

# The ID that a page would send back for one of the lines in a JSON text.
sub id_in_browser
{
	my ($json, $item) = @_;
	my $script = 'JSON.stringify(JSON.parse(fs.readFileSync(0)).find((line) => line.item === process.argv[1]).id)';

	IPC::Run::run([ qw(node -p), $script, $item ], '<', \$json, '>', \my $id) or croak "JavaScript could not read: $json";
	return $id =~ s/\n//r;
}

# Loads a line in one way, and deletes it by the ID that came with it.  A number that is too large for JavaScript is
# rounded to an even one, so the line is one whose ID is odd.
sub deletes_one_ok
{
	my ($self, $layout, $way) = @_;
	my $items = "SELECT item FROM $self->{lines}";
	my @before = split /\n/, $self->sql($items);
	my $item = $self->sql("$items WHERE id % 2 = 1 ORDER BY id LIMIT 1") || croak 'no line has an odd ID';

	if   ($way =~ /(\w+) in a browser/) { $self->ask('delete ' . id_in_browser($self->ask("send $1"), $item)) }
	else                                { $self->ask("remove $way $item") }

	my %remains = map { $_ => 1 } split /\n/, $self->sql($items);
	return is(join(q{ }, grep { !$remains{$_} } @before), $item, "$self->{name}, $layout: an ID from $way deletes its own row alone");
}

# In both layouts, an application inserts a batch of lines and deletes one for each way of loading them, such as
# "relation" or "json in a browser".  The command answers each of these requests with one line:
#
#   insert ITEM...    inserts an order with these lines
#   remove WAY ITEM   loads the lines, and deletes by the ID of the one with that item
#   send WAY          loads the lines, and prints the JSON that a browser would get
#   delete JSON       deletes by an ID that a browser sent back
#   sql STATEMENT     prints its rows as a JSON string; only if the database is inside the application
sub deletes_ok
{
	my ($self, $ways, @command) = @_;
	my $application = $self->{application} = { in => q{}, out => q{}, errors => q{} };

	$application->{run} = $self->start(\@command, '<', \$application->{in}, '>', \$application->{out}, '2>', \$application->{errors});
	for my $layout (qw(41/4/8 41/10/12))
	{
		$self->start_over($layout);
		$self->ask(join q{ }, 'insert', map { "line$_" } 1 .. 200);
		is($self->sql("SELECT count(*) FROM $self->{lines} WHERE length(id::text) = " . ($layout eq '41/4/8' ? 16 : 19)),
			200, "$self->{name}, $layout: a batch of lines has IDs of that layout");
		$self->deletes_one_ok($layout, $_) for @{$ways};
	}
	$application->{run}->finish or croak "$self->{name} failed: $application->{errors}";
	return;
}

sub every_way { return [ 'relation', 'json', 'relation in a browser', 'json in a browser' ] }

1;

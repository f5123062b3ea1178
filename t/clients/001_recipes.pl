# The recipes of docs/frameworks.md, against a real server.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Bouncer qw(start_bouncer);
use Snowflake::Manual qw(example examples);
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main');
my $directory = "$ENV{TESTDIR}/t/clients";

# Each program prints the IDs that it was given, then those that it found.
# Between the two halves of its recipe it adds an old row, which it must not find.
my $old_row = "INSERT INTO %s VALUES (snowflake_compose(now() - interval '1 day', 1, 0), 'old')";

sub program_output
{
	my ($file, $source, $database, $port) = @_;
	my %interpreter = (py => '/usr/bin/python3', rb => '/usr/bin/ruby', mjs => 'node');
	my ($output, $errors);

	local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $port // $node->port, $database);
	append_to_file("$directory/$file", $source);
	ok(IPC::Run::run([ $interpreter{ $file =~ s/.*\.//r }, "$directory/$file" ], '>', \$output, '2>', \$errors), "$file runs")
	  or diag($errors);
	return $output;
}

sub recipe_ok
{
	my (%recipe) = @_;
	my ($define, $use) = examples('docs/frameworks.md', @recipe{qw(language heading)});
	my $table = $recipe{table} // 'orders';
	my $database = $recipe{file} =~ s/\..*//r;
	my $source = join "\n", $recipe{before} // q{}, $define, sprintf($recipe{between}, sprintf $old_row, $table), $use, $recipe{after};

	# An odd node in the low bits, so that any rounding changes the ID.
	$node->add_database($database);
	$node->sql("ALTER DATABASE $database SET snowflake.layout = 'time=41, sequence=12, node=10'");
	my $output = program_output($recipe{file}, $source, $database, $recipe{port});
	my $stored = $node->sql("SELECT string_agg(id::text, ' ' ORDER BY id) FROM $table WHERE item <> 'old'", $database);

	like($stored, qr/^\d{19} \d{19} \d{19}$/, "$database: three rows have Snowflake IDs");
	is($output, "$stored\n$stored\n", "$database: it got them back exactly, and found them by time");
	return;
}

my $print_python = "print(one.id, *[o.id for o in many])\nprint(*sorted(o.id for o in recent))\n";
recipe_ok(
	heading => 'Django',
	language => 'python',
	file => 'with_django.py',
	table => 'shop_order',
	before => <<'PYTHON',
import django
from django.apps import AppConfig
from django.conf import settings
from django.db import connection
from django.db.migrations.state import ProjectState

class Shop(AppConfig):
    name, label = "__main__", "shop"

settings.configure(USE_TZ=True, INSTALLED_APPS=["__main__.Shop"],
                   DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "with_django"}})
django.setup()
PYTHON
	between => <<'PYTHON',
with connection.schema_editor() as editor:
    Migration("0001_initial", "shop").apply(ProjectState(), editor)
connection.cursor().execute("%s")
PYTHON
	after => $print_python);

recipe_ok(
	heading => 'SQLAlchemy',
	language => 'python',
	file => 'with_sqlalchemy.py',
	before => qq{import sqlalchemy\nengine = sqlalchemy.create_engine("postgresql+psycopg2://")},
	between => qq{with engine.begin() as connection:\n    connection.execute(sqlalchemy.text("%s"))},
	after => $print_python);

my $connect_ruby = <<'RUBY';
require "active_record"
ActiveRecord::Base.establish_connection(adapter: "postgresql")
ActiveRecord::Migration.verbose = false
connection = ActiveRecord::Base.connection
RUBY
recipe_ok(
	heading => 'ActiveRecord',
	language => 'ruby',
	file => 'with_activerecord.rb',
	before => $connect_ruby,
	between => 'connection.execute("%s")',
	after => qq{puts [one.id, *many.rows.flatten].join(" ")\nputs recent.ids.sort.join(" ")});

mkdir "$directory/fixtures" or BAIL_OUT("could not create a directory: $!");
append_to_file("$directory/fixtures/$_.yml", "tea:\n  item: tea\n") for qw(orders relics);
$node->sql("CREATE TABLE relics (id serial PRIMARY KEY, item text); SELECT snowflake_convert('relics')", 'with_activerecord');
like(
	program_output('fixtures.rb', $connect_ruby . <<'RUBY', 'with_activerecord'),
require "active_record/fixtures"
class Order < ActiveRecord::Base; end
class Relic < ActiveRecord::Base; end
ActiveRecord::FixtureSet.create_fixtures(File.join(__dir__, "fixtures"), %w[orders relics])
[Order, Relic].each do |model|
  id = model.create!.id
  connection.reset_pk_sequence!(model.table_name)
  puts "#{model.count} #{id > 10**18} #{model.create!.id > id}"
end
ActiveRecord::SchemaDumper.dump(connection, $stdout)
RUBY
	qr/\A(?:2 true true\n){2}.*enable_extension "snowflake".*"orders", id: :bigint, default: -> \{ "snowflake_id\(\)" \}/s,
	'fixtures, reset_pk_sequence! and schema.rb work, also on a converted table');

my %node_postgres = (
	heading => 'node-postgres',
	language => 'js',
	between => 'await pool.query("%s");',
	after => <<'JS');
console.log(...[...one.rows, ...many.rows].map((row) => row.id));
console.log(...recent.rows.map((row) => row.id).sort());
await pool.end();
JS
recipe_ok(%node_postgres, file => 'with_node.mjs');

$node->add_database('small');
$node->sql("ALTER DATABASE small SET snowflake.layout = '41/4/8'");
my $parse_json = <<'JS';
import pg from "pg";
const pool = new pg.Pool();
const { rows } = await pool.query(`
  SELECT id::text, doc::text AS plain, snowflake_json_safe(doc)::text AS safe
  FROM (SELECT snowflake_nextval() AS id FROM generate_series(1, 1000)
        UNION ALL SELECT snowflake_compose(exhausted_at - interval '1 ms', 15, 255) FROM snowflake_status) AS ids,
       jsonb_build_object('id', id) AS doc`);
const intact = (column) => rows.filter((row) => String(JSON.parse(row[column]).id) === row.id).length;
console.log(intact("plain"), intact("safe"));
await pool.end();
JS
like(program_output('json_default.mjs', $parse_json, 'postgres'), qr/^\d{1,2} 1001$/, 'JSON.parse damages plain IDs, and none that went through snowflake_json_safe');
is(program_output('json_small.mjs', $parse_json, 'small'), "1001 1001\n", 'nor any of layout 41/4/8, up to its last');

my $bouncer_port = start_bouncer($node);
recipe_ok(%node_postgres, file => 'with_pgbouncer.mjs', port => $bouncer_port);

done_testing();

# The recipe for ActiveRecord.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Recipe;
use Test::More;

my $rails = Snowflake::Recipe->new(node => Snowflake::Recipe::create_node(), name => 'rails', heading => 'ActiveRecord', language => 'ruby');
my @ruby = qw(/usr/bin/ruby -r./connect);
$rails->add_file('connect.rb', <<'RUBY');
require "active_record"
require "active_record/fixtures"
ActiveRecord::Base.establish_connection(adapter: "postgresql")
ActiveRecord::Migration.verbose = false
class Order < ActiveRecord::Base; end
class Relic < ActiveRecord::Base; end
def connection = ActiveRecord::Base.connection
RUBY
$rails->add_file('migrate.rb', 'ActiveRecord::MigrationContext.new("migrate", ActiveRecord::SchemaMigration).migrate');
$rails->add_file('dump.rb', 'ActiveRecord::SchemaDumper.dump(connection, $stdout)');
$rails->add_file('clean.rb', 'connection.truncate_tables(*connection.tables)');
$rails->add_file('use.rb', qq{items = ["milk"] * 5000\n$rails->{usage}} . <<'RUBY');
puts [one.id, *many.rows.flatten].join(" ")
puts newest.map(&:id).join(" ")
RUBY

$rails->run_ok(@ruby, 'migrate.rb');
my $schema = $rails->output(@ruby, 'dump.rb');
like($schema, qr/enable_extension "snowflake".*"orders", id: :bigint, default: -> \{ "snowflake_id\(\)" \}/s, 'schema.rb has the extension and the default');
$rails->add_file('schema.rb', $schema);
$rails->run_ok(@ruby, 'schema.rb');
is($rails->output(@ruby, 'dump.rb'), $schema, 'and loads with no drift');
$rails->usage_ok(1, @ruby, 'use.rb');
$rails->clean_up_ok(@ruby, 'clean.rb');

$rails->add_file("fixtures/$_.yml", "tea:\n  item: tea\n") for qw(orders relics);
$rails->sql("CREATE TABLE relics (id serial PRIMARY KEY, item text); SELECT snowflake_convert('relics')");
is($rails->output(@ruby, '-e', <<'RUBY'), "2 true true\n" x 2, 'fixtures and reset_pk_sequence! work, also on a converted table');
ActiveRecord::FixtureSet.create_fixtures("fixtures", %w[orders relics])
[Order, Relic].each do |model|
  id = model.create!.id
  connection.reset_pk_sequence!(model.table_name)
  puts "#{model.count} #{id > 10**18} #{model.create!.id > id}"
end
RUBY

done_testing();

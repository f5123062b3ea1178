# The recipes for Rails, on both editions, from an empty database.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Recipe;
use Test::More;

my $node = Snowflake::Recipe::create_node();
my @ruby = qw(/usr/bin/ruby -r./config/environment);
my @rake = qw(/usr/bin/ruby -rrake -e Rake.application.run);
$node->sql('ALTER ROLE shop CREATEDB');

sub new_application
{
	my ($name, $schema_format) = @_;
	my $rails = Snowflake::Recipe->new(node => $node, name => $name, heading => 'Rails', language => 'ruby');
	my $key = $rails->quote('db/migrate/2_create_orders.rb', qr/:orders, (.*) do/);

	$rails->add_file('config/database.yml', join q{}, map { "$_->[0]: { adapter: postgresql, database: $name$_->[1] }\n" } [ development => q{} ], [ test => '_test' ]);
	$rails->add_file('config/application.rb', <<"RUBY");
require "rails"
require "active_record/railtie"
require "action_controller/railtie"
class Shop < Rails::Application
  config.root = Dir.pwd
  config.eager_load = false
  config.active_record.schema_format = :$schema_format
end
RUBY
	$rails->add_file('config/environment.rb', <<'RUBY');
require "./config/application"
Rails.application.initialize!
class Order < ActiveRecord::Base; has_many :lines; end
class Line < ActiveRecord::Base; end
class Relic < ActiveRecord::Base; end
def connection = ActiveRecord::Base.connection
RUBY
	$rails->add_file('Rakefile', qq{require "./config/application"\nRails.application.load_tasks\n});
	$rails->add_file('clean.rb', 'connection.truncate_tables(*connection.tables)');
	$rails->add_file('use.rb', <<'RUBY');
one = Order.create!(item: "tea")
many = Order.insert_all([{ item: "milk" }] * 5000)
puts [one.id, *many.rows.flatten].join(" ")
puts Order.order(id: :desc).limit(3).map(&:id).join(" ")
RUBY
	$rails->add_file('db/migrate/3_create_lines.rb', <<"RUBY");
class CreateLines < ActiveRecord::Migration[6.1]
  def change
    create_table :lines, $key do |t|
      t.references :order, foreign_key: true
      t.text :item
    end
  end
end
RUBY
	$rails->add_file('shop.rb', <<'RUBY');
LOAD = {
  "relation" => -> { Order.includes(:lines).first.lines },
  "json" => -> { Line.pick(Arel.sql("jsonb_agg(lines)")) }
}
class LinesController < ActionController::API
  def index = render(json: LOAD[params[:way]].call)
end

def answer(request)
  case request.split
  in ["insert", *items]
    order = Order.create!
    Line.insert_all(items.map { |item| { order_id: order.id, item: item } }).length
  in ["remove", way, item] then Line.delete(LOAD[way].call.find { |line| line["item"] == item }["id"])
  in ["send", way] then Rack::MockRequest.new(LinesController.action(:index)).get("/?way=#{way}").body
  in ["delete", id] then Line.delete(JSON.parse(id))
  end
end
$stdout.sync = true
$stdin.each_line { |request| puts answer(request) }
RUBY
	return $rails;
}

# A schema's file without pg_dump's random key, and the line with the node ID.
sub lasting_part
{
	my ($path) = @_;

	return slurp_file($path) =~ s/^\\.*|^ +RETURN '.*snowflake_internal_node;$//gmr;
}

# The schema that the migrations leave is loaded into new databases, and used there.
sub works_ok
{
	my ($rails, $file) = @_;

	$rails->run_ok(@rake, 'db:migrate');
	my $schema = lasting_part("$rails->{folder}/$file");
	$rails->run_ok(@rake, qw(db:drop db:create db:schema:load));
	$rails->run_ok(@rake, qw(db:schema:dump db:test:prepare));
	ok(lasting_part("$rails->{folder}/$file") eq $schema, "$rails->{name}: $file loads with no drift");
	like($rails->output(qw(env RAILS_ENV=test), @ruby, '-e', 'puts Order.create!.id'), qr/\A\d{19}$/, "$rails->{name}: the tests' database gives IDs");
	$rails->usage_ok(1, @ruby, 'use.rb');
	$rails->clean_up_ok(@ruby, 'clean.rb');
	$rails->deletes_ok(Snowflake::Recipe::every_way(), @ruby, 'shop.rb');
	return;
}

my $rails = new_application(rails => 'ruby');
works_ok($rails, 'db/schema.rb');
$rails->add_file("fixtures/$_.yml", "tea:\n  item: tea\n") for qw(orders relics);
$rails->sql("TRUNCATE lines; CREATE TABLE relics (id serial PRIMARY KEY, item text); SELECT snowflake_convert('relics')");
is($rails->output(@ruby, qw(-ractive_record/fixtures -e), <<'RUBY'), "2 true true\n" x 2, 'fixtures and reset_pk_sequence! work, also on a converted table');
ActiveRecord::FixtureSet.create_fixtures("fixtures", %w[orders relics])
[Order, Relic].each do |model|
  id = model.create!.id
  connection.reset_pk_sequence!(model.table_name)
  puts "#{model.count} #{id > 10**18} #{model.create!.id > id}"
end
RUBY

SKIP:
{
	skip 'the SQL edition needs PostgreSQL 15', 1 if $node->pg_version < 15;

	my $hosted = new_application(rails_hosted => 'sql');
	$hosted->take('Rails on the SQL edition');
	$hosted->add_file('db/snowflake.sql', (run_command(['scripts/sql-edition']))[0]);
	system_or_bail(qw(sed -i /enable_extension/d), "$hosted->{folder}/db/migrate/2_create_orders.rb");
	like($hosted->output(qw(env -u SNOWFLAKE_NODE), @rake, 'db:migrate'), qr/\AFAILED.*key not found: "SNOWFLAKE_NODE"/s, 'rails_hosted: it needs a node ID');

	local $ENV{SNOWFLAKE_NODE} = 3;
	works_ok($hosted, 'db/structure.sql');
}

done_testing();

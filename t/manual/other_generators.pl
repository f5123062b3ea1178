# The manual's steps for moving from pgEdge's snowflake and from a next_id() function.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Manual qw(example examples);
use Snowflake::Node;
use Test::More;

my $page = 'docs/other-generators.md';
my $node = Snowflake::Node->create('main', empty => 1);
$node->sql('CREATE ROLE app; CREATE DATABASE shop; CREATE DATABASE old');

# A dump of pgEdge's extension has its schema, its name and calls of its functions, but not the functions.
$node->sql(<<'SQL', 'old');
CREATE SCHEMA snowflake;
CREATE EXTENSION snowflake SCHEMA snowflake;
CREATE FUNCTION snowflake.nextval(regclass DEFAULT NULL) RETURNS bigint RETURN 0;
CREATE FUNCTION snowflake.get_epoch(bigint) RETURNS numeric RETURN 0;
CREATE FUNCTION snowflake.get_node(bigint) RETURNS integer RETURN 0;
CREATE FUNCTION snowflake.get_count(bigint) RETURNS integer RETURN 0;
SELECT format('ALTER EXTENSION snowflake ADD FUNCTION %s', oid::regprocedure) FROM pg_proc
WHERE pronamespace = 'snowflake'::regnamespace AND proname !~ '^snowflake_' \gexec
UPDATE pg_extension SET extconfig = NULL, extcondition = NULL WHERE extname = 'snowflake';
GRANT USAGE ON SCHEMA snowflake TO app;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA snowflake TO app;

CREATE TABLE orders (id bigserial PRIMARY KEY, other bigint DEFAULT snowflake.nextval());
ALTER TABLE orders ALTER id SET DEFAULT snowflake.nextval('orders_id_seq');
INSERT INTO orders VALUES (136169504773242881), (snowflake.snowflake_compose(now(), 9, 3, 'pgedge'));
CREATE VIEW parts AS SELECT snowflake.get_epoch(id), snowflake.get_node(id), snowflake.get_count(id) FROM orders ORDER BY id;
GRANT ALL ON orders TO app;
SQL

my ($prepare, $finish) = examples($page, 'sql', "From pgEdge's snowflake");
my $directory = PostgreSQL::Test::Utils::tempdir();
local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
$node->sql($prepare, 'shop');
command_ok([ 'sh', '-ec', "cd $directory; pg_dump -Fc -f shop.dump old\n" . example($page, 'sh', "From pgEdge's snowflake") ], 'the dump restores');
is($node->sql('TABLE parts LIMIT 1', 'shop'), '1704996539.845|0|1', 'a view reads the time that pgEdge published for an ID, and its parts');
$node->sql($finish, 'shop');
is($node->sql(<<'SQL', 'shop'), "t|t|t\nsnowflake_id()", 'new rows follow the old ones, with true times and our default');
SET ROLE app;
INSERT INTO orders DEFAULT VALUES
RETURNING id > (SELECT max(id) FROM orders), snowflake.snowflake_to_timestamp(id) BETWEEN now() - interval '1s' AND clock_timestamp(), other > id;
SELECT column_default FROM information_schema.columns WHERE (table_name, column_name) = ('orders', 'id');
SQL

my ($old_schema, $set_format, $convert) = examples($page, 'sql', 'From a next_id() function');
$node->sql('DROP DATABASE shop; CREATE DATABASE shop');
$node->sql("$old_schema INSERT INTO photos SELECT FROM generate_series(1, 100); $set_format", 'shop');
like($node->sql($convert, 'shop'), qr/^LOCK.*\nALTER TABLE public.photos ALTER COLUMN id SET DEFAULT .*\z/m, 'the conversion only sets the default');
is($node->sql(<<'SQL', 'shop'), '{5,1}|t', 'old and new IDs decode to their shard or node, and their time');
INSERT INTO photos DEFAULT VALUES;
SELECT array_agg(DISTINCT node_id ORDER BY node_id DESC), bool_and(created_at BETWEEN now() - interval '1 minute' AND now()) FROM photos, snowflake_decode(id);
SQL

done_testing();

# What makes the extension work under Citus, tested without it.  t/citus/ has the real thing.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $module = "$ENV{TESTDIR}/test/modules";

my $node = Snowflake::Node->create('main');
$node->add_database('unrecorded');
$node->sql(<<"SQL");
CREATE FUNCTION simplified_default(regclass, times integer) RETURNS text AS '$module/eager' LANGUAGE C;
CREATE FUNCTION evaluated_default(regclass) RETURNS bigint AS '$module/eager' LANGUAGE C;
CREATE TABLE orders (id bigint DEFAULT snowflake_nextval());
SQL

like($node->sql("SELECT simplified_default('orders', 3)"), qr/^COALESCE\(snowflake_internal_nextval\(.*, nextval\(/,
	'however often it is simplified, the default keeps its volatile arm');
is($node->sql("SELECT evaluated_default('orders') = snowflake_lastval(), (SELECT issued FROM snowflake_status)"),
	't|1', 'evaluated in full, it gives one ID and no error');

# Citus is known by this setting.
$node->configure('citus.version', '14.0');
is($node->sql("SELECT simplified_default('orders', 1)"), 'snowflake_nextval()', 'beside Citus, it stays a call that can be sent as SQL');

my $private = "SET snowflake.epoch = 'discord';";
like($node->complaint("$private SELECT snowflake_$_", 'unrecorded'), qr/55000: .*Citus.*HINT: .*ALTER DATABASE/s, "$_ does not record one connection's format")
  for qw{advance(0) nextval() setup()};
like($node->complaint(q{SELECT snowflake_setup(epoch => 'discord')}, 'unrecorded'), qr/55000: .*Citus/s, 'nor does a setup record one that only its arguments give');
like($node->sql("$private SELECT format_recorded, problem FROM snowflake_status", 'unrecorded'), qr/^f\|cannot record/, 'as the status says');
$node->sql("ALTER DATABASE unrecorded $private");
$node->id('unrecorded');
is($node->sql("$private SELECT snowflake_to_timestamp(snowflake_nextval() * 0)::date", 'unrecorded'),
	'2015-01-01', "the database's is recorded, and a connection may then repeat it");

done_testing();

# Where the extension cannot live: in pg_catalog, and in the place of pgEdge's extension of the same name.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Test::More;

my $node = Snowflake::Node->create('main', empty => 1);

like($node->complaint('CREATE EXTENSION snowflake SCHEMA pg_catalog'), qr/42501: .*pg_catalog/, 'pg_catalog takes no sequences, as the manual says');

# What is left when this package replaces that one: its entry, and a function that names our library and symbol.
$node->sql(<<'SQL');
CREATE SCHEMA snowflake;
CREATE FUNCTION snowflake.nextval(regclass) RETURNS bigint AS '$libdir/snowflake', 'snowflake_nextval' LANGUAGE C;
INSERT INTO pg_extension (oid, extname, extowner, extnamespace, extrelocatable, extversion)
VALUES (99999, 'snowflake', 10, 'snowflake'::regnamespace, false, '1.0');
SQL
like($node->complaint("SELECT snowflake.nextval('pg_class')"), qr/55000: .*does not belong.*pgEdge/s, "a call through pgEdge's catalog names the cause");
like($node->complaint("UPDATE pg_extension SET extversion = '$_' WHERE oid = 99999; ALTER EXTENSION snowflake UPDATE"),
	qr/55000: .*does not belong.*pgEdge/s, "and so does an update of its version $_")
  for qw(1.0 1.1 1.2);

done_testing();

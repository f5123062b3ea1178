# Scripts for psql that do one thing to every object of a kind, as migrations and switchover tools do.
package Snowflake::Scripts;

use strict;
use warnings;

use Exporter 'import';

our @EXPORT_OK = qw(on_every);

my $objects = <<'SQL';
SELECT oid, oid::regclass::text, kind
FROM pg_class JOIN (VALUES ('S', 'sequence'), ('v', 'view'), ('m', 'materialized view'), ('c', 'type'), ('r', 'table')) AS k (letter, kind) ON letter = relkind::text
WHERE relnamespace::regnamespace::text IN ('public', 'snowflake_node')
UNION ALL
SELECT oid, nspname::text, 'schema' FROM pg_namespace WHERE nspname = 'snowflake_node'
UNION ALL
SELECT oid, oid::regprocedure::text, 'routine' FROM pg_proc WHERE pronamespace::regnamespace::text IN ('public', 'snowflake_node')
SQL

# The kind is sequence, table, view, materialized view, type, routine, schema, or object for all.  The statement is a
# format() of the name and the kind.
sub on_every
{
	my ($kind, $statement) = @_;

	return "SELECT format(\$f\$$statement\$f\$, name, kind) FROM ($objects) AS o (oid, name, kind) "
	  . "WHERE '$kind' IN (kind, 'object') ORDER BY oid \\gexec\n";
}

1;

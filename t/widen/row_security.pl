# Forced row-level security stays in force through an online widening, and hides no row from it.
use strict;
use warnings;

use Snowflake::Widening qw(create_server dump_of editions);
use Test::More;

my $node = create_server('main');
my $forced = <<'SQL';
ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON docs USING (tenant IN (SELECT id FROM tenants WHERE name = current_setting('app.tenant')));
CREATE POLICY live ON docs AS RESTRICTIVE USING (body <> current_setting('app.tenant'));
SQL

sub build
{
	my ($database, $edition, $serial, $integer) = @_;

	$node->sql("CREATE DATABASE $database OWNER owner TEMPLATE $edition");
	$node->sql(<<"SQL", $database);
SET ROLE owner;
CREATE TABLE tenants (id $serial PRIMARY KEY, name text);
CREATE TABLE docs (tenant $integer REFERENCES tenants, body text);
CREATE TABLE plans (tenant $integer REFERENCES tenants);
INSERT INTO tenants (name) VALUES ('a'), ('b');
INSERT INTO docs VALUES (1, 'of a'), (2, 'of b');
$forced
SQL
	return $database;
}

sub contents { return dump_of($node, shift, qw(-N snowflake_private)) }

sub as_owner { return $node->complaint('SET ROLE owner; SET client_min_messages = warning;' . shift, shift) }

for my $edition (editions($node))
{
	my $expected = contents(build("wide_$edition", $edition, qw(bigserial bigint)));
	my $database = build("bound_$edition", $edition, qw(serial integer));
	my $files = q{SELECT relfilenode FROM pg_class WHERE relname IN ('tenants', 'plans') ORDER BY relname};
	my $before = $node->sql($files, $database);

	like(as_owner('CALL snowflake_widen()', $database), qr/55000.*docs .*forced row-level security/s, "$edition: it is a blocker if it binds the owner");
	is(as_owner(q{SELECT remedy FROM snowflake_adopt_plan() WHERE kind = 'blocker' \gexec}, $database) . $node->sql($files, $database),
		$before, "$edition: whose remedy rewrites no other table");
	is(as_owner('CALL snowflake_widen()', $database), q{}, "$edition: the table that it references is then widened online");
	is_deeply(contents($database), $expected, "$edition: and all is as if it had been wide from the start");

	$database = build("free_$edition", $edition, qw(serial integer));
	$node->sql('ALTER ROLE owner BYPASSRLS');
	is(as_owner('CALL snowflake_widen()', $database), q{}, "$edition: it is none if it does not");
	$node->sql('ALTER ROLE owner NOBYPASSRLS');
	is_deeply(contents($database), $expected, "$edition: and stays forced, with every row");
}

done_testing();

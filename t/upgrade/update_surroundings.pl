# ALTER EXTENSION ... UPDATE among rollbacks, and among rights and objects that users have added.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Node;
use Snowflake::Session qw(answer begin_query);
use Test::More;

my $node = Snowflake::Node->create('main', empty => 1, real_clock => 1);
my $update = 'ALTER EXTENSION snowflake UPDATE';
$node->sql('CREATE ROLE installer; CREATE ROLE app');

# A database with 1.0, installed by a role that does not own it.
sub old_database
{
	my ($name) = @_;

	$node->sql("CREATE DATABASE $name; GRANT CREATE ON DATABASE $name TO installer");
	$node->sql("GRANT CREATE ON SCHEMA public TO installer; SET ROLE installer; CREATE EXTENSION snowflake VERSION '1.0'", $name);
	return $name;
}

my $database = old_database('rolled_back');
my $migration = $node->session($database);
answer($migration, "BEGIN; $update");
like($node->sql("SET lock_timeout = '10s'; SET snowflake.epoch = discord; SELECT snowflake_nextval()", $database),
	qr/^\d+$/, 'an update that is not yet committed does not hold up a first ID');
answer($migration, 'SELECT snowflake_nextval(); ROLLBACK');
is($node->status('problem, epoch::date', $database), '|2015-01-01', 'and its rollback leaves the record whole');
$migration->quit;

$database = old_database('granted');
$node->sql('GRANT UPDATE ON snowflake_state_mark TO app; REVOKE SELECT ON snowflake_state_token FROM PUBLIC', $database);
$node->sql("SET ROLE installer; $update", $database);
my ($dump) = run_command([ 'pg_dump', $node->connstr($database) ]);
like($dump, qr/^GRANT UPDATE .*_mark TO app;.*^REVOKE SELECT .*_token FROM PUBLIC;/ms, "dumps keep the user's grants on the sequences");
is($node->complaint('DROP OWNED BY app; DROP ROLE app', $database), q{}, 'and such a role can be dropped');

$database = old_database('tightened');
$node->sql(<<"SQL", $database);
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
REVOKE EXECUTE ON FUNCTION snowflake_internal_bound(date) FROM PUBLIC;
$update;
SQL
is($node->sql(<<'SQL', $database), "1\n1\nf", 'tighter default privileges take no function from those who had it, and give none back');
SET ROLE installer;
CREATE TABLE events (id bigint) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('events', '2030-01-01', '2030-01-02', '1 day');
SELECT count(*) FROM snowflake_partitions('events');
SELECT has_function_privilege('snowflake_internal_bound(date)', 'EXECUTE');
SQL

# The extension's owner can add functions to it: under a name that the script replaces, or under any other.
$database = old_database('crowded');
$node->sql("SET ROLE installer; CREATE FUNCTION snowflake_internal_status(integer) RETURNS integer RETURN 1", $database);
for my $function (qw[snowflake_version() snowflake_mine()])
{
	$node->sql(<<"SQL", $database);
SET ROLE installer;
CREATE FUNCTION $function RETURNS text LANGUAGE sql SECURITY DEFINER AS 'SELECT current_user';
ALTER EXTENSION snowflake ADD FUNCTION $function;
SQL
	like($node->complaint("SET ROLE installer; $update", $database), qr/42501: function .* belongs to.*HINT: .*DROP FUNCTION/s,
		"the update neither keeps their $function nor gives it to a superuser");
	$node->sql("SET ROLE installer; ALTER EXTENSION snowflake DROP FUNCTION $function; DROP FUNCTION $function", $database);
}
is($node->sql("SET ROLE installer; $update; SELECT snowflake_version()", $database), '1.3', 'and runs once the function is out');

# The script finds objects by their schema's name.  The schema's owner gives that name to another schema meanwhile.
$database = old_database('swapped');
$node->sql('ALTER SCHEMA public OWNER TO installer', $database);
my ($holder, $updater) = map { $node->session($database) } 1, 2;
answer($holder, <<'SQL');
SET ROLE installer; BEGIN;
ALTER SCHEMA public RENAME TO was;
CREATE SCHEMA public;
CREATE FUNCTION snowflake_internal_status() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RAISE 'ran as %', current_user; END $$;
CREATE VIEW snowflake_state_layout AS SELECT snowflake_internal_status() AS last_value;
SQL
begin_query($updater, "SET ROLE installer; $update");
$node->await_waiters(1, 'Lock');
answer($holder, 'COMMIT');

# From the minor releases of November 2026 on, the update waits before it reads the schema's name.
like(answer($updater), qr/\A\z|55006: .*schema .* was renamed.*HINT: /s, 'an update whose schema is swapped meanwhile runs nothing from the new one');
$_->quit for $holder, $updater;

$database = old_database('pinned');
($holder, $updater) = map { $node->session($database) } 1, 2;
answer($updater, "SET ROLE installer; BEGIN; $update");
like(answer($holder, "SET lock_timeout = '50ms'; ALTER SCHEMA public RENAME TO was"), qr/55P03/, 'and past that check, the schema keeps its name');
$_->quit for $holder, $updater;

done_testing();

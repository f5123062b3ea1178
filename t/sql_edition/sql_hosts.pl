# On servers that differ from stock PostgreSQL, the SQL edition works or says why not, and never hangs.
use strict;
use warnings;

use Snowflake::Session qw(answer);
use Snowflake::SqlEdition qw(as_owner create_node script);
use Test::More;

my $node = create_node('main');
my $core = script('--core');
$node->sql("CREATE DATABASE $_ OWNER owner") for qw(cached fresh futile);

unlike($core, qr/log_cnt/, 'the generator does not read log_cnt, which Neon keeps at 0');

$node->sql('REVOKE SELECT ON pg_stat_archiver FROM PUBLIC');
is($node->sql('SET ROLE app; SELECT snowflake_id() > 0, problem FROM snowflake_status'), 't|', 'it works where the statistics views are closed');

$node->set_clock('2040-01-01 00:00:00');
my $stands_still = qr/55P03: [^\n]*clock stands still\nDETAIL: .*2040-01-01.*HINT: .*fake timers/s;
like($node->refusal, $stands_still, 'a clock that stands still is refused');
like($node->status('problem'), qr/stands still/, 'as the status says');
my $keeper = $node->session;
answer($keeper, 'SELECT pg_advisory_lock(1936617335, 1718378859)');
like($node->complaint($_), $stands_still, "also while another connection keeps the lock: $_") for 'SELECT snowflake_id()', 'SELECT snowflake_advance(0)';
$keeper->quit;
$node->set_clock('+20y');
is($node->sql('SELECT snowflake_id() > 0, problem FROM snowflake_status'), 't|', 'and IDs go on once it runs');

$node->sql($core =~ s/(?=IF salt<>)/RETURN false; /r . 'SELECT snowflake_setup(1)', 'futile');
like($node->complaint('SET snowflake.max_wait = 0; SELECT snowflake_id()', 'futile'), qr/55P03: .*no tick could be claimed.*HINT: /s,
	'where no claim ever succeeds, a call gives up');

# As on YugabyteDB, whatever CREATE SEQUENCE or ALTER SEQUENCE says.
my $force_cache = <<'SQL';
CREATE FUNCTION force_cache() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
	sequence regclass;
BEGIN
	FOR sequence IN SELECT seqrelid FROM pg_sequence WHERE seqcache = 1 LOOP
		EXECUTE format('ALTER SEQUENCE %s CACHE 100', sequence);
	END LOOP;
END $$;
CREATE EVENT TRIGGER force_cache ON ddl_command_end WHEN TAG IN ('CREATE SEQUENCE', 'ALTER SEQUENCE') EXECUTE FUNCTION force_cache();
SQL
my $unsupported = qr/0A000: [^\n]*does not support this server\nDETAIL: [^\n]*has a cache.*HINT: (?![^\n]*snowflake_setup)/s;
$node->sql($force_cache, 'fresh');
like($node->complaint(as_owner($core), 'fresh'), $unsupported, 'the installer refuses a server that gives every sequence a cache');
$node->sql(as_owner($core) . "RESET SESSION AUTHORIZATION; $force_cache CREATE SEQUENCE first", 'cached');
like($node->complaint(as_owner('SELECT snowflake_setup(1)'), 'cached'), $unsupported, 'and so does snowflake_setup');

done_testing();

# What applications see of materialized views and of routines while their tables are widened online.
use strict;
use warnings;

use Snowflake::Session qw(answer begin_query);
use Snowflake::Widening qw(create_server editions);
use Test::More;

my $node = create_server('main');

sub ledger
{
	my ($edition, $more) = @_;

	return Snowflake::Widening->new(
		node => $node,
		edition => $edition,
		tables => "CREATE TABLE banks (id bigint PRIMARY KEY); INSERT INTO banks VALUES (1), (2);"
		  . "CREATE TABLE sums (id serial PRIMARY KEY, bank bigint REFERENCES banks, n integer); $more",
		rows => 'INSERT INTO sums (bank, n) VALUES (1, 1), (2, 2)');
}

for my $edition (editions($node))
{
	my $ledger = ledger($edition, 'CREATE MATERIALIZED VIEW shares AS SELECT id, 12 / n AS share FROM sums; CREATE UNIQUE INDEX ON shares (id)');
	my $complaint = sub { $node->complaint(shift, $ledger->{database}) };

	$ledger->alter('REFRESH MATERIALIZED VIEW shares; INSERT INTO sums (bank, n) VALUES (1, 0)');
	$ledger->sql("CREATE PUBLICATION sums FOR TABLE sums; COMMENT ON PUBLICATION sums IS '\@snowflake ignore'", $_) for @$ledger{qw(database reference)};
	like($ledger->call('snowflake_widen()')->errors, qr/55000: cannot build materialized view public.shares again: division by zero.*HINT: +Mend/s,
		"$edition: a view that cannot be filled stops the call");
	is($ledger->sql('SELECT sum(share), pg_typeof(max(id)), (SELECT pg_typeof(max(id)) FROM sums) FROM shares'), '18|integer|bigint', "$edition: and keeps its rows");
	is($ledger->progress, 'shares refreshing, sums validating', "$edition: which shows as unfinished work");
	like($complaint->($_), qr/55000: .*has just been widened/, "$edition: no stale rows pass for fresh ones: $_")
	  for 'SET ROLE owner; REFRESH MATERIALIZED VIEW CONCURRENTLY shares',
	  map { "$_; REFRESH MATERIALIZED VIEW shares" } 'SET check_function_bodies = off; SET row_security = off', 'BEGIN; ANALYZE';
	is($complaint->(q{SELECT format(command, oid::regclass) FROM pg_class, unnest('{ANALYZE %s, VACUUM FULL %s, REINDEX TABLE %s}'::text[]) AS command}
			  . q{ WHERE relname IN ('sums', 'shares') \gexec}),
		q{}, "$edition: though maintenance gets past the old table");
	like($complaint->('ALTER TABLE sums OWNER TO analyst'), qr/55006.*abort/s, 'which its owner cannot keep by giving the new one away') if $edition eq 'extension';
	is($ledger->sql('SELECT string_agg(schemaname, $$ $$) FROM pg_publication_tables'), 'public', "$edition: which is not published");

	$ledger->alter('DELETE FROM sums WHERE bank = 1; DELETE FROM banks WHERE id = 1; INSERT INTO sums (bank, n) VALUES (2, 3)');
	is($ledger->call('snowflake_widen()')->errors . $ledger->sql('SELECT sum(share) FROM shares'), 10, "$edition: once its rows are mended, the view is built");
	$ledger->check($edition);
}

my $ledger = ledger('extension', 'CREATE MATERIALIZED VIEW totals AS SELECT sum(id) FROM sums');
$ledger->call('snowflake_widen()', 'gate.at' => 'REFRESH MATERIALIZED', 'gate.error' => 'query_canceled')->errors;
$ledger->sql(q{SELECT format('CREATE VIEW peek AS TABLE %s', oid::regclass) FROM pg_class WHERE relname = 'sums' AND relnamespace::regnamespace::text ~ 'widen' \gexec});
my $abort = $ledger->call('snowflake_widen_abort()');
is($abort->errors . $ledger->sql(q{SELECT to_regclass('peek')}), 'peek', 'nothing that uses a parked table is dropped with it');
like($abort->messages, qr/WARNING: .*old objects.*still in use/, 'and the call says that it is left');
$ledger->sql('DROP VIEW peek; CALL snowflake_widen()');
$ledger->check('a parked table in use');

# Each of these has begun, and waits for the swap of what it reads.
my %waiting = (
	'RENAME TO sums' => { 'SELECT total()' => 3, 'SELECT sum(n) FROM above(1)' => 2, 'CALL add(0)' => q{}, 'SELECT sum(doubled(s)) FROM sums s' => 6 },
	'RENAME TO shares' => { 'SELECT count(*) FROM shares' => 2, 'SELECT most()' => 12 });
for my $swap (sort keys %waiting)
{
	my %calls = %{ $waiting{$swap} };

	$ledger = ledger('extension', <<'SQL');
CREATE MATERIALIZED VIEW shares AS SELECT id, 12 / n AS share FROM sums;
CREATE FUNCTION total() RETURNS numeric STABLE RETURN (SELECT sum(id) FROM sums);
CREATE FUNCTION most() RETURNS integer STABLE RETURN (SELECT max(share) FROM shares);
CREATE FUNCTION above(low bigint) RETURNS TABLE (n integer) STABLE BEGIN ATOMIC SELECT n FROM sums WHERE id > low; END;
CREATE FUNCTION doubled(sums) RETURNS integer LANGUAGE sql AS 'SELECT 2 * $1.n';
CREATE PROCEDURE add(more integer) BEGIN ATOMIC UPDATE sums SET n = n + more; END
SQL
	$ledger->alter('REFRESH MATERIALIZED VIEW shares');
	my %sessions = map { $_ => $node->session($ledger->{database}) } keys %calls;
	my $call = $ledger->call_until($swap);

	begin_query($sessions{$_}, $_) for keys %calls;
	$node->await_waiters(scalar keys %calls, 'Lock');
	is($ledger->resume($call), q{}, "$swap: the call runs");
	is(answer($sessions{$_}), $calls{$_}, "$swap: and so does $_") for sort keys %calls;
	$_->quit for values %sessions;
	$ledger->check($swap);
}

$ledger = ledger('extension', 'CREATE FUNCTION above(low bigint) RETURNS TABLE (id bigint) STABLE BEGIN ATOMIC SELECT id FROM sums WHERE id > low; END;'
	  . 'GRANT SELECT ON sums TO analyst');
$ledger->call('snowflake_widen()', 'gate.at' => 'RENAME TO sums', 'gate.error' => 'query_canceled')->errors;
like($node->sql('SET ROLE analyst; EXPLAIN SELECT * FROM above(0) WHERE id = 2', $ledger->{database}),
	qr/Scan .*on sums.*Filter.*= 2/s, 'a function whose body has moved is still inlined, for any role');
like($node->complaint('ALTER FUNCTION above OWNER TO analyst', $ledger->{database}), qr/55006.*abort/s, 'and keeps its owner meanwhile');
$ledger->alter('ALTER FUNCTION above RENAME TO beyond');
is($ledger->call('snowflake_widen()')->errors, q{}, 'but may get another name');
$ledger->check('a function with a new name');

$ledger = ledger('extension', 'CREATE FUNCTION total() RETURNS numeric STABLE RETURN (SELECT sum(id) FROM sums)');
my $dump = $node->session($ledger->{database});
answer($dump, q{SET application_name = 'pg_dump'; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT});
my $patient = $ledger->call('snowflake_widen()');
$ledger->await_phase('waiting');
$ledger->await_steps(3);
like(answer($dump, q{SELECT pg_get_function_sqlbody('total'::regproc); COMMIT}), qr/FROM sums/, 'a body stays where it is while a dump runs');
is($patient->errors, q{}, 'and the call then goes on');
$dump->quit;

# A reader keeps the first call at its swap, with a gate.
$ledger = ledger('extension', 'CREATE FUNCTION total() RETURNS numeric STABLE RETURN (SELECT sum(id) FROM sums); CREATE TABLE other (id serial PRIMARY KEY)');
my $holder = $node->session($ledger->{database});
my $gate = q{SELECT oid FROM pg_class WHERE relname ~ '_gate$'};
answer($holder, 'BEGIN; LOCK sums IN ACCESS SHARE MODE');
$patient = $ledger->call(q{snowflake_widen('{sums}')});
$ledger->await("SELECT EXISTS ($gate)");
my $posted = $ledger->sql($gate);
is($ledger->call(q{snowflake_widen('{other}')})->errors . $ledger->sql($gate), $posted, "a second call leaves the first one's gate alone");
$holder->quit;
is($patient->errors, q{}, 'and both end');
$ledger->check('two calls');

# Under any other name, a dump is known only by the locks that it takes after its snapshot.
$ledger = ledger('extension', 'CREATE FUNCTION total() RETURNS numeric STABLE RETURN (SELECT sum(id) FROM sums)');
$patient = $ledger->call_until('FUNCTION public.total', 'gate.next' => 'statement "ALTER SEQUENCE');
$dump = $node->session($ledger->{database});
my $tables = answer($dump, q{SELECT string_agg(oid::regclass::text, ', ') FROM pg_class WHERE relkind = 'r' AND relname ~ '^snowflake_widen_.*_'});
answer($dump, 'SELECT pg_advisory_lock_shared(7)');
$patient->await_message(qr/at the gate.*at the gate/s);
like(answer($dump, "BEGIN; LOCK $tables IN ACCESS SHARE MODE; COMMIT"),
	qr/3F000|42P01/, 'one that begins just as a body is moved fails, since it would not restore');
$ledger->resume($patient);
$dump->quit;

$ledger = ledger('extension', 'CREATE MATERIALIZED VIEW totals AS SELECT sum(id) FROM sums');
my $reader = $node->session($ledger->{database});
my $pid = answer($reader, 'BEGIN; SELECT pg_backend_pid() FROM totals');
my $call = $ledger->call('snowflake_widen()');
$call->await_message(qr/refreshing/);
$ledger->await("SELECT waiting_for = '{$pid}' AND pg_blocking_pids(pid) = '{}' FROM snowflake_widen_status()");
$reader->quit;
is($call->errors, q{}, "the status names a reader that a view's swap waits for");

done_testing();

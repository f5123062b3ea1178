# Partitions and heirs are made, dropped and detached in the middle of an online widening, and keep their foreign keys.
use strict;
use warnings;

use Snowflake::Session qw(answer begin_query);
use Snowflake::Widening qw(create_server editions);
use Test::More;

my $node = create_server('main');

sub journal
{
	my ($edition) = @_;
	my $own = 'WHERE (writer, code) = (:client_id, :code)';

	return Snowflake::Widening->new(
		node => $node,
		edition => $edition,
		tables => <<'SQL',
CREATE TABLE users (id serial PRIMARY KEY);
INSERT INTO users SELECT generate_series(1, 99);
CREATE TABLE posts (day integer, writer integer, code integer, author integer REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE)
	PARTITION BY RANGE (day);
CREATE INDEX ON posts (writer, code);
CREATE TABLE posts_1 PARTITION OF posts FOR VALUES FROM (1) TO (2);
CREATE TABLE posts_2 PARTITION OF posts FOR VALUES FROM (2) TO (3);
CREATE TABLE posts_3 PARTITION OF posts FOR VALUES FROM (3) TO (4);
CREATE TABLE posts_rest PARTITION OF posts DEFAULT
SQL
		rows => 'INSERT INTO posts SELECT n % 6, n % 4, n / 4, n % 9 + 1 FROM generate_series(1, 2000) n',
		transactions => [
			map { "\\set code random(0, 500)\n\\set day random(0, 6)\n$_;" } 'INSERT INTO @.posts VALUES (:day, :client_id, :code, 1)',
			"UPDATE @.posts SET day = :day $own", "DELETE FROM @.posts $own",
			"SELECT twin.agree((SELECT count(*) FROM public.posts $own), (SELECT count(*) FROM twin.posts $own))"
		]);
}

# Rows come to the default partition for those that go, and leave it for those that come.
my $changes = <<'SQL';
DROP TABLE posts_1;
ALTER TABLE posts DETACH PARTITION posts_2;
INSERT INTO posts VALUES (1, 9, 0, 1), (2, 9, 0, 1);
CREATE TABLE posts_4 (LIKE posts);
WITH moved AS (DELETE FROM posts WHERE day = 4 RETURNING *) INSERT INTO posts_4 TABLE moved;
ALTER TABLE posts ATTACH PARTITION posts_4 FOR VALUES FROM (4) TO (5);
CREATE TABLE posts_9 PARTITION OF posts FOR VALUES FROM (9) TO (10);
INSERT INTO posts VALUES (9, 9, 0, 1)
SQL

my @editions = editions($node);
for my $moment ('CREATE INDEX posts_3_writer', 'ATTACH PARTITION', 'FUNCTION \S+_mirror')
{
	my $journal = journal($editions[0]);

	push @editions, shift @editions;
	$journal->start_writers;
	my $call = $journal->call_until($moment);
	$journal->alter($changes);
	is($journal->resume($call), q{}, "partitions change at $moment: the call goes on");
	$journal->check($moment);
}

my $journal = journal('extension');
$journal->call('snowflake_widen(swap => false)')->errors;
$journal->alter($changes);
is($journal->call('snowflake_widen()')->errors, q{}, 'as does one after they changed between two calls');
$journal->check('between calls');

# The key of the partitioned table is made again in both swaps.  If either checked its rows, an old orphan would fail it.
$node->sql('ALTER ROLE migrator BYPASSRLS');
for my $role (qw(owner migrator), $node->sql('SELECT user'))
{
	$journal = journal('extension');
	$journal->alter('ALTER TABLE posts_1 ENABLE ROW LEVEL SECURITY; CREATE POLICY anyone ON posts_1 USING (true)');
	$node->sql('SET session_replication_role = replica; INSERT INTO posts VALUES (1, 9, 0, 500)', $journal->{database});
	like($node->complaint(qq{SET ROLE "$role"; SET gate.at = 'DROP SCHEMA'; SET gate.error = 'query_canceled'; CALL snowflake_widen()}, $journal->{database}),
		qr/posts: swapped.*57014/s, "$role: a call stops right after the swap");
	$journal->alter('CREATE TABLE posts_9 PARTITION OF posts FOR VALUES FROM (9) TO (10)');
	like($node->complaint('INSERT INTO posts VALUES (9, 9, 0, 500)', $journal->{database}), qr/23503.*posts_author_fkey/, "$role: a partition that is made then takes no orphan");
	like($node->complaint(qq{SET ROLE "$role"; CALL snowflake_widen()}, $journal->{database}),
		qr/users: swapped/, "$role: the swap of the table that it references checks none of its rows");
	$journal->sql('DELETE FROM posts WHERE author = 500; ALTER TABLE posts VALIDATE CONSTRAINT posts_author_fkey; CALL snowflake_widen()');
	$journal->check($role);
}

# The trigger fails any DDL after which the call has read a row of the partition.  On 18 the validation comes later.
for my $role ($node->pg_version < 18 ? (qw(owner migrator), $node->sql('SELECT user')) : ())
{
	$node->sql("CREATE DATABASE unread_$role OWNER owner TEMPLATE extension");
	$node->sql(<<'SQL', "unread_$role");
SET ROLE owner;
CREATE TABLE lands (code text PRIMARY KEY);
CREATE TABLE users (id serial PRIMARY KEY);
CREATE TABLE visits (visitor bigint REFERENCES users) PARTITION BY HASH (visitor);
CREATE TABLE visits_0 PARTITION OF visits FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE trips (id serial PRIMARY KEY, land text REFERENCES lands) PARTITION BY HASH (id);
CREATE TABLE trips_0 PARTITION OF trips FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO users DEFAULT VALUES;
INSERT INTO visits SELECT 1 FROM generate_series(1, 1000);
CREATE POLICY unset ON lands USING (code IN (SELECT relname FROM pg_class WHERE relname = current_setting('app.unset')));
RESET ROLE;
CREATE FUNCTION unread() RETURNS event_trigger LANGUAGE plpgsql AS
	$$BEGIN ASSERT pg_stat_get_xact_tuples_returned('public.visits_0'::regclass) = 0; END$$;
CREATE EVENT TRIGGER unread ON ddl_command_end EXECUTE FUNCTION unread();
SQL
	$node->sql('ALTER TABLE lands ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', "unread_$role") if $role ne 'owner';
	is($node->complaint(qq{SET ROLE "$role"; SET client_min_messages = warning; CALL snowflake_widen()}, "unread_$role"),
		q{}, "$role: a swap scans no partition, and plans no policy of a table that one references");
}

# A writer finds no mirror, and commits between the last look at the logs and the swap's locks.
$journal = journal('extension');
$journal->alter('CREATE VIEW days AS SELECT day FROM posts');
my $late = $journal->call_until('ALTER VIEW public.days OWNER');
my $rest_home = $journal->home('posts_rest');
$journal->sql("SELECT setval('$rest_home.${rest_home}_lease', 1); INSERT INTO public.posts VALUES (7, 9, 0, 1); INSERT INTO twin.posts VALUES (7, 9, 0, 1)");
is($journal->resume($late), q{}, 'a swap notices a write that was only logged');
$journal->check('a late write');

$node->sql('CREATE DATABASE jobs OWNER owner TEMPLATE extension');
sub in_jobs { return $node->complaint('SET ROLE owner; SET client_min_messages = warning;' . shift, 'jobs') }

sub days { return "snowflake_create_partitions('events', now() - interval '$_[0] days', now() - interval '$_[1] days', '1 day')" }

is(in_jobs(<<"SQL"), q{}, 'a table has partitions by time, and rows in its default one');
CREATE TABLE users (id serial PRIMARY KEY);
CREATE TABLE events (id bigint PRIMARY KEY, author integer REFERENCES users) PARTITION BY RANGE (id);
CREATE TABLE events_rest PARTITION OF events DEFAULT;
INSERT INTO users DEFAULT VALUES;
SELECT @{[ days(9, 6) ]};
INSERT INTO events SELECT snowflake_from_timestamp(now() - n * interval '1 day'), 1 FROM generate_series(0, 8) n;
CALL snowflake_widen(swap => false);
SQL
my $rest = q{SELECT tgname FROM pg_trigger WHERE tgrelid = 'events_rest'::regclass AND NOT tgisinternal};
my $home = $node->sql($rest, 'jobs');
is(in_jobs("SELECT @{[ days(6, 3) ]}; SELECT snowflake_drop_partitions('events', now() - interval '8 days'); CALL snowflake_widen(swap => false)"),
	q{}, 'our jobs go on beside its copies');
is($node->sql($rest, 'jobs'), $home, 'and the default partition keeps its copy, though rows have left it');
is(in_jobs('CALL snowflake_widen()') . $node->sql('SELECT count(*), pg_typeof(min(author)) FROM events', 'jobs'),
	'9|bigint', 'no row is lost');

my $dropper = $node->session('jobs');
in_jobs("CREATE TABLE teams (id serial PRIMARY KEY); ALTER TABLE events ADD team integer REFERENCES teams; SELECT @{[ days(40, 9) ]}");
answer($dropper, 'SET ROLE owner');
begin_query($dropper, join q{;}, map { "SELECT FROM snowflake_drop_partitions('events', now() - interval '$_ days'), pg_sleep(0.02)" } reverse 10 .. 39);
is(in_jobs('CALL snowflake_widen()'), q{}, 'nor does retention fail a call that is planning');
$dropper->quit;

# Two transactions span the swap, and then write to a partition by its name.  One is half of a write skew.
$journal = journal('extension');
$journal->alter('ALTER TABLE posts ALTER CONSTRAINT posts_author_fkey DEFERRABLE; CREATE VIEW days AS SELECT day FROM posts');
my %in = map { $_ => $node->session($journal->{database}) } qw(first second deferring);
my $swap = $journal->call(q{snowflake_widen('{}', '{posts.author}')}, 'gate.at' => 'ALTER VIEW public.days OWNER');
$swap->await_message(qr/at the gate/);
answer($in{deferring}, 'BEGIN; SET CONSTRAINTS posts_author_fkey DEFERRED');
answer($in{second}, 'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM twin.users');
answer($in{first}, 'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM posts_1; INSERT INTO twin.users VALUES (100); COMMIT');
answer($in{first}, 'SELECT pg_advisory_lock_shared(7)');
$swap->await_message(qr/swapped/);
like(answer($in{second}, 'DELETE FROM posts_1; COMMIT'), qr/40001/, 'a write skew across the swap of a partition fails');
is(answer($in{deferring}, 'UPDATE posts_2 SET author = 500; ROLLBACK'), q{}, "and a partition's key that was deferred by name stays so");
is($swap->errors, q{}, 'the call ends with those transactions');
$_->quit for values %in;

# A query of the parent has listed its heirs when it comes to wait for one.
my $fleet = Snowflake::Widening->new(
	node => $node,
	edition => 'extension',
	tables => 'CREATE TABLE things (name text); CREATE TABLE boats (id serial PRIMARY KEY) INHERITS (things)',
	rows => q{INSERT INTO boats (name) VALUES ('a')});
my $call = $fleet->call_until('RENAME TO boats');
my $reader = $node->session($fleet->{database});
begin_query($reader, 'SELECT count(*) FROM things');
$node->await_waiters(1, 'Lock');
is($fleet->resume($call) . answer($reader), 1, "a parent that stays as it is shows its heir's rows across the swap");
$reader->quit;
$fleet->check('an heir alone');

$journal = journal('extension');
$journal->alter('DROP TABLE posts_rest');
$call = $journal->call_until('CREATE INDEX posts_1_writer');
$reader = $node->session($journal->{database});
my $detacher = $node->session($journal->{database});
answer($reader, 'BEGIN; SELECT count(*) FROM posts');
begin_query($detacher, 'ALTER TABLE posts DETACH PARTITION posts_2 CONCURRENTLY');
$journal->await('SELECT bool_or(inhdetachpending) FROM pg_inherits');
answer($reader, 'SELECT pg_advisory_lock_shared(7)');
$journal->await_steps(6);
answer($reader, 'COMMIT');
is(answer($detacher) . $call->errors, q{}, 'a call waits for a concurrent DETACH');
is($journal->sql(q{SELECT pg_typeof(max(author)) FROM posts_2}), 'bigint', 'and then widens that table by itself');
$_->quit for $reader, $detacher;

done_testing();

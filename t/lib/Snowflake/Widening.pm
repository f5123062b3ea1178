# A database whose tables are widened online by their owner, while clients write to them.
#
# Whatever a client does to the tables in schema "public", it does to their twins in schema "twin", in the same
# transaction.  A second database gets the same DDL, and is widened under a lock.
package Snowflake::Widening;

use strict;
use warnings;

use Carp qw(croak);
use Exporter 'import';
use File::Path qw(rmtree);
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file run_command slurp_file);
use Snowflake::Client;
use Snowflake::Node;
use Test::More;

our @EXPORT_OK = qw(create_server dump_of editions);

# gate() stops a call in the statement that matches the setting gate.at, or with gate.error fails it there.  It stops
# once more at gate.next.  With gate.swallows, a timeout looks like a lock's, as it does when both come at once.
# The advisory locks 7 and 8 let it go on.  The lower half of a key is not enough, since a call has its figures there.
my $gate = <<'SQL';
CREATE SCHEMA twin AUTHORIZATION owner;
GRANT ALL ON SCHEMA public TO owner;
CREATE FUNCTION twin.gate() RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
	context text;
	key CONSTANT oid := CASE current_setting('gate.at', true) WHEN current_setting('gate.next', true) THEN 8 ELSE 7 END;
BEGIN
	IF current_setting('gate.at', true) <> '' THEN
		GET DIAGNOSTICS context = PG_CONTEXT;
		IF context ~ current_setting('gate.at') THEN
			RAISE WARNING 'at the gate';
			IF current_setting('gate.error', true) <> '' THEN
				RAISE USING ERRCODE = current_setting('gate.error');
			END IF;
			WHILE NOT EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
							  WHERE (locktype, datname, classid, objid) = ('advisory', current_database(), 0, key)) LOOP
				PERFORM pg_sleep(0.01);
			END LOOP;
			PERFORM set_config('gate.at', CASE key WHEN 7 THEN current_setting('gate.next', true) ELSE '' END, false);
		END IF;
	END IF;
	RETURN true;
EXCEPTION WHEN query_canceled THEN
	IF current_setting('gate.swallows', true) <> '' THEN
		RAISE USING ERRCODE = 'lock_not_available';
	END IF;
	RAISE;
END $$;
CREATE FUNCTION twin.agree(seen anyelement, expected anyelement) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	IF seen IS DISTINCT FROM expected THEN
		RAISE 'read % in place of %', seen, expected;
	END IF;
END $$;
CREATE FUNCTION twin.ddl_gate() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN EXECUTE 'SELECT twin.gate()'; END$$;
CREATE EVENT TRIGGER gate ON ddl_command_end EXECUTE FUNCTION twin.ddl_gate();
SQL

sub editions
{
	my ($node) = @_;

	return ('extension', $node->pg_version >= 15 ? 'sql' : ());
}

# A server with the role "owner", and a template database for each edition.
sub create_server
{
	my ($name, $conf) = @_;
	my $node = Snowflake::Node->create(
		$name,
		real_clock => 1,
		empty => 1,
		conf => join "\n", 'wal_level = logical', 'allow_in_place_tablespaces = on', 'shared_buffers = 64MB',
		'max_wal_size = 1GB', q{log_line_prefix = '%a: '}, 'log_error_verbosity = terse', $conf // ());

	$node->sql('CREATE ROLE owner LOGIN; CREATE ROLE analyst LOGIN; CREATE ROLE migrator LOGIN IN ROLE owner');
	$node->sql("CREATE DATABASE $_") for editions($node);
	$node->sql('CREATE EXTENSION snowflake', 'extension');
	$node->sql((run_command(['scripts/sql-edition']))[0], 'sql') if $node->pg_version >= 15;
	$node->sql($gate, $_) for editions($node);
	return $node;
}

# What pg_dump prints with these options, as a list of lines.
sub dump_of
{
	my ($node, $database, @options) = @_;
	my ($dump, $errors) = run_command([ 'pg_dump', @options, $node->connstr($database) ]);

	# One that starts just as a table is swapped fails.
	return dump_of($node, $database, @options) if $errors =~ /"snowflake_widen_[\w.]+" does not exist|could not open relation with OID/;
	croak $errors if $errors =~ /error/;
	return [ grep { !/^\\(?:un)?restrict/ } split /\n/, $dump ];
}

my $count = 0;
my $files = PostgreSQL::Test::Utils::tempdir();

# Takes node, edition, tables (their DDL, for both schemas), rows (for both too), and transactions: pgbench scripts, in
# which a line with "@." is run for each schema.  One may start with a line that names an isolation level.
sub new
{
	my ($class, %self) = @_;
	my $self = bless { %self, database => 'live' . ++$count, reference => "reference$count" }, $class;

	$self->{node}->sql("CREATE DATABASE $_ OWNER owner TEMPLATE $self->{edition}") for @$self{qw(database reference)};
	$self->alter($self{tables});
	$self->sql("SET search_path = $_; $self{rows}; ANALYZE (SKIP_LOCKED)") for qw(twin public);
	$self->{log_start} = -s $self->{node}->logfile;
	return $self;
}

sub sql
{
	my ($self, $sql, $database) = @_;

	return $self->{node}->sql("SET ROLE owner; SET client_min_messages = error; $sql", $database // $self->{database});
}

sub await
{
	my ($self, $query) = @_;

	return $self->{node}->await($query, $self->{database});
}

# Runs statements on the tables and their twins, while no client is in a transaction, and in the second database.  There
# a type that is marked as in "/* key */ serial" is wide from the start, since no rewrite can alter a partition key.
sub alter
{
	my ($self, $ddl) = @_;
	my %public = ($self->{database} => $ddl, $self->{reference} => $ddl =~ s{/[*] key [*]/ serial}{bigserial}gr =~ s{/[*] key [*]/ integer}{bigint}gr);
	my $hide = q{SELECT format('COMMENT ON TABLE twin.%I IS ''@snowflake ignore''', tablename) FROM pg_tables WHERE schemaname = 'twin'};

	$self->sql("BEGIN; SELECT pg_advisory_xact_lock(1); SET search_path = public; $public{$_}; SET search_path = twin; $ddl; $hide \\gexec\nCOMMIT", $_)
	  for @$self{qw(database reference)};
	return;
}

sub file
{
	my ($self, $content) = @_;
	my $path = "$files/" . ++$count;

	append_to_file($path, $content);
	return $path;
}

# Options: clients, rate (a second, in all), protocol and seed.  Returns once they have written.  Each has a thread of its
# own, since pgbench blocks its thread while it prepares a statement.
sub start_writers
{
	my ($self, %options) = @_;
	my %given = (clients => 4, rate => 200, protocol => 'prepared', seed => $count, %options);
	my @scripts = map { s/^.*@[.].*$/for_both($&)/gemr } @{ $self->{transactions} };
	my $connection = $self->{node}->connstr($self->{database}) . ' user=owner application_name=writer';

	$self->{writers} = IPC::Run::start(
		[
			qw(pgbench -n -T 3600), map({ ($_, $given{clients}) } qw(-c -j)), '-R', $given{rate}, '-M', $given{protocol}, "--random-seed=$given{seed}",
			map({ '--file=' . $self->file(as_transaction($_)) } @scripts), $connection
		],
		'&>', $self->file(q{}));
	$self->await("SELECT count(*) = $given{clients} FROM pg_stat_activity WHERE application_name ~ 'writer' AND query <> ''");
	return;
}

sub as_transaction
{
	my ($script) = @_;
	my $begin = $script =~ s/\A(REPEATABLE READ|SERIALIZABLE)\n// ? "BEGIN ISOLATION LEVEL $1;\nSET LOCAL application_name = 'strict writer'" : 'BEGIN';

	return "$begin;\nSELECT pg_advisory_xact_lock_shared(1);\n$script\nCOMMIT;\n";
}

sub for_both
{
	my ($line) = @_;

	return join "\n", map { $line =~ s/@[.]/$_./gr } qw(public twin);
}

# The errors that the writers have met since the last look.  Above READ COMMITTED, 40001 is none.
sub writers_errors
{
	my ($self) = @_;
	my $log = slurp_file($self->{node}->logfile, $self->{log_start});

	$self->{log_start} += length $log;
	return $log =~ /^(?:writer: ERROR: |strict writer: ERROR: (?! could not serialize)).*\n/mg;
}

sub stop_writers
{
	my ($self) = @_;

	(delete $self->{writers})->kill_kill if $self->{writers};
	push @{ $self->{errors} }, $self->writers_errors;
	return;
}

# A call in the background, as a Snowflake::Client.  The settings are for its connection.
sub call
{
	my ($self, $call, %settings) = @_;
	my $setup = join q{}, map { "SET $_ = '$settings{$_}';\n" } sort keys %settings;

	return Snowflake::Client->start(
		connstr => $self->{node}->connstr($self->{database}) . ' user=owner application_name=widening',
		script => $self->file("$setup\\set VERBOSITY verbose\nCALL $call;\n"),
		log => $self->file(q{}));
}

# A call that has come as far as a statement, and waits there.
sub call_until
{
	my ($self, $statement, %settings) = @_;
	my $call = $self->call('snowflake_widen()', 'gate.at' => $statement, %settings);

	$call->await_message(qr/at the gate/);
	croak "the call did not come to $statement" if $call->messages !~ /at the gate|statement timeout/;
	return $call;
}

# Lets such a call go on, and returns its errors.
sub resume
{
	my ($self, $call) = @_;
	my $key = $self->{node}->session($self->{database});

	$key->query_safe('SELECT pg_advisory_lock_shared(7), pg_advisory_lock_shared(8)');
	my $errors = $call->errors;
	$key->quit;
	return $errors;
}

# The name of a table's work schema, and of its copy in there.
sub home
{
	my ($self, $table) = @_;

	return $self->sql("SELECT tgname FROM pg_trigger WHERE tgrelid = '$table'::regclass AND tgname ~ '^snowflake_widen_'");
}

sub await_phase
{
	my ($self, $phase) = @_;

	return $self->await("SELECT count(*) > 0 FROM snowflake_widen_progress() WHERE phase = '$phase'");
}

# Returns when the call has begun so many more steps, or has ended.
sub await_steps
{
	my ($self, $steps) = @_;
	my $step = q{SELECT virtualxid FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE application_name = 'widening' AND virtualxid = virtualtransaction};

	$self->await("SELECT '" . $self->sql($step) . "' NOT IN ($step)") for 1 .. $steps;
	return;
}

sub signal_calls
{
	my ($self, $function) = @_;

	return $self->sql("SELECT $function(pid) FROM pg_stat_activity WHERE application_name = 'widening'");
}

sub crash
{
	my ($self) = @_;
	my $had_writers = $self->{writers};

	$self->{node}->restart('immediate');
	$self->stop_writers;
	$self->start_writers if $had_writers;
	return;
}

# A standby takes over with as much as it has received.
sub fail_over
{
	my ($self) = @_;
	my ($old, $had_writers) = @$self{qw(node writers)};
	my $standby = $old->copy('standby' . ++$count, has_streaming => 1);

	$old->stop('immediate');
	$self->stop_writers;
	$standby->promote;
	$old->clean_node;
	rmtree($old->backup_dir);
	@$self{qw(node log_start)} = ($standby, 0);
	$self->start_writers if $had_writers;
	return;
}

# Replaces both databases with their dumps, and returns the restores' errors.
sub restore
{
	my ($self) = @_;
	my ($node, $had_writers) = @$self{qw(node writers)};
	my $errors = q{};

	for my $database (@$self{qw(database reference)})
	{
		my $dump = join "\n", @{ dump_of($node, $database) };

		$self->stop_writers;
		$node->sql("DROP DATABASE $database WITH (FORCE); CREATE DATABASE $database OWNER owner");
		$errors .= $node->complaint($dump, $database);
	}
	$self->start_writers if $had_writers;
	return $errors;
}

sub progress
{
	my ($self) = @_;

	return $self->sql(q{SELECT string_agg(relation || ' ' || phase, ', ') FROM snowflake_widen_progress()});
}

# The tables whose rows are not their twins'.
sub differing_tables
{
	my ($self) = @_;

	return $self->sql(<<'SQL');
SELECT format($$WITH a AS (SELECT r::text FROM public.%I r), b AS (SELECT r::text FROM twin.%1$I r)
				SELECT %1$L WHERE EXISTS ((TABLE a EXCEPT ALL TABLE b) UNION ALL (TABLE b EXCEPT ALL TABLE a))$$, tablename)
FROM pg_tables WHERE schemaname = 'twin' \gexec
SQL
}

# Three tests of a widening that is done.
sub check
{
	my ($self, $name) = @_;
	my $node = $self->{node};

	local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
	$self->stop_writers;
	is(join(q{}, @{ $self->{errors} }), q{}, "$name: no writer has failed");
	is($self->differing_tables, q{}, "$name: the rows are those of the twins");
	$self->sql('CALL snowflake_widen(online => false)', $self->{reference});
	is_deeply((map { dump_of($node, $_, qw(-s -N snowflake_private)) } @$self{qw(database reference)}), "$name: the schema is as after a rewrite");
	$node->sql("DROP DATABASE $_ WITH (FORCE)") for @$self{qw(database reference)};
	return;
}

1;

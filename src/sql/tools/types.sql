-- The rows that the steps of a conversion, a widening and a reversal hand to each other.

-- What a call asks for, as it was given.  The task is convert, widen, adopt or revert.  NULL for the tables is the
-- whole database, and the key is set if the call names one table's column.  The path has the schemas of its
-- search_path.  A request that will not run is only shown as a plan.
CREATE TYPE request AS (
	task text,
	tables regclass[],
	key name,
	columns text[],
	is_online boolean,
	force boolean,
	will_run boolean,
	search_path text,
	path name[]);

-- A key, or a column that holds the values of one, which is its origin.  A key that is about to be converted takes the
-- new default, and so do its partitions and heirs, which are no keys.  Their family is the key's table.  A column is
-- due if the call changes its type or its values.  Its sequences are those that it owns or draws on, and its identity
-- is as in pg_attribute.  If it is narrow, the bytes are those of its table's rows.  Online, the tables that are
-- swapped together have the same unit, which is the first of them.
CREATE TYPE holder AS (
	relation regclass,
	column_number smallint,
	column_name name,
	column_type regtype,
	origin text,
	is_key boolean,
	takes_default boolean,
	is_narrow boolean,
	is_due boolean,
	is_inherited boolean,
	identity "char",
	sequences regclass[],
	old_default text,
	family regclass,
	bytes bigint,
	unit regclass);

-- A column with no foreign key, and why it is taken to hold IDs, or is only noted.  The evidence is another column.
CREATE TYPE loose_column AS (
	relation regclass,
	column_number smallint,
	column_name name,
	type_name text,
	is_narrow boolean,
	holds_ids boolean,
	can_widen boolean,
	cause text,
	evidence text);

-- An object that keeps a column from being widened.  It is the relation itself, mostly a view, or belongs to it, or is
-- a routine.  Its depth is greater than that of every such view or routine that it uses.
CREATE TYPE dependent AS (
	catalog regclass,
	id oid,
	relation regclass,
	is_relation boolean,
	depth integer,
	is_restorable boolean);

-- A request as plan/change.sql resolves it.  Checks, statements and locks are all derived from this.
CREATE TYPE change AS (
	request request,

	-- The keys, and the columns that foreign keys and inheritance pass their values to, also as a holder map.
	reached holder[],
	reached_map jsonb,

	-- The columns whose names say that they hold IDs.  Further are those and the ones that the call names, with the
	-- columns that their values pass to.
	loose loose_column[],
	further holder[],

	-- What is altered: the columns and the sequences, the objects that have to make way, and the routines that open
	-- connections have to read again.
	holders holder[],
	sequences regclass[],
	dependents dependent[],
	routines oid[],

	-- If it will run: the versions of those objects in the catalogs, to notice what changes before they are locked.
	versions jsonb);

-- Something to tell the user, about an object as pg_depend addresses it.  checks/messages.sql words each cause.
CREATE TYPE finding AS (
	cause text,
	catalog regclass,
	id oid,
	part integer,
	details text[]);

-- A row of a plan.
CREATE TYPE plan_line AS (
	kind text,
	object text,
	statement text,
	message text,
	remedy text);

-- How a key goes back to a sequence: the one that it kept, a new one with this name, or with neither an identity.
CREATE TYPE reversal AS (
	relation regclass,
	column_name name,
	kept regclass,
	sequence text,
	grants text[]);

-- A partition that is missing, the condition that its rows meet, and why those cannot leave the default partition.
CREATE TYPE gap AS (
	child text,
	statements text[],
	condition text,
	has_rows boolean,
	obstacle text);

-- The mode is as LOCK TABLE spells it.
CREATE TYPE lock AS (
	relation regclass,
	mode text);

-- What locks/acquire.sql knows between its tries.
CREATE TYPE lock_wait AS (
	-- The caller's settings, and the limits that follow from them.  The time runs from the first try.
	search_path text,
	lock_timeout text,
	longest_try interval,
	time_limit interval,
	ends_at timestamptz,

	-- Whether the locks are granted is NULL until they have been asked for.
	locks lock[],
	is_granted boolean,
	tries integer,

	-- The relations that were missed, the latest first.  Then the locks that the last try failed at, and the
	-- transactions that still hold them.
	missed regclass[],
	contested lock[],
	holders text[]);

-- Tables that are swapped together: one, with its partitions or heirs.  Each member has a work schema, its home, and
-- the layout is as catalog/families.sql gives it.  The unit is checked once no blocker was found in this layout.
CREATE TYPE unit AS (
	holders holder[],
	members regclass[],
	layout text,
	homes name[],
	is_checked boolean);

-- The most changes that a copy of a unit lacks, the places of the members that lack any, why a writer could not mirror
-- one, and whether the writers are mirroring.
CREATE TYPE backlog AS (
	changes integer,
	behind integer[],
	failure text,
	last_replay xid,
	is_mirrored boolean);

-- A wait for the snapshots that do not see one transaction, the horizon.  Those left are listed by virtual transaction.
CREATE TYPE snapshot_wait AS (
	horizon xid,
	began_at timestamptz,
	older text[],
	is_second_list boolean,
	is_over boolean);

-- All of a swap that can be worked out before its locks.  The version is that of the objects in the catalogs.  The
-- descriptions are those of the members that are compared afterwards, by their places.
CREATE TYPE swap_plan AS (
	locks lock[],
	objects oid[],
	version text,
	dropped oid[],
	copies regclass[],
	descriptions jsonb,
	statements text[]);

-- A table's share in a run.  The bytes that are done are NULL until the run has come to it.
CREATE TYPE effort AS (
	relation regclass,
	is_partition boolean,
	row_bytes bigint,
	index_bytes bigint,
	bytes_done bigint,
	is_done boolean);

-- How far a run is, as online/status.sql tells it.  Earlier are the bytes that other calls had done.
CREATE TYPE tally AS (
	efforts effort[],
	earlier bigint,
	busy_time interval,
	counted_at timestamptz,
	noticed_at timestamptz,
	figures bigint[]);

-- An error that a table's copy has met, which is raised once its work has been cleared away.
CREATE TYPE failure AS (
	relation regclass,
	state text,
	message text,
	detail text);

-- What an online widening or an adoption knows between its transactions, as online/run.sql describes.  All that a
-- later call needs is in the database instead.
CREATE TYPE run AS (
	-- The call, whose task may also be abort.  Its tables get new OIDs, so their names are kept too.
	request request,
	table_names text[],
	pause interval,
	swap boolean,

	-- What is left to do.  A swap leaves a guard, spent work schemas, tables to analyze, and perhaps parked ones.  A
	-- tripwire is as in online/waits.sql.  The keys to convert are known once nothing is narrow, with their tables'
	-- versions.
	needs_plan boolean,
	queue holder[],
	guard name,
	tripwire name,
	spent name[],
	unanalyzed regclass[],
	has_unparked boolean,
	sequences regclass[],
	keys holder[],
	versions jsonb,
	failure failure,
	is_done boolean,
	tally tally,

	-- The queue's first unit: its phase, and how many of its members have a copy with all indexes.
	unit unit,
	phase text,
	built integer,

	-- The round of replays that is under way, and how long the last one took.  Then how often the copies fell behind
	-- again, why, and whether the mirror therefore fails writers that have old snapshots.
	round backlog,
	round_began_at timestamptz,
	replay_time interval,
	has_caught_up boolean,
	setbacks integer,
	setback_cause text,
	insists boolean,

	-- The wait for snapshots, and how long the writers are to mirror during one.
	snapshots snapshot_wait,
	patience interval,

	-- The wait for the current step's locks, the processes that the last step waited for, and the sleep before the
	-- next.
	wait lock_wait,
	awaited integer[],
	rest interval);

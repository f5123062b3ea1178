-- The rows that the steps of a conversion, a widening and a reversal hand to each other.

-- What a call asks for.  The task is convert, widen or revert.  Each key has its table, and so has each further column
-- to widen.
CREATE TYPE request AS (
	task text,
	is_whole boolean,
	tables regclass[],
	keys name[],
	column_tables regclass[],
	columns name[],
	is_online boolean);

-- A key, or a column that holds the values of one, which is its origin.  A key that is about to be converted takes the
-- new default, and so do its partitions and heirs, which are no keys.  A column is due if the call changes its type or
-- its values.  Its sequences are those that it owns or draws on, and its identity is as in pg_attribute.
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
	old_default text);

-- A column with no foreign key, and why it is taken to hold IDs.  The evidence is a key, or a neighbour.
CREATE TYPE loose_column AS (
	relation regclass,
	column_number smallint,
	column_name name,
	type_name text,
	is_narrow boolean,
	can_widen boolean,
	cause text,
	evidence text);

-- An object that keeps a column from being widened.  It is a view, or belongs to the relation, and its depth is
-- greater than that of every such view that it uses.
CREATE TYPE dependent AS (
	catalog regclass,
	id oid,
	relation regclass,
	depth integer,
	is_restorable boolean);

-- Something to tell the user, about an object as pg_depend addresses it.  convert/messages.sql words each cause.
CREATE TYPE finding AS (
	cause text,
	catalog regclass,
	id oid,
	part integer,
	details text[]);

-- A row of a plan.  The statement that locks also lists its locks one by one.
CREATE TYPE plan_line AS (
	kind text,
	object text,
	statement text,
	message text,
	locks text[]);

-- What an online widening knows between its transactions, as widen/run.sql describes.  All that a later call needs is
-- in the database instead.
CREATE TYPE run AS (
	-- The call.  Its tables get new OIDs, so their names are kept too.  An abort has no columns.
	tables regclass[],
	table_names text[],
	columns text[],
	force boolean,
	pause interval,
	swap boolean,
	search_path text,
	path name[],

	-- What is left to do.
	needs_plan boolean,
	queue holder[],
	unanalyzed regclass,
	sequences regclass[],
	failure text,
	is_done boolean,

	-- The queue's first table: its work schema and phase, when its last replay began, and whom its swap waits for.
	home name,
	phase text,
	replayed_at timestamptz,
	older_snapshots text[],

	-- The tries at a lock that have failed in a row, and how long to sleep before the next step.
	tries integer,
	rest interval);

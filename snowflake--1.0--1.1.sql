\echo Use "ALTER EXTENSION snowflake UPDATE" to load this file. \quit

-- The update from 1.0 to 1.1, which "make" joins from the files in src/sql/.  A fresh install runs it too.
--
-- The extension is trusted, so this runs as a superuser in a schema where others may have created objects.  Every
-- call here either matches its function's argument types exactly, or is resolved under a fixed search_path.

-- pgEdge's extension has the same name, and had a version 1.0 too.
DO $$
BEGIN
	IF pg_catalog.to_regprocedure('@extschema@.snowflake_internal_status()') IS NULL THEN
		RAISE 'extension "snowflake" in this database does not belong to the installed package' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'It was created by another extension of the same name, such as pgEdge''s.',
			HINT = 'Install that extension''s package again, or move the tables to this one as its manual describes.';
	END IF;
END $$;

DROP FUNCTION @extschema@.snowflake_internal_missing_partitions(regclass, timestamptz, timestamptz, interval),
	@extschema@.snowflake_internal_key_columns(regclass, name),
	@extschema@.snowflake_internal_widening_blockers(regclass, name),
	@extschema@.snowflake_internal_key_blockers(regclass, name, bigint),
	@extschema@.snowflake_internal_convert_notes(regclass, name, bigint),
	@extschema@.snowflake_internal_convert_steps(regclass, name),
	@extschema@.snowflake_internal_convert_ddl(regclass, name);

-- For update_end.sql, which has to tell the new functions from the old.
SELECT pg_catalog.set_config('snowflake_update.old_functions', pg_catalog.array_agg(oid)::pg_catalog.text, true)
FROM pg_catalog.pg_proc WHERE proname OPERATOR(pg_catalog.~) '^snowflake_';

-- For the planner only.  The files in src/planner/ explain them.

CREATE OR REPLACE FUNCTION snowflake_internal_nextval_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_nextval_support(internal) IS
	'internal: lets COPY keep its batches';

-- Not truly STABLE.  Its argument's type keeps SQL from calling it, and the
-- planner only ever uses it inside a volatile expression.
CREATE OR REPLACE FUNCTION snowflake_internal_nextval(internal) RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval' LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_internal_nextval(internal) IS
	'internal: snowflake_nextval as COPY calls it';

CREATE OR REPLACE FUNCTION snowflake_internal_decode_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_decode_support(internal) IS
	'internal: tells the planner hooks that a query may need them';

CREATE OR REPLACE FUNCTION snowflake_internal_min_id(bound timestamptz, inclusive boolean) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_min_id(timestamptz, boolean) IS
	'internal: the lowest ID after a time, or NULL';

CREATE OR REPLACE FUNCTION snowflake_internal_min_id(bound timestamptz, inclusive boolean, epoch text, layout text)
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_min_id(timestamptz, boolean, text, text) IS
	'internal: the lowest ID after a time, or NULL';

CREATE OR REPLACE FUNCTION snowflake_internal_max_id(bound timestamptz, inclusive boolean) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_max_id(timestamptz, boolean) IS
	'internal: the highest ID before a time, or NULL';

CREATE OR REPLACE FUNCTION snowflake_internal_max_id(bound timestamptz, inclusive boolean, epoch text, layout text)
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_max_id(timestamptz, boolean, text, text) IS
	'internal: the highest ID before a time, or NULL';

-- STABLE: they depend on TimeZone.
CREATE OR REPLACE FUNCTION snowflake_internal_bound(date) RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'snowflake_internal_date_bound' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_bound(date) IS
	'internal: a cast that gives infinity in place of an error';

CREATE OR REPLACE FUNCTION snowflake_internal_bound(timestamp) RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'snowflake_internal_timestamp_bound' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_bound(timestamp) IS
	'internal: a cast that gives infinity in place of an error';

CREATE OR REPLACE FUNCTION snowflake_internal_midnight(date) RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_midnight(date) IS
	'internal: a cast that gives infinity in place of an error';

CREATE OR REPLACE FUNCTION snowflake_internal_instant(bound timestamp, upper boolean) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_instant(timestamp, boolean) IS
	'internal: a bound on an instant, from one on its local time';

CREATE OR REPLACE FUNCTION snowflake_internal_instant(bound timestamp, upper boolean, zone text) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_instant(timestamp, boolean, text) IS
	'internal: a bound on an instant, from one on its local time';

CREATE OR REPLACE FUNCTION snowflake_internal_instant(bound timestamp, upper boolean, zone interval) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_instant(timestamp, boolean, interval) IS
	'internal: a bound on an instant, from one on its local time';

CREATE OR REPLACE FUNCTION snowflake_internal_local(bound timestamptz, upper boolean) RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_local(timestamptz, boolean) IS
	'internal: a bound on a local time, from one on its instant';

CREATE OR REPLACE FUNCTION snowflake_internal_local(bound timestamptz, upper boolean, zone text) RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_local(timestamptz, boolean, text) IS
	'internal: a bound on a local time, from one on its instant';

CREATE OR REPLACE FUNCTION snowflake_internal_local(bound timestamptz, upper boolean, zone interval) RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_local(timestamptz, boolean, interval) IS
	'internal: a bound on a local time, from one on its instant';

CREATE OR REPLACE FUNCTION snowflake_internal_untruncate(bound timestamp, upper boolean, inclusive boolean, unit text)
	RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_untruncate(timestamp, boolean, boolean, text) IS
	'internal: a bound on a local time, from one on its date_trunc';

CREATE OR REPLACE FUNCTION snowflake_internal_shift(start timestamptz, upper boolean, span interval, backwards boolean)
	RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_shift(timestamptz, boolean, interval, boolean) IS
	'internal: a bound on an instant, from one on its distance from another';

CREATE OR REPLACE FUNCTION snowflake_internal_child_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_child_support(internal) IS
	'internal: fits a condition to each child table';

CREATE OR REPLACE FUNCTION snowflake_internal_for_child(condition boolean, implied boolean) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_child_support;
COMMENT ON FUNCTION snowflake_internal_for_child(boolean, boolean) IS
	'internal: its first argument, until the planner fits that to a child table';

-- The rows that the steps of a conversion hand to each other.

-- A key, or a column that holds a key's values.  A key's partitions and heirs take its default, and are no keys.
-- Only those and keys say whether they are converted already, and with which default.
CREATE TYPE snowflake_internal_holder AS (
	relation regclass,
	column_number smallint,
	column_name name,
	column_type regtype,
	is_key boolean,
	takes_default boolean,
	is_narrow boolean,
	is_inherited boolean,
	is_converted boolean,
	old_default text);

-- An object that keeps a column from being widened.  It is a view, or belongs to the relation, and its depth is
-- greater than that of every such view that it uses.
CREATE TYPE snowflake_internal_dependent AS (
	catalog regclass,
	id oid,
	relation regclass,
	depth integer,
	is_restorable boolean);

-- Something to tell the user, about an object as pg_depend addresses it.  convert_messages.sql words each cause.
CREATE TYPE snowflake_internal_finding AS (
	cause text,
	catalog regclass,
	id oid,
	part integer,
	details text[]);

-- A row of a plan.  The statement that locks also lists its locks one by one.
CREATE TYPE snowflake_internal_line AS (
	kind text,
	object text,
	statement text,
	message text,
	locks text[]);

-- Public codes and JSON.

CREATE OR REPLACE FUNCTION snowflake_to_code(id bigint, key bytea, prefix text DEFAULT '') RETURNS text
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_to_code(bigint, bytea, text) IS
	'an opaque public code for this ID';

CREATE OR REPLACE FUNCTION snowflake_from_code(code text, key bytea, prefix text DEFAULT '') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_code(text, bytea, text) IS
	'the ID of this public code, or NULL if it was not made with this key and prefix';

CREATE OR REPLACE FUNCTION snowflake_json_safe(doc jsonb, keys text[] DEFAULT '{}') RETURNS jsonb
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_json_safe(jsonb, text[]) IS
	'the document with integers that JavaScript would round, and those under these keys, as strings';

-- Decoding.  Without an epoch, a function is STABLE, not IMMUTABLE: its result depends on the database's format.

CREATE OR REPLACE FUNCTION snowflake_to_timestamp(id bigint) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_to_timestamp(bigint) IS
	'when this Snowflake ID was created';

CREATE OR REPLACE FUNCTION snowflake_to_timestamp(id bigint, epoch text, layout text DEFAULT '') RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_to_timestamp(bigint, text, text) IS
	'when this Snowflake ID of the given format was created';

CREATE OR REPLACE FUNCTION snowflake_decode(id bigint,
	OUT created_at timestamptz, OUT node_id integer, OUT sequence integer, OUT node_parts integer[])
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_decode(bigint) IS
	'time, node and sequence of this Snowflake ID';

CREATE OR REPLACE FUNCTION snowflake_decode(id bigint, epoch text, layout text DEFAULT '',
	OUT created_at timestamptz, OUT node_id integer, OUT sequence integer, OUT node_parts integer[])
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_decode(bigint, text, text) IS
	'time, node and sequence of this Snowflake ID of the given format';

CREATE OR REPLACE FUNCTION snowflake_from_timestamp(created_at timestamptz) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_from_timestamp(timestamptz) IS
	'the lowest Snowflake ID whose time is not before this one';

CREATE OR REPLACE FUNCTION snowflake_from_timestamp(created_at timestamptz, epoch text, layout text DEFAULT '')
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_timestamp(timestamptz, text, text) IS
	'the lowest Snowflake ID of the given format whose time is not before this one';

CREATE OR REPLACE FUNCTION snowflake_compose(created_at timestamptz, node_id bigint, sequence bigint) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_compose(timestamptz, bigint, bigint) IS
	'the Snowflake ID with these parts';

CREATE OR REPLACE FUNCTION snowflake_compose(created_at timestamptz, node_id bigint, sequence bigint,
	epoch text, layout text DEFAULT '') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_compose(timestamptz, bigint, bigint, text, text) IS
	'the Snowflake ID of the given format with these parts';

-- What the code in src/sql/shared/ needs to know of the generator, besides the decoders and the bounds.

CREATE OR REPLACE FUNCTION snowflake_internal_format_span(OUT epoch timestamptz, OUT exhausted_at timestamptz)
LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT s.epoch, s.exhausted_at FROM @extschema@.snowflake_internal_status() s
$$;
COMMENT ON FUNCTION snowflake_internal_format_span() IS
	'internal: the times that IDs can hold';

CREATE OR REPLACE FUNCTION snowflake_internal_format_is_private() RETURNS boolean
LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT NOT s.format_recorded AND EXISTS (
		SELECT FROM pg_settings
		WHERE name IN ('snowflake.epoch', 'snowflake.layout')
		  AND source IN ('session', 'client', 'user', 'database user'))
	FROM @extschema@.snowflake_internal_status() s
$$;
COMMENT ON FUNCTION snowflake_internal_format_is_private() IS
	'internal: whether the format is not recorded, and set for this connection or role only';

CREATE OR REPLACE FUNCTION snowflake_internal_generator(OUT problem text, OUT next_at timestamptz,
	OUT format_is_chosen boolean)
LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT s.problem, s.clock + s.clock_behind,
		   s.format_recorded OR EXISTS (
				SELECT FROM pg_settings WHERE name IN ('snowflake.epoch', 'snowflake.layout') AND source <> 'default')
	FROM @extschema@.snowflake_internal_status() s
$$;
COMMENT ON FUNCTION snowflake_internal_generator() IS
	'internal: why no ID can be issued, or else the time of the next one; and whether a format is recorded or set';

CREATE OR REPLACE FUNCTION snowflake_internal_presets() RETURNS text[]
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_presets() IS
	'internal: the names of the presets';

-- Issuing IDs.

-- PARALLEL UNSAFE: a call may write the mark.
CREATE OR REPLACE FUNCTION snowflake_nextval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE
	SUPPORT snowflake_internal_nextval_support;
COMMENT ON FUNCTION snowflake_nextval() IS
	'the next Snowflake ID';

CREATE OR REPLACE FUNCTION snowflake_id() RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval' LANGUAGE C VOLATILE PARALLEL UNSAFE
	SUPPORT snowflake_internal_nextval_support;
COMMENT ON FUNCTION snowflake_id() IS
	'the next Snowflake ID, under a name that frameworks do not take for a sequence';

-- PARALLEL RESTRICTED: only the leader knows the last ID.
CREATE OR REPLACE FUNCTION snowflake_lastval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_lastval() IS
	'the last Snowflake ID that this connection got';

-- Operating.  The functions check their caller's rights themselves.

CREATE OR REPLACE FUNCTION snowflake_advance(id bigint, force boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_advance(bigint, boolean) IS
	'make this database issue only Snowflake IDs above this one';

CREATE OR REPLACE FUNCTION snowflake_reset(forget_format boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_reset(boolean) IS
	'issue Snowflake IDs again after the clock was wrongly ahead';

-- PARALLEL UNSAFE: it catches errors in subtransactions.
CREATE OR REPLACE FUNCTION snowflake_internal_status(
	OUT problem text, OUT node_id integer,
	OUT epoch timestamptz, OUT layout text, OUT format text, OUT format_recorded boolean,
	OUT exhausted_at timestamptz, OUT ids_per_second bigint,
	OUT clock timestamptz, OUT clock_behind interval,
	OUT issued bigint, OUT sequence_waits bigint, OUT clock_waits bigint, OUT refusals bigint,
	OUT system_identifier bigint, OUT started_at timestamptz, OUT in_recovery boolean)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_internal_status() IS
	'internal: the row of snowflake_status';

CREATE OR REPLACE VIEW snowflake_status AS SELECT * FROM snowflake_internal_status();
COMMENT ON VIEW snowflake_status IS
	'whether this database can issue Snowflake IDs now, in which format, and how many it has';

-- Questions to the catalogs that both partitions and conversion ask.

CREATE OR REPLACE FUNCTION snowflake_internal_base_type(given regtype) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	below CONSTANT regtype := (SELECT t.typbasetype FROM pg_type t WHERE t.oid = given AND t.typtype = 'd');
BEGIN
	RETURN coalesce(@extschema@.snowflake_internal_base_type(below), given);
END $$;
COMMENT ON FUNCTION snowflake_internal_base_type(regtype) IS
	'internal: the type below any domains';

-- ALTER TABLE's words for a state of pg_trigger.tgenabled or pg_rewrite.ev_enabled.
CREATE OR REPLACE FUNCTION snowflake_internal_firing_clause(state "char") RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE state WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS'
					  ELSE 'ENABLE' END;
END $$;
COMMENT ON FUNCTION snowflake_internal_firing_clause("char") IS
	'internal: the clause that puts a trigger or a rule in this state';

-- Unlike pg_partition_tree, this follows plain inheritance too, and takes no lock.
CREATE OR REPLACE FUNCTION snowflake_internal_table_tree(root regclass) RETURNS SETOF regclass
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
BEGIN
	IF NOT (SELECT relhassubclass FROM pg_class WHERE oid = root) THEN
		RETURN NEXT root;
		RETURN;
	END IF;

	RETURN QUERY
	WITH RECURSIVE member (id) AS (
		SELECT root::oid
		UNION
		SELECT unnest(ARRAY(SELECT i.inhrelid FROM pg_inherits i WHERE i.inhparent = m.id)) FROM member m)
	SELECT id::regclass FROM member;
END $$;
COMMENT ON FUNCTION snowflake_internal_table_tree(regclass) IS
	'internal: a table, and all its partitions and heirs';

-- Serial IDs decode to the first day of the epoch, which a sequence does not count past.
CREATE OR REPLACE FUNCTION snowflake_internal_serial_limit() RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	RETURN @extschema@.snowflake_from_timestamp((@extschema@.snowflake_internal_format_span()).epoch + interval '24h');
END $$;
COMMENT ON FUNCTION snowflake_internal_serial_limit() IS
	'internal: the ID below which IDs are taken to come from a sequence';

CREATE OR REPLACE FUNCTION snowflake_internal_is_ours(home oid, own_name name) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN home = '@extschema@'::regnamespace AND starts_with(own_name, 'snowflake_');
END $$;
COMMENT ON FUNCTION snowflake_internal_is_ours(oid, name) IS
	'internal: whether a function or a type is one of these';

-- Where values meet in a statement: in a comparison, an assignment, an insert, a call or a result.
--
-- This knows no catalog, and reads the words of code_words.sql.  A meeting is a list of these, joined by "|":
--
--   a, t.a, $1   a column, a variable or a parameter      ::integer    a cast, or ::_cut or ::_product
--   t@a, t@2     the column that an INSERT fills          return@2     a column of the function's result
--   f#           the result of a call                     f#2#3, f#a   the second of three arguments, or a named one
--
-- It is no parser.  What it cannot read gives no meeting, and so no finding.  PostgreSQL keeps 32 compiled patterns,
-- so LIKE stands wherever it can, and rare patterns behind a cheap test.

-- An item of a list has a value if it is one operand, with or without an alias.
CREATE OR REPLACE FUNCTION snowflake_internal_list_values(list text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	head CONSTANT text := '^ *(?:all |distinct (?:on [^ ]+ )?)?';
	tail CONSTANT text := ' (?:from|where|union|except|intersect|into|loop|on|returning|order|group|limit|using) .*';
BEGIN
	RETURN ARRAY(
		SELECT CASE WHEN item ~ '^ *[^ ]+(?: (?:as )?[a-z_][a-z0-9_]*)? *$'
					THEN replace(replace(btrim(item), ' as ', '|'), ' ', '|') ELSE '0' END
		FROM string_to_table(regexp_replace(regexp_replace(list || ' ', tail, ''), head, ''), ',') AS item);
END $$;
COMMENT ON FUNCTION snowflake_internal_list_values(text) IS
	'internal: the value of each item of a list without parentheses';

-- Takes out what passes a value on unchanged, or nearly so.
CREATE OR REPLACE FUNCTION snowflake_internal_simplify(fragment text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	result text := replace(replace(fragment, ' is not distinct from ', ' = '), ' is distinct from ', ' = ');
BEGIN
	result := regexp_replace(result,
		$re$[^ ]+ ->>? '| [-+] [0-9]+(?= )| &&& (?:0|'[^ ]+)(?= (?!&&&))| (?:0|'[^ ]+) &&&$re$, '', 'g');
	IF result LIKE '% * %' THEN
		result := regexp_replace(result, ' [*] (?:[5-9]|[1-9][0-9]+)(?= )(?! [.])', ' :: _product', 'g');
	END IF;
	RETURN replace(replace(result, ' :: ', '|::'), ' not in ', ' in ');
END $$;
COMMENT ON FUNCTION snowflake_internal_simplify(text) IS
	'internal: a fragment with casts joined to their operands';

CREATE OR REPLACE FUNCTION snowflake_internal_list_meetings(fragment text, gives_result boolean) RETURNS SETOF text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 2 AS $$
DECLARE
	names CONSTANT text := '((?:[^ ]+ , )*[^ ]+)';
	insertion CONSTANT text[] := regexp_match(fragment, ' insert into ([^ ]+)(?: as [^ ]+)?(?: [{]([^ ]*)[}])?');
	rest CONSTANT text :=
		replace(replace(replace(fragment, ' insert into ', ' '), ' merge into ', ' '), ' strict ', ' ');
	variables CONSTANT text := substring(rest FROM ' (?:into|for|foreach) (?!select |update |execute )' || names);
	lists CONSTANT text := replace(rest, concat(' into ', variables, ' '), ' ');
	selected CONSTANT text[] := (string_to_array(lists, ' select '))[2:];
	returned CONSTANT text := nullif(split_part(lists, ' returning ', 2), '');
	yielded CONSTANT text[] :=
		CASE WHEN returned IS NOT NULL THEN ARRAY[returned] WHEN insertion IS NULL THEN selected END;
BEGIN
	RETURN QUERY
	WITH flow (lists, prefix, targets) AS (
		SELECT selected, insertion[1] || '@', string_to_array(insertion[2], ',') WHERE insertion IS NOT NULL
		UNION ALL
		SELECT yielded, '', string_to_array(variables, ' , ') WHERE variables IS NOT NULL
		UNION ALL
		SELECT yielded, 'return@', NULL WHERE gives_result OR fragment LIKE '% return query %'
		UNION ALL
		SELECT ARRAY[split_part(replace(fragment, ' next ', ' '), ' return ', 2)], 'return@', NULL
		WHERE fragment LIKE '% return %' AND fragment NOT LIKE '% return query %'
		UNION ALL
		SELECT ARRAY[split_part(fragment, ' using ', -1)], '$', NULL WHERE fragment LIKE '% execute % using %'
		UNION ALL
		SELECT yielded, 'cursor_', NULL WHERE fragment LIKE ANY ('{% cursor%,% open % for %}')
		UNION ALL
		SELECT ARRAY[variables], 'cursor_', NULL WHERE fragment LIKE '% fetch %' AND yielded = '{}'
		UNION ALL
		SELECT selected, NULL, NULL)
	SELECT concat_ws('|', value, prefix || CASE WHEN targets IS NULL THEN place::text ELSE targets[place] END)
	FROM flow, unnest(flow.lists) AS list,
		 unnest(@extschema@.snowflake_internal_list_values(list)) WITH ORDINALITY AS item (value, place)
	WHERE value <> '0';
END $$;
COMMENT ON FUNCTION snowflake_internal_list_meetings(text, boolean) IS
	'internal: the meetings between a fragment''s select lists and what they fill';

CREATE OR REPLACE FUNCTION snowflake_internal_flat_meetings(fragment text, gives_result boolean) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	-- Arithmetic on either side makes it another value.
	pair CONSTANT text :=
		'(?<![-+*/%&>]) ([^ ]+) (?::=|=|<>|!=|<=?|>=?|in|between|default) ([^ ]+)(?= )(?! [-+*/%&] | >)';
	declared_type CONSTANT text := '(?<!begin|then|else|loop|set|where|and|or|on|if|when) '
		'(?:constant )?(?:int[248]?|integer|smallint|bigint|numeric|text|[^ ]+ % type)(?: not null)?( :?= | default )';
	meetings text[] := ARRAY(
		SELECT m[1] || '|' || m[2] FROM regexp_matches(regexp_replace(fragment, declared_type, $re$\1$re$), pair, 'g') m
		UNION ALL
		SELECT word FROM string_to_table(fragment, ' ') AS word WHERE strpos(word, '|') > 0);
BEGIN
	IF fragment LIKE '% &&& %' THEN
		meetings := meetings || ARRAY(
			SELECT m[1] || '|' || part
			FROM regexp_matches(fragment, '([^ ]+) :?= ((?:[^ ]+ &&& )+[^ ]+)', 'g') m,
				 string_to_table(m[2], ' &&& ') AS part);
	END IF;
	IF fragment ~ ' (select|returning|return|execute|fetch) ' THEN
		meetings := meetings || ARRAY(SELECT @extschema@.snowflake_internal_list_meetings(fragment, gives_result));
	END IF;
	RETURN meetings;
END $$;
COMMENT ON FUNCTION snowflake_internal_flat_meetings(text, boolean) IS
	'internal: the meetings in a fragment without parentheses';

-- Closes a parenthesis: the text before it goes on with what the parenthesis stands for.
CREATE OR REPLACE FUNCTION snowflake_internal_fold(before text, inside text, OUT folded text, OUT meetings text[])
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	keywords CONSTANT text[] :=
		string_to_array(
		'in and or not on where having select return returning then else when if '
		'elsif while from join lateral as query next set by perform using distinct union between default execute', ' ');
	transparent CONSTANT text[] :=
		string_to_array(
			'coalesce nullif greatest least min max any all array array_agg array_append array_prepend array_cat '
			'unnest abs cast', ' ');
	ending CONSTANT text := right(before, 600);
	head CONSTANT text := split_part(ending, ' ', -2);
	without_head CONSTANT text := left(before, -length(head) - 1);
	fragment CONSTANT text := @extschema@.snowflake_internal_simplify(
		CASE head WHEN 'cast' THEN replace(inside, ' as ', ' :: ') ELSE inside END);
	is_query CONSTANT boolean := fragment LIKE '% select %';
	items text[];
BEGIN
	IF head <> 'values' AND ending LIKE '% insert %' AND ending ~ ' insert(?: into [^ ]+(?: as [^ ]+)?)? $' THEN
		folded := before || CASE WHEN is_query THEN ltrim(inside) ELSE '{' || replace(inside, ' ', '') || '} ' END;
		RETURN;
	ELSIF head = 'values' THEN
		folded := without_head || 'select' || inside || 'from ';
		RETURN;
	ELSIF is_query AND (head = 'query' OR head LIKE '{%') THEN
		folded := before || ltrim(inside);
		RETURN;
	END IF;

	meetings := @extschema@.snowflake_internal_flat_meetings(fragment, false);
	IF fragment LIKE ' case %' THEN
		items := ARRAY(SELECT m[1] FROM regexp_matches(fragment, ' (?:then|else) ([^ ]+)(?= when | else | $)', 'g') m);
	ELSIF is_query THEN
		items := (@extschema@.snowflake_internal_list_values(split_part(fragment, ' select ', 2)))[:1];
	ELSIF fragment LIKE '% => %' THEN
		items := @extschema@.snowflake_internal_list_values(regexp_replace(fragment, '([^ ]+) => ', $re$#\1|$re$, 'g'));
	ELSE
		items := @extschema@.snowflake_internal_list_values(fragment);
	END IF;

	IF head IN ('lpad', 'rpad', 'left') AND items[2] = ANY (ARRAY(SELECT generate_series(1, 18)::text)) THEN
		meetings := meetings || (items[1] || '|::_cut');
	END IF;

	IF head ~ '^[a-z_][a-z0-9_.]*$' AND head <> ALL (keywords || transparent) AND fragment NOT LIKE ' case %' THEN
		folded := without_head || head || '# ';
		meetings := meetings || ARRAY(
			SELECT CASE WHEN item LIKE '#%' THEN head || item
						ELSE format('%s#%s#%s|%s', head, place, cardinality(items), item) END
			FROM unnest(items) WITH ORDINALITY AS argument (item, place) WHERE item <> '0');
	ELSE
		folded := CASE WHEN head = ANY (transparent) AND ending NOT LIKE '% union all ' THEN without_head
					   ELSE before END
				  || coalesce(nullif(array_to_string(items, '|'), ''), '0') || ' ';
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_fold(text, text) IS
	'internal: a statement''s text up to a closing parenthesis, and the meetings inside it';

-- The last statement of an SQL function gives its result.
CREATE OR REPLACE FUNCTION snowflake_internal_meetings(statement text, gives_result boolean) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	bracketed text := ' ' || btrim(statement) || ' ';
	open text[] := '{}'::text[];
	current text := '';
	piece text;
	inner_meetings text[];
	meetings text[] := '{}'::text[];
BEGIN
	IF bracketed LIKE '%[%' THEN
		bracketed := translate(regexp_replace(bracketed, $re$(?<! array) \[[^][]*\]$re$, '', 'g'), '[]', '()');
	END IF;
	-- Twice, since two in a row share a space.
	bracketed := replace(replace(replace(bracketed, ' case ', ' ( case '), ' end ', ' ) '), ' end ', ' ) ');

	FOR piece IN SELECT m[1] FROM regexp_matches(bracketed, '[()]|[^()]+', 'g') m LOOP
		IF piece = '(' THEN
			open := open || current;
			current := '';
		ELSIF piece <> ')' THEN
			current := current || CASE WHEN current = '' THEN piece ELSE ltrim(piece) END;
		ELSIF open <> '{}' THEN
			SELECT * INTO current, inner_meetings
			FROM @extschema@.snowflake_internal_fold(open[cardinality(open)], current);
			open := trim_array(open, 1);
			meetings := meetings || inner_meetings;
		END IF;
	END LOOP;

	RETURN meetings || @extschema@.snowflake_internal_flat_meetings(
		@extschema@.snowflake_internal_simplify(array_to_string(open, '') || current), gives_result);
END $$;
COMMENT ON FUNCTION snowflake_internal_meetings(text, boolean) IS
	'internal: the meetings in one statement';

-- What the names in a piece of code mean: which hold an ID, and which cannot.

-- The search path that code runs under is not known.  Its own schema is tried first, and then all others.
CREATE OR REPLACE FUNCTION snowflake_internal_relations_named(word text, home oid) RETURNS oid[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	own_name CONSTANT name := @extschema@.snowflake_internal_word_name(split_part(word, '.', -1));
	schema CONSTANT name := @extschema@.snowflake_internal_word_name(nullif(split_part(word, '.', -2), ''));
BEGIN
	RETURN (
		SELECT coalesce(array_agg(c.oid) FILTER (WHERE c.relnamespace = home), array_agg(c.oid))
		FROM pg_class c
		WHERE c.relname = own_name AND c.relkind IN ('r', 'p', 'f', 'v', 'm', 'S')
		  AND (schema IS NULL OR schema = (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace)));
END $$;
COMMENT ON FUNCTION snowflake_internal_relations_named(text, oid) IS
	'internal: the relations that a word may name';

-- The words of a piece of code that name relations, with their OIDs.  Aliases are among them.
CREATE OR REPLACE FUNCTION snowflake_internal_scope(words text, home oid) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	place CONSTANT text := $re$ (?:from|join|update|into|table|using|only|,)(?: \()* (?!only )([a-z_][\w.]*)$re$;
	other_name CONSTANT text := $re$(?: (?:as )?(?!join |using |from |into )([a-z_]\w*))?$re$;
BEGIN
	RETURN (
		WITH mention AS MATERIALIZED (
			SELECT m[1] AS word, m[2] AS alias, @extschema@.snowflake_internal_relations_named(m[1], home) AS relations
			FROM regexp_matches(' ' || words || ' ', place || other_name, 'g') m),
		naming AS (
			SELECT name, array_agg(DISTINCT relation) AS relations
			FROM mention, unnest(ARRAY[word, split_part(word, '.', -1), alias]) AS name, unnest(relations) AS relation
			WHERE name <> ALL ('{where,set,on,left,inner,select,values,from,order,group}') GROUP BY name)
		SELECT coalesce(jsonb_object_agg(name, relations::text), '{}') FROM naming);
END $$;
COMMENT ON FUNCTION snowflake_internal_scope(text, oid) IS
	'internal: the relations that code reads or writes, by their names and aliases';

-- An overload that takes a bigint there makes the call safe.
CREATE OR REPLACE FUNCTION snowflake_internal_narrow_call(call text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	own_name CONSTANT name := @extschema@.snowflake_internal_word_name(split_part(split_part(call, '#', 1), '.', -1));
	argument CONSTANT text := split_part(call, '#', 2);
	argument_count CONSTANT integer := nullif(split_part(call, '#', 3), '')::integer;
BEGIN
	RETURN (
		WITH overload AS (
			SELECT p.oid::regprocedure AS signature, CASE
				WHEN argument = '' THEN CASE WHEN p.oid >= 16384 THEN p.prorettype END
				WHEN argument_count IS NULL THEN (
					SELECT a.type
					FROM unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames) AS a (type, name)
					WHERE a.name = @extschema@.snowflake_internal_word_name(argument))
				WHEN p.provariadic <> 0 THEN p.proargtypes[least(argument::integer, p.pronargs) - 1]
				WHEN p.prokind = 'p' OR argument_count BETWEEN p.pronargs - p.pronargdefaults AND p.pronargs
					THEN p.proargtypes[argument::integer - 1] END AS type
			FROM pg_proc p WHERE p.proname = own_name)
		SELECT format('%s of function %s', CASE argument WHEN '' THEN 'the result' ELSE 'an argument' END,
					  min(signature::text))
		FROM overload WHERE type IS NOT NULL
		HAVING bool_and(type <> 'float8'::regtype AND @extschema@.snowflake_internal_is_narrow(type::regtype, -1)));
END $$;
COMMENT ON FUNCTION snowflake_internal_narrow_call(text) IS
	'internal: a call''s argument or result, if it is too narrow for an ID';

-- The variables, parameters and result columns that are too narrow, each with how a message calls it.
CREATE OR REPLACE FUNCTION snowflake_internal_narrow_variables(routine oid, words text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (
		WITH argument AS (
			SELECT a.type, nullif(a.name, '') AS name, coalesce(a.mode, 'i') AS mode, a.place
			FROM pg_proc p,
				 unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames, p.proargmodes)
					WITH ORDINALITY AS a (type, name, mode, place)
			WHERE p.oid = routine),
		result (type, place) AS (
			SELECT type, row_number() OVER (ORDER BY place) FROM argument WHERE mode IN ('o', 'b', 't')
			UNION ALL
			SELECT coalesce(a.atttypid, p.prorettype), row_number() OVER (ORDER BY a.attnum)
			FROM pg_proc p JOIN pg_type t ON t.oid = p.prorettype
				 LEFT JOIN pg_attribute a ON a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped
			WHERE p.oid = routine AND NOT EXISTS (SELECT FROM pg_class WHERE oid = t.typrelid AND relkind <> 'c')),
		typed (name, label, type) AS (
			SELECT word, 'parameter ' || coalesce(quote_ident(name), '$' || place), type
			FROM argument, unnest(ARRAY[@extschema@.snowflake_internal_word(name), '$' || place]) AS word
			WHERE word NOT LIKE '$%' OR word IS NOT NULL AND mode IN ('i', 'b', 'v')
			UNION ALL
			SELECT 'return@' || place, 'its result', type FROM result),
		narrow (name, label) AS (
			SELECT m[1], format('%I, which it declares as %s', @extschema@.snowflake_internal_word_name(m[1]), m[2])
			FROM regexp_matches(words, $re$\m([a-z_]\w*) (?:constant )?(integer|int[24]?|smallint|serial)\M$re$, 'g') m
			WHERE m[1] <> 'as'
			UNION ALL
			SELECT name, format('%s, of type %s', label, type::regtype) FROM typed
			WHERE type <> 'float8'::regtype AND @extschema@.snowflake_internal_is_narrow(type::regtype, -1))
		SELECT coalesce(jsonb_object_agg(name, label), '{}') FROM narrow);
END $$;
COMMENT ON FUNCTION snowflake_internal_narrow_variables(oid, text) IS
	'internal: the names in a function that cannot hold an ID';

-- A column either holds IDs, or is too narrow for them, or neither.  A view's columns follow those of its tables.
CREATE OR REPLACE FUNCTION snowflake_internal_column_meaning(relations oid[], word text, held jsonb,
	OUT is_column boolean, OUT holds text, OUT narrow text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	own_name CONSTANT name := @extschema@.snowflake_internal_word_name(word);
	relation oid;
	found_column record;
BEGIN
	is_column := false;
	FOREACH relation IN ARRAY relations LOOP
		SELECT attname, atttypid, atttypmod INTO found_column FROM pg_attribute
		WHERE (attrelid, attname) = (relation, own_name);
		IF NOT FOUND AND ascii(word) < ascii('A') AND word ~ '^[1-9][0-9]{0,3}$' THEN
			SELECT attname, atttypid, atttypmod INTO found_column FROM pg_attribute
			WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped
			ORDER BY attnum OFFSET word::integer - 1 LIMIT 1;
		END IF;
		CONTINUE WHEN NOT FOUND;

		is_column := true;
		IF held -> relation::text ? found_column.attname THEN
			holds := format('%s.%I', relation::regclass, found_column.attname);
			narrow := NULL;
			RETURN;
		ELSIF @extschema@.snowflake_internal_is_narrow(found_column.atttypid::regtype, found_column.atttypmod) THEN
			narrow := format('column %s.%I, of type %s', relation::regclass, found_column.attname,
							 format_type(found_column.atttypid, found_column.atttypmod));
		END IF;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_column_meaning(oid[], text, jsonb) IS
	'internal: what a column of one of these relations, by name or by place, has to do with IDs';

-- The scope's entry "" has every relation that the code uses, for the fields of records.
CREATE OR REPLACE FUNCTION snowflake_internal_meaning(word text, scope jsonb, nearby oid[], variables jsonb, held jsonb,
	OUT holds text, OUT narrow text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	parts CONSTANT text[] := regexp_match(word, '^(?:(.*)[.@])?([^.@]*)$');
	relations oid[] := nearby;
	is_column boolean;
BEGIN
	IF word = '::_cut' THEN
		narrow := 'a function that cuts it to fewer than 19 digits';
	ELSIF word = '::_product' THEN
		narrow := 'a multiplication that overflows';
	ELSIF word LIKE '::%' THEN
		SELECT 'a cast to ' || min(format_type(oid, NULL)) INTO narrow FROM pg_type
		WHERE typname = CASE WHEN word IN ('::integer', '::int') THEN 'int4' WHEN word = '::smallint' THEN 'int2'
							 ELSE @extschema@.snowflake_internal_word_name(split_part(substr(word, 3), '.', -1)) END
		HAVING bool_and(typname <> 'float8' AND @extschema@.snowflake_internal_is_narrow(oid::regtype, -1));
	ELSIF word LIKE '%#%' THEN
		narrow := @extschema@.snowflake_internal_narrow_call(word);
	ELSIF word LIKE 'return@%' THEN
		narrow := variables ->> word;
	ELSE
		IF parts[1] IS NOT NULL THEN
			relations := coalesce(scope ->> parts[1], CASE WHEN word LIKE '%@%' THEN '{}' ELSE scope ->> '' END)::oid[];
		END IF;
		SELECT * INTO is_column, holds, narrow
		FROM @extschema@.snowflake_internal_column_meaning(relations, parts[2], held);

		IF parts[1] IS NULL THEN
			narrow := coalesce(variables ->> word, narrow);
		ELSIF NOT scope ? parts[1] THEN
			narrow := CASE WHEN NOT is_column THEN variables ->> parts[2] END;
		END IF;
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_meaning(text, jsonb, oid[], jsonb, jsonb) IS
	'internal: the column whose IDs a name holds, and what makes it too narrow for one';

-- Writing out "*", so that code_meetings.sql can match a row's columns by their places.

CREATE OR REPLACE FUNCTION snowflake_internal_column_words(relation oid, qualifier text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (SELECT string_agg(qualifier || '.' || @extschema@.snowflake_internal_word(attname::text), ' , '
							  ORDER BY attnum)
			FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped);
END $$;
COMMENT ON FUNCTION snowflake_internal_column_words(oid, text) IS
	'internal: a relation''s columns as a select list';

-- A bare star stands for the table that it selects from, or else for the statement's first one that holds IDs.
CREATE OR REPLACE FUNCTION snowflake_internal_without_stars(statement text, scope jsonb, held jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	star CONSTANT text := $re$(?:([^ ]+)\.|(?<=select |returning ))\*(?: from ([^ ]+))?$re$;
	result text := statement;
	used record;
BEGIN
	FOR used IN
		SELECT m[1] AS qualifier, m[2] AS source FROM regexp_matches(statement, star, 'g') m
	LOOP
		result := regexp_replace(result, star, concat(coalesce((
			SELECT @extschema@.snowflake_internal_column_words(relation, name)
			FROM unnest(CASE WHEN used.qualifier IS NOT NULL THEN ARRAY[used.qualifier]
							 WHEN scope ? used.source THEN ARRAY[used.source]
							 ELSE string_to_array(statement, ' ') END) AS name,
				 unnest((scope ->> name)::oid[]) AS relation
			WHERE name NOT IN ('', '*') AND (held ? relation::text OR name IN (used.qualifier, used.source))
			LIMIT 1), '0'), ' from ' || used.source));
	END LOOP;
	RETURN result;
END $$;
COMMENT ON FUNCTION snowflake_internal_without_stars(text, jsonb, jsonb) IS
	'internal: a statement with columns in place of each star';

-- The text of a function or a view as words, with one space between them, which is all that code_meetings.sql reads.

-- A name that is not a plain word is spelled in hexadecimal, so that it cannot be taken for syntax.
CREATE OR REPLACE FUNCTION snowflake_internal_word(given text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE WHEN given COLLATE "C" ~ '^(?!_hex_)[a-z_][a-z0-9_]*$' THEN given
				ELSE '_hex_' || encode(convert_to(given, getdatabaseencoding()), 'hex') END;
END $$;
COMMENT ON FUNCTION snowflake_internal_word(text) IS
	'internal: a name as one plain word';

CREATE OR REPLACE FUNCTION snowflake_internal_word_name(word text) RETURNS name
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	IF starts_with(word, '_hex_') AND word ~ '^_hex_([0-9a-f]{2})+$' THEN
		RETURN convert_from(decode(substr(word, 6), 'hex'), getdatabaseencoding())::name;
	END IF;
	RETURN word::name;
END $$;
COMMENT ON FUNCTION snowflake_internal_word_name(text) IS
	'internal: the name that a word stands for';

-- Comments go.  A string that is a name, such as a sequence's, keeps a quote in front.  Where the code runs strings,
-- one that looks like SQL is read as code.  Any other becomes 0.  Elsewhere, || becomes &&&.
CREATE OR REPLACE FUNCTION snowflake_internal_words(code text, runs_strings boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	token CONSTANT text := $re$(?x) --[^\n]* | /\*(?:[^*]|\*+[^*/])*\*+/ | \$\w*\$ | \$\d+
		| [eE]'(?:[^'\\]|\\.|'')*' | (?:'[^']*')+ | (?:"[^"]*")+
		| [^\x01-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x7f]+ | :: | := | ->>? | => | <> | != | <= | >= | \|\| | \S $re$;
	looks_like_sql CONSTANT text := $re$=|\m(select|insert|update|delete|values|where|from|into|create)\M$re$;
	is_name CONSTANT text := $re$^'(\w+|"[^"]+")(\.(\w+|"[^"]+"))?'\Z$re$;
BEGIN
	RETURN (
		WITH raw AS (SELECT m[1] COLLATE "C" AS text FROM regexp_matches(code, token, 'g') m),
		word AS (
			SELECT CASE
				WHEN ascii(text) NOT IN (34, 36, 39, 45, 47, 124) AND right(text, 1) <> '''' AND text NOT ILIKE '_hex%'
					AND text !~ $re$[^\x01-\x7f]$re$
					THEN lower(text)
				WHEN text = '||' AND NOT runs_strings THEN '&&&'
				WHEN text ~ $re$^(--|/\*|\$\w*\$|\|)$re$ THEN NULL
				WHEN text LIKE '"%"'
					THEN @extschema@.snowflake_internal_word(replace(substr(left(text, -1), 2), '""', '"'))
				WHEN text ~ is_name THEN '''' || @extschema@.snowflake_internal_words(btrim(text, ''''), false)
				WHEN text LIKE '%''' AND runs_strings AND text ~* looks_like_sql
					THEN @extschema@.snowflake_internal_words(
						replace(substr(left(text, -1), strpos(text, '''') + 1), '''''', ''''), true)
				WHEN text LIKE '%''' THEN '0'
				WHEN text ~ '^[-$/"]' THEN text
				ELSE @extschema@.snowflake_internal_word(lower(text)) END AS text
			FROM raw)
		SELECT replace(coalesce(string_agg(nullif(text, ''), ' '), ''), ' . ', '.') FROM word);
END $$;
COMMENT ON FUNCTION snowflake_internal_words(text, boolean) IS
	'internal: code as lower-case words with one space between them';

-- What a CREATE statement leaves out: owner, grants, storage settings, firing state, comments and labels.

-- The object, and what PostgreSQL creates along with it: a view's row type and rule, a trigger's copies in partitions.
CREATE OR REPLACE FUNCTION snowflake_internal_parts(object snowflake_internal_dependent)
RETURNS TABLE (catalog regclass, id oid)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 3 AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE part (classid, objid) AS (
		SELECT object.catalog::oid, object.id
		UNION
		SELECT inner_part.* FROM part p, LATERAL (
			SELECT d.classid, d.objid FROM pg_depend d
			WHERE (d.refclassid, d.refobjid) = (p.classid, p.objid) AND d.deptype IN ('i', 'P') OFFSET 0) AS inner_part)
	SELECT classid::regclass, objid FROM part;
END $$;
COMMENT ON FUNCTION snowflake_internal_parts(snowflake_internal_dependent) IS
	'internal: an object, and those that are created with it';

CREATE OR REPLACE FUNCTION snowflake_internal_identify(catalog regclass, id oid, part integer,
	OUT noun text, OUT identity text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	SELECT CASE WHEN part <> 0 THEN 'column'
				WHEN o.type = 'table constraint' THEN 'constraint'
				WHEN o.type = 'statistics object' THEN 'statistics'
				ELSE o.type END,
		   CASE WHEN catalog = 'pg_proc'::regclass THEN id::regprocedure::text ELSE o.identity END
	INTO noun, identity
	FROM pg_identify_object(catalog, id, part) o;
END $$;
COMMENT ON FUNCTION snowflake_internal_identify(regclass, oid, integer) IS
	'internal: an object''s kind and name, as DROP and COMMENT take them';

-- A new view gets the caller's default privileges, so those are revoked.  Grants keep their order, as dumps show it.
CREATE OR REPLACE FUNCTION snowflake_internal_grants(view regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	stored record;
	by_default oid[];
BEGIN
	SELECT relacl AS acl, relowner AS owner, relnamespace AS home INTO stored FROM pg_class WHERE oid = view;
	by_default := ARRAY(
		SELECT DISTINCT e.grantee FROM pg_default_acl d LEFT JOIN aclexplode(nullif(d.defaclacl, '{}')) e ON true
		WHERE d.defaclobjtype = 'r' AND d.defaclnamespace IN (0, stored.home)
		  AND pg_get_userbyid(d.defaclrole) = current_user);

	IF stored.acl IS NOT NULL OR by_default <> '{}' THEN
		stored.acl := coalesce(stored.acl, acldefault('r', stored.owner));
		RETURN QUERY
		SELECT format('REVOKE ALL ON %s FROM %s;', view,
					  string_agg(DISTINCT @extschema@.snowflake_internal_role_name(role), ', '))
		FROM unnest(by_default || stored.owner) AS role;
	END IF;

	RETURN QUERY
	WITH list (number, columns, acl) AS (
		SELECT 0, '', stored.acl
		UNION ALL
		SELECT attnum, format(' (%I)', attname), attacl FROM pg_attribute WHERE attrelid = view)
	SELECT format('GRANT %s ON %s TO %s%s;', string_agg(e.privilege_type || columns, ', '), view,
				  @extschema@.snowflake_internal_role_name(e.grantee),
				  CASE WHEN e.is_grantable THEN ' WITH GRANT OPTION' END)
	FROM list, aclexplode(nullif(acl, '{}')) WITH ORDINALITY e
	GROUP BY number, e.grantee, e.is_grantable
	ORDER BY number, min(e.ordinality);
END $$;
COMMENT ON FUNCTION snowflake_internal_grants(regclass) IS
	'internal: the statements that give a new view the grants of this one';

CREATE OR REPLACE FUNCTION snowflake_internal_storage_settings(relation regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	is_index CONSTANT boolean := EXISTS (SELECT FROM pg_index WHERE indexrelid = relation);
BEGIN
	IF is_index THEN
		RETURN QUERY
		SELECT format('ALTER INDEX %s SET TABLESPACE %I;', relation, s.spcname)
		FROM pg_class c JOIN pg_tablespace s ON s.oid = c.reltablespace WHERE c.oid = relation
		UNION ALL
		SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s;', relation, attnum, attstattarget)
		FROM pg_attribute WHERE attrelid = relation AND attstattarget >= 0
		UNION ALL
		SELECT format('ALTER TABLE %s CLUSTER ON %I;', i.indrelid::regclass, c.relname)
		FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid WHERE i.indexrelid = relation AND i.indisclustered;
	ELSIF (SELECT relkind = 'm' FROM pg_class WHERE oid = relation) THEN
		RETURN QUERY
		SELECT format('ALTER MATERIALIZED VIEW %s ALTER COLUMN %I SET %s;', relation, a.attname, setting)
		FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid, unnest(ARRAY[
			'STATISTICS ' || nullif(a.attstattarget, -1),
			'(' || @extschema@.snowflake_internal_option_list(a.attoptions, '') || ')',
			'COMPRESSION ' || CASE a.attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
			'STORAGE ' || CASE nullif(a.attstorage, t.typstorage)
				WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END
			]) AS setting
		WHERE a.attrelid = relation AND a.attnum > 0 AND setting IS NOT NULL;
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_storage_settings(regclass) IS
	'internal: the statements that tune a materialized view''s columns, or an index';

CREATE OR REPLACE FUNCTION snowflake_internal_attributes(object snowflake_internal_dependent) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	IF object.catalog = 'pg_class'::regclass THEN
		IF object.id = object.relation THEN
			RETURN NEXT @extschema@.snowflake_internal_keep_owner(object.relation);
			RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_grants(object.relation);
		END IF;
		RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_storage_settings(object.id::regclass);
	ELSIF object.catalog = 'pg_statistic_ext'::regclass THEN
		RETURN QUERY
		SELECT format('ALTER STATISTICS %s.%I %s;', stxnamespace::regnamespace, stxname, setting)
		FROM pg_statistic_ext,
			 unnest(ARRAY['OWNER TO ' || stxowner::regrole, 'SET STATISTICS ' || nullif(stxstattarget, -1)]) AS setting
		WHERE oid = object.id AND setting IS NOT NULL;
	END IF;

	RETURN QUERY
	WITH part AS MATERIALIZED (SELECT * FROM @extschema@.snowflake_internal_parts(object)),
	firing (noun, relation, name, state) AS (
		SELECT 'TRIGGER', t.tgrelid, t.tgname, t.tgenabled
		FROM part JOIN pg_trigger t ON (t.tableoid, t.oid) = (catalog, id)
		UNION ALL
		SELECT 'RULE', r.ev_class, r.rulename, r.ev_enabled
		FROM part JOIN pg_rewrite r ON (r.tableoid, r.oid) = (catalog, id)),
	remark (command, catalog, id, objsubid, content) AS (
		SELECT 'COMMENT', catalog, id, d.objsubid, d.description
		FROM part JOIN pg_description d ON (d.objoid, d.classoid) = (id, catalog)
		UNION ALL
		SELECT format('SECURITY LABEL FOR %L', l.provider), catalog, id, l.objsubid, l.label
		FROM part JOIN pg_seclabel l ON (l.objoid, l.classoid) = (id, catalog))
	SELECT format('ALTER TABLE ONLY %s %s %s %I;',
				  relation::regclass, @extschema@.snowflake_internal_firing_clause(state), noun, name)
	FROM firing WHERE state <> 'O'
	UNION ALL
	SELECT format('%s ON %s %s IS %L;', command, upper(o.noun COLLATE "C"), o.identity, content)
	FROM remark, @extschema@.snowflake_internal_identify(catalog, id, objsubid) o;
END $$;
COMMENT ON FUNCTION snowflake_internal_attributes(snowflake_internal_dependent) IS
	'internal: the statements that follow an object''s definition';

-- On the view as it stands, this changes nothing and takes its lock.
CREATE OR REPLACE FUNCTION snowflake_internal_keep_owner(view regclass) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (SELECT format('ALTER %sVIEW %s OWNER TO %s;', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, view,
						  relowner::regrole)
			FROM pg_class WHERE oid = view);
END $$;
COMMENT ON FUNCTION snowflake_internal_keep_owner(regclass) IS
	'internal: the statement that gives a view the owner that it has now';

-- Functions, triggers, views, rules, policies and defaults that would go wrong with the new IDs.  Their text is all
-- that there is to go by, so these are risks, not blockers.

-- An ID spreads through variables and aliases, until it meets something narrow.
CREATE OR REPLACE FUNCTION snowflake_internal_overflows(words text, scope jsonb, variables jsonb, held jsonb,
	ends_in_result boolean)
RETURNS TABLE (holds text, narrow text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
DECLARE
	statements CONSTANT text[] := string_to_array(rtrim(replace(words || ';', ' ; end;', ''), ' ;'), ';');
	no_value CONSTANT text := $re$^([^a-z_$:]|(null|true|false|default|select|not|execute|array)\Z|\Z)$re$;
BEGIN
	RETURN QUERY
	WITH RECURSIVE statement AS MATERIALIZED (
		SELECT CASE WHEN text LIKE '%*%' THEN @extschema@.snowflake_internal_without_stars(text, scope, held)
			ELSE text END AS text,
			   number, ARRAY(
			SELECT unnest((scope ->> word)::oid[])
			FROM string_to_table(
				CASE WHEN text LIKE '% returning %' THEN text ELSE replace(text, 'insert into ', '@') END, ' ') AS word
			WHERE scope ? word AND word <> '') || (scope ->> '*')::oid[] AS nearby
		FROM unnest(statements) WITH ORDINALITY AS s (text, number)),
	member AS MATERIALIZED (
		SELECT DISTINCT s.number, m.place, word, nearby
		FROM statement s,
			 unnest(@extschema@.snowflake_internal_meetings(text, ends_in_result AND number = cardinality(statements)))
				WITH ORDINALITY AS m (meeting, place),
			 string_to_table(meeting, '|') AS word
		WHERE strpos(meeting, '|') > 0 AND word !~ no_value),
	meant AS MATERIALIZED (
		SELECT number, word, meaning.*, array_agg(place) AS places
		FROM member, @extschema@.snowflake_internal_meaning(word, scope, nearby, variables, held) AS meaning
		GROUP BY number, word, meaning.holds, meaning.narrow),
	pair AS MATERIALIZED (
		SELECT a.word AS source, a.holds AS source_holds, b.word AS target, b.holds AS target_holds,
			   b.narrow AS target_narrow
		FROM meant a JOIN meant b ON a.number = b.number AND a.word <> b.word AND a.places && b.places),
	carrier (name, origin) AS (
		SELECT NULL COLLATE "default", NULL COLLATE "default"
		UNION
		SELECT split_part(p.target, '.', -1), coalesce(p.source_holds, c.origin)
		FROM carrier c
			 JOIN pair p ON c.name IS NULL AND p.source_holds IS NOT NULL OR split_part(p.source, '.', -1) = c.name
		WHERE p.target_holds IS NULL AND p.target_narrow IS NULL AND p.target !~ '[#:@]')
	SELECT min(coalesce(p.source_holds, c.origin)), p.target_narrow
	FROM pair p LEFT JOIN carrier c ON c.name = split_part(p.source, '.', -1)
	WHERE p.target_narrow IS NOT NULL AND coalesce(p.source_holds, c.origin) IS NOT NULL
	GROUP BY p.target_narrow;
END $$;
COMMENT ON FUNCTION snowflake_internal_overflows(text, jsonb, jsonb, jsonb, boolean) IS
	'internal: the narrow places that IDs reach in a piece of code';

-- The tables are those that NEW and OLD belong to.  The routine is 0 for code that is no function's.
CREATE OR REPLACE FUNCTION snowflake_internal_code_risks(code text, routine oid, home oid, tables oid[], held jsonb,
	keys jsonb)
RETURNS TABLE (cause text, details text[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
DECLARE
	language CONSTANT name :=
		(SELECT l.lanname FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang WHERE p.oid = routine);
	words CONSTANT text := @extschema@.snowflake_internal_words(code,
		code ILIKE '%execute%' OR coalesce(language NOT IN ('sql', 'plpgsql'), false));
	scope jsonb := @extschema@.snowflake_internal_scope(words, home);
	variables jsonb;
	used oid[];
BEGIN
	SELECT scope || coalesce(jsonb_object_agg(word, ARRAY[t.typrelid]::text), '{}') INTO scope
	FROM pg_proc p,
		 unnest(p.proargtypes::oid[], p.proargnames) WITH ORDINALITY AS a (type, name, place)
		 JOIN pg_type t ON t.oid = a.type AND t.typrelid <> 0,
		 unnest(ARRAY[@extschema@.snowflake_internal_word(a.name), '$' || place]) AS word
	WHERE p.oid = routine AND word IS NOT NULL;
	IF tables <> '{}' THEN
		SELECT scope || jsonb_object_agg(@extschema@.snowflake_internal_word(name::text), tables::text) INTO scope
		FROM (SELECT DISTINCT unnest(ARRAY[tgnewtable, tgoldtable]) FROM pg_trigger
			  WHERE tgrelid = ANY (tables) AND tgfoid = routine
			  UNION VALUES ('new'), ('old')) AS row_names (name)
		WHERE name IS NOT NULL;
	END IF;
	used := ARRAY(SELECT unnest(value::oid[]) FROM jsonb_each_text(scope) UNION SELECT unnest(tables));

	IF words ~ $re$\m(lastval|currval|nextval|setval|last_value|pg_get_serial_sequence)\M|\mnew\.$re$ THEN
		RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_sequence_risks(words, home, tables, used, keys);
	END IF;
	IF NOT held ?| used::text[] THEN
		RETURN;
	END IF;

	-- The entry "*" has the tables whose columns need no name in front.
	scope := jsonb_build_object('', used::text, '*', CASE WHEN routine = 0 THEN tables END::text) || scope;
	variables := @extschema@.snowflake_internal_narrow_variables(routine, words);
	RETURN QUERY
	SELECT 'overflow', ARRAY[string_agg(DISTINCT format('%s meets %s', holds, narrow), '; ')]
	FROM @extschema@.snowflake_internal_overflows(words, scope, variables, held, coalesce(language = 'sql', false))
	HAVING count(*) > 0;
END $$;
COMMENT ON FUNCTION snowflake_internal_code_risks(text, oid, oid, oid[], jsonb, jsonb) IS
	'internal: what would go wrong in one piece of code';

-- The keys come as {OID of a table or of its sequence: {label, word, is_sequence}}.
CREATE OR REPLACE FUNCTION snowflake_internal_sequence_risks(words text, home oid, tables oid[], used oid[], keys jsonb)
RETURNS TABLE (cause text, details text[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
BEGIN
	RETURN QUERY
	WITH quoted AS (
		SELECT unnest(@extschema@.snowflake_internal_relations_named(m[2], home)) AS relation
		FROM regexp_matches(words, $re$\m(currval|nextval|setval|pg_get_serial_sequence)(?: \()+ '([\w.]+)$re$, 'g') m),
	sequence_use (key) AS (
		SELECT keys -> relation::text FROM quoted
		UNION ALL
		SELECT keys -> relation::text FROM unnest(used) AS relation
		WHERE keys -> relation::text -> 'is_sequence' = 'true')
	SELECT 'old_sequence', ARRAY[string_agg(DISTINCT key ->> 'label', ', ')]
	FROM sequence_use WHERE key IS NOT NULL HAVING count(*) > 0
	UNION ALL
	-- Code that inserts, but not into a converted table, gets the ID that it means.
	SELECT 'lastval', NULL
	WHERE words ~ $re$\mlastval \($re$ AND (keys ?| used::text[] OR words !~ $re$\minsert into $re$)
	UNION ALL
	SELECT 'assigns_key', ARRAY[string_agg(DISTINCT key ->> 'label', ', ')]
	FROM unnest(tables) AS relation, jsonb_extract_path(keys, relation::text) AS key
	WHERE words ~ format($re$(;|\m(begin|then|else|loop)) new\.%1$s :?= |\minto (strict )?new\.%1$s\M$re$,
						 key ->> 'word')
	  AND key IS NOT NULL AND words !~ $re$\msnowflake_(id|nextval) $re$
	HAVING count(*) > 0;
END $$;
COMMENT ON FUNCTION snowflake_internal_sequence_risks(text, oid, oid[], oid[], jsonb) IS
	'internal: where code counts on a key''s sequence';

-- The code that convert_code.sql reads, and what it needs to know of the keys.

-- A view's column holds IDs if it shows such a column under its own name or another.
CREATE OR REPLACE FUNCTION snowflake_internal_view_holders(holders snowflake_internal_holder[])
RETURNS SETOF snowflake_internal_holder
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE shown (relation, number, name, is_view) AS (
		SELECT relation::oid, column_number, column_name, false FROM unnest(holders)
		WHERE (relation IN (SELECT refobjid FROM pg_depend WHERE classid = 'pg_rewrite'::regclass)) IS TRUE
		UNION
		SELECT output.*, true FROM shown s, LATERAL (
			SELECT a.attrelid, a.attnum, a.attname
			FROM pg_depend d
				 JOIN pg_rewrite r ON (r.tableoid, r.oid, r.rulename) = (d.classid, d.objid, '_RETURN')
				 JOIN pg_attribute a ON a.attrelid = r.ev_class
			WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, s.relation, s.number)
			  AND a.attnum > 0 AND a.atttypid = ANY ('{int2,int4,int8}'::regtype[])
			  AND (a.attname = s.name OR strpos(pg_get_viewdef(r.ev_class), format('%I AS %I', s.name, a.attname)) > 0)
			OFFSET 0) AS output)
	SELECT relation::regclass, number, name, 'bigint'::regtype, false, false, false, false, false, NULL
	FROM shown WHERE is_view;
END $$;
COMMENT ON FUNCTION snowflake_internal_view_holders(snowflake_internal_holder[]) IS
	'internal: the columns of views that show these columns';

CREATE OR REPLACE FUNCTION snowflake_internal_key_map(holders snowflake_internal_holder[]) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (
		WITH key AS MATERIALIZED (SELECT * FROM unnest(holders) WHERE takes_default),
		entry (id, relation, column_name, is_sequence) AS (
			SELECT relation::oid, relation, column_name, false FROM key
			UNION ALL
			SELECT s.sequence, relation, column_name, true
			FROM key, @extschema@.snowflake_internal_owned_sequences(relation, column_number) s
			UNION ALL
			SELECT used, relation, column_name, true
			FROM key JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (relation, column_number),
				 @extschema@.snowflake_internal_relations_used('pg_attrdef'::regclass, d.oid) AS used
			WHERE used <> relation AND is_key)
		SELECT jsonb_object_agg(id, jsonb_build_object(
			'label', format('%s.%I', relation, column_name), 'is_sequence', is_sequence,
			'word', @extschema@.snowflake_internal_word(column_name::text)))
		FROM entry);
END $$;
COMMENT ON FUNCTION snowflake_internal_key_map(snowflake_internal_holder[]) IS
	'internal: the keys, by the OIDs of their tables and of their sequences';

CREATE OR REPLACE FUNCTION snowflake_internal_routines(held jsonb)
RETURNS TABLE (routine oid, code text, home oid, tables oid[], triggers text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH firing AS (
		SELECT tgfoid, array_agg(DISTINCT tgrelid) AS relations,
			   array_agg(format('%I on %s', tgname, tgrelid::regclass) ORDER BY oid) AS names
		FROM pg_trigger WHERE tgfoid >= 16384 AND tgparentid = 0 AND held ? tgrelid::text GROUP BY tgfoid),
	by_function AS (
		SELECT jsonb_object_agg(tgfoid, jsonb_build_array(relations::text,
			array_to_string(names[:3], ', ') || CASE WHEN cardinality(names) > 3 THEN ' and others' ELSE '' END))
		FROM firing)
	SELECT p.oid, coalesce(pg_get_function_sqlbody(p.oid), p.prosrc), p.pronamespace,
		   coalesce((TABLE by_function) -> p.oid::text ->> 0, '{}')::oid[], (TABLE by_function) -> p.oid::text ->> 1
	FROM pg_proc p
	WHERE p.oid >= 16384 AND p.prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))
	  AND NOT @extschema@.snowflake_internal_is_ours(p.pronamespace, p.proname)
	  AND p.oid NOT IN (SELECT objid FROM pg_depend WHERE (refclassid, deptype) = ('pg_extension'::regclass, 'e'));
END $$;
COMMENT ON FUNCTION snowflake_internal_routines(jsonb) IS
	'internal: users'' functions and procedures, with the holders'' triggers that run them';

CREATE OR REPLACE FUNCTION snowflake_internal_stored_code(held jsonb, keys jsonb)
RETURNS TABLE (catalog regclass, id oid, part integer, code text, tables oid[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH used AS (
		SELECT DISTINCT classid, objid FROM pg_depend
		WHERE classid = ANY ('{pg_rewrite,pg_policy}'::regclass[]) AND refclassid = 'pg_class'::regclass
		  AND (held ? refobjid::text OR keys ? refobjid::text)),
	dependent AS MATERIALIZED (
		SELECT d AS object FROM used, @extschema@.snowflake_internal_dependent_at(classid::regclass, objid) d)
	SELECT (object).catalog, (object).id, 0,
		   coalesce(@extschema@.snowflake_internal_as_query(object),
					substring(pg_get_ruledef((object).id) FROM ' TO (.*)')),
		   CASE WHEN (object).id = (object).relation THEN '{}' ELSE ARRAY[(object).relation::oid] END
	FROM dependent
	UNION ALL
	-- A table that only shares the sequence goes on counting, but a view inserts into the converted one.
	SELECT 'pg_class'::regclass, adrelid, adnum::integer, pg_get_expr(adbin, adrelid), ARRAY[adrelid]
	FROM pg_attrdef
	WHERE adbin::text ~ format(':funcid (%s|%s) ', 'currval'::regproc::oid, 'lastval'::regproc::oid)
	   OR held ? adrelid::text AND (strpos(adbin::text, ':varattno') > 0
									OR (SELECT relkind = 'v' FROM pg_class WHERE oid = adrelid));
END $$;
COMMENT ON FUNCTION snowflake_internal_stored_code(jsonb, jsonb) IS
	'internal: the views, rules, policies and defaults that have to do with the holders';

CREATE OR REPLACE FUNCTION snowflake_internal_code_findings(holders snowflake_internal_holder[])
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	keys CONSTANT jsonb := @extschema@.snowflake_internal_key_map(holders);
	held CONSTANT jsonb := @extschema@.snowflake_internal_holder_map(
		holders || ARRAY(SELECT @extschema@.snowflake_internal_view_holders(holders)));
BEGIN
	RETURN QUERY
	SELECT risk.cause, 'pg_proc'::regclass, routine, 0, ARRAY[' (run by trigger ' || triggers || ')'] || risk.details
	FROM @extschema@.snowflake_internal_routines(held),
		 @extschema@.snowflake_internal_code_risks(code, routine, home, tables, held, keys) AS risk
	UNION ALL
	SELECT risk.cause, catalog, id, part, ARRAY[''] || risk.details
	FROM @extschema@.snowflake_internal_stored_code(held, keys),
		 @extschema@.snowflake_internal_code_risks(code, 0::oid, 0::oid, tables, held, keys) AS risk;
END $$;
COMMENT ON FUNCTION snowflake_internal_code_findings(snowflake_internal_holder[]) IS
	'internal: the code that would go wrong with the new IDs';

-- What keeps a column from being widened, or a key from taking a new default.

-- The stored columns that contain a type, at any depth of arrays, domains and rows.
CREATE OR REPLACE FUNCTION snowflake_internal_stored_uses(given regtype) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
DECLARE
	used record;
BEGIN
	FOR used IN
		SELECT d.classid, d.objid, d.objsubid FROM pg_depend d
		WHERE (d.refclassid, d.refobjid) = ('pg_type'::regclass, given)
		  AND (d.classid = 'pg_type'::regclass OR d.classid = 'pg_class'::regclass AND d.objsubid > 0)
	LOOP
		IF used.objsubid = 0 THEN
			RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_stored_uses(used.objid::regtype);
		ELSIF (SELECT relkind IN ('r', 'p', 'm') FROM pg_class WHERE oid = used.objid) THEN
			RETURN NEXT (pg_identify_object(used.classid, used.objid, used.objsubid)).identity;
		ELSE
			RETURN QUERY
			SELECT use FROM pg_class c, @extschema@.snowflake_internal_stored_uses(c.reltype::regtype) AS use
			WHERE c.oid = used.objid AND c.reltype <> 0;
		END IF;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_stored_uses(regtype) IS
	'internal: the columns on disk that contain values of this type';

CREATE OR REPLACE FUNCTION snowflake_internal_widening_findings(holders snowflake_internal_holder[])
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH narrow AS MATERIALIZED (
		SELECT h.*, c.reltype, c.reloftype, c.relkind, c.relnamespace
		FROM unnest(holders) h JOIN pg_class c ON c.oid = h.relation WHERE h.is_narrow),
	-- PostgreSQL keeps an operator class that was named, and otherwise takes the default one for bigint.
	integer_index AS (
		SELECT n.relation, n.column_number, i.indexrelid, o.opcname
		FROM narrow n
			 JOIN pg_index i ON i.indrelid = n.relation
			 JOIN pg_opclass o ON o.oid = i.indclass[array_position(i.indkey::smallint[], n.column_number)]
		WHERE NOT o.opcdefault OR o.opcmethod NOT IN (
			SELECT opcmethod FROM pg_opclass WHERE opcdefault AND opcintype = 'bigint'::regtype)),
	used_type AS (
		SELECT unnest((SELECT ARRAY[t.oid, t.typelem] FROM pg_type t WHERE t.oid = refobjid))
		FROM pg_depend WHERE (refclassid, deptype) = ('pg_type'::regclass, 'n')),
	obstacle (cause, relation, column_number, details) AS (
		SELECT 'wrong_type', relation, column_number, ARRAY[column_type::text]
		FROM narrow WHERE column_type <> ALL ('{int2,int4}'::regtype[]) AND NOT is_inherited
		UNION ALL
		SELECT 'several_parents', n.relation, n.column_number, NULL
		FROM narrow n JOIN pg_attribute a ON (a.attrelid, a.attnum) = (n.relation, n.column_number)
		WHERE n.is_inherited AND a.attinhcount > 1
		UNION ALL
		-- PostgreSQL 18 rebuilds the parent's NOT NULL under its name, and then refuses the child's under another.
		SELECT 'own_not_null', n.relation, n.column_number, ARRAY[quote_ident(own.conname), quote_ident(above.conname)]
		FROM narrow n
			 JOIN pg_constraint own
				 ON (own.conrelid, own.contype, own.conkey) = (n.relation, 'n', ARRAY[n.column_number])
			 JOIN pg_inherits i ON i.inhrelid = n.relation
			 JOIN pg_attribute a ON (a.attrelid, a.attname) = (i.inhparent, n.column_name)
			 JOIN pg_constraint above
				 ON (above.conrelid, above.contype, above.conkey) = (a.attrelid, 'n', ARRAY[a.attnum])
		WHERE n.is_inherited AND own.conislocal AND own.coninhcount > 0 AND own.conname <> above.conname
		UNION ALL
		SELECT 'typed_table', relation, column_number, ARRAY[reloftype::regtype::text] FROM narrow WHERE reloftype <> 0
		UNION ALL
		SELECT 'stored_rows', relation, column_number, ARRAY[use]
		FROM narrow, @extschema@.snowflake_internal_stored_uses(reltype::regtype) AS use
		WHERE (reltype IN (TABLE used_type)) IS TRUE
		UNION ALL
		SELECT 'partition_key', relation, column_number, NULL
		FROM narrow WHERE relkind = 'p' AND @extschema@.snowflake_internal_partitions_by(relation, column_number)
		UNION ALL
		SELECT 'operator_class', relation, column_number, ARRAY[indexrelid::regclass::text, opcname::text]
		FROM integer_index
		UNION ALL
		SELECT 'foreign_table', relation, column_number, NULL FROM narrow WHERE relkind = 'f'
		UNION ALL
		SELECT 'others_temporary', relation, 0, NULL FROM narrow WHERE pg_is_other_temp_schema(relnamespace))
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number, details FROM obstacle;
END $$;
COMMENT ON FUNCTION snowflake_internal_widening_findings(snowflake_internal_holder[]) IS
	'internal: what would make ALTER COLUMN ... TYPE fail';

-- A column's dependency on its own table is how a partition key is recorded.
CREATE OR REPLACE FUNCTION snowflake_internal_partitions_by(tbl regclass, column_number smallint) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN EXISTS (
		SELECT FROM pg_depend
		WHERE (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, tbl, column_number, tbl, 'i'));
END $$;
COMMENT ON FUNCTION snowflake_internal_partitions_by(regclass, smallint) IS
	'internal: whether a table''s partition key uses this column';

CREATE OR REPLACE FUNCTION snowflake_internal_key_findings(holders snowflake_internal_holder[], held jsonb)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH holder AS MATERIALIZED (SELECT * FROM unnest(holders)),
	reference AS MATERIALIZED (
		SELECT h.relation, h.column_number, h.is_key, a.attrelid, a.attname, a.atttypid,
			   coalesce(held -> a.attrelid::text ? a.attname, false) AS is_reached
		FROM holder h
			 JOIN pg_constraint c ON (c.conrelid, c.contype, c.conparentid) = (h.relation, 'f', 0)
			 JOIN pg_attribute a
				ON (a.attrelid, a.attnum) = (c.confrelid, c.confkey[array_position(c.conkey, h.column_number)])),
	fed AS (SELECT *, bool_or(is_reached) OVER (PARTITION BY relation, column_number) AS is_fed FROM reference),
	obstacle (cause, relation, column_number, details) AS (
		SELECT 'generated_key', h.relation, h.column_number, NULL::text[]
		FROM holder h JOIN pg_attribute a ON (a.attrelid, a.attnum) = (h.relation, h.column_number)
		WHERE h.is_key AND a.attgenerated <> ''
		UNION ALL
		SELECT 'inherited_key', h.relation, h.column_number, ARRAY[i.inhparent::regclass::text]
		FROM holder h JOIN pg_inherits i ON i.inhrelid = h.relation
		WHERE h.is_key AND h.is_inherited
		UNION ALL
		SELECT 'referencing_key', relation, column_number, ARRAY[attrelid::regclass::text]
		FROM fed WHERE is_key AND NOT is_reached
		UNION ALL
		SELECT 'second_reference', relation, column_number, ARRAY[format('%s.%I', attrelid::regclass, attname)]
		FROM fed
		WHERE is_fed AND NOT is_key AND NOT is_reached
		  AND @extschema@.snowflake_internal_is_narrow(atttypid::regtype, -1)
		UNION ALL
		SELECT 'identity_in_use', h.relation, h.column_number, ARRAY[pg_describe_object(d.classid, d.objid, 0)]
		FROM holder h,
			 @extschema@.snowflake_internal_owned_sequences(h.relation, h.column_number) s
			 JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, s.sequence, 'n')
		WHERE h.takes_default AND s.is_identity)
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number::integer, details FROM obstacle
	UNION ALL
	SELECT 'not_owner', c.tableoid::regclass, c.oid, 0, ARRAY[c.relowner::regrole::text]
	FROM holder h JOIN pg_class c ON c.oid = h.relation
	WHERE (h.is_narrow OR h.takes_default) AND NOT pg_has_role(c.relowner, 'USAGE');
END $$;
COMMENT ON FUNCTION snowflake_internal_key_findings(snowflake_internal_holder[], jsonb) IS
	'internal: what keeps keys from taking Snowflake IDs, or passing them on';

CREATE OR REPLACE FUNCTION snowflake_internal_owned_sequences(tbl regclass, column_number smallint)
RETURNS TABLE (sequence regclass, is_identity boolean)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
BEGIN
	RETURN QUERY
	SELECT d.objid::regclass, d.deptype = 'i' FROM pg_depend d
	WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, tbl, column_number)
	  AND d.classid = 'pg_class'::regclass AND (SELECT true FROM pg_sequence WHERE seqrelid = d.objid);
END $$;
COMMENT ON FUNCTION snowflake_internal_owned_sequences(regclass, smallint) IS
	'internal: the sequences that belong to a column';

-- The modifier of a string is its length plus 4.  That of a numeric has its precision and scale above and below bit 16.
CREATE OR REPLACE FUNCTION snowflake_internal_is_narrow(given regtype, modifier integer) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	digits CONSTANT integer := 19;
	declared record;
BEGIN
	SELECT t.typname, t.typbasetype, t.typtypmod, t.typelem, t.typcategory INTO declared
	FROM pg_type t WHERE t.oid = given;

	RETURN CASE
		WHEN declared.typbasetype <> 0
			THEN @extschema@.snowflake_internal_is_narrow(declared.typbasetype::regtype, declared.typtypmod)
		WHEN declared.typcategory = 'A'
			THEN @extschema@.snowflake_internal_is_narrow(declared.typelem::regtype, modifier)
		WHEN declared.typname IN ('varchar', 'bpchar') THEN modifier - 4 BETWEEN 0 AND digits - 1
		WHEN declared.typname = 'numeric' THEN modifier > 0 AND (modifier - 4 >> 16) - (modifier - 4 & 1023) < digits
		ELSE declared.typname IN ('int2', 'int4', 'float4', 'float8') END;
END $$;
COMMENT ON FUNCTION snowflake_internal_is_narrow(regtype, integer) IS
	'internal: whether a type, or its element, holds serial IDs but no Snowflake ID';

-- The graph of the columns that a key's values reach.

-- Foreign keys are found through pg_depend, since pg_constraint has no index on the referenced table.
CREATE OR REPLACE FUNCTION snowflake_internal_next_columns(tbl regclass, col name)
RETURNS TABLE (relation regclass, column_name name)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 2 AS $$
DECLARE
	number CONSTANT smallint := (SELECT attnum FROM pg_attribute WHERE (attrelid, attname) = (tbl, col));
BEGIN
	RETURN QUERY
	WITH referencing AS MATERIALIZED (
		SELECT (SELECT c FROM pg_constraint c WHERE c.oid = d.objid) AS fk
		FROM pg_depend d
		WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, tbl, number)
		  AND (d.classid, d.deptype) = ('pg_constraint'::regclass, 'n'))
	SELECT (fk).conrelid::regclass,
		   (SELECT a.attname FROM pg_attribute a
			WHERE (a.attrelid, a.attnum) = ((fk).conrelid, (fk).conkey[array_position((fk).confkey, number)]))
	FROM referencing WHERE (fk).confrelid = tbl AND number = ANY ((fk).confkey)
	UNION ALL
	SELECT i.inhrelid::regclass, col FROM pg_inherits i WHERE i.inhparent = tbl
	UNION ALL
	SELECT i.inhparent::regclass, col
	FROM pg_inherits i JOIN pg_attribute a ON (a.attrelid, a.attname) = (i.inhparent, col)
	WHERE i.inhrelid = tbl;
END $$;
COMMENT ON FUNCTION snowflake_internal_next_columns(regclass, name) IS
	'internal: the columns that reference this one, and the same column in its parents and children';

CREATE OR REPLACE FUNCTION snowflake_internal_holders(tables regclass[], keys name[])
RETURNS SETOF snowflake_internal_holder
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE named (tbl, col) AS (SELECT * FROM unnest(tables, keys)),
	heir AS (
		SELECT member, col FROM named, @extschema@.snowflake_internal_table_tree(tbl) AS member WHERE member <> tbl),
	reached AS (
		TABLE named
		UNION
		SELECT next.* FROM reached, @extschema@.snowflake_internal_next_columns(tbl, col) AS next),
	placed AS (
		SELECT tbl, col, (tbl, col) IN (TABLE named) AS is_named, (tbl, col) IN (TABLE heir) AS is_heir FROM reached)
	SELECT tbl, a.attnum, col, a.atttypid::regtype, is_named AND NOT is_heir, is_named OR is_heir,
		   a.atttypid = 'integer'::regtype
		   OR @extschema@.snowflake_internal_base_type(a.atttypid::regtype) <> 'bigint'::regtype,
		   a.attinhcount > 0, old.source = 'snowflake', old.expression
	FROM placed,
		 LATERAL (SELECT attnum, atttypid, attinhcount FROM pg_attribute
				  WHERE (attrelid, attname) = (tbl, col) LIMIT 1) a,
		 @extschema@.snowflake_internal_source(CASE WHEN is_named OR is_heir THEN tbl END, col) AS old;
END $$;
COMMENT ON FUNCTION snowflake_internal_holders(regclass[], name[]) IS
	'internal: these keys, and every column that holds their values';

-- Looking a column up here takes the same time however many there are, and whatever the planner expects.
CREATE OR REPLACE FUNCTION snowflake_internal_holder_map(holders snowflake_internal_holder[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (
		WITH by_table AS (
			SELECT relation, jsonb_object_agg(column_name, is_narrow) AS columns FROM unnest(holders) GROUP BY relation)
		SELECT coalesce(jsonb_object_agg(relation::oid, columns), '{}') FROM by_table);
END $$;
COMMENT ON FUNCTION snowflake_internal_holder_map(snowflake_internal_holder[]) IS
	'internal: the holders as {table''s OID: {column''s name: whether it is narrow}}';

-- The constraints, indexes, generated columns, policies and partitions that a new ID has to pass.

-- Most tables have none, and need no closer look.
CREATE OR REPLACE FUNCTION snowflake_internal_tables_with_conditions() RETURNS SETOF regclass
LANGUAGE plpgsql STABLE PARALLEL SAFE SET enable_seqscan = on AS $$
BEGIN
	RETURN QUERY
	SELECT conrelid::regclass FROM pg_constraint WHERE contype = 'c'
	UNION SELECT indrelid FROM pg_index WHERE indexprs IS NOT NULL OR indpred IS NOT NULL
	UNION SELECT stxrelid FROM pg_statistic_ext
	UNION SELECT adrelid FROM pg_attrdef WHERE strpos(adbin::text, ':varattno') > 0
	UNION SELECT polrelid FROM pg_policy;
END $$;
COMMENT ON FUNCTION snowflake_internal_tables_with_conditions() IS
	'internal: the tables that have an expression on any column';

-- Each comes as a condition that is false, or raises an error, for an ID that it does not take.
CREATE OR REPLACE FUNCTION snowflake_internal_conditions(holder snowflake_internal_holder)
RETURNS TABLE (catalog regclass, id oid, part integer, condition text, tree text, is_alone boolean)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
DECLARE
	tbl CONSTANT regclass := holder.relation;
	-- The column, or the whole row, in a stored tree.
	use CONSTANT text := format(':varattno (%s|0) ', holder.column_number);
BEGIN
	RETURN QUERY
	SELECT c.tableoid::regclass, c.oid, 0, pg_get_expr(c.conbin, tbl), c.conbin::text, cardinality(c.conkey) = 1
	FROM pg_constraint c
	WHERE (c.conrelid, c.contype, c.coninhcount) = (tbl, 'c', 0)
	  AND c.conkey && ARRAY[holder.column_number, 0::smallint]
	UNION ALL
	SELECT 'pg_class'::regclass, i.indexrelid, 0,
		   format('CASE WHEN %s THEN num_nulls(%s) >= 0 END', coalesce(pg_get_expr(i.indpred, tbl), 'true'),
				  coalesce(pg_get_expr(i.indexprs, tbl), '0')),
		   concat(i.indexprs, i.indpred), false
	FROM pg_index i
	WHERE i.indrelid = tbl AND concat(i.indexprs, i.indpred) ~ use
	  AND (SELECT NOT relispartition FROM pg_class WHERE oid = i.indexrelid)
	UNION ALL
	SELECT s.tableoid::regclass, s.oid, 0, format('num_nulls(%s) >= 0', pg_get_expr(s.stxexprs, tbl)),
		   s.stxexprs::text, false
	FROM pg_statistic_ext s WHERE s.stxrelid = tbl AND s.stxexprs::text ~ use
	UNION ALL
	-- A cast cuts a string short where an assignment refuses it.
	SELECT 'pg_class'::regclass, tbl::oid, a.attnum::integer,
		   CASE WHEN a.atttypid = ANY ('{varchar,bpchar}'::regtype[]) AND a.atttypmod > 0
				THEN format('length((%s)::text) <= %s', pg_get_expr(d.adbin, tbl), a.atttypmod - 4)
				ELSE format('num_nulls((%s)::%s) >= 0', pg_get_expr(d.adbin, tbl),
							format_type(a.atttypid, a.atttypmod)) END,
		   d.adbin::text, false
	FROM pg_attrdef d JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.adrelid, d.adnum)
	WHERE d.adrelid = tbl AND a.attinhcount = 0 AND d.adbin::text ~ use
	UNION ALL
	SELECT p.tableoid::regclass, p.oid, 0, pg_get_expr(e.node, tbl), e.node::text, false
	FROM pg_policy p, LATERAL (VALUES (p.polqual), (p.polwithcheck)) AS e (node)
	WHERE p.polrelid = tbl AND e.node::text ~ use AND strpos(e.node::text, '{SUBLINK') = 0;
END $$;
COMMENT ON FUNCTION snowflake_internal_conditions(snowflake_internal_holder) IS
	'internal: the expressions of a table that use this column';

-- Where rows are spread over children by ID, only the child that new IDs go to has to take them.  Under
-- plain inheritance it is looked for among the newest.
CREATE OR REPLACE FUNCTION snowflake_internal_goes_elsewhere(holder snowflake_internal_holder, held jsonb, ids bigint[])
RETURNS boolean LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
BEGIN
	IF (SELECT relispartition FROM pg_class WHERE oid = holder.relation) THEN
		RETURN @extschema@.snowflake_internal_partitioning_code(holder.relation) IS NULL
		   AND (@extschema@.snowflake_internal_verdict(pg_get_partition_constraintdef(holder.relation),
					holder.relation, holder.column_name, held, ids)).verdict IS NOT DISTINCT FROM 'refuses';
	END IF;

	RETURN EXISTS (
		WITH sibling_check AS MATERIALIZED (
			SELECT c.conrelid::regclass AS tbl, c.conbin
			FROM pg_inherits own
				 JOIN pg_inherits sibling ON sibling.inhparent = own.inhparent AND sibling.inhrelid <> own.inhrelid
				 JOIN pg_attribute a ON (a.attrelid, a.attname) = (sibling.inhrelid, holder.column_name)
				 JOIN pg_constraint c
					 ON (c.conrelid, c.contype, c.coninhcount, c.conkey) = (a.attrelid, 'c', 0, ARRAY[a.attnum])
			WHERE own.inhrelid = holder.relation
			ORDER BY c.conrelid DESC LIMIT 20)
		SELECT FROM sibling_check
		WHERE (@extschema@.snowflake_internal_verdict(
			CASE WHEN @extschema@.snowflake_internal_user_code(conbin::text) IS NULL THEN pg_get_expr(conbin, tbl) END,
			tbl, holder.column_name, held, ids)).verdict = 'accepts');
END $$;
COMMENT ON FUNCTION snowflake_internal_goes_elsewhere(snowflake_internal_holder, jsonb, bigint[]) IS
	'internal: whether new IDs belong in another child of this table''s parent';

CREATE OR REPLACE FUNCTION snowflake_internal_condition_findings(holder snowflake_internal_holder, held jsonb,
	ids bigint[])
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE ROWS 1 AS $$
DECLARE
	column_label CONSTANT text := format('%s.%I', holder.relation, holder.column_name);
	only_compute CONSTANT regclass[] := '{pg_class,pg_statistic_ext}'::regclass[];
	given record;
	code text;
	verdict text;
	complaint text;
	cause text;
BEGIN
	FOR given IN SELECT * FROM @extschema@.snowflake_internal_conditions(holder) LOOP
		code := @extschema@.snowflake_internal_user_code(given.tree);
		IF given.part <> 0 AND holder.is_narrow THEN
			cause := 'generated_column';
		ELSIF code IS NOT NULL THEN
			CONTINUE WHEN given.catalog = 'pg_policy'::regclass;
			complaint := @extschema@.snowflake_internal_trial(
				format('SELECT %s FROM %s', given.condition, holder.relation),
				ARRAY[holder.relation], held, '{}'::jsonb);
			cause := CASE WHEN complaint IS NULL THEN 'calls_code' ELSE 'needs_integer' END;
		ELSE
			SELECT * INTO verdict, complaint
			FROM @extschema@.snowflake_internal_verdict(
				given.condition, holder.relation, holder.column_name, held, ids);

			CONTINUE WHEN verdict = 'accepts' OR verdict = 'depends' AND given.catalog = ANY (only_compute);
			-- One that leaves a serial ID to the other columns too is no worse for a Snowflake ID.
			CONTINUE WHEN verdict = 'depends' AND NOT given.is_alone AND NOT EXISTS (
				SELECT FROM unnest('{1,1000}'::bigint[]) AS serial
				WHERE (@extschema@.snowflake_internal_verdict(
					given.condition, holder.relation, holder.column_name, held, ARRAY[serial])).verdict = 'accepts');
			CONTINUE WHEN verdict <> 'mistyped' AND holder.is_inherited AND given.catalog = 'pg_constraint'::regclass
				AND @extschema@.snowflake_internal_goes_elsewhere(holder, held, ids);

			-- The planner also folds the arms that a row would not reach.
			cause := CASE
				WHEN verdict = 'mistyped' THEN 'needs_integer'
				WHEN verdict = 'depends' OR given.catalog = 'pg_policy'::regclass THEN 'may_refuse'
				WHEN verdict = 'fails' AND given.condition ~ ' OR |WHEN (?!true )' THEN 'may_refuse'
				ELSE 'refuses' END;
		END IF;

		RETURN NEXT (cause, given.catalog, given.id, given.part, CASE cause
			WHEN 'needs_integer' THEN ARRAY[complaint]
			WHEN 'calls_code' THEN ARRAY[column_label, code]
			ELSE ARRAY[column_label] END);
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_condition_findings(snowflake_internal_holder, jsonb, bigint[]) IS
	'internal: the expressions on a column that would refuse these IDs, or might';

CREATE OR REPLACE FUNCTION snowflake_internal_domain_findings(holders snowflake_internal_holder[], ids bigint[])
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE domain (id, label) AS (
		SELECT column_type::oid, min(format('%s.%I', relation, column_name))
		FROM unnest(holders) WHERE NOT is_narrow GROUP BY column_type
		UNION
		SELECT t.typbasetype, label FROM domain JOIN pg_type t ON (t.oid, t.typtype) = (id, 'd')),
	domain_check AS MATERIALIZED (
		SELECT c.oid AS id, label, pg_get_expr(c.conbin, 0) AS condition,
			   @extschema@.snowflake_internal_user_code(c.conbin::text) AS code
		FROM domain JOIN pg_constraint c ON (c.contypid, c.contype) = (id, 'c'))
	SELECT 'calls_code', 'pg_constraint'::regclass, id, 0, ARRAY[label, code] FROM domain_check WHERE code IS NOT NULL
	UNION ALL
	SELECT CASE verdict WHEN 'depends' THEN 'may_refuse' ELSE 'refuses' END,
		   'pg_constraint'::regclass, id, 0, ARRAY[label]
	FROM domain_check, @extschema@.snowflake_internal_verdict(CASE WHEN code IS NULL THEN condition END, 0::regclass,
															  'value'::name, '{}'::jsonb, ids)
	WHERE verdict <> 'accepts';
END $$;
COMMENT ON FUNCTION snowflake_internal_domain_findings(snowflake_internal_holder[], bigint[]) IS
	'internal: the constraints of domains that would refuse these IDs, or might';

-- This is for the root of a tree, whose leaves' constraints cover every level.
CREATE OR REPLACE FUNCTION snowflake_internal_partition_findings(holder snowflake_internal_holder, held jsonb,
	ids bigint[])
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE ROWS 1 AS $$
DECLARE
	column_label CONSTANT text := format('%s.%I', holder.relation, holder.column_name);
	members CONSTANT oid[] := ARRAY(SELECT @extschema@.snowflake_internal_table_tree(holder.relation));
	code CONSTANT text := @extschema@.snowflake_internal_partitioning_code(holder.relation);
	any_leaf text;
BEGIN
	IF NOT EXISTS (
		SELECT FROM pg_attribute WHERE attrelid = ANY (members) AND attname = holder.column_name
		   AND @extschema@.snowflake_internal_partitions_by(attrelid::regclass, attnum))
	THEN
		RETURN;
	ELSIF code IS NOT NULL THEN
		RETURN NEXT ('calls_code'::text, 'pg_class'::regclass, holder.relation::oid, 0, ARRAY[column_label, code]);
		RETURN;
	END IF;

	SELECT string_agg(coalesce(pg_get_partition_constraintdef(oid), 'true'), ' OR ') INTO any_leaf
	FROM pg_class WHERE oid = ANY (members) AND relkind <> 'p';

	RETURN QUERY
	SELECT 'no_partition', 'pg_class'::regclass, holder.relation::oid, 0, ARRAY[column_label]
	FROM @extschema@.snowflake_internal_verdict(any_leaf, holder.relation, holder.column_name, held, ids)
	WHERE verdict IN ('refuses', 'fails');
END $$;
COMMENT ON FUNCTION snowflake_internal_partition_findings(snowflake_internal_holder, jsonb, bigint[]) IS
	'internal: whether a partitioned table lacks a partition for these IDs';

-- The statements that create a dependent object again.  convert_attributes.sql has those that follow them.

CREATE OR REPLACE FUNCTION snowflake_internal_option_list(options text[], prefix text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (SELECT string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ')
			FROM pg_options_to_table(options));
END $$;
COMMENT ON FUNCTION snowflake_internal_option_list(text[], text) IS
	'internal: stored options as WITH and SET take them';

-- A materialized view is filled later, by its owner and once all that it reads is back.
CREATE OR REPLACE FUNCTION snowflake_internal_view_definition(view regclass) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	full_name CONSTANT text := (pg_identify_object('pg_class'::regclass, view, 0)).identity;
	query CONSTANT text := rtrim(pg_get_viewdef(view), ';');
	stored record;
BEGIN
	SELECT (SELECT amname FROM pg_am WHERE oid = c.relam) AS method,
		   (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace) AS tablespace,
		   ' WITH (' || nullif(concat_ws(', ',
				@extschema@.snowflake_internal_option_list(c.reloptions, ''),
				@extschema@.snowflake_internal_option_list(toast.reloptions, 'toast.')), '') || ')' AS options
	INTO stored
	FROM pg_class c LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid
	WHERE c.oid = view;

	IF stored.method IS NULL THEN
		RETURN format('CREATE VIEW %s%s AS%s;', full_name, stored.options, query);
	END IF;
	RETURN format('CREATE MATERIALIZED VIEW %s USING %I%s%s AS%s WITH NO DATA;',
				  full_name, stored.method, stored.options, stored.tablespace, query);
END $$;
COMMENT ON FUNCTION snowflake_internal_view_definition(regclass) IS
	'internal: the statement that creates a view or a materialized view';

CREATE OR REPLACE FUNCTION snowflake_internal_role_name(id oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE id WHEN 0 THEN 'PUBLIC' ELSE id::regrole::text END;
END $$;
COMMENT ON FUNCTION snowflake_internal_role_name(oid) IS
	'internal: a role, or PUBLIC, as GRANT takes it';

CREATE OR REPLACE FUNCTION snowflake_internal_policy_definition(id oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (
		SELECT format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s;', polname, polrelid::regclass,
			CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
			CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE'
						ELSE 'ALL' END,
			(SELECT string_agg(@extschema@.snowflake_internal_role_name(role), ', ') FROM unnest(polroles) AS role),
			' USING (' || pg_get_expr(polqual, polrelid) || ')',
			' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
		FROM pg_policy WHERE oid = id);
END $$;
COMMENT ON FUNCTION snowflake_internal_policy_definition(oid) IS
	'internal: the statement that creates a policy';

CREATE OR REPLACE FUNCTION snowflake_internal_definition(object snowflake_internal_dependent) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE object.catalog
		WHEN 'pg_rewrite'::regclass THEN pg_get_ruledef(object.id)
		WHEN 'pg_trigger'::regclass THEN pg_get_triggerdef(object.id) || ';'
		WHEN 'pg_policy'::regclass THEN @extschema@.snowflake_internal_policy_definition(object.id)
		WHEN 'pg_statistic_ext'::regclass THEN pg_get_statisticsobjdef(object.id) || ';'
		WHEN 'pg_attrdef'::regclass THEN (
			SELECT format('ALTER VIEW %s ALTER COLUMN %I SET DEFAULT %s;',
						  object.relation, a.attname, pg_get_expr(d.adbin, d.adrelid))
			FROM pg_attrdef d JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.adrelid, d.adnum)
			WHERE d.oid = object.id)
		ELSE coalesce(pg_get_indexdef(object.id) || ';',
					  @extschema@.snowflake_internal_view_definition(object.relation))
	END;
END $$;
COMMENT ON FUNCTION snowflake_internal_definition(snowflake_internal_dependent) IS
	'internal: the statement that creates a dependent object';

-- What keeps a dependent object from coming back exactly as it was.

-- Only a superuser may give an object to a role that could not have created it.
CREATE OR REPLACE FUNCTION snowflake_internal_missing_rights(object snowflake_internal_dependent) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
DECLARE
	become CONSTANT text :=
		CASE WHEN current_setting('server_version_num')::integer < 160000 THEN 'MEMBER' ELSE 'SET' END;
BEGIN
	RETURN QUERY
	WITH created (owner, home, tablespace) AS (
		SELECT relowner, relnamespace, reltablespace FROM pg_class WHERE (tableoid, oid) = (object.catalog, object.id)
		UNION ALL
		SELECT stxowner, stxnamespace, 0 FROM pg_statistic_ext WHERE (tableoid, oid) = (object.catalog, object.id))
	SELECT format('you cannot become its owner, %s', owner::regrole) FROM created WHERE NOT pg_has_role(owner, become)
	UNION
	SELECT format('its owner, %s, lacks CREATE on schema %s', owner::regrole, home::regnamespace)
	FROM created
	WHERE NOT has_schema_privilege(owner, home, 'CREATE')
	  AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
	UNION
	SELECT format('you lack CREATE on tablespace %I', s.spcname)
	FROM created JOIN pg_tablespace s ON s.oid = tablespace WHERE NOT has_tablespace_privilege(s.oid, 'CREATE')
	UNION
	SELECT format('you lack EXECUTE on function %s', tgfoid::regprocedure)
	FROM pg_trigger
	WHERE (tableoid, oid) = (object.catalog, object.id) AND NOT has_function_privilege(tgfoid, 'EXECUTE');
END $$;
COMMENT ON FUNCTION snowflake_internal_missing_rights(snowflake_internal_dependent) IS
	'internal: why the caller could not create this object';

CREATE OR REPLACE FUNCTION snowflake_internal_refresh_obstacles(view regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE source (relation, reader) AS (
		SELECT used, c.relowner
		FROM pg_class c, @extschema@.snowflake_internal_relations_used('pg_class'::regclass, view::oid) AS used
		WHERE c.oid = view AND c.relkind = 'm' AND c.relispopulated
		UNION
		SELECT used, c.relowner
		FROM source s JOIN pg_class c ON (c.oid, c.relkind) = (s.relation, 'v'),
			 @extschema@.snowflake_internal_relations_used('pg_class'::regclass, c.oid) AS used)
	SELECT CASE WHEN c.relispopulated THEN format('%s may not read %s', reader::regrole, relation)
				ELSE format('%s is not populated', relation) END
	FROM source JOIN pg_class c ON c.oid = relation
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
	  AND NOT (c.relispopulated AND has_any_column_privilege(reader, relation, 'SELECT'));
END $$;
COMMENT ON FUNCTION snowflake_internal_refresh_obstacles(regclass) IS
	'internal: why a populated materialized view could not be filled again';

-- IS DISTINCT FROM, NULLIF, CASE and USING cannot name their operator's schema, and find it by the search path.
CREATE OR REPLACE FUNCTION snowflake_internal_hidden_operators(object snowflake_internal_dependent, path name[])
RETURNS SETOF regnamespace
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
BEGIN
	RETURN QUERY
	WITH off_path AS MATERIALIZED (
		SELECT DISTINCT n.oid::regnamespace AS home
		FROM @extschema@.snowflake_internal_parts(object) p
			 JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = (p.catalog, p.id, 'pg_operator'::regclass)
			 JOIN pg_operator o ON o.oid = d.refobjid
			 JOIN pg_namespace n ON n.oid = o.oprnamespace
		WHERE o.oprname = '=' AND n.nspname <> ALL (path))
	SELECT home FROM off_path
	WHERE strpos(@extschema@.snowflake_internal_definition(object), format('OPERATOR(%s.=)', home)) = 0;
END $$;
COMMENT ON FUNCTION snowflake_internal_hidden_operators(snowflake_internal_dependent, name[]) IS
	'internal: the schemas that an object''s definition needs on the search path';

CREATE OR REPLACE FUNCTION snowflake_internal_dependent_findings(dependents snowflake_internal_dependent[], path name[])
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH restored AS MATERIALIZED (
		SELECT d AS object, d.catalog, d.id, d.relation, (d.catalog, d.id) = (c.tableoid, c.oid) AS is_view,
			   c.relowner, c.relnamespace, c.relacl, c.reltype, c.relkind = 'm' AND c.relispopulated AS is_filled
		FROM unnest(dependents) d JOIN pg_class c ON c.oid = d.relation WHERE d.is_restorable),
	granted AS (
		SELECT catalog, id, relowner, relacl AS acl FROM restored WHERE is_view
		UNION ALL
		SELECT catalog, id, relowner, a.attacl FROM restored JOIN pg_attribute a ON a.attrelid = id WHERE is_view),
	finding (cause, catalog, id, details) AS (
		SELECT 'not_restorable', catalog, id, NULL::text[] FROM unnest(dependents) WHERE NOT is_restorable
		UNION ALL
		SELECT 'not_owner', 'pg_class'::regclass, relation::oid, ARRAY[relowner::regrole::text]
		FROM restored WHERE NOT pg_has_role(relowner, 'USAGE')
		UNION ALL
		SELECT 'missing_right', catalog, id, ARRAY[reason]
		FROM restored, @extschema@.snowflake_internal_missing_rights(object) AS reason
		WHERE pg_has_role(relowner, 'USAGE')
		UNION ALL
		SELECT 'others_temporary', 'pg_class'::regclass, relation::oid, NULL
		FROM restored WHERE pg_is_other_temp_schema(relnamespace)
		UNION ALL
		SELECT 'of_extension', r.catalog, r.id, ARRAY[(SELECT extname::text FROM pg_extension WHERE oid = d.refobjid)]
		FROM restored r JOIN pg_depend d ON (d.classid, d.objid) = (r.catalog, r.id) WHERE d.deptype IN ('e', 'x')
		UNION ALL
		SELECT 'passed_on_grant', catalog, id, ARRAY[e.grantor::regrole::text]
		FROM granted, aclexplode(nullif(acl, '{}')) e WHERE e.grantor <> relowner
		UNION ALL
		SELECT 'row_type_grant', catalog, id, NULL
		FROM restored JOIN pg_type t ON t.oid = reltype WHERE is_view AND t.typacl <> acldefault('T', t.typowner)
		UNION ALL
		SELECT 'hidden_operator', catalog, id, ARRAY[home::text]
		FROM restored, @extschema@.snowflake_internal_hidden_operators(object, path) AS home
		UNION ALL
		SELECT 'no_refresh', catalog, id, ARRAY[reason]
		FROM restored, @extschema@.snowflake_internal_refresh_obstacles(relation) AS reason WHERE is_view AND is_filled
		UNION ALL
		SELECT 'refreshed', catalog, id, NULL FROM restored WHERE is_view AND is_filled)
	SELECT cause, catalog, id, 0, details FROM finding;
END $$;
COMMENT ON FUNCTION snowflake_internal_dependent_findings(snowflake_internal_dependent[], name[]) IS
	'internal: why dependent objects could not be dropped, or created again as they are';

-- The views, policies, triggers and other objects that have to make way for a wider column.

-- A view stands for its own query and columns.  A partition's copy of a trigger goes with the original.
CREATE OR REPLACE FUNCTION snowflake_internal_dependent_at(home regclass, id oid)
RETURNS SETOF snowflake_internal_dependent
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
BEGIN
	CASE home
	WHEN 'pg_rewrite'::regclass THEN
		RETURN QUERY
		SELECT CASE r.rulename WHEN '_RETURN' THEN 'pg_class'::regclass ELSE home END,
			   CASE r.rulename WHEN '_RETURN' THEN r.ev_class ELSE id END, r.ev_class::regclass, 0, true
		FROM pg_rewrite r WHERE r.oid = id;
	WHEN 'pg_trigger'::regclass THEN
		RETURN QUERY
		SELECT home, id, t.tgrelid::regclass, 0, true
		FROM pg_trigger t WHERE t.oid = id AND t.tgparentid = 0 AND NOT t.tgisinternal;
	WHEN 'pg_policy'::regclass THEN
		RETURN QUERY SELECT home, id, p.polrelid::regclass, 0, true FROM pg_policy p WHERE p.oid = id;
	WHEN 'pg_statistic_ext'::regclass THEN
		RETURN QUERY
		SELECT home, id, c.oid::regclass, 0, c.relkind = 'm'
		FROM pg_statistic_ext s JOIN pg_class c ON c.oid = s.stxrelid WHERE s.oid = id;
	WHEN 'pg_attrdef'::regclass THEN
		RETURN QUERY
		SELECT home, id, c.oid::regclass, 0, c.relkind = 'v'
		FROM pg_attrdef d JOIN pg_class c ON c.oid = d.adrelid WHERE d.oid = id;
	WHEN 'pg_class'::regclass THEN
		RETURN QUERY
		SELECT home, id, c.oid::regclass, 0, c.relkind IN ('v', 'm')
		FROM pg_class c WHERE c.oid = coalesce((SELECT i.indrelid FROM pg_index i WHERE i.indexrelid = id), id);
	ELSE
		RETURN NEXT (home, id, NULL::regclass, 0, false);
	END CASE;
END $$;
COMMENT ON FUNCTION snowflake_internal_dependent_at(regclass, oid) IS
	'internal: what has to be dropped for this object to go, and whether it can be created again';

-- PostgreSQL rebuilds a column's constraints by itself, but not what relies on those in turn.
CREATE OR REPLACE FUNCTION snowflake_internal_column_dependents(holders snowflake_internal_holder[])
RETURNS SETOF snowflake_internal_dependent
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH narrow AS (SELECT relation::oid, column_number::integer FROM unnest(holders) WHERE is_narrow),
	in_the_way AS (
		SELECT DISTINCT classid, objid FROM pg_depend
		WHERE classid = ANY ('{pg_rewrite,pg_policy,pg_trigger,pg_proc,pg_publication_rel}'::regclass[])
		  AND (refclassid = 'pg_class'::regclass AND (refobjid, refobjsubid) IN (TABLE narrow)
			   OR (refclassid, deptype) = ('pg_constraint'::regclass, 'n')
				  AND refobjid IN (SELECT @extschema@.snowflake_internal_rebuilt_constraints(holders))))
	SELECT dependent.*
	FROM in_the_way, @extschema@.snowflake_internal_dependent_at(classid::regclass, objid) AS dependent;
END $$;
COMMENT ON FUNCTION snowflake_internal_column_dependents(snowflake_internal_holder[]) IS
	'internal: the objects that keep these columns from changing their type';

CREATE OR REPLACE FUNCTION snowflake_internal_view_dependents(view regclass) RETURNS SETOF snowflake_internal_dependent
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 2 AS $$
DECLARE
	row_types CONSTANT oid[] := (
		SELECT ARRAY[t.oid, t.typarray] FROM pg_class c JOIN pg_type t ON t.oid = c.reltype WHERE c.oid = view);
BEGIN
	RETURN QUERY
	WITH direct AS (
		SELECT classid, objid FROM pg_depend
		WHERE (refclassid, refobjid) = ('pg_class'::regclass, view) AND deptype <> 'i'
		UNION
		SELECT classid, objid FROM pg_depend
		WHERE refclassid = 'pg_type'::regclass AND refobjid = ANY (row_types) AND deptype <> 'i')
	SELECT dependent.*
	FROM direct, @extschema@.snowflake_internal_dependent_at(classid::regclass, objid) AS dependent
	WHERE (dependent.catalog, dependent.id) <> ('pg_class'::regclass, view);
END $$;
COMMENT ON FUNCTION snowflake_internal_view_dependents(regclass) IS
	'internal: the objects that go with a view, or keep it from being dropped';

-- Views that use each other in a circle reach the greatest depth, and cannot be restored.
CREATE OR REPLACE FUNCTION snowflake_internal_dependents(holders snowflake_internal_holder[])
RETURNS SETOF snowflake_internal_dependent
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	greatest_depth CONSTANT integer := 200;
BEGIN
	RETURN QUERY
	WITH RECURSIVE in_the_way AS (
		SELECT * FROM @extschema@.snowflake_internal_column_dependents(holders)
		UNION
		SELECT d.catalog, d.id, d.relation, w.depth + 1, d.is_restorable
		FROM in_the_way w, @extschema@.snowflake_internal_view_dependents(w.relation) d
		WHERE (w.catalog, w.id) = ('pg_class'::regclass, w.relation) AND w.is_restorable AND w.depth < greatest_depth)
	SELECT catalog, id, relation, max(depth), is_restorable AND max(depth) < greatest_depth
	FROM in_the_way GROUP BY catalog, id, relation, is_restorable;
END $$;
COMMENT ON FUNCTION snowflake_internal_dependents(snowflake_internal_holder[]) IS
	'internal: all that has to be dropped before these columns are widened';

CREATE OR REPLACE FUNCTION snowflake_internal_relations_used(home regclass, id oid) RETURNS SETOF regclass
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 2 AS $$
DECLARE
	query CONSTANT oid := (
		SELECT oid FROM pg_rewrite WHERE home = 'pg_class'::regclass AND (ev_class, rulename) = (id, '_RETURN'));
BEGIN
	RETURN QUERY
	SELECT DISTINCT refobjid::regclass FROM pg_depend
	WHERE classid = CASE WHEN query IS NULL THEN home ELSE 'pg_rewrite'::regclass END AND objid = coalesce(query, id)
	  AND refclassid = 'pg_class'::regclass AND refobjid <> id;
END $$;
COMMENT ON FUNCTION snowflake_internal_relations_used(regclass, oid) IS
	'internal: the relations that an object, or a view''s query, names';

-- Whether the IDs that a table has go together with those that it will get.

-- Planning a query folds the expressions of the table's indexes, statistics and partition keys.
CREATE OR REPLACE FUNCTION snowflake_internal_reading_runs_code(tbl regclass) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	members CONSTANT oid[] := ARRAY(SELECT @extschema@.snowflake_internal_table_tree(tbl));
BEGIN
	RETURN EXISTS (
		WITH stored (tree) AS (
			SELECT concat(indexprs, indpred) FROM pg_index WHERE indrelid = ANY (members)
			UNION ALL
			SELECT stxexprs::text FROM pg_statistic_ext WHERE stxrelid = ANY (members)
			UNION ALL
			SELECT partexprs::text FROM pg_partitioned_table WHERE partrelid = ANY (members))
		SELECT FROM stored WHERE @extschema@.snowflake_internal_user_code(nullif(tree, '')) IS NOT NULL);
END $$;
COMMENT ON FUNCTION snowflake_internal_reading_runs_code(regclass) IS
	'internal: whether a query on this table could run a user''s code';

CREATE OR REPLACE FUNCTION snowflake_internal_highest_id(tbl regclass, col name) RETURNS bigint
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET constraint_exclusion = off SET enable_seqscan = on AS $$
DECLARE
	highest bigint;
BEGIN
	EXECUTE format('SELECT max(%I) FROM %s', col, tbl) INTO highest;
	RAISE SQLSTATE 'SF000';		-- gives back the locks
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN highest;
END $$;
COMMENT ON FUNCTION snowflake_internal_highest_id(regclass, name) IS
	'internal: the highest value of a column';

-- Those that date it to the last 30 days, or else all that date it to the past.
CREATE OR REPLACE FUNCTION snowflake_internal_fitting_presets(id bigint) RETURNS text
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET timezone = 'UTC' AS $$
BEGIN
	RETURN (
		WITH dated AS (
			SELECT preset, @extschema@.snowflake_to_timestamp(id, preset) AS created_at
			FROM unnest(@extschema@.snowflake_internal_presets()) AS preset
			WHERE id < @extschema@.snowflake_from_timestamp(clock_timestamp() + interval '1 day', preset)),
		ranked AS (
			SELECT *, rank() OVER (ORDER BY created_at < clock_timestamp() - interval '30 days') AS place FROM dated)
		SELECT coalesce(string_agg(format('%s (%s)', preset, to_char(created_at, 'YYYY-MM-DD')), ', '
								   ORDER BY created_at DESC, preset), 'none')
		FROM ranked WHERE place = 1);
END $$;
COMMENT ON FUNCTION snowflake_internal_fitting_presets(bigint) IS
	'internal: the presets that could have made this ID, with its date in each';

CREATE OR REPLACE FUNCTION snowflake_internal_existing_id_findings(holders snowflake_internal_holder[], next_id bigint,
	format_is_chosen boolean, may_run_code boolean)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
DECLARE
	serial_limit CONSTANT bigint := @extschema@.snowflake_internal_serial_limit();
	recent CONSTANT bigint := @extschema@.snowflake_from_timestamp(clock_timestamp() - interval '720 hours');
BEGIN
	RETURN QUERY
	WITH key AS MATERIALIZED (
		SELECT h.*, CASE WHEN NOT has_column_privilege(relation, column_name, 'SELECT') THEN 'unreadable_ids'
						 WHEN row_security_active(relation) THEN 'hidden_ids'
						 WHEN may_run_code THEN NULL
						 WHEN @extschema@.snowflake_internal_reading_runs_code(relation) THEN 'unread_ids' END AS unseen
		FROM unnest(holders) h
		WHERE is_key AND NOT is_converted AND (NOT is_narrow OR column_type = ANY ('{int2,int4}'::regtype[]))),
	measured AS MATERIALIZED (
		SELECT *,
			   CASE WHEN unseen IS NULL THEN @extschema@.snowflake_internal_highest_id(relation, column_name)
			   END AS highest
		FROM key),
	judged AS (
		SELECT *, CASE WHEN unseen IS NOT NULL AND NOT (is_narrow AND next_id > 2 ^ 31) THEN unseen
					   WHEN highest >= next_id THEN 'ids_ahead'
					   WHEN highest < serial_limit OR highest >= recent OR highest IS NULL THEN NULL
					   WHEN format_is_chosen THEN 'ids_maybe_foreign'
					   ELSE 'ids_foreign' END AS cause
		FROM measured)
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number::integer,
		   ARRAY[highest::text, @extschema@.snowflake_internal_fitting_presets(greatest(highest, 0))]
	FROM judged WHERE cause IS NOT NULL
	UNION ALL
	SELECT 'old_rows', NULL, NULL, NULL, NULL
	WHERE EXISTS (SELECT FROM measured WHERE highest IS NOT NULL OR unseen IS NOT NULL);
END $$;
COMMENT ON FUNCTION snowflake_internal_existing_id_findings(snowflake_internal_holder[], bigint, boolean, boolean) IS
	'internal: the keys whose IDs lie ahead, look like another generator''s, or could not be read';

-- Which keys a call converts.

-- The column to convert, or an error if the arguments name none.
CREATE OR REPLACE FUNCTION snowflake_internal_key_name(tbl regclass, col name) RETURNS name
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	result name;
BEGIN
	IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE 'cannot convert %', tbl USING
			ERRCODE = 'wrong_object_type',
			DETAIL = 'It is not a table.',
			HINT = 'Pass the name of an ordinary or partitioned table.';
	END IF;

	-- The exact name wins; else it is read as SQL would read it, quoted or not.
	SELECT a.attname INTO result FROM pg_attribute a
	WHERE a.attrelid = tbl AND a.attnum > 0 AND NOT a.attisdropped
	  AND (a.attname IN (col, lower(btrim(col)))
		   OR btrim(col) = '"' || replace(a.attname, '"', '""') || '"'
		   OR col IS NULL AND ARRAY[a.attnum] = (
				SELECT conkey FROM pg_constraint WHERE (conrelid, contype) = (tbl, 'p')))
	ORDER BY a.attname <> col LIMIT 1;

	IF result IS NULL THEN
		RAISE 'table % has no %', tbl, coalesce('column ' || quote_ident(col), 'primary key of one column') USING
			ERRCODE = CASE WHEN col IS NULL THEN 'invalid_parameter_value' ELSE 'undefined_column' END,
			DETAIL = (SELECT format('Its columns are: %s.', string_agg(quote_ident(attname), ', ' ORDER BY attnum))
					  FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped),
			HINT = 'Name the column to convert as the second argument of snowflake_convert().';
	END IF;
	RETURN result;
END $$;
COMMENT ON FUNCTION snowflake_internal_key_name(regclass, name) IS
	'internal: the column that a conversion is about';

CREATE OR REPLACE FUNCTION snowflake_internal_source(tbl regclass, col name, OUT source text, OUT expression text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	SELECT CASE WHEN a.attidentity <> '' THEN 'sequence' END, pg_get_expr(d.adbin, d.adrelid) INTO source, expression
	FROM pg_attribute a LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
	WHERE (a.attrelid, a.attname) = (tbl, col);

	IF expression IN ('@extschema@.snowflake_id()'::regprocedure::text,
					  '@extschema@.snowflake_nextval()'::regprocedure::text) THEN
		source := 'snowflake';
	ELSIF expression ~ $re$\mnextval\($re$ THEN
		source := 'sequence';
	END IF;
	source := coalesce(source, 'other');
END $$;
COMMENT ON FUNCTION snowflake_internal_source(regclass, name) IS
	'internal: what feeds a column (sequence, snowflake or other), and its default';

-- A primary key may have more columns than the one that counts, as it must in a table that is partitioned by another.
CREATE OR REPLACE FUNCTION snowflake_internal_counting_column(tbl regclass) RETURNS name
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	key_columns CONSTANT smallint[] := (SELECT conkey FROM pg_constraint WHERE (conrelid, contype) = (tbl, 'p'));
BEGIN
	RETURN (
		SELECT min(a.attname)
		FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
		WHERE a.attrelid = tbl AND c.relkind IN ('r', 'p') AND (a.atthasdef OR a.attidentity <> '')
		  AND (a.attnum = ANY (key_columns)) IS NOT FALSE
		  AND (@extschema@.snowflake_internal_source(tbl, a.attname)).source <> 'other'
		HAVING count(*) = 1);
END $$;
COMMENT ON FUNCTION snowflake_internal_counting_column(regclass) IS
	'internal: the one column of a primary key, or of a table with none, that gets generated IDs';

CREATE OR REPLACE FUNCTION snowflake_internal_serial_keys() RETURNS TABLE (relation regclass, column_name name)
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE keyed AS MATERIALIZED (
		SELECT c.oid::regclass AS tbl, CASE cardinality(k.conkey)
			WHEN 1 THEN (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (c.oid, k.conkey[1]))
			ELSE @extschema@.snowflake_internal_counting_column(c.oid::regclass) END AS col
		FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid
		WHERE k.contype = 'p' AND k.conparentid = 0 AND (cardinality(k.conkey) = 1 OR c.relkind = 'p')
		  AND c.relnamespace <> 'pg_catalog'::regnamespace AND NOT pg_is_other_temp_schema(c.relnamespace)
		  AND NOT EXISTS (SELECT FROM pg_depend d WHERE (d.classid, d.objid, d.deptype) = (c.tableoid, c.oid, 'e'))),
	-- An inherited key is converted in the table that it comes from.
	lineage AS (
		SELECT a.attrelid, a.attname, a.atttypid, a.attinhcount
		FROM keyed JOIN pg_attribute a ON (a.attrelid, a.attname) = (tbl, col)
		WHERE (@extschema@.snowflake_internal_source(tbl, col)).source = 'sequence'
		UNION
		SELECT a.attrelid, a.attname, a.atttypid, a.attinhcount
		FROM lineage l
			 JOIN pg_inherits i ON i.inhrelid = l.attrelid
			 JOIN pg_attribute a ON (a.attrelid, a.attname) = (i.inhparent, l.attname))
	SELECT attrelid::regclass, attname FROM lineage
	WHERE attinhcount = 0
	  AND @extschema@.snowflake_internal_base_type(atttypid::regtype) = ANY ('{int2,int4,int8}'::regtype[]);
END $$;
COMMENT ON FUNCTION snowflake_internal_serial_keys() IS
	'internal: the integer primary keys, outside extensions, that a sequence feeds';

CREATE OR REPLACE FUNCTION snowflake_internal_table_keys(named regclass[], OUT relations regclass[], OUT keys name[])
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF named IS NULL THEN
		SELECT array_agg(relation), array_agg(column_name) INTO relations, keys
		FROM @extschema@.snowflake_internal_serial_keys();
	ELSE
		SELECT array_agg(tbl), array_agg(@extschema@.snowflake_internal_key_name(
			tbl, @extschema@.snowflake_internal_counting_column(tbl)))
		INTO relations, keys
		FROM unnest(named) AS tbl;
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_table_keys(regclass[]) IS
	'internal: the keys of these tables, or of the whole database';

-- The locks of a conversion: which, in what order, and how many.

-- Widening a column rebuilds its foreign keys, which locks the tables at their other ends.
CREATE OR REPLACE FUNCTION snowflake_internal_rebuilt_constraints(holders snowflake_internal_holder[]) RETURNS SETOF oid
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT objid FROM pg_depend
	WHERE (classid, refclassid) = ('pg_constraint'::regclass, 'pg_class'::regclass)
	  AND ((refobjid, refobjsubid) IN (
			SELECT relation::oid, column_number::integer FROM unnest(holders) WHERE is_narrow)) IS TRUE;
END $$;
COMMENT ON FUNCTION snowflake_internal_rebuilt_constraints(snowflake_internal_holder[]) IS
	'internal: the constraints on the columns to widen';

-- Tables are locked in the order of their OIDs, which is mostly the order in which applications fill them.  A parent's
-- lock covers its children.  One that the caller may not lock is left to ALTER TABLE.
CREATE OR REPLACE FUNCTION snowflake_internal_lock_line(holders snowflake_internal_holder[],
	dependents snowflake_internal_dependent[])
RETURNS SETOF snowflake_internal_line
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	lock CONSTANT text := 'LOCK TABLE %s IN ACCESS EXCLUSIVE MODE;';
BEGIN
	RETURN QUERY
	WITH touched (id) AS (
		SELECT relation::oid FROM unnest(holders) WHERE is_narrow OR takes_default
		UNION
		SELECT relation::oid FROM unnest(dependents)
		UNION
		SELECT unnest((SELECT ARRAY[conrelid, confrelid] FROM pg_constraint WHERE oid = rebuilt))
		FROM @extschema@.snowflake_internal_rebuilt_constraints(holders) AS rebuilt),
	root AS (
		SELECT id FROM touched
		WHERE (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = id)
		  AND has_table_privilege(id, 'UPDATE, DELETE, TRUNCATE')
		  AND id NOT IN (SELECT inhrelid FROM pg_inherits WHERE (inhparent IN (TABLE touched)) IS TRUE))
	SELECT 'statement', NULL, format(lock, string_agg(id::regclass::text, ', ' ORDER BY id)),
		   'Nobody can read or write these tables until the commit.',
		   -- A query locks a view before its tables.
		   ARRAY(SELECT @extschema@.snowflake_internal_keep_owner(relation) FROM unnest(dependents) d
				 WHERE (d.catalog, d.id) = ('pg_class'::regclass, relation) AND is_restorable ORDER BY depth DESC, d.id)
		   || array_agg(format(lock, id::regclass) ORDER BY id)
	FROM root HAVING count(*) > 0;
END $$;
COMMENT ON FUNCTION snowflake_internal_lock_line(snowflake_internal_holder[], snowflake_internal_dependent[]) IS
	'internal: the statement that locks every table of a conversion';

-- Every object that is dropped or created stays locked until the commit.  A rewrite makes a second table with its row
-- types and TOAST table, and a foreign key has four triggers, and is rebuilt once for each end.
CREATE OR REPLACE FUNCTION snowflake_internal_lock_findings(holders snowflake_internal_holder[],
	dependents snowflake_internal_dependent[], held jsonb)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	each_connection CONSTANT integer := current_setting('max_locks_per_transaction')::integer;
	connections CONSTANT integer := (
		SELECT sum(current_setting(setting)::integer) FROM unnest(
			'{max_connections,max_prepared_transactions,max_worker_processes,max_wal_senders}'::text[]) AS setting);
	needed bigint;
BEGIN
	WITH widened AS (SELECT DISTINCT relation FROM unnest(holders) WHERE is_narrow),
	cost (locks) AS (
		SELECT 3 FROM unnest(holders) WHERE takes_default
		UNION ALL
		SELECT (SELECT CASE WHEN reltoastrelid = 0 THEN 4 ELSE 8 END FROM pg_class WHERE oid = relation) FROM widened
		UNION ALL
		SELECT (SELECT CASE WHEN held -> indrelid::text ?| ARRAY(
					SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey))
				THEN 2 ELSE 1 END)
		FROM widened JOIN pg_index ON indrelid = relation
		UNION ALL
		SELECT (SELECT CASE contype WHEN 'f' THEN 10 ELSE 1 END FROM pg_constraint WHERE oid = rebuilt)
		FROM @extschema@.snowflake_internal_rebuilt_constraints(holders) AS rebuilt
		UNION ALL
		SELECT CASE WHEN id = relation THEN 5 ELSE 1 END FROM unnest(dependents))
	SELECT sum(locks) INTO needed FROM cost;

	RETURN QUERY
	SELECT CASE WHEN needed > 3 * each_connection * connections THEN 'no_lock_room' ELSE 'little_lock_room' END,
		   NULL::regclass, NULL::oid, NULL::integer,
		   ARRAY[needed, each_connection * connections, (needed / connections / 64 + 2) * 64]::text[]
	WHERE needed > each_connection * connections;
END $$;
COMMENT ON FUNCTION snowflake_internal_lock_findings(snowflake_internal_holder[], snowflake_internal_dependent[],
	jsonb) IS
	'internal: whether the server has room for the locks of a conversion';

-- Narrow columns that seem to hold a key's values, though no foreign key says so.  Only their names tell.

-- "AlbumCovers" and album_covers both become album_cover.
CREATE OR REPLACE FUNCTION snowflake_internal_stem(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	snake CONSTANT text :=
		translate(lower(regexp_replace(given, '([a-z0-9])([A-Z])', $re$\1_\2$re$, 'g') COLLATE "C"), ' -', '__');
BEGIN
	RETURN regexp_replace(regexp_replace(snake, '(ies|ie)$', 'y'), '[es]+$', '');
END $$;
COMMENT ON FUNCTION snowflake_internal_stem(text) IS
	'internal: a name in lower case, and alike in the singular and the plural';

-- For main_album_id these are main_album and album.  A name without "id" has to be a table's whole name, and in the
-- singular, since a plural counts.
CREATE OR REPLACE FUNCTION snowflake_internal_referents(col name) RETURNS SETOF text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 2 AS $$
DECLARE
	whole CONSTANT text := @extschema@.snowflake_internal_stem(col::text);
	bare CONSTANT text := regexp_replace(whole, '^(?:id|fk)_|_?id$|_(?:fk|ref)$', '', 'g');
	words CONSTANT text[] := string_to_array(@extschema@.snowflake_internal_stem(bare), '_');
BEGIN
	IF bare <> whole OR col !~ '[^su]s$' THEN
		RETURN NEXT whole;
	END IF;
	IF bare <> whole THEN
		RETURN QUERY SELECT array_to_string(words[first:], '_') FROM generate_subscripts(words, 1) AS first;
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_referents(name) IS
	'internal: the stems of the tables that a column may be named after, the likeliest first';

CREATE OR REPLACE FUNCTION snowflake_internal_loose_columns(held jsonb)
RETURNS TABLE (relation regclass, column_number smallint, column_name name, home regnamespace, type_name text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH candidate AS MATERIALIZED (
		SELECT c.oid::regclass AS tbl, c.relnamespace::regnamespace AS schema, a.attnum, a.attname, a.atttypid,
			   a.atttypmod,
			   a.atthasdef OR a.attidentity <> '' AS has_source
		FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'f', 'c') AND c.relpersistence <> 't'
		  AND (c.relkind <> 'c' OR NOT @extschema@.snowflake_internal_is_ours(c.relnamespace, c.relname))
		  AND a.attnum > 0 AND a.attinhcount = 0 AND NOT a.attisdropped AND a.attname <> c.relname
		  AND (held -> c.oid::text ? a.attname) IS NOT TRUE
		  AND (c.oid, a.attnum) NOT IN (SELECT conrelid, unnest(conkey) FROM pg_constraint WHERE contype = 'f')
		  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE (refclassid, deptype) = ('pg_extension'::regclass, 'e'))),
	narrow_type AS MATERIALIZED (
		SELECT * FROM (SELECT DISTINCT atttypid, atttypmod FROM candidate OFFSET 0) AS used
		WHERE @extschema@.snowflake_internal_is_narrow(atttypid::regtype, atttypmod))
	SELECT tbl, attnum, attname, schema, format_type(atttypid, atttypmod) FROM candidate
	WHERE ((atttypid, atttypmod) IN (TABLE narrow_type)) IS TRUE
	  -- A string or an amount needs "id" in its name: country char(2) is a code.
	  AND (atttypmod < 0 AND atttypid <> ALL ('{float4,float8}'::regtype[]) OR attname ~ '(_id|Id|ID)s?$')
	  AND NOT (has_source AND (@extschema@.snowflake_internal_source(tbl, attname)).source = 'sequence');
END $$;
COMMENT ON FUNCTION snowflake_internal_loose_columns(jsonb) IS
	'internal: the narrow columns of users'' tables that neither a foreign key nor a sequence feeds';

CREATE OR REPLACE FUNCTION snowflake_internal_lookalike_findings(holders snowflake_internal_holder[], held jsonb)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	-- By stem, and by schema and stem: the key's column, or null for a table that is not converted.
	meanings jsonb;
BEGIN
	WITH holder AS MATERIALIZED (
		SELECT h.*, c.relname, c.relnamespace, format('%s.%I', h.relation, h.column_name) AS label
		FROM unnest(holders) h JOIN pg_class c ON c.oid = h.relation WHERE NOT h.is_inherited),
	meaning (rank, home, name, label) AS (
		SELECT 1, relnamespace, relname::text, label FROM holder WHERE is_key
		UNION ALL
		SELECT 2, relnamespace, relname::text, NULL FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p')
		UNION ALL
		SELECT 3, relnamespace, column_name::text, label FROM holder
		WHERE column_name ~ '.(_id|Id|ID|_by)$' AND column_name !~* '^(parent|object|entity|ref)_?id$'
		UNION ALL
		-- Django and others put an application's name before the table's.
		SELECT 4, relnamespace, substring(relname FROM '^[^_]+_([^_]+)$') || '_id', label FROM holder WHERE is_key),
	stemmed AS MATERIALIZED (
		SELECT *, @extschema@.snowflake_internal_stem(name) AS stem FROM meaning WHERE name IS NOT NULL)
	SELECT jsonb_object_agg(entry, label ORDER BY rank DESC, label DESC) INTO meanings
	FROM stemmed, unnest(ARRAY[stem, home || '.' || stem]) AS entry;

	RETURN QUERY
	WITH loose AS MATERIALIZED (SELECT * FROM @extschema@.snowflake_internal_loose_columns(held)),
	named AS MATERIALIZED (
		SELECT column_name, home, (
			SELECT meaning #>> '{}'
			FROM @extschema@.snowflake_internal_referents(column_name) WITH ORDINALITY AS r (stem, place),
				 coalesce(meanings -> (home::oid || '.' || stem), meanings -> stem) AS meaning
			WHERE meaning IS NOT NULL ORDER BY place LIMIT 1) AS label
		FROM (SELECT DISTINCT column_name, home FROM loose) AS names),
	labels AS (SELECT jsonb_object_agg(home::oid || '.' || column_name, label) AS by_name FROM named),
	judged AS MATERIALIZED (SELECT *, (TABLE labels) ->> (home::oid || '.' || column_name) AS label FROM loose)
	SELECT 'lookalike', 'pg_class'::regclass, relation::oid, column_number::integer, ARRAY[type_name, label]
	FROM judged WHERE label IS NOT NULL
	UNION ALL
	-- A polymorphic reference has a neighbour that says which table it means.
	SELECT 'polymorphic', 'pg_class'::regclass, relation::oid, column_number::integer,
		   ARRAY[type_name, quote_ident(a.attname)]
	FROM judged JOIN pg_attribute a ON a.attrelid = relation AND NOT a.attisdropped
	WHERE label IS NULL AND column_name ~ '(_id|Id)$'
	  AND (a.attname::text IN (left(column_name, -2) || 'type', left(column_name, -2) || 'Type')
		   OR column_name ~ '^(object|row|record|entity)_id$' AND a.attname IN ('content_type_id', 'table_name'));
END $$;
COMMENT ON FUNCTION snowflake_internal_lookalike_findings(snowflake_internal_holder[], jsonb) IS
	'internal: the narrow columns whose names say that they hold converted IDs';

-- The words for each finding.  In a template, the first argument is the object, and the finding's details follow.

CREATE OR REPLACE FUNCTION snowflake_internal_blocker_template(cause text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE cause
	WHEN 'wrong_type' THEN '%s cannot be widened: it has type %s. '
		'Make it a plain integer column first, or add a new bigint column and convert that.'
	WHEN 'several_parents' THEN '%s cannot be widened: it is inherited from several tables. '
		'Leave it one parent with NO INHERIT first.'
	WHEN 'own_not_null' THEN '%s cannot be widened: it has a NOT NULL constraint of its own, %s. '
		'With NO INHERIT, rename that to its parent''s name, %s, and then INHERIT again.'
	WHEN 'typed_table' THEN '%s cannot be widened: the table is of type %s. Alter that type with CASCADE first.'
	WHEN 'stored_rows' THEN '%s cannot be widened: column %s stores whole rows of the table. '
		'Drop that column or change its type first.'
	WHEN 'partition_key' THEN '%s cannot be widened: it is part of the partition key. '
		'Create a table with a bigint key, and copy the rows into it.'
	WHEN 'operator_class' THEN '%s cannot be widened: index %s has operator class %s, which takes no bigint. '
		'Drop the index, convert, and create one for bigint.'
	WHEN 'generated_column' THEN '%s is a generated column that keeps %s from being widened. '
		'Drop it, convert, and add it again.'
	WHEN 'generated_key' THEN '%s is generated. Drop its expression first.'
	WHEN 'inherited_key' THEN '%s is inherited from %s. Convert that table instead.'
	WHEN 'referencing_key' THEN '%s takes its values from %s. Convert that table instead.'
	WHEN 'second_reference' THEN '%s also references %s, which is too narrow for the new IDs. Widen that column first.'
	WHEN 'identity_in_use' THEN '%s is an identity, whose sequence has to be dropped, but %s uses it. '
		'Give that a sequence of its own first.'
	WHEN 'not_owner' THEN '%s belongs to %s. Convert as that role, or as a superuser.'
	WHEN 'others_temporary' THEN
		'%s is in the way, and is temporary in another connection. Convert when that has ended.'
	WHEN 'not_restorable' THEN
		'%s depends on a column to widen, or on a view of one, and cannot be created again for you. '
		'Drop it, convert, and create it again.'
	WHEN 'missing_right' THEN '%s could not be created again: %s. Grant that, or convert as a superuser.'
	WHEN 'of_extension' THEN '%s is in the way, and is tied to extension %s. Drop it, convert, and create it again.'
	WHEN 'passed_on_grant' THEN '%s is in the way, and has a privilege that %s granted in place of its owner. '
		'Revoke that, convert, and grant it again.'
	WHEN 'row_type_grant' THEN '%s is in the way, and has privileges on its row type. '
		'Drop it, convert, and create it again.'
	WHEN 'hidden_operator' THEN '%s is in the way, and would come back with another = operator. '
		'Put schema %s on the search_path first.'
	WHEN 'no_refresh' THEN '%s could not be filled again: %s. Mend that, or empty it with REFRESH ... WITH NO DATA.'
	WHEN 'needs_integer' THEN '%s would not be valid with bigint columns: %s. Change it to take a bigint first.'
	WHEN 'refuses' THEN '%s would refuse Snowflake IDs in %s. Drop or change it first.'
	WHEN 'no_partition' THEN '%s has no partition for the next Snowflake IDs in %s. '
		'Add one first, with snowflake_create_partitions() or as a default partition.'
	WHEN 'ids_ahead' THEN '%s has an ID, %s, that lies above the next Snowflake ID. Set snowflake.epoch and '
		'snowflake.layout to the format that made it, or call snowflake_advance(%2$s) if the clock will soon pass it. '
		'Presets that fit: %3$s.'
	WHEN 'ids_foreign' THEN '%s seems to hold another generator''s IDs, such as %s, which would decode to wrong dates. '
		'Set snowflake.epoch, and snowflake.layout if need be, to their format first. Presets that fit: %s.'
	WHEN 'citus_table' THEN '%s is managed by Citus, which refuses these statements. '
		'Call undistribute_table(), convert, and distribute it again.'
	WHEN 'short_chunks' THEN
		'%s is a hypertable with a chunk for every %3$s values of %2$s, which Snowflake IDs pass in '
		'less than a minute. Make that column a bigint if it is not, and call set_chunk_time_interval(%4$s, %5$s) for '
		'a chunk a day.'
	WHEN 'fixed_hypertable' THEN
		'%s is a hypertable with compressed chunks or continuous aggregates, so its columns cannot be '
		'widened. Remove those, convert, and set them up again.'
	WHEN 'no_generator' THEN 'Every insert would fail: %2$s. Call snowflake_id() to see the remedy.'
	WHEN 'no_lock_room' THEN 'This takes about %2$s locks, and the server is sized for %3$s. '
		'Set max_locks_per_transaction to %4$s and restart, or convert fewer tables at a time.'
	END;
END $$;
COMMENT ON FUNCTION snowflake_internal_blocker_template(text) IS
	'internal: the words for what will fail';

CREATE OR REPLACE FUNCTION snowflake_internal_risk_template(cause text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE cause
	WHEN 'overflow' THEN '%s%s is too narrow for the new IDs: %s. Use bigint there.'
	WHEN 'old_sequence' THEN '%s%s uses the sequence of %s, which will no longer give its IDs. '
		'Use RETURNING or snowflake_id() instead.'
	WHEN 'lastval' THEN
		'%s%s calls lastval(), which will silently give another table''s ID, or fail. Use RETURNING instead.'
	WHEN 'assigns_key' THEN '%s%s assigns %s itself, so new rows may not get Snowflake IDs. Leave that to the default.'
	WHEN 'lookalike' THEN '%s, of type %s, seems to hold IDs of %s, but has no foreign key and stays narrow. '
		'If it does, make it a bigint.'
	WHEN 'polymorphic' THEN '%s, of type %s, seems to hold IDs of whichever table %s names, and stays narrow. '
		'If those include a converted table, make it a bigint.'
	WHEN 'calls_code' THEN
		'%s uses %3$s, which the plan does not run. Make sure that it takes IDs of 19 digits in %2$s.'
	WHEN 'may_refuse' THEN '%s may refuse Snowflake IDs in %s. Make sure that it takes IDs of 19 digits.'
	WHEN 'no_execute' THEN
		'%s takes inserts from %s, which may not call snowflake_id(). Grant it EXECUTE on that first.'
	WHEN 'key_enabled' THEN '%s has its triggers switched off, and will be checked and enforced again. '
		'Make it NOT VALID if rows may break it, and switch them off afterwards.'
	WHEN 'foreign_table' THEN '%s is widened here, but not on its foreign server. Widen it there first.'
	WHEN 'published' THEN '%s sends %s to subscribers, whose columns stay narrow. Widen them there first.'
	WHEN 'django_key' THEN
		'%s lies beside django_migrations. With an AutoField, Django will find no new row, and raise '
		'no error. Migrate the model to a BigAutoField first.'
	WHEN 'ids_maybe_foreign' THEN
		'%s may hold another generator''s IDs, such as %s, which would decode to wrong dates. '
		'Make sure that this database has their format. Presets that fit: %s.'
	WHEN 'little_lock_room' THEN 'This takes about %2$s locks, and the server is sized for %3$s, so it or other '
		'connections may run out. Set max_locks_per_transaction to %4$s and restart, or convert fewer tables at a time.'
	END;
END $$;
COMMENT ON FUNCTION snowflake_internal_risk_template(text) IS
	'internal: the words for what may break the application';

CREATE OR REPLACE FUNCTION snowflake_internal_note_template(cause text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE cause
	WHEN 'old_rows' THEN 'Existing rows keep their IDs. Serial IDs decode to the epoch, so retention by creation time '
		'would delete those rows.'
	WHEN 'drivers' THEN
		'Drivers that read a new ID with lastval() or currval(), such as PDO''s lastInsertId(), will get '
		'a wrong one. Have them use RETURNING. Applications need 64 bits for an ID, which a JavaScript number lacks.'
	WHEN 'prepared' THEN 'Prepared statements that return a widened column will fail with "cached plan must not change '
		'result type". Have applications and poolers reconnect afterwards.'
	WHEN 'refreshed' THEN '%s is created again and refreshed, so it will show current rows.'
	WHEN 'hidden_ids' THEN 'Row-level security hides rows from you, so %s was not checked for IDs of another generator.'
	WHEN 'unreadable_ids' THEN '%s is closed to you, so it was not checked for IDs of another generator.'
	WHEN 'unread_ids' THEN '%s is checked for IDs of another generator only when converting, since reading its table '
		'could run the code in an index or a partition key.'
	END;
END $$;
COMMENT ON FUNCTION snowflake_internal_note_template(text) IS
	'internal: the words for what is good to know';

CREATE OR REPLACE FUNCTION snowflake_internal_finding_lines(findings snowflake_internal_finding[])
RETURNS SETOF snowflake_internal_line
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH worded AS (
		SELECT DISTINCT k.rank, k.kind, o.identity,
			   format(k.template, VARIADIC (o.noun || ' ' || o.identity) || f.details) AS text
		FROM unnest(findings) f,
			 @extschema@.snowflake_internal_identify(f.catalog, f.id, f.part) o,
			 LATERAL (VALUES (1, 'blocker', @extschema@.snowflake_internal_blocker_template(f.cause)),
							 (2, 'risk', @extschema@.snowflake_internal_risk_template(f.cause)),
							 (3, 'note', @extschema@.snowflake_internal_note_template(f.cause)))
								 AS k (rank, kind, template)
		WHERE k.template IS NOT NULL)
	SELECT kind, identity::text, NULL::text, upper(left(text, 1) COLLATE "C") || substr(text, 2), NULL::text[]
	FROM worded ORDER BY rank, identity COLLATE "C", text COLLATE "C";
END $$;
COMMENT ON FUNCTION snowflake_internal_finding_lines(snowflake_internal_finding[]) IS
	'internal: findings as rows of a plan, each once';

-- Other systems that have a say in a table: Citus, TimescaleDB, subscribers and Django.

CREATE OR REPLACE FUNCTION snowflake_internal_citus_relations() RETURNS SETOF regclass
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED AS $$
BEGIN
	IF EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
		RETURN QUERY EXECUTE format(
			'SELECT logicalrelid FROM %I UNION SELECT objid::regclass FROM %I WHERE classid = $1',
			'pg_dist_partition', 'pg_dist_object') USING 'pg_class'::regclass;
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_citus_relations() IS
	'internal: the tables and sequences that Citus has passed on to its workers';

CREATE OR REPLACE FUNCTION snowflake_internal_citus_findings(holders snowflake_internal_holder[])
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED AS $$
BEGIN
	RETURN QUERY
	SELECT 'citus_table', 'pg_class'::regclass, relation::oid, 0, NULL::text[] FROM unnest(holders)
	WHERE (is_key OR is_narrow AND NOT is_inherited)
	  AND (relation IN (SELECT @extschema@.snowflake_internal_citus_relations())) IS TRUE;
END $$;
COMMENT ON FUNCTION snowflake_internal_citus_findings(snowflake_internal_holder[]) IS
	'internal: the tables to alter that Citus manages';

CREATE OR REPLACE FUNCTION snowflake_internal_hypertables()
RETURNS TABLE (relation regclass, column_name name, chunk_ids bigint, is_compressed boolean, has_aggregates boolean)
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED ROWS 10 AS $$
BEGIN
	IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'timescaledb') THEN
		RETURN;
	END IF;

	FOR relation, column_name, chunk_ids, is_compressed, has_aggregates IN
		EXECUTE format($query$
			SELECT c.oid::regclass, d.column_name, d.integer_interval,
				   (hypertable_schema, hypertable_name) IN (
						SELECT k.hypertable_schema, k.hypertable_name FROM %1$I.chunks k WHERE k.is_compressed),
				   (hypertable_schema, hypertable_name) IN (
						SELECT a.hypertable_schema, a.hypertable_name FROM %1$I.continuous_aggregates a)
			FROM %1$I.dimensions d
				 JOIN pg_namespace n ON n.nspname = hypertable_schema
				 JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, hypertable_name)
			$query$, 'timescaledb_information')
	LOOP
		RETURN NEXT;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_hypertables() IS
	'internal: each dimension of each hypertable';

-- TimescaleDB alters and bounds its chunks by itself.
CREATE OR REPLACE FUNCTION snowflake_internal_chunks() RETURNS SETOF regclass
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED AS $$
BEGIN
	RETURN QUERY
	SELECT i.inhrelid::regclass
	FROM @extschema@.snowflake_internal_hypertables() h JOIN pg_inherits i ON i.inhparent = h.relation;
END $$;
COMMENT ON FUNCTION snowflake_internal_chunks() IS
	'internal: the chunks of all hypertables';

CREATE OR REPLACE FUNCTION snowflake_internal_timescale_findings(held jsonb, ids_a_day bigint)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED AS $$
BEGIN
	RETURN QUERY
	WITH hypertable AS (
		SELECT *, held -> relation::oid::text AS columns FROM @extschema@.snowflake_internal_hypertables())
	SELECT 'short_chunks', 'pg_class'::regclass, relation::oid, 0,
		   ARRAY[quote_ident(column_name), chunk_ids::text, quote_literal(relation::text), ids_a_day::text]
	FROM hypertable WHERE columns ? column_name AND chunk_ids < ids_a_day / (24 * 60)
	UNION ALL
	SELECT 'fixed_hypertable', 'pg_class'::regclass, relation::oid, 0, NULL
	FROM hypertable WHERE columns @? '$.* ? (@ == true)' AND (is_compressed OR has_aggregates);
END $$;
COMMENT ON FUNCTION snowflake_internal_timescale_findings(jsonb, bigint) IS
	'internal: the hypertables that would get a chunk a minute or more, or cannot be widened';

CREATE OR REPLACE FUNCTION snowflake_internal_client_findings(holders snowflake_internal_holder[], held jsonb)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED AS $$
DECLARE
	generator CONSTANT oid := '@extschema@.snowflake_id()'::regprocedure;
BEGIN
	RETURN QUERY
	SELECT 'published', p.tableoid::regclass, p.oid, 0,
		   ARRAY[string_agg(t.relid::regclass::text, ', ' ORDER BY t.relid::regclass::text)]
	FROM pg_publication p, pg_get_publication_tables(p.pubname::text) t
	WHERE held -> t.relid::text @? '$.* ? (@ == true)'
	GROUP BY p.tableoid, p.oid
	UNION ALL
	SELECT 'django_key', c.tableoid::regclass, c.oid, h.column_number::integer, NULL
	FROM unnest(holders) h JOIN pg_class c ON c.oid = h.relation
	WHERE h.is_key AND h.is_narrow
	  AND c.relnamespace = ANY (ARRAY(SELECT relnamespace FROM pg_class WHERE relname = 'django_migrations'))
	UNION ALL
	SELECT 'no_execute', c.tableoid::regclass, c.oid, 0, ARRAY[@extschema@.snowflake_internal_role_name(e.grantee)]
	FROM unnest(holders) h
		 JOIN pg_class c ON c.oid = h.relation, aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) e
	WHERE NOT has_function_privilege('public', generator, 'EXECUTE')
	  AND h.is_key AND e.privilege_type = 'INSERT' AND NOT has_function_privilege(e.grantee, generator, 'EXECUTE')
	UNION ALL
	SELECT 'key_enabled', 'pg_constraint'::regclass, tgconstraint, 0, NULL FROM pg_trigger
	WHERE tgisinternal AND tgparentid = 0 AND tgenabled <> 'O'
	  AND (tgconstraint IN (SELECT @extschema@.snowflake_internal_rebuilt_constraints(holders))) IS TRUE;
END $$;
COMMENT ON FUNCTION snowflake_internal_client_findings(snowflake_internal_holder[], jsonb) IS
	'internal: what subscribers, models and roles would not be ready for';

-- The plan of a conversion.  The graph of columns is worked out once, each convert_*.sql adds its findings, and
-- they are worded last.
--
-- snowflake_internal_plan fixes the search_path for all the helpers below it.  They set none of their own, which
-- would cost a fifth of the time.

-- Three IDs stand for the coming ones: two neighbours, and one with every low bit set.
CREATE OR REPLACE FUNCTION snowflake_internal_id_findings(holders snowflake_internal_holder[], held jsonb,
	may_run_code boolean)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
DECLARE
	generator record;
	next_id bigint;
	ids bigint[];
BEGIN
	SELECT * INTO generator FROM @extschema@.snowflake_internal_generator();
	IF generator.problem IS NOT NULL THEN
		RETURN NEXT ('no_generator'::text, NULL::regclass, NULL::oid, NULL::integer, ARRAY[generator.problem]);
	END IF;
	BEGIN
		next_id := @extschema@.snowflake_from_timestamp(coalesce(generator.next_at, clock_timestamp()));
	EXCEPTION WHEN OTHERS THEN
		RETURN;		-- the format itself is the problem
	END;
	ids := ARRAY[next_id, next_id | 1, @extschema@.snowflake_from_timestamp(generator.next_at + interval '2s') - 1];

	RETURN QUERY
	SELECT * FROM @extschema@.snowflake_internal_existing_id_findings(holders, next_id, generator.format_is_chosen,
																	  may_run_code)
	UNION ALL
	SELECT f.* FROM unnest(holders) h, @extschema@.snowflake_internal_condition_findings(h, held, ids) f
	WHERE (h.relation IN (SELECT @extschema@.snowflake_internal_tables_with_conditions())) IS TRUE
	  AND h.relation NOT IN (SELECT @extschema@.snowflake_internal_chunks())
	UNION ALL
	SELECT f.* FROM unnest(holders) h, @extschema@.snowflake_internal_partition_findings(h, held, ids) f
	WHERE NOT h.is_narrow AND NOT h.is_inherited AND (SELECT relkind = 'p' FROM pg_class WHERE oid = h.relation)
	UNION ALL
	SELECT * FROM @extschema@.snowflake_internal_domain_findings(holders, ids)
	UNION ALL
	SELECT *
	FROM @extschema@.snowflake_internal_timescale_findings(held, @extschema@.snowflake_internal_serial_limit());
END $$;
COMMENT ON FUNCTION snowflake_internal_id_findings(snowflake_internal_holder[], jsonb, boolean) IS
	'internal: the findings that depend on which IDs will come';

CREATE OR REPLACE FUNCTION snowflake_internal_findings(holders snowflake_internal_holder[],
	dependents snowflake_internal_dependent[], path name[], may_run_code boolean)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
DECLARE
	held CONSTANT jsonb := @extschema@.snowflake_internal_holder_map(holders);
BEGIN
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_key_findings(holders, held);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_widening_findings(holders);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_dependent_findings(dependents, path);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_trial_findings(dependents, held);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_id_findings(holders, held, may_run_code);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_code_findings(holders);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_lookalike_findings(holders, held);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_citus_findings(holders);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_client_findings(holders, held);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_lock_findings(holders, dependents, held);
	RETURN QUERY
	SELECT cause, NULL::regclass, NULL::oid, NULL::integer, NULL::text[]
	FROM unnest('{drivers,prepared}'::text[]) AS cause
	WHERE cause = 'drivers' OR EXISTS (SELECT FROM unnest(holders) WHERE is_narrow);
END $$;
COMMENT ON FUNCTION snowflake_internal_findings(snowflake_internal_holder[], snowflake_internal_dependent[], name[],
	boolean) IS
	'internal: all that there is to say about a conversion';

-- The path is the caller's search path.  The settings make definitions print in a form that any connection reads back
-- alike, and keep every catalog lookup on an index, so that planning grows in step with the schema.
CREATE OR REPLACE FUNCTION snowflake_internal_plan(tables regclass[], keys name[], path name[], may_run_code boolean)
RETURNS SETOF snowflake_internal_line
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 1 SET standard_conforming_strings = on
SET quote_all_identifiers = off SET array_nulls = on SET transform_null_equals = off
SET enable_seqscan = off SET enable_mergejoin = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
	holders @extschema@.snowflake_internal_holder[];
	dependents @extschema@.snowflake_internal_dependent[];
	lines @extschema@.snowflake_internal_line[];
BEGIN
	BEGIN
		holders := ARRAY(SELECT @extschema@.snowflake_internal_holders(tables, keys));
		lines := ARRAY(SELECT @extschema@.snowflake_internal_table_lines(holders));
		IF cardinality(lines) > 0 THEN
			dependents := ARRAY(SELECT @extschema@.snowflake_internal_dependents(holders));
			lines := ARRAY(SELECT @extschema@.snowflake_internal_finding_lines(
						ARRAY(SELECT @extschema@.snowflake_internal_findings(holders, dependents, path, may_run_code))))
					 || ARRAY(SELECT @extschema@.snowflake_internal_statement_lines(holders, dependents, lines));
		END IF;
		RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
	EXCEPTION WHEN SQLSTATE 'SF000' THEN
		RETURN QUERY SELECT * FROM unnest(lines);
	END;
END $$;
COMMENT ON FUNCTION snowflake_internal_plan(regclass[], name[], name[], boolean) IS
	'internal: the plan for these keys, which is empty if they are converted already';

-- The public functions keep the caller's search_path, and so use no operator and no unqualified name.
CREATE OR REPLACE FUNCTION snowflake_convert_tables_plan(tables regclass[] DEFAULT NULL)
RETURNS TABLE (step integer, kind text, object text, statement text, message text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	RETURN QUERY
	SELECT p.ordinality::integer, p.kind, p.object, p.statement, p.message
	FROM @extschema@.snowflake_internal_table_keys(tables) k,
		 @extschema@.snowflake_internal_plan(k.relations, k.keys, pg_catalog.current_schemas(true), false)
			 WITH ORDINALITY p
	ORDER BY 1;
END $$;
COMMENT ON FUNCTION snowflake_convert_tables_plan(regclass[]) IS
	'what converting these tables, or the whole database, would run, and what it would break';

-- Programs run this plan's statements one by one, and a bare LOCK TABLE would fail outside a transaction.
CREATE OR REPLACE FUNCTION snowflake_internal_standalone(line snowflake_internal_line) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE WHEN line.locks IS NULL THEN line.statement
		ELSE format('DO %L;', 'BEGIN ' || line.statement || ' END') END;
END $$;
COMMENT ON FUNCTION snowflake_internal_standalone(snowflake_internal_line) IS
	'internal: a plan''s statement in a form that needs no transaction block';

CREATE OR REPLACE FUNCTION snowflake_convert_plan(tbl regclass, col name DEFAULT NULL)
RETURNS TABLE (step integer, statement text, blocker text, note text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	line @extschema@.snowflake_internal_line;
BEGIN
	step := 0;
	FOR line IN
		SELECT * FROM @extschema@.snowflake_internal_plan(
			ARRAY[tbl], ARRAY[@extschema@.snowflake_internal_key_name(tbl, col)],
			pg_catalog.current_schemas(true), false)
	LOOP
		step := step OPERATOR(pg_catalog.+) 1;
		statement := @extschema@.snowflake_internal_standalone(line);
		blocker := CASE WHEN line.kind OPERATOR(pg_catalog.=) 'blocker' THEN line.message END;
		note := CASE WHEN blocker IS NULL THEN line.message END;
		RETURN NEXT;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_convert_plan(regclass, name) IS
	'what converting a key to Snowflake IDs would run, and what stands in its way';

-- ALTER COLUMN ... TYPE rebuilds a table's indexes and statistics, and forgets some of their settings.  These
-- statements put them back.

-- A partition's index is made anew from its parent's, under a name that PostgreSQL chooses.
CREATE OR REPLACE FUNCTION snowflake_internal_partition_index_settings(index regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	model CONSTANT regclass := pg_partition_root(index);
	rename CONSTANT text := $do$BEGIN
	EXECUTE (SELECT 'ALTER INDEX ' || relid || %L FROM pg_catalog.pg_partition_tree(%L) JOIN pg_catalog.pg_index
			 ON indexrelid = relid WHERE indrelid = %L::regclass AND relid IS DISTINCT FROM pg_catalog.to_regclass(%L)
			 UNION ALL SELECT '' LIMIT 1);
END$do$;
	own record;
	inherited record;
BEGIN
	SELECT c.relname, c.reloptions, i.indrelid::regclass AS tbl, i.indisreplident, t.relname AS table_name,
		   (SELECT string_agg(attname, '_' ORDER BY attnum) FROM pg_attribute WHERE attrelid = index) AS columns
	INTO own
	FROM pg_class c JOIN pg_index i ON i.indexrelid = c.oid JOIN pg_class t ON t.oid = i.indrelid WHERE c.oid = index;
	SELECT reloptions INTO inherited FROM pg_class WHERE oid = model;

	IF own.relname::text NOT IN (own.table_name || '_pkey', format('%s_%s_idx', own.table_name, own.columns),
								 format('%s_%s_key', own.table_name, own.columns)) THEN
		RETURN NEXT format('DO %L;', format(rename, format(' RENAME TO %I', own.relname), model, own.tbl, index));
	END IF;

	RETURN QUERY
	SELECT statement FROM unnest(ARRAY[
		CASE WHEN own.reloptions IS DISTINCT FROM inherited.reloptions THEN (
			SELECT 'ALTER INDEX ' || index || ' RESET (' || string_agg(quote_ident(option_name), ', ') || ');'
			FROM pg_options_to_table(inherited.reloptions)) END,
		CASE WHEN own.reloptions IS DISTINCT FROM inherited.reloptions
			THEN 'ALTER INDEX ' || index || ' SET (' || @extschema@.snowflake_internal_option_list(own.reloptions,
																								   '') || ');' END,
		CASE WHEN own.indisreplident
			THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I;', own.tbl, own.relname) END,
		CASE WHEN num_nonnulls(obj_description(index, 'pg_class'), obj_description(model, 'pg_class')) > 0
			THEN format('COMMENT ON INDEX %s IS %L;', index, obj_description(index, 'pg_class')) END]) AS statement
	WHERE statement IS NOT NULL;
END $$;
COMMENT ON FUNCTION snowflake_internal_partition_index_settings(regclass) IS
	'internal: the statements that give a partition''s new index the name and settings of this one';

CREATE OR REPLACE FUNCTION snowflake_internal_rebuilt_settings(holders snowflake_internal_holder[])
RETURNS TABLE (identity text, statements text[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH widened AS MATERIALIZED (
		SELECT relation, array_agg(column_number) AS numbers FROM unnest(holders) WHERE is_narrow GROUP BY relation),
	index AS MATERIALIZED (
		SELECT i.indexrelid::regclass AS id,
			   (SELECT relispartition FROM pg_class WHERE oid = i.indexrelid) AS is_attached
		FROM widened JOIN pg_index i ON i.indrelid = relation
		WHERE (i.indkey::smallint[] && numbers OR i.indexprs IS NOT NULL OR i.indpred IS NOT NULL)
		  AND (i.indexprs IS NOT NULL OR (SELECT relispartition FROM pg_class WHERE oid = i.indexrelid)))
	SELECT id::text, ARRAY(
		SELECT * FROM @extschema@.snowflake_internal_partition_index_settings(CASE WHEN is_attached THEN id END)
		UNION ALL
		SELECT * FROM @extschema@.snowflake_internal_storage_settings(id))
	FROM index
	UNION ALL
	SELECT format('%s.%I', s.stxnamespace::regnamespace, s.stxname), ARRAY(
		SELECT @extschema@.snowflake_internal_attributes(
			(s.tableoid::regclass, s.oid, relation, 0, true)::@extschema@.snowflake_internal_dependent))
	FROM widened JOIN pg_statistic_ext s ON s.stxrelid = relation
	WHERE (s.stxkeys::smallint[] && numbers OR s.stxexprs IS NOT NULL) AND pg_has_role(s.stxowner, 'USAGE');
END $$;
COMMENT ON FUNCTION snowflake_internal_rebuilt_settings(snowflake_internal_holder[]) IS
	'internal: the statements that restore the indexes and statistics of widened tables';

-- Running a plan.

CREATE OR REPLACE FUNCTION snowflake_internal_approved_plan(tables regclass[], keys name[], path name[], force boolean)
RETURNS snowflake_internal_line[]
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	lines CONSTANT @extschema@.snowflake_internal_line[] :=
		ARRAY(SELECT @extschema@.snowflake_internal_plan(tables, keys, path, true));
	shown CONSTANT integer := 20;
	objections CONSTANT text[] :=
		ARRAY(SELECT message FROM unnest(lines) WHERE kind = 'blocker' OR kind = 'risk' AND NOT force);
BEGIN
	IF cardinality(objections) > 0 THEN
		RAISE 'cannot convert % yet',
			CASE cardinality(tables) WHEN 1 THEN 'table ' || tables[1] ELSE cardinality(tables) || ' tables' END USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = concat_ws(E'\n', array_to_string(objections[:shown], E'\n'),
							   'The plan has ' || nullif(greatest(cardinality(objections) - shown, 0), 0) || ' more.'),
			HINT = CASE (lines[1]).kind
				WHEN 'blocker' THEN 'Nothing was changed. Remove the blockers and try again; '
				ELSE 'Nothing was changed. Remove these risks, or accept them with force => true; ' END
				|| 'snowflake_convert_tables_plan() or snowflake_convert_plan() shows the whole plan.';
	END IF;
	RETURN lines;
END $$;
COMMENT ON FUNCTION snowflake_internal_approved_plan(regclass[], name[], name[], boolean) IS
	'internal: a plan, or an error if it has a blocker, or without force a risk';

-- The plan is made twice: a blocked one then locks nothing, and the one that runs has missed no change.
--
-- The functions from here on keep the caller's search_path, which constraints, indexes and event triggers may rely on,
-- and so use no unqualified name.  The settings are those under which the plan's definitions mean what they did.
CREATE OR REPLACE FUNCTION snowflake_internal_convert(tables regclass[], keys name[], force boolean)
RETURNS SETOF snowflake_internal_line
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
SET standard_conforming_strings = on SET array_nulls = on SET transform_null_equals = off SET xmloption = content
SET default_tablespace = '' AS $$
DECLARE
	path CONSTANT pg_catalog.name[] := pg_catalog.current_schemas(true);
	line @extschema@.snowflake_internal_line;
BEGIN
	PERFORM @extschema@.snowflake_internal_take_locks(l.locks)
	FROM pg_catalog.unnest(@extschema@.snowflake_internal_approved_plan(tables, keys, path, force)) l;

	FOREACH line IN ARRAY @extschema@.snowflake_internal_approved_plan(tables, keys, path, force) LOOP
		IF line.statement IS NOT NULL THEN
			EXECUTE line.statement;
		END IF;
		RETURN NEXT line;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_convert(regclass[], name[], boolean) IS
	'internal: convert these keys, and return the plan that was run';

CREATE OR REPLACE FUNCTION snowflake_convert_tables(tables regclass[] DEFAULT NULL, force boolean DEFAULT false)
RETURNS SETOF text LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	RETURN QUERY
	SELECT l.statement
	FROM @extschema@.snowflake_internal_table_keys(tables) k,
		 @extschema@.snowflake_internal_convert(k.relations, k.keys, force IS TRUE) l
	WHERE l.statement IS NOT NULL;
END $$;
COMMENT ON FUNCTION snowflake_convert_tables(regclass[], boolean) IS
	'convert the keys of these tables, or of the whole database, to Snowflake IDs';

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name DEFAULT NULL) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	line @extschema@.snowflake_internal_line;
BEGIN
	FOR line IN
		SELECT * FROM @extschema@.snowflake_internal_convert(
			ARRAY[tbl], ARRAY[@extschema@.snowflake_internal_key_name(tbl, col)], true)
	LOOP
		IF line.kind OPERATOR(pg_catalog.=) 'risk' THEN
			RAISE WARNING 'converting table % may have broken the application', tbl USING DETAIL = line.message;
		ELSIF line.statement IS NOT NULL THEN
			RETURN NEXT @extschema@.snowflake_internal_standalone(line);
		END IF;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_convert(regclass, name) IS
	'convert a key, and all that references it, to Snowflake IDs';

-- The DDL of a conversion, in order, each statement with what to know before running it.

CREATE OR REPLACE FUNCTION snowflake_internal_table_lines(holders snowflake_internal_holder[])
RETURNS SETOF snowflake_internal_line
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
BEGIN
	RETURN QUERY
	WITH holder AS MATERIALIZED (SELECT * FROM unnest(holders)),
	new_default AS MATERIALIZED (
		SELECT h.*, format('ALTER TABLE %s ALTER COLUMN %I', relation, column_name) AS alter_column
		FROM holder h WHERE takes_default AND NOT is_converted),
	owned AS MATERIALIZED (
		SELECT * FROM new_default, @extschema@.snowflake_internal_owned_sequences(relation, column_number)),
	line (phase, is_key, relation, statement, message) AS (
		SELECT 1, true, relation, alter_column || ' DROP IDENTITY;',
			   'This drops the identity''s sequence, and GENERATED ALWAYS no longer refuses explicit IDs.'
		FROM owned WHERE is_identity
		UNION ALL
		-- One statement for each table, so that it is rewritten once.  It recurses to the columns that are inherited.
		SELECT 2, bool_or(is_key), relation,
			   format('ALTER TABLE %s %s;', relation,
					  string_agg(format('ALTER COLUMN %I TYPE bigint', column_name), ', ' ORDER BY column_number)),
			   format('This rewrites %s and its indexes (about %s of rows) under an ACCESS EXCLUSIVE lock.', relation,
					  (SELECT pg_size_pretty(sum(pg_relation_size(member)))
					   FROM @extschema@.snowflake_internal_table_tree(relation) AS member))
		FROM holder WHERE is_narrow AND NOT is_inherited GROUP BY relation
		UNION ALL
		SELECT 3, true, relation, alter_column || ' SET DEFAULT @extschema@.snowflake_id();',
			   'The default was ' || old_default || '.'
		FROM new_default WHERE is_key
		UNION ALL
		-- Frameworks set an owned sequence to max(id), which would now overflow it.  Citus refuses to alter its own.
		SELECT 4, true, sequence, format('ALTER SEQUENCE %s OWNED BY NONE;', sequence), NULL FROM owned
		WHERE NOT is_identity AND sequence NOT IN (SELECT @extschema@.snowflake_internal_citus_relations()))
	SELECT 'statement', relation::text, statement, message, NULL::text[]
	FROM line ORDER BY phase, NOT is_key, relation::text COLLATE "C", statement COLLATE "C";
END $$;
COMMENT ON FUNCTION snowflake_internal_table_lines(snowflake_internal_holder[]) IS
	'internal: the statements that widen columns and set defaults';

-- Rules, triggers and policies go first and come back last, since they may use any view.  Indexes, statistics and
-- defaults go with their views.  A materialized view is filled when its tables have statistics again.
CREATE OR REPLACE FUNCTION snowflake_internal_statement_lines(holders snowflake_internal_holder[],
	dependents snowflake_internal_dependent[], table_lines snowflake_internal_line[])
RETURNS SETOF snowflake_internal_line
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_lock_line(holders, dependents);
	RETURN QUERY
	WITH restored AS MATERIALIZED (
		SELECT d AS object, d.catalog, d.relation, d.depth,
			   (d.catalog, d.id) = ('pg_class'::regclass, d.relation) AS is_view, o.*
		FROM unnest(dependents) d, @extschema@.snowflake_internal_identify(d.catalog, d.id, 0) o WHERE d.is_restorable),
	line (phase, rank, identity, place, statement, message) AS (
		SELECT CASE WHEN is_view THEN 2 ELSE 1 END, -depth, identity, 0::bigint,
			   format('DROP %s %s;', upper(noun COLLATE "C"), identity), NULL
		FROM restored WHERE is_view OR catalog = ANY ('{pg_rewrite,pg_trigger,pg_policy}'::regclass[])
		UNION ALL
		SELECT 3, ordinality, object, 0, statement, message FROM unnest(table_lines) WITH ORDINALITY
		UNION ALL
		SELECT CASE WHEN is_view THEN 4 ELSE 5 END, depth, identity, place, statement, NULL
		FROM restored, unnest(@extschema@.snowflake_internal_definition(object)
							  || ARRAY(SELECT @extschema@.snowflake_internal_attributes(object)))
				WITH ORDINALITY AS s (statement, place)
		UNION ALL
		SELECT 5, 0, identity, place, statement, NULL
		FROM @extschema@.snowflake_internal_rebuilt_settings(holders),
			 unnest(statements) WITH ORDINALITY AS s (statement, place)
		UNION ALL
		-- A partitioned table's ANALYZE covers its partitions, and a hypertable's its chunks.
		SELECT DISTINCT 6, 0, relation::text, 0, format('ANALYZE %s;', relation), NULL
		FROM unnest(holders)
		WHERE is_narrow AND (SELECT NOT (relispartition OR relkind = 'f') FROM pg_class WHERE oid = relation)
		  AND relation NOT IN (SELECT @extschema@.snowflake_internal_chunks())
		UNION ALL
		SELECT 7, depth, identity, place, format(command, identity), NULL
		FROM restored,
			 unnest(ARRAY['REFRESH MATERIALIZED VIEW %s;', 'ANALYZE %s;']) WITH ORDINALITY AS s (command, place)
		WHERE is_view AND (SELECT relkind = 'm' AND relispopulated FROM pg_class WHERE oid = relation))
	SELECT 'statement', identity, statement, message, NULL::text[]
	FROM line ORDER BY phase, rank, identity COLLATE "C", place;
END $$;
COMMENT ON FUNCTION snowflake_internal_statement_lines(snowflake_internal_holder[], snowflake_internal_dependent[],
	snowflake_internal_line[]) IS
	'internal: every statement of a conversion';

-- Whether a definition is still valid once its columns are wider.
--
-- Nothing is altered to find out.  The definition goes into a WITH query that nothing reads, which PostgreSQL parses
-- and never plans, behind other WITH queries that stand in for the widened tables and the views between.

-- Literals become NULL, since reading one can run a domain's constraints.  A stand-in has no primary key, so a query
-- that groups by one can be regrouped by all that it reads of that table.
CREATE OR REPLACE FUNCTION snowflake_internal_with_stand_ins(query text, stand_ins jsonb, regroup boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
	token CONSTANT text := $re$(?:'[^']*')+|(?:"[^"]*"|[\w.])+\(?|[^'"\w.]+$re$;
	result text := (
		SELECT string_agg(CASE WHEN m[1] LIKE '''%' THEN 'NULL' ELSE coalesce(stand_ins ->> m[1], m[1]) END, '')
		FROM regexp_matches(query, token, 'g') m);
	clause text;
BEGIN
	FOR clause IN SELECT DISTINCT m[1] FROM regexp_matches(result, $re$GROUP BY [^\n]*$re$, 'g') m WHERE regroup LOOP
		result := replace(result, clause, concat('GROUP BY ', (
			SELECT string_agg(DISTINCT m[1] || m[2] || ', ', '')
			FROM regexp_matches(result, $re$((?:\w+|"[^"]+")\.)(\w+|"[^"]+")$re$, 'g') m
			WHERE strpos(clause, ' ' || m[1]) > 0), substr(clause, 10)));
	END LOOP;
	RETURN result;
END $$;
COMMENT ON FUNCTION snowflake_internal_with_stand_ins(text, jsonb, boolean) IS
	'internal: a deparsed query with other names for some relations';

-- Other errors come from what a stand-in lacks, such as system columns.
CREATE OR REPLACE FUNCTION snowflake_internal_parse_error(query text, relations regclass[], held jsonb,
	regroup boolean)
RETURNS text LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE AS $$
DECLARE
	stand_ins CONSTANT jsonb := (
		SELECT jsonb_object_agg(oid::regclass::text, quote_ident(concat(nullif(namesake, 1), relname)))
		FROM (SELECT oid, relname, row_number() OVER (PARTITION BY relname ORDER BY oid) AS namesake
			  FROM pg_class WHERE oid = ANY (relations)) AS named);
	prelude text := '';
	relation regclass;
	body text;
BEGIN
	FOREACH relation IN ARRAY relations LOOP
		body := @extschema@.snowflake_internal_with_stand_ins(rtrim(pg_get_viewdef(relation), ';'), stand_ins, regroup);
		IF body IS NULL THEN
			SELECT format('SELECT %s FROM %s', string_agg(
					CASE WHEN held -> attrelid::text -> attname::text = 'true' THEN 'NULL::bigint AS ' ELSE '' END
					|| quote_ident(attname), ', ' ORDER BY attnum), relation)
			INTO body
			FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped;
		END IF;
		prelude := prelude || format('%s AS (%s), ', stand_ins ->> relation::text, body);
	END LOOP;

	EXECUTE format('WITH %s snowflake_trial AS (%s) SELECT',
				   prelude, @extschema@.snowflake_internal_with_stand_ins(query, coalesce(stand_ins, '{}'), regroup));
	RAISE SQLSTATE 'SF000';		-- gives back the locks
EXCEPTION
	WHEN undefined_function OR ambiguous_function OR datatype_mismatch THEN
		RETURN SQLERRM;
	WHEN grouping_error THEN
		RETURN @extschema@.snowflake_internal_parse_error(query, relations, held, nullif(true, regroup));
	WHEN cannot_coerce THEN
		-- A stand-in's whole row is wider than its table's row type, which will not be so.
		RETURN CASE WHEN strpos(prelude || query, '.*') = 0 THEN SQLERRM END;
	WHEN syntax_error_or_access_rule_violation OR feature_not_supported OR SQLSTATE 'SF000' THEN
		RETURN NULL;
END $$;
COMMENT ON FUNCTION snowflake_internal_parse_error(text, regclass[], jsonb, boolean) IS
	'internal: the error of types that a query would have if the narrow holders were bigint';

-- The depths are those of the views that are created again, by OID.
CREATE OR REPLACE FUNCTION snowflake_internal_trial(query text, used regclass[], held jsonb, depths jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE AS $$
DECLARE
	relations regclass[];
	complaint text;
BEGIN
	WITH RECURSIVE below (id) AS (
		SELECT unnest(used)::oid
		UNION
		SELECT further::oid
		FROM below, @extschema@.snowflake_internal_relations_used('pg_class'::regclass, id) AS further
		WHERE depths ? id::text)
	SELECT array_agg(id::regclass ORDER BY depths -> id::text NULLS FIRST) INTO relations
	FROM below WHERE depths ? id::text OR held ? id::text;

	complaint := @extschema@.snowflake_internal_parse_error(query, relations, held, false);
	IF complaint IS NULL
		OR @extschema@.snowflake_internal_parse_error(query, relations, '{}'::jsonb, false) IS NOT NULL THEN
		RETURN NULL;
	END IF;
	RETURN complaint;
END $$;
COMMENT ON FUNCTION snowflake_internal_trial(text, regclass[], jsonb, jsonb) IS
	'internal: the error that widening, and nothing else, would cause in a query';

CREATE OR REPLACE FUNCTION snowflake_internal_as_query(object snowflake_internal_dependent) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE object.catalog
		WHEN 'pg_policy'::regclass THEN (
			SELECT format('SELECT %s FROM %s',
						  concat_ws(', ', pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)),
						  object.relation)
			FROM pg_policy WHERE oid = object.id)
		WHEN 'pg_trigger'::regclass THEN (
			SELECT format('SELECT %s FROM %s AS old, %2$s AS new',
						  substring(pg_get_triggerdef(oid) FROM ' FOR EACH ROW WHEN (.*) EXECUTE FUNCTION '),
						  object.relation)
			FROM pg_trigger WHERE oid = object.id AND tgqual IS NOT NULL)
		WHEN 'pg_class'::regclass THEN rtrim(pg_get_viewdef(object.id), ';')
	END;
END $$;
COMMENT ON FUNCTION snowflake_internal_as_query(snowflake_internal_dependent) IS
	'internal: a query with the expressions of a view, a policy or a trigger';

CREATE OR REPLACE FUNCTION snowflake_internal_trial_findings(dependents snowflake_internal_dependent[], held jsonb)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL UNSAFE AS $$
DECLARE
	depths CONSTANT jsonb := (
		SELECT coalesce(jsonb_object_agg(id, depth), '{}') FROM unnest(dependents)
		WHERE (catalog, id) = ('pg_class'::regclass, relation) AND is_restorable);
BEGIN
	RETURN QUERY
	SELECT 'needs_integer', d.catalog, d.id, 0, ARRAY[complaint]
	FROM unnest(dependents) d,
		 @extschema@.snowflake_internal_trial(
			@extschema@.snowflake_internal_as_query(d),
			ARRAY(SELECT @extschema@.snowflake_internal_relations_used(d.catalog, d.id)), held, depths) AS complaint
	WHERE d.is_restorable AND complaint IS NOT NULL;
END $$;
COMMENT ON FUNCTION snowflake_internal_trial_findings(snowflake_internal_dependent[], jsonb) IS
	'internal: the dependent objects whose definitions would be refused after widening';

-- What an expression says to an ID, without running code that a user wrote.

-- A stored tree names every function, operator and cast by its OID, and those of users start at 16384.
CREATE OR REPLACE FUNCTION snowflake_internal_user_code(tree text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	decoders CONSTANT oid[] := ARRAY[
		'@extschema@.snowflake_to_timestamp(bigint)', '@extschema@.snowflake_to_timestamp(bigint, text, text)',
		'@extschema@.snowflake_decode(bigint)', '@extschema@.snowflake_decode(bigint, text, text)',
		'@extschema@.snowflake_from_timestamp(timestamptz)',
		'@extschema@.snowflake_from_timestamp(timestamptz, text, text)'
	]::regprocedure[];
BEGIN
	RETURN (
		WITH named AS (
			SELECT m[1] AS field, m[2]::oid AS id
			FROM regexp_matches(tree, ':(funcid|opno|resulttype|consttype) ([0-9]{5,10}) ', 'g') m)
		SELECT min(CASE field WHEN 'funcid' THEN 'function ' || id::regprocedure
							  WHEN 'opno' THEN 'operator ' || id::regoperator
							  ELSE 'type ' || id::regtype END)
		FROM named
		WHERE id >= 16384 AND id <> ALL (decoders)
		  AND (field IN ('funcid', 'opno') OR (SELECT typtype <> 'e' FROM pg_type WHERE oid = id)));
END $$;
COMMENT ON FUNCTION snowflake_internal_user_code(text) IS
	'internal: a function, operator or type of a user''s that a stored expression relies on';

-- The planner folds what it can of the condition, with the other columns unknown, and nothing is executed.
--
-- accepts    it is true or NULL whatever they hold
-- refuses    it is false whatever they hold
-- fails      it raises an error, such as an overflow
-- mistyped   it is not valid for a bigint
-- depends    on the other columns, or on a function that is not immutable
CREATE OR REPLACE FUNCTION snowflake_internal_verdict(condition text, tbl regclass, col name, held jsonb, ids bigint[],
	OUT verdict text, OUT complaint text)
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
DECLARE
	unknowns text;
	id bigint;
	plan json;
BEGIN
	SELECT string_agg(format(', (SELECT NULL::%s) AS %I',
		CASE WHEN held -> attrelid::text ? attname THEN 'bigint'::regtype
			 ELSE @extschema@.snowflake_internal_base_type(atttypid::regtype) END, attname), '')
	INTO unknowns
	FROM pg_attribute
	WHERE attrelid = tbl AND NOT attisdropped AND attname <> col AND strpos(condition, quote_ident(attname)) > 0;

	FOREACH id IN ARRAY ids LOOP
		EXECUTE format(
			'EXPLAIN (VERBOSE, FORMAT JSON) SELECT (%s) IS NOT FALSE FROM (SELECT %L::bigint AS %I%s) AS trial',
			condition, id, col, unknowns) INTO plan;
		verdict := CASE plan #>> '{0,Plan,Output,0}' WHEN 'true' THEN 'accepts' WHEN 'false' THEN 'refuses'
													 ELSE 'depends' END;
		EXIT WHEN verdict <> 'accepts';
	END LOOP;
EXCEPTION
	WHEN data_exception OR program_limit_exceeded THEN
		SELECT 'fails', SQLERRM INTO verdict, complaint;
	WHEN undefined_function OR ambiguous_function OR datatype_mismatch OR cannot_coerce THEN
		SELECT 'mistyped', SQLERRM INTO verdict, complaint;
	WHEN syntax_error_or_access_rule_violation THEN
		verdict := 'depends';
END $$;
COMMENT ON FUNCTION snowflake_internal_verdict(text, regclass, name, jsonb, bigint[]) IS
	'internal: what a condition says to these IDs in one column';

-- Building a partition's constraint already folds the key's expressions, so this is asked first.
CREATE OR REPLACE FUNCTION snowflake_internal_partitioning_code(tbl regclass) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (
		SELECT min(coalesce(@extschema@.snowflake_internal_user_code(p.partexprs::text),
							(SELECT 'operator class ' || min(opcname) FROM pg_opclass
							 WHERE oid = ANY (p.partclass) AND oid >= 16384)))
		FROM @extschema@.snowflake_internal_table_tree(pg_partition_root(tbl)) AS member
			 JOIN pg_partitioned_table p ON p.partrelid = member);
END $$;
COMMENT ON FUNCTION snowflake_internal_partitioning_code(regclass) IS
	'internal: a user''s code in any partition key of this table''s tree';

-- Taking many locks among an application's transactions.

-- No order avoids deadlocks with every application: an INSERT locks its table before the one that it references, and
-- a transaction often does the reverse.  So a lock that does not come at once makes this give all of them back, and
-- wait for that one while it holds none.  The last attempt waits for each as the caller's lock_timeout allows.
--
-- This keeps the caller's search_path, which event triggers may rely on, and so uses no unqualified name.
CREATE OR REPLACE FUNCTION snowflake_internal_take_locks(locks text[]) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
DECLARE
	attempts CONSTANT integer := 100;
	patience CONSTANT pg_catalog.text := pg_catalog.current_setting('lock_timeout');
	wanted pg_catalog.text := locks[1];
	is_patient boolean;
BEGIN
	FOR attempt IN 1 .. attempts LOOP
		BEGIN
			is_patient := true;
			EXECUTE wanted;
			is_patient := attempt OPERATOR(pg_catalog.=) attempts;
			PERFORM pg_catalog.set_config('lock_timeout', CASE WHEN is_patient THEN patience ELSE '50ms' END, true);
			FOREACH wanted IN ARRAY locks LOOP
				EXECUTE wanted;
			END LOOP;
			PERFORM pg_catalog.set_config('lock_timeout', patience, true);
			RETURN;
		EXCEPTION WHEN lock_not_available THEN
			IF is_patient THEN
				RAISE;
			END IF;
		END;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_take_locks(text[]) IS
	'internal: run these statements that lock, without a deadlock';

-- Attaching, detaching and dropping a partition also lock the tables at the other ends of its foreign keys.
CREATE OR REPLACE FUNCTION snowflake_internal_lock_family(parent regclass, partner_mode text) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	members CONSTANT oid[] := ARRAY(SELECT @extschema@.snowflake_internal_table_tree(parent));
BEGIN
	PERFORM @extschema@.snowflake_internal_take_locks(
		format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', parent) || ARRAY(
			SELECT format('LOCK TABLE %s IN %s MODE', partner::regclass, partner_mode)
			FROM pg_constraint, unnest(ARRAY[conrelid, confrelid]) AS partner
			WHERE contype = 'f' AND conparentid = 0 AND ARRAY[conrelid, confrelid] && members
			  AND partner <> ALL (members) AND has_table_privilege(partner, 'UPDATE, DELETE, TRUNCATE')
			GROUP BY partner ORDER BY partner));
END $$;
COMMENT ON FUNCTION snowflake_internal_lock_family(regclass, text) IS
	'internal: lock a partitioned table, and those that foreign keys link it to';

-- Creating the partitions that a span of time lacks.

CREATE OR REPLACE FUNCTION snowflake_internal_partition_name(parent regclass, suffix text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	max_length CONSTANT integer := current_setting('max_identifier_length')::integer;
	home regnamespace;
	stem text;
	ending text := suffix;
BEGIN
	SELECT c.relnamespace, c.relname INTO home, stem FROM pg_class c WHERE c.oid = parent;

	-- Long names that start alike must still differ once they are cut short.
	IF octet_length(stem || ending) > max_length THEN
		ending := '_' || left(encode(sha256(convert_to(stem, 'UTF8')), 'hex'), 6) || suffix;
		WHILE octet_length(stem || ending) > max_length LOOP
			stem := left(stem, -1);
		END LOOP;
	END IF;
	RETURN format('%s.%I', home, stem || ending);
END $$;
COMMENT ON FUNCTION snowflake_internal_partition_name(regclass, text) IS
	'internal: the qualified name of a new partition';

-- PARTITION OF would stall inserts behind any reader of the parent, so the table is created on its own and then
-- attached.
CREATE OR REPLACE FUNCTION snowflake_internal_partition_ddl(parent regclass, suffix text, ids numrange,
	OUT child text, OUT statements text[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copied CONSTANT text :=
		'INCLUDING COMPRESSION INCLUDING CONSTRAINTS INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING STORAGE';
	model record;
BEGIN
	child := @extschema@.snowflake_internal_partition_name(parent, suffix);
	IF to_regclass(child) IS NOT NULL THEN
		RAISE 'cannot create partition % because the name is taken', child USING
			ERRCODE = 'duplicate_table',
			DETAIL = format('No partition of %s takes the IDs %s.', parent, ids),
			HINT = 'Rename or drop that relation, or attach it if it is a partition that was detached.';
	END IF;

	SELECT c.relowner::regrole AS owner,
		   ' TABLESPACE ' || quote_ident(s.spcname) AS tablespace,
		   CASE c.relreplident WHEN 'f' THEN ', REPLICA IDENTITY FULL' END AS replica_identity
	INTO model
	FROM pg_class c LEFT JOIN pg_tablespace s ON s.oid = c.reltablespace
	WHERE c.oid = parent;

	statements := ARRAY[
		format('CREATE TABLE %s (LIKE %s %s)%s', child, parent, copied, model.tablespace),
		format('ALTER TABLE %s OWNER TO %s%s', child, model.owner, model.replica_identity),
		format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)',
			   parent, child, lower(ids), coalesce(upper(ids)::text, 'MAXVALUE'))];
END $$;
COMMENT ON FUNCTION snowflake_internal_partition_ddl(regclass, text, numrange) IS
	'internal: the name of a new partition, and the statements that make it';

CREATE OR REPLACE FUNCTION snowflake_internal_check_span(parent regclass, start_at timestamptz, end_at timestamptz,
	step interval)
RETURNS void LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
	span record;
BEGIN
	IF parent IS NULL THEN
		RAISE 'no table to create partitions of' USING
			ERRCODE = 'null_value_not_allowed',
			DETAIL = 'The parent is NULL.',
			HINT = 'Pass the name of a partitioned table.';
	END IF;
	PERFORM FROM @extschema@.snowflake_internal_partitions(parent);
	PERFORM FROM @extschema@.snowflake_internal_grid(start_at, end_at, step);

	IF @extschema@.snowflake_internal_min_id(start_at, true) IS NULL
		OR @extschema@.snowflake_internal_max_id(end_at, false) IS NULL
	THEN
		SELECT * INTO span FROM @extschema@.snowflake_internal_format_span();
		RAISE 'the span of partitions is outside the format' USING
			ERRCODE = 'datetime_field_overflow',
			DETAIL = format('The span is from %s to %s, and IDs hold times from %s until %s.',
							start_at, end_at, span.epoch, span.exhausted_at),
			HINT = 'Pass a span in which IDs can be created.';
	END IF;

	PERFORM @extschema@.snowflake_internal_warn_of_private_format();
END $$;
COMMENT ON FUNCTION snowflake_internal_check_span(regclass, timestamptz, timestamptz, interval) IS
	'internal: refuse a table or a span that can have no partitions by time';

-- Locks the parent, so the answer holds until the transaction ends.
CREATE OR REPLACE FUNCTION snowflake_internal_partition_gaps(parent regclass, start_at timestamptz,
	end_at timestamptz, step interval)
RETURNS TABLE (child text, statements text[], condition text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
	covered nummultirange;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_span(parent, start_at, end_at, step);

	-- Two jobs take turns; readers and writers are not held up.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	SELECT coalesce(range_agg(ids), '{}') INTO covered FROM @extschema@.snowflake_internal_partitions(parent);

	RETURN QUERY
	WITH cell AS (
		SELECT cell_start,
			   @extschema@.snowflake_internal_min_id(cell_start, true) AS low,
			   @extschema@.snowflake_internal_min_id(cell_end, true) AS high
		FROM @extschema@.snowflake_internal_grid(start_at, end_at, step)),
	-- Where partitions of another step cover part of a cell, the rest is filled.
	gap AS (
		SELECT cell_start, low, unnest(nummultirange(numrange(low, high)) - covered) AS ids
		FROM cell WHERE low IS NOT NULL),
	dated AS (
		SELECT ids, CASE WHEN lower(ids) = low THEN cell_start
						 ELSE @extschema@.snowflake_to_timestamp(lower(ids)::bigint) END AS starts
		FROM gap),
	named AS (
		SELECT ids, to_char(starts, CASE WHEN starts = date_trunc('day', starts) AND step >= interval '1 day'
										 THEN '_YYYYMMDD' ELSE '_YYYYMMDD_HH24MISS' END) AS suffix
		FROM dated)
	SELECT ddl.child, ddl.statements, @extschema@.snowflake_internal_id_condition(parent, ids)
	FROM named, @extschema@.snowflake_internal_partition_ddl(parent, suffix, ids) AS ddl
	ORDER BY ids;
END $$;
COMMENT ON FUNCTION snowflake_internal_partition_gaps(regclass, timestamptz, timestamptz, interval) IS
	'internal: the partitions that a span lacks';

CREATE OR REPLACE FUNCTION snowflake_internal_warn_of_stuck_rows(child text, reason text) RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RAISE WARNING 'partition % was not created, because its rows cannot leave the default partition', child USING
		DETAIL = reason,
		HINT = 'The rows stay where they are. Move them yourself, or remove the cause, and call this again.';
END $$;
COMMENT ON FUNCTION snowflake_internal_warn_of_stuck_rows(text, text) IS
	'internal: say why a partition is left out';

-- While rows move, the parent is locked: a statement that had already chosen its partitions would miss them, or fail.
-- That lock comes before any on the default partition, as it does for an insert.
CREATE OR REPLACE FUNCTION snowflake_internal_partition_work(parent regclass, start_at timestamptz,
	end_at timestamptz, step interval)
RETURNS TABLE (child text, statements text[], moves_rows boolean)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	fallback regclass;
	condition text;
	obstacle text;
BEGIN
	FOR child, statements, condition IN
		SELECT * FROM @extschema@.snowflake_internal_partition_gaps(parent, start_at, end_at, step)
	LOOP
		SELECT c.oid INTO fallback FROM pg_partitioned_table p JOIN pg_class c ON c.oid = p.partdefid
		WHERE p.partrelid = parent AND c.relkind <> 'f';
		moves_rows := @extschema@.snowflake_internal_has_rows(fallback, condition) IS TRUE;

		IF moves_rows THEN
			obstacle := @extschema@.snowflake_internal_move_obstacle(fallback, condition);
			IF obstacle IS NULL THEN
				PERFORM @extschema@.snowflake_internal_lock_family(parent, 'SHARE ROW EXCLUSIVE');
				obstacle := @extschema@.snowflake_internal_move_obstacle(fallback, condition);
			END IF;
			IF obstacle IS NOT NULL THEN
				PERFORM @extschema@.snowflake_internal_warn_of_stuck_rows(child, obstacle);
				CONTINUE;
			END IF;
			statements := statements[:1] || @extschema@.snowflake_internal_move_ddl(fallback, child, condition)
						  || statements[2:];
		END IF;
		RETURN NEXT;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_partition_work(regclass, timestamptz, timestamptz, interval) IS
	'internal: the statements that make each missing partition, and move its rows there';

-- This keeps the caller's search_path, which event triggers may rely on, and so uses no operator and no unqualified
-- name.
CREATE OR REPLACE FUNCTION snowflake_create_partitions(parent regclass, start_at timestamptz, end_at timestamptz,
	step interval)
RETURNS SETOF regclass LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	missing record;
	next_statement pg_catalog.text;
BEGIN
	FOR missing IN SELECT * FROM @extschema@.snowflake_internal_partition_work(parent, start_at, end_at, step) LOOP
		BEGIN
			FOREACH next_statement IN ARRAY missing.statements LOOP
				EXECUTE next_statement;
			END LOOP;
			RETURN NEXT missing.child::pg_catalog.regclass;
		EXCEPTION
			-- ATTACH has found rows that came a moment ago, or that the caller cannot see.
			WHEN check_violation THEN
				PERFORM @extschema@.snowflake_internal_warn_of_stuck_rows(missing.child, SQLERRM);
			WHEN integrity_constraint_violation OR insufficient_privilege OR object_in_use OR feature_not_supported THEN
				IF NOT missing.moves_rows THEN
					RAISE;
				END IF;
				PERFORM @extschema@.snowflake_internal_warn_of_stuck_rows(missing.child, SQLERRM);
		END;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_create_partitions(regclass, timestamptz, timestamptz, interval) IS
	'create the partitions that are missing in a span of creation times';

-- Retention: dropping the partitions that have expired.

-- Locks the parent, so the answer holds until the transaction ends.
CREATE OR REPLACE FUNCTION snowflake_internal_expired_partitions(parent regclass, older_than timestamptz,
	detach_only boolean)
RETURNS TABLE (child regclass, statements text[])
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	serial_ids numrange;
	is_serial text;
	may_have_serial_rows boolean;
	has_serial_rows boolean;
	is_locked boolean := false;
BEGIN
	IF num_nulls(parent, older_than, detach_only) > 0 THEN
		RAISE 'cannot drop partitions with a NULL argument' USING
			ERRCODE = 'null_value_not_allowed',
			DETAIL = format('The arguments are %L, %L and %L.', parent, older_than, detach_only),
			HINT = 'Pass a partitioned table and a time, such as now() - interval ''30 days''.';
	END IF;
	PERFORM FROM @extschema@.snowflake_internal_partitions(parent);
	PERFORM @extschema@.snowflake_internal_warn_of_private_format();
	serial_ids := numrange(NULL, @extschema@.snowflake_internal_serial_limit());
	is_serial := @extschema@.snowflake_internal_id_condition(parent, serial_ids);

	-- Two jobs take turns.  Readers and writers are held up only if there is something to drop.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	FOR child, may_have_serial_rows IN
		SELECT p.partition, p.ids && serial_ids
		FROM @extschema@.snowflake_internal_partitions(parent) p,
			 @extschema@.snowflake_internal_id_times(p.ids) AS times
		WHERE times.end_at <= older_than ORDER BY p.ids
	LOOP
		has_serial_rows := may_have_serial_rows;
		IF may_have_serial_rows THEN
			has_serial_rows := @extschema@.snowflake_internal_has_rows(child, is_serial);
		END IF;
		IF NOT has_serial_rows AND NOT is_locked THEN
			PERFORM @extschema@.snowflake_internal_lock_family(parent, 'ACCESS EXCLUSIVE');
			is_locked := true;
		END IF;
		-- With the lock, no such row can arrive after a second look, which an old snapshot cannot take.
		IF may_have_serial_rows AND NOT has_serial_rows THEN
			has_serial_rows := CASE WHEN current_setting('transaction_isolation') LIKE 'read%'
									THEN @extschema@.snowflake_internal_has_rows(child, is_serial) END;
		END IF;

		IF NOT has_serial_rows THEN
			statements := array_remove(ARRAY[
				format('ALTER TABLE %s DETACH PARTITION %s%s', parent, child,
					   (SELECT ' FINALIZE' FROM pg_inherits WHERE inhrelid = child AND inhdetachpending)),
				CASE WHEN NOT detach_only THEN 'DROP ' || (pg_identify_object('pg_class'::regclass, child, 0)).type
											   || ' ' || child END], NULL);
			RETURN NEXT;
		ELSE
			RAISE WARNING 'partition % is kept', child USING
				DETAIL = CASE WHEN has_serial_rows THEN
					'It has' ELSE 'This transaction cannot see all its rows, and it may have' END
						 || ' rows from the epoch''s first day. Those have serial IDs, which do not tell their age.',
				HINT = 'If they have expired too, drop the partition yourself.';
		END IF;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_expired_partitions(regclass, timestamptz, boolean) IS
	'internal: the partitions that retention removes, and the statements that do it';

-- This keeps the caller's search_path, which event triggers may rely on, and so uses no operator and no unqualified
-- name.
CREATE OR REPLACE FUNCTION snowflake_drop_partitions(parent regclass, older_than timestamptz,
	detach_only boolean DEFAULT false)
RETURNS SETOF text LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	expired record;
	next_statement pg_catalog.text;
BEGIN
	FOR expired IN SELECT * FROM @extschema@.snowflake_internal_expired_partitions(parent, older_than, detach_only) LOOP
		RETURN NEXT expired.child::pg_catalog.text;
		FOREACH next_statement IN ARRAY expired.statements LOOP
			EXECUTE next_statement;
		END LOOP;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_drop_partitions(regclass, timestamptz, boolean) IS
	'drop the partitions whose rows were all created before this time';

-- The fixed UTC grid that partitions lie on.  It starts on 2001-01-01, which was a Monday as well as the first day of
-- a year.

CREATE OR REPLACE FUNCTION snowflake_internal_grid(start_at timestamptz, end_at timestamptz, step interval)
RETURNS TABLE (cell_start timestamptz, cell_end timestamptz)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
	origin CONSTANT timestamptz := make_timestamptz(2001, 1, 1, 0, 0, 0);
	max_cells CONSTANT integer := 10000;
	months CONSTANT numeric := extract(year FROM step) * 12 + extract(month FROM step);
	seconds CONSTANT numeric := extract(epoch FROM step);
	first_cell numeric;
	last_cell numeric;
BEGIN
	IF (start_at < end_at AND isfinite(start_at) AND isfinite(end_at)) IS NOT TRUE THEN
		RAISE 'invalid span of partitions' USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = format('The span is from %L to %L.', start_at, end_at),
			HINT = 'Pass two finite times, the earlier one first.';
	END IF;
	IF (isfinite(step) AND seconds >= 1 AND seconds = trunc(seconds)
		AND (months = 0 OR date_trunc('month', step)::text = step::text)) IS NOT TRUE
	THEN
		RAISE 'invalid step between partitions' USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = format('The step is %L.', step),
			HINT = 'Pass whole months, or else whole seconds or more, such as ''1 day''; '
				   'months cannot be mixed with days.';
	END IF;

	WITH edge (moment) AS (VALUES (start_at), (end_at - interval '1 microsecond')),
	since_origin AS (
		SELECT extract(epoch FROM moment) - extract(epoch FROM origin) AS in_seconds,
			   (extract(year FROM moment) - 2001) * 12 + extract(month FROM moment) - 1 AS in_months
		FROM edge),
	numbered AS (
		SELECT floor(CASE WHEN months = 0 THEN in_seconds / seconds ELSE in_months / months END) AS cell
		FROM since_origin)
	SELECT min(cell), max(cell) INTO first_cell, last_cell FROM numbered;

	IF last_cell - first_cell >= max_cells THEN
		RAISE 'cannot create more than % partitions in one call', max_cells USING
			ERRCODE = 'program_limit_exceeded',
			DETAIL = format('The span takes %s partitions of %s.', last_cell - first_cell + 1, step),
			HINT = 'Use a longer step, or call it for a shorter span at a time.';
	END IF;

	RETURN QUERY
	SELECT origin + step * cell::float8, origin + step * (cell + 1)::float8
	FROM generate_series(first_cell, last_cell) AS cell;
END $$;
COMMENT ON FUNCTION snowflake_internal_grid(timestamptz, timestamptz, interval) IS
	'internal: the cells of the UTC grid that touch a span';

-- The partitions that a table has, as IDs and as times.

-- The IDs are NULL for a default partition.
CREATE OR REPLACE FUNCTION snowflake_internal_partitions(parent regclass)
RETURNS TABLE (partition regclass, ids numrange)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	key_type regtype;
BEGIN
	SELECT @extschema@.snowflake_internal_base_type(a.atttypid::regtype) INTO key_type
	FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
	WHERE p.partrelid = parent AND p.partstrat = 'r' AND p.partnatts = 1;

	IF key_type IS DISTINCT FROM 'bigint'::regtype THEN
		RAISE 'table % is not range-partitioned on its ID', parent USING
			ERRCODE = 'wrong_object_type',
			DETAIL = coalesce(
				'Its partition key is ' || pg_get_partkeydef(parent) || ', not a range of one bigint column.',
				'It is not a partitioned table.'),
			HINT = 'Create the table with PARTITION BY RANGE (id), where id is the bigint column of Snowflake IDs.';
	END IF;

	RETURN QUERY
	WITH child AS (
		SELECT c.oid::regclass AS relation, pg_get_expr(c.relpartbound, 0) AS bound
		FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid
		WHERE i.inhparent = parent),
	-- MINVALUE and MAXVALUE match no digits, and so leave their end open.
	ends AS (
		SELECT relation, bound = 'DEFAULT' AS is_default,
			   substring(bound FROM 'FROM [(]''?(-?[0-9]+)')::numeric AS low,
			   substring(bound FROM 'TO [(]''?(-?[0-9]+)')::numeric AS high
		FROM child)
	SELECT relation, CASE WHEN NOT is_default THEN numrange(low, high) END FROM ends;
END $$;
COMMENT ON FUNCTION snowflake_internal_partitions(regclass) IS
	'internal: the range of IDs that each partition takes';

-- Retention relies on every row being older than end_at, so a bound inside a tick counts as the start of the next.
CREATE OR REPLACE FUNCTION snowflake_internal_id_times(ids numrange, OUT start_at timestamptz, OUT end_at timestamptz)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	last_id CONSTANT bigint := @extschema@.snowflake_internal_max_id('infinity'::timestamptz, true);
	last_tick timestamptz;
	next_tick_id bigint;
BEGIN
	IF lower_inf(ids) OR lower(ids) < 0 THEN
		start_at := '-infinity';
	ELSIF lower(ids) > last_id THEN
		start_at := 'infinity';
	ELSE
		start_at := @extschema@.snowflake_to_timestamp(lower(ids)::bigint);
	END IF;

	IF upper_inf(ids) OR upper(ids) > last_id THEN
		end_at := 'infinity';
	ELSIF upper(ids) <= 0 THEN
		end_at := '-infinity';
	ELSE
		last_tick := @extschema@.snowflake_to_timestamp((upper(ids) - 1)::bigint);
		next_tick_id := @extschema@.snowflake_internal_min_id(last_tick, false);
		end_at := coalesce(@extschema@.snowflake_to_timestamp(next_tick_id), 'infinity');
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_id_times(numrange) IS
	'internal: the span of creation times that a range of IDs can hold';

CREATE OR REPLACE FUNCTION snowflake_partitions(parent regclass)
RETURNS TABLE (partition regclass, start_at timestamptz, end_at timestamptz)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT p.partition, times.start_at, times.end_at
	FROM @extschema@.snowflake_internal_partitions(parent) p
		 LEFT JOIN @extschema@.snowflake_internal_id_times(p.ids) times ON true
	ORDER BY p.ids;
END $$;
COMMENT ON FUNCTION snowflake_partitions(regclass) IS
	'the span of creation times that each partition holds';

CREATE OR REPLACE FUNCTION snowflake_internal_warn_of_private_format() RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF @extschema@.snowflake_internal_format_is_private() THEN
		RAISE WARNING 'the bounds of these partitions depend on a format that other connections may not have' USING
			DETAIL = 'The format is set for this connection or role, and the database has recorded none.',
			HINT = 'Record it with snowflake_advance(0).';
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_warn_of_private_format() IS
	'internal: warn if other connections may read partitions'' bounds as other times';

-- Moving rows out of a default partition, where they landed because their own partition was missing.

CREATE OR REPLACE FUNCTION snowflake_internal_has_rows(partition regclass, condition text) RETURNS boolean
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
	result boolean;
BEGIN
	EXECUTE format('SELECT EXISTS (SELECT 1 FROM %s AS kept WHERE %s)', partition, condition) INTO result;
	RAISE SQLSTATE 'SF000';		-- gives back the lock
EXCEPTION
	WHEN SQLSTATE 'SF000' THEN
		RETURN result;
	WHEN insufficient_privilege THEN
		RETURN NULL;
END $$;
COMMENT ON FUNCTION snowflake_internal_has_rows(regclass, text) IS
	'internal: whether a partition has such rows, or NULL if the caller cannot see them all';

CREATE OR REPLACE FUNCTION snowflake_internal_id_condition(parent regclass, ids numrange) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT concat_ws(' AND ', format('kept.%I OPERATOR(pg_catalog.>=) ', a.attname) || lower(ids),
						 format('kept.%I OPERATOR(pg_catalog.<) ', a.attname) || upper(ids))
		FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
		WHERE p.partrelid = parent);
END $$;
COMMENT ON FUNCTION snowflake_internal_id_condition(regclass, numrange) IS
	'internal: the condition that a row, called "kept", has its ID in this range';

-- A move is a DELETE and an INSERT, which nothing else may notice.  Triggers can be switched off; these cannot.
CREATE OR REPLACE FUNCTION snowflake_internal_move_obstacle(fallback regclass, condition text) RETURNS text
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	members CONSTANT oid[] := ARRAY(SELECT @extschema@.snowflake_internal_table_tree(fallback));
	ancestors CONSTANT oid[] := ARRAY(SELECT relid FROM pg_partition_ancestors(fallback));
BEGIN
	RETURN (
		WITH reference AS MATERIALIZED (
			SELECT c.conrelid::regclass AS source, c.confrelid::regclass AS target, (
				SELECT string_agg(format('kept.%I OPERATOR(%s.%s) other.%I',
										 k.attname, o.oprnamespace::regnamespace, o.oprname, f.attname), ' AND ')
				FROM unnest(c.conkey, c.confkey, c.conpfeqop) AS pair (referencing, referenced, equality)
					 JOIN pg_operator o ON o.oid = equality
					 JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.conrelid, referencing)
					 JOIN pg_attribute k ON (k.attrelid, k.attnum) = (c.confrelid, referenced)) AS link
			FROM pg_constraint c WHERE c.contype = 'f' AND c.confrelid = ANY (members))
		SELECT format('Rows of %s may reference them.', source) FROM reference
		WHERE @extschema@.snowflake_internal_has_rows(target,
				format('%s AND EXISTS (SELECT 1 FROM %s AS other WHERE %s)', condition, source, link)) IS NOT FALSE
		UNION ALL
		SELECT format('Publication %I would tell its subscribers to delete them.', p.pubname)
		FROM pg_publication p, pg_get_publication_tables(p.pubname::text) t WHERE t.relid = ANY (members || ancestors)
		UNION ALL
		SELECT format('Table %s has a rule.', ev_class::regclass) FROM pg_rewrite WHERE ev_class = fallback
		UNION ALL
		SELECT format('Table %s is foreign.', ftrelid::regclass) FROM pg_foreign_table WHERE ftrelid = ANY (members)
		LIMIT 1);
END $$;
COMMENT ON FUNCTION snowflake_internal_move_obstacle(regclass, text) IS
	'internal: why these rows of a default partition cannot move';

-- The new table is not attached yet, so it has no triggers.  Bit 3 of a trigger's type means DELETE.
CREATE OR REPLACE FUNCTION snowflake_internal_move_ddl(fallback regclass, child text, condition text) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	columns CONSTANT text := (
		SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
		WHERE attrelid = fallback AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
	switch CONSTANT text := 'ALTER TABLE ONLY %s %s TRIGGER %I';
	switch_off text[];
	switch_on text[];
BEGIN
	SELECT array_agg(format(switch, member, 'DISABLE', t.tgname)),
		   array_agg(format(switch, member, @extschema@.snowflake_internal_firing_clause(t.tgenabled), t.tgname))
	INTO switch_off, switch_on
	FROM @extschema@.snowflake_internal_table_tree(fallback) AS member JOIN pg_trigger t ON t.tgrelid = member
	WHERE t.tgtype & 8 <> 0 AND t.tgenabled <> 'D'
	  AND NOT EXISTS (SELECT FROM pg_constraint c WHERE (c.oid, c.contype) = (t.tgconstraint, 'f'));

	RETURN switch_off
		|| format('WITH moved AS (DELETE FROM %s AS kept WHERE %s RETURNING %s) INSERT INTO %s (%3$s) TABLE moved',
				  fallback, condition, columns, child)
		|| switch_on;
END $$;
COMMENT ON FUNCTION snowflake_internal_move_ddl(regclass, text, text) IS
	'internal: the statements that move rows from a default partition to a new table';

-- Rights, and the sequences.  This comes last, so that inserts are held up as briefly as can be.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
	old_functions CONSTANT oid[] := current_setting('snowflake_update.old_functions')::oid[];
	keeper CONSTANT regrole :=
		(SELECT proowner::regrole FROM pg_proc WHERE oid = '@extschema@.snowflake_nextval()'::regprocedure);
	member record;
BEGIN
	FOR member IN
		SELECT p.oid::regprocedure AS signature, p.proname, p.proowner, r.rolsuper
		FROM pg_extension e
			 JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = (e.tableoid, e.oid, 'e')
			 JOIN pg_proc p ON (p.tableoid, p.oid) = (d.classid, d.objid)
			 JOIN pg_roles r ON r.oid = p.proowner
		WHERE e.extname = 'snowflake' AND p.proname ~ '^snowflake_'
	LOOP
		-- The extension's owner may have added a function under a new one's name, and must not keep its body.
		IF NOT member.rolsuper AND member.proowner <> keeper THEN
			EXECUTE format('ALTER FUNCTION %s OWNER TO %s', member.signature, keeper);
		END IF;

		-- Whoever could call a function must be able to call its new helpers, whatever the default privileges are.
		IF member.proname ~ '^snowflake_internal_' AND member.signature <> ALL (old_functions)
			AND NOT has_function_privilege('public', member.signature, 'EXECUTE')
		THEN
			EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', member.signature);
		END IF;
	END LOOP;
END $$;

-- The role that installed the extension has to be able to restore a dump.
DO $$
DECLARE
	installer CONSTANT oid := (SELECT extowner FROM pg_extension WHERE extname = 'snowflake');
	this_database CONSTANT oid := (SELECT oid FROM pg_database WHERE datname = current_database());
	state regclass;
	as_installed aclitem[];
BEGIN
	FOREACH state IN ARRAY (SELECT extconfig FROM pg_extension WHERE extname = 'snowflake') LOOP
		CONTINUE WHEN has_sequence_privilege(installer, state, 'UPDATE');

		SELECT initprivs INTO as_installed FROM pg_init_privs WHERE (classoid, objoid) = ('pg_class'::regclass, state);
		EXECUTE format('GRANT UPDATE ON SEQUENCE %s TO %s', state, installer::regrole);

		-- A GRANT here declares all of the sequence's rights to be the extension's own, so dumps would omit the
		-- user's.  Before 17, dropping one of those roles would also break every later dump.  So that is undone.
		UPDATE pg_init_privs SET initprivs = as_installed WHERE (classoid, objoid) = ('pg_class'::regclass, state);
		DELETE FROM pg_shdepend
		WHERE (dbid, classid, objid, deptype) = (this_database, 'pg_class'::regclass, state, 'i');
	END LOOP;
END $$;

-- A database with no record gets NO_EPOCH, which src/storage/record.c explains.  ALTER keeps a first ID out meanwhile.
-- The error takes back the ALTER and its lock, and leaves the value.
DO $$
DECLARE
	no_record CONSTANT bigint := 1::bigint << 32;
	no_epoch CONSTANT bigint := 1::bigint << 48;
BEGIN
	IF (SELECT last_value FROM @extschema@.snowflake_state_layout) = no_record THEN
		ALTER SEQUENCE @extschema@.snowflake_state_epoch OWNER TO CURRENT_USER;
		PERFORM setval('@extschema@.snowflake_state_epoch', no_epoch)
		FROM @extschema@.snowflake_state_layout WHERE last_value = no_record;
		RAISE SQLSTATE 'SF000';
	END IF;
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	NULL;
END $$;

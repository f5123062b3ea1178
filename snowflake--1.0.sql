\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

-- The extension is trusted, so this runs as a superuser in a schema where
-- others may have created objects.  Every call here either matches its
-- function's argument types exactly, or is resolved under a fixed search_path.

------------------------------------------------------------------------------
-- What the database remembers.  src/record.c explains the values.
------------------------------------------------------------------------------

CREATE SEQUENCE snowflake_state_epoch MINVALUE 0;
CREATE SEQUENCE snowflake_state_layout MINVALUE 0;
CREATE SEQUENCE snowflake_state_token MINVALUE 0;
-- Last, so that DROP EXTENSION locks it first, as writers do.
CREATE SEQUENCE snowflake_state_mark MINVALUE -9223372036854775808 START -946684800000000;

SELECT pg_catalog.setval('snowflake_state_layout'::regclass, 4294967296::bigint);

SELECT pg_catalog.pg_extension_config_dump('snowflake_state_epoch'::regclass, ''::text);
SELECT pg_catalog.pg_extension_config_dump('snowflake_state_layout'::regclass, ''::text);
SELECT pg_catalog.pg_extension_config_dump('snowflake_state_token'::regclass, ''::text);
SELECT pg_catalog.pg_extension_config_dump('snowflake_state_mark'::regclass, ''::text);

-- Without these, only a superuser could dump or restore the database.
GRANT SELECT ON SEQUENCE snowflake_state_epoch, snowflake_state_layout,
	snowflake_state_token, snowflake_state_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE snowflake_state_epoch, snowflake_state_layout,
	snowflake_state_token, snowflake_state_mark TO pg_database_owner;

COMMENT ON SEQUENCE snowflake_state_epoch IS 'epoch of this database''s Snowflake IDs; do not change';
COMMENT ON SEQUENCE snowflake_state_layout IS 'layout of this database''s Snowflake IDs, with a checksum; do not change';
COMMENT ON SEQUENCE snowflake_state_token IS 'generator that wrote the Snowflake mark; do not change';
COMMENT ON SEQUENCE snowflake_state_mark IS 'a time that all Snowflake IDs of this database lie before; do not change';

------------------------------------------------------------------------------
-- For the planner only.  src/support.c and src/planner.c explain them.
------------------------------------------------------------------------------

CREATE FUNCTION snowflake_internal_nextval_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_nextval_support(internal) IS 'internal: lets COPY keep its batches';

-- Not truly STABLE.  Its argument's type keeps SQL from calling it, and the
-- planner only ever uses it inside a volatile expression.
CREATE FUNCTION snowflake_internal_nextval(internal) RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval' LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_internal_nextval(internal) IS 'internal: snowflake_nextval as COPY calls it';

CREATE FUNCTION snowflake_internal_decode_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_decode_support(internal) IS 'internal: loads the library before a query is planned';

CREATE FUNCTION snowflake_internal_min_id(bound timestamptz, inclusive boolean) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_min_id(timestamptz, boolean) IS 'internal: the lowest ID after a time, or NULL';

CREATE FUNCTION snowflake_internal_min_id(bound timestamptz, inclusive boolean, epoch text, layout text) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_min_id(timestamptz, boolean, text, text) IS 'internal: the lowest ID after a time, or NULL';

CREATE FUNCTION snowflake_internal_max_id(bound timestamptz, inclusive boolean) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_max_id(timestamptz, boolean) IS 'internal: the highest ID before a time, or NULL';

CREATE FUNCTION snowflake_internal_max_id(bound timestamptz, inclusive boolean, epoch text, layout text) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_max_id(timestamptz, boolean, text, text) IS 'internal: the highest ID before a time, or NULL';

-- STABLE: they depend on TimeZone.
CREATE FUNCTION snowflake_internal_bound(date) RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'snowflake_internal_date_bound' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_bound(date) IS 'internal: a cast that gives infinity in place of an error';

CREATE FUNCTION snowflake_internal_bound(timestamp) RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'snowflake_internal_timestamp_bound' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_bound(timestamp) IS 'internal: a cast that gives infinity in place of an error';

------------------------------------------------------------------------------
-- Generating
------------------------------------------------------------------------------

-- PARALLEL UNSAFE: a call may write the mark.
CREATE FUNCTION snowflake_nextval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE
	SUPPORT snowflake_internal_nextval_support;
COMMENT ON FUNCTION snowflake_nextval() IS 'the next Snowflake ID';

CREATE FUNCTION snowflake_id() RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval' LANGUAGE C VOLATILE PARALLEL UNSAFE
	SUPPORT snowflake_internal_nextval_support;
COMMENT ON FUNCTION snowflake_id() IS 'the next Snowflake ID, under a name that frameworks do not take for a sequence';

-- PARALLEL RESTRICTED: only the leader knows the last ID.
CREATE FUNCTION snowflake_lastval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_lastval() IS 'the last Snowflake ID that this connection got';

------------------------------------------------------------------------------
-- Decoding.  Without an epoch, a function is STABLE, not IMMUTABLE: its result
-- depends on the database's format.
------------------------------------------------------------------------------

CREATE FUNCTION snowflake_to_timestamp(id bigint) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_to_timestamp(bigint) IS 'when this Snowflake ID was created';

CREATE FUNCTION snowflake_to_timestamp(id bigint, epoch text, layout text DEFAULT '') RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_to_timestamp(bigint, text, text) IS 'when this Snowflake ID of the given format was created';

CREATE FUNCTION snowflake_decode(id bigint,
	OUT created_at timestamptz, OUT node_id integer, OUT sequence integer, OUT node_parts integer[])
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_decode(bigint) IS 'time, node and sequence of this Snowflake ID';

CREATE FUNCTION snowflake_decode(id bigint, epoch text, layout text DEFAULT '',
	OUT created_at timestamptz, OUT node_id integer, OUT sequence integer, OUT node_parts integer[])
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_decode(bigint, text, text) IS 'time, node and sequence of this Snowflake ID of the given format';

CREATE FUNCTION snowflake_from_timestamp(created_at timestamptz) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_from_timestamp(timestamptz) IS 'the lowest Snowflake ID whose time is not before this one';

CREATE FUNCTION snowflake_from_timestamp(created_at timestamptz, epoch text, layout text DEFAULT '') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_timestamp(timestamptz, text, text) IS 'the lowest Snowflake ID of the given format whose time is not before this one';

CREATE FUNCTION snowflake_compose(created_at timestamptz, node_id bigint, sequence bigint) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_decode_support;
COMMENT ON FUNCTION snowflake_compose(timestamptz, bigint, bigint) IS 'the Snowflake ID with these parts';

CREATE FUNCTION snowflake_compose(created_at timestamptz, node_id bigint, sequence bigint,
	epoch text, layout text DEFAULT '') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_compose(timestamptz, bigint, bigint, text, text) IS 'the Snowflake ID of the given format with these parts';

------------------------------------------------------------------------------
-- Operating.  The functions check their caller's rights themselves.
------------------------------------------------------------------------------

CREATE FUNCTION snowflake_advance(id bigint, force boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_advance(bigint, boolean) IS 'make this database issue only Snowflake IDs above this one';

CREATE FUNCTION snowflake_reset(forget_format boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_reset(boolean) IS 'issue Snowflake IDs again after the clock was wrongly ahead';

-- PARALLEL UNSAFE: it catches errors in subtransactions.
CREATE FUNCTION snowflake_internal_status(
	OUT problem text, OUT node_id integer,
	OUT epoch timestamptz, OUT layout text, OUT format text, OUT format_recorded boolean,
	OUT exhausted_at timestamptz, OUT ids_per_second bigint,
	OUT clock timestamptz, OUT clock_behind interval,
	OUT issued bigint, OUT sequence_waits bigint, OUT clock_waits bigint, OUT refusals bigint,
	OUT system_identifier bigint, OUT started_at timestamptz, OUT in_recovery boolean)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_internal_status() IS 'internal: the row of snowflake_status';

CREATE VIEW snowflake_status AS SELECT * FROM snowflake_internal_status();
GRANT SELECT ON snowflake_status TO PUBLIC;
COMMENT ON VIEW snowflake_status IS 'whether this database can issue Snowflake IDs now, in which format, and how many it has';

------------------------------------------------------------------------------
-- Partitions by time
------------------------------------------------------------------------------

-- The IDs that each partition takes; NULL for a default partition.
CREATE FUNCTION snowflake_internal_partitions(parent regclass)
RETURNS TABLE (partition regclass, ids numrange)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF NOT EXISTS (
		WITH RECURSIVE key_type (oid) AS (
			SELECT a.atttypid
			FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
			WHERE p.partrelid = parent AND p.partstrat = 'r' AND p.partnatts = 1
			UNION ALL
			SELECT t.typbasetype FROM key_type JOIN pg_type t USING (oid))
		SELECT FROM key_type WHERE oid = 'bigint'::regtype)
	THEN
		RAISE 'table % is not range-partitioned on its ID', parent USING
			ERRCODE = 'wrong_object_type',
			DETAIL = coalesce('Its partition key is ' || pg_get_partkeydef(parent) || ', not a range of one bigint column.',
							  'It is not a partitioned table.'),
			HINT = 'Create the table with PARTITION BY RANGE (id), where id is the bigint column of Snowflake IDs.';
	END IF;

	-- MINVALUE and MAXVALUE match no digits, and so leave their end open.
	RETURN QUERY
	SELECT c.oid::regclass,
		   CASE WHEN bound <> 'DEFAULT' THEN
			   numrange(substring(bound FROM 'FROM \(''?(-?\d+)')::numeric,
						substring(bound FROM 'TO \(''?(-?\d+)')::numeric) END
	FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid, pg_get_expr(c.relpartbound, 0) AS bound
	WHERE i.inhparent = parent;
END $$;
COMMENT ON FUNCTION snowflake_internal_partitions(regclass) IS 'internal: the range of IDs that each partition takes';

CREATE FUNCTION snowflake_partitions(parent regclass)
RETURNS TABLE (partition regclass, start_at timestamptz, end_at timestamptz)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	last_id CONSTANT bigint := @extschema@.snowflake_internal_max_id('infinity'::timestamptz, true);
BEGIN
	-- Retention relies on every row being older than end_at, so a bound inside
	-- a tick counts as the start of the next.
	RETURN QUERY
	SELECT p.partition,
		   CASE WHEN lower_inf(p.ids) OR lower(p.ids) < 0 THEN '-infinity'
				WHEN lower(p.ids) > last_id THEN 'infinity'
				ELSE @extschema@.snowflake_to_timestamp(lower(p.ids)::bigint) END,
		   CASE WHEN upper_inf(p.ids) OR upper(p.ids) > last_id THEN 'infinity'
				WHEN upper(p.ids) <= 0 THEN '-infinity'
				WHEN p.ids IS NOT NULL THEN
					coalesce(@extschema@.snowflake_to_timestamp(@extschema@.snowflake_internal_min_id(
						@extschema@.snowflake_to_timestamp((upper(p.ids) - 1)::bigint), false)), 'infinity') END
	FROM @extschema@.snowflake_internal_partitions(parent) p
	ORDER BY p.ids;
END $$;
COMMENT ON FUNCTION snowflake_partitions(regclass) IS 'the span of creation times that each partition holds';

-- The cells of the fixed UTC grid that touch a span.  The grid starts on
-- 2001-01-01, which was a Monday as well as the first day of a year.
CREATE FUNCTION snowflake_internal_grid(start_at timestamptz, end_at timestamptz, step interval)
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
			HINT = 'Pass whole months, or else whole seconds or more, such as ''1 day''; months cannot be mixed with days.';
	END IF;

	SELECT min(cell), max(cell) INTO first_cell, last_cell
	FROM (VALUES (start_at), (end_at - interval '1 microsecond')) AS ends (moment),
		 floor(CASE WHEN months = 0 THEN (extract(epoch FROM moment) - extract(epoch FROM origin)) / seconds
					ELSE ((extract(year FROM moment) - 2001) * 12 + extract(month FROM moment) - 1) / months END) AS cell;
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
COMMENT ON FUNCTION snowflake_internal_grid(timestamptz, timestamptz, interval) IS 'internal: the UTC grid that partitions lie on';

-- PARTITION OF would stall inserts behind any reader of the parent, so the
-- table is created on its own and then attached.
CREATE FUNCTION snowflake_internal_partition_ddl(parent regclass, suffix text, ids numrange, OUT child text, OUT statements text[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	max_length CONSTANT integer := current_setting('max_identifier_length')::integer;
	model record;
	stem text;
BEGIN
	SELECT c.relname::text, c.relnamespace::regnamespace AS schema, c.relowner::regrole AS owner, c.relreplident, s.spcname
	INTO model
	FROM pg_class c LEFT JOIN pg_tablespace s ON s.oid = c.reltablespace WHERE c.oid = parent;

	-- Long names that start alike must still differ once they are cut short.
	stem := model.relname;
	IF octet_length(stem || suffix) > max_length THEN
		suffix := '_' || left(encode(sha256(convert_to(stem, 'UTF8')), 'hex'), 6) || suffix;
		WHILE octet_length(stem || suffix) > max_length LOOP
			stem := left(stem, -1);
		END LOOP;
	END IF;
	child := format('%s.%I', model.schema, stem || suffix);

	IF to_regclass(child) IS NOT NULL THEN
		RAISE 'cannot create partition % because the name is taken', child USING
			ERRCODE = 'duplicate_table',
			DETAIL = format('No partition of %s takes the IDs %s.', parent, ids),
			HINT = 'Rename or drop that relation, or attach it if it is a partition that was detached.';
	END IF;

	statements := ARRAY[
		format('CREATE TABLE %s (LIKE %s INCLUDING COMPRESSION INCLUDING CONSTRAINTS INCLUDING DEFAULTS '
			   'INCLUDING GENERATED INCLUDING STORAGE)%s', child, parent, ' TABLESPACE ' || quote_ident(model.spcname)),
		format('ALTER TABLE %s OWNER TO %s%s', child, model.owner, CASE model.relreplident WHEN 'f' THEN ', REPLICA IDENTITY FULL' END),
		format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)',
			   parent, child, lower(ids), coalesce(upper(ids)::text, 'MAXVALUE'))];
END $$;
COMMENT ON FUNCTION snowflake_internal_partition_ddl(regclass, text, numrange) IS 'internal: the name of a new partition, and the statements that make it';

-- Locks the parent, so the answer holds until the transaction ends.
CREATE FUNCTION snowflake_internal_missing_partitions(parent regclass, start_at timestamptz, end_at timestamptz, step interval)
RETURNS TABLE (child text, statements text[])
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
	covered nummultirange;
BEGIN
	IF parent IS NULL THEN
		RAISE 'no table to create partitions of' USING
			ERRCODE = 'null_value_not_allowed', DETAIL = 'The parent is NULL.', HINT = 'Pass the name of a partitioned table.';
	END IF;

	-- Check the table and the arguments before waiting for a lock.
	PERFORM FROM @extschema@.snowflake_internal_partitions(parent);
	PERFORM FROM @extschema@.snowflake_internal_grid(start_at, end_at, step);
	IF @extschema@.snowflake_internal_min_id(start_at, true) IS NULL
		OR @extschema@.snowflake_internal_max_id(end_at, false) IS NULL
	THEN
		RAISE 'the span of partitions is outside the format' USING
			ERRCODE = 'datetime_field_overflow',
			DETAIL = (SELECT format('The span is from %s to %s, and IDs hold times from %s until %s.', start_at, end_at, s.epoch, s.exhausted_at)
					  FROM @extschema@.snowflake_status s),
			HINT = 'Pass a span in which IDs can be created.';
	END IF;

	IF NOT (SELECT format_recorded FROM @extschema@.snowflake_status) AND EXISTS (
		SELECT FROM pg_settings WHERE name IN ('snowflake.epoch', 'snowflake.layout') AND source IN ('session', 'client', 'user', 'database user'))
	THEN
		RAISE WARNING 'the bounds of these partitions depend on a format that other connections may not have' USING
			DETAIL = 'The format is set for this connection or role, and the database has recorded none.',
			HINT = 'Record it with snowflake_advance(0).';
	END IF;

	-- Two jobs take turns; readers and writers are not held up.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	SELECT coalesce(range_agg(ids), '{}') INTO covered FROM @extschema@.snowflake_internal_partitions(parent);

	-- Where partitions of another step cover part of a cell, fill the rest.
	RETURN QUERY
	SELECT ddl.*
	FROM @extschema@.snowflake_internal_grid(start_at, end_at, step),
		 @extschema@.snowflake_internal_min_id(cell_start, true) AS low,
		 unnest(CASE WHEN low IS NOT NULL THEN nummultirange(numrange(low, @extschema@.snowflake_internal_min_id(cell_end, true))) - covered END) AS ids,
		 LATERAL (SELECT CASE WHEN lower(ids) = low THEN cell_start ELSE @extschema@.snowflake_to_timestamp(lower(ids)::bigint) END) AS gap (starts),
		 to_char(starts, CASE WHEN starts = date_trunc('day', starts) AND step >= interval '1 day' THEN '_YYYYMMDD' ELSE '_YYYYMMDD_HH24MISS' END) AS suffix,
		 @extschema@.snowflake_internal_partition_ddl(parent, suffix, ids) AS ddl
	ORDER BY ids;
END $$;
COMMENT ON FUNCTION snowflake_internal_missing_partitions(regclass, timestamptz, timestamptz, interval) IS 'internal: the partitions that a span lacks';

-- This keeps the caller's search_path, which event triggers may rely on, and so
-- uses no operator and no unqualified name.
CREATE FUNCTION snowflake_create_partitions(parent regclass, start_at timestamptz, end_at timestamptz, step interval)
RETURNS SETOF regclass LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	child pg_catalog.text;
	statements pg_catalog.text[];
	next_statement pg_catalog.text;
BEGIN
	FOR child, statements IN SELECT * FROM @extschema@.snowflake_internal_missing_partitions(parent, start_at, end_at, step) LOOP
		FOREACH next_statement IN ARRAY statements LOOP
			EXECUTE next_statement;
		END LOOP;
		RETURN NEXT child::pg_catalog.regclass;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_create_partitions(regclass, timestamptz, timestamptz, interval) IS 'create the partitions that are missing in a span of creation times';

------------------------------------------------------------------------------
-- For applications
------------------------------------------------------------------------------

CREATE FUNCTION snowflake_to_code(id bigint, key bytea, prefix text DEFAULT '') RETURNS text
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_to_code(bigint, bytea, text) IS 'an opaque public code for this ID';

CREATE FUNCTION snowflake_from_code(code text, key bytea, prefix text DEFAULT '') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_code(text, bytea, text) IS 'the ID of this public code, or NULL if it was not made with this key and prefix';

CREATE FUNCTION snowflake_json_safe(doc jsonb, keys text[] DEFAULT '{}') RETURNS jsonb
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_json_safe(jsonb, text[]) IS 'the document with integers that JavaScript would round, and those under these keys, as strings';

------------------------------------------------------------------------------
-- Converting existing tables
------------------------------------------------------------------------------

-- A key, and every column that holds its values: through foreign keys, along
-- chains of them, and up and down partition and inheritance trees.  ALTER TYPE
-- goes to those that are not inherited, and recurses from there.
CREATE FUNCTION snowflake_internal_key_columns(tbl regclass, col name)
RETURNS TABLE (relation regclass, column_name name, column_number smallint, column_type regtype,
			   is_narrow boolean, is_inherited boolean, is_generated boolean)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE holder (relid, attname) AS (
		SELECT tbl::oid, col
		UNION
		SELECT next.*
		FROM holder h JOIN pg_attribute a ON (a.attrelid, a.attname) = (h.relid, h.attname), LATERAL (
			SELECT c.conrelid, f.attname
			FROM pg_constraint c, unnest(c.confkey, c.conkey) AS pair (referenced, referencing), pg_attribute f
			WHERE c.contype = 'f' AND (c.confrelid, pair.referenced) = (a.attrelid, a.attnum)
			  AND (f.attrelid, f.attnum) = (c.conrelid, pair.referencing)
			UNION ALL
			SELECT i.inhrelid, h.attname FROM pg_inherits i WHERE i.inhparent = h.relid
			UNION ALL
			SELECT i.inhparent, h.attname FROM pg_inherits i WHERE i.inhrelid = h.relid) AS next),
	typed (relid, attname, base) AS (
		SELECT h.*, a.atttypid FROM holder h JOIN pg_attribute a ON (a.attrelid, a.attname) = (h.relid, h.attname)
		UNION ALL
		SELECT y.relid, y.attname, t.typbasetype FROM typed y JOIN pg_type t ON t.oid = y.base AND t.typtype = 'd')
	SELECT a.attrelid::regclass, a.attname, a.attnum, a.atttypid::regtype,
		   y.base <> 'bigint'::regtype, a.attinhcount > 0, a.attgenerated <> ''
	FROM typed y JOIN pg_type t ON t.oid = y.base AND t.typtype <> 'd'
		 JOIN pg_attribute a ON (a.attrelid, a.attname) = (y.relid, y.attname);
END $$;
COMMENT ON FUNCTION snowflake_internal_key_columns(regclass, name) IS 'internal: a key and the columns that hold its values';

-- What would make ALTER TYPE fail on the columns that need widening.
CREATE FUNCTION snowflake_internal_widening_blockers(tbl regclass, col name) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT format('Column %s.%I cannot be widened: %s', k.relation, k.column_name, obstacle)
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k JOIN pg_class c ON c.oid = k.relation, LATERAL (
		SELECT format('it has type %s. Make it a plain integer column first, or add a new bigint column and convert that.', k.column_type)
		WHERE k.column_type NOT IN ('smallint'::regtype, 'integer'::regtype)
		UNION ALL
		SELECT 'it is inherited from several tables. Leave it one parent with NO INHERIT first.'
		FROM pg_attribute a WHERE (a.attrelid, a.attnum) = (c.oid, k.column_number) AND a.attinhcount > 1
		UNION ALL
		SELECT format('the table is of type %s. Alter that type with CASCADE first.', c.reloftype::regtype) WHERE c.reloftype <> 0
		UNION ALL
		SELECT format('column %s.%I stores whole rows of the table. Drop that column or change its type first.', a.attrelid::regclass, a.attname)
		FROM pg_type t JOIN pg_attribute a ON a.atttypid IN (t.oid, t.typarray) JOIN pg_class s ON s.oid = a.attrelid
		WHERE t.oid = c.reltype AND s.relkind IN ('r', 'p', 'm')
		UNION ALL
		-- A table's dependency on its own column is how a partition key is recorded.
		SELECT 'it is part of the partition key. Create a table with a bigint key, and copy the rows into it.'
		FROM pg_depend d
		WHERE (d.classid, d.objid, d.objsubid) = ('pg_class'::regclass, c.oid, k.column_number) AND d.refobjid = c.oid AND d.deptype = 'i'
		UNION ALL
		SELECT format('%s depends on it. Drop that, convert, and create it again.', dependent)
		FROM pg_depend d
			 LEFT JOIN pg_rewrite r ON (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid) AND r.rulename = '_RETURN'
			 LEFT JOIN pg_attrdef f ON (d.classid, d.objid) = ('pg_attrdef'::regclass, f.oid),
			 LATERAL (SELECT CASE
				WHEN r.oid IS NOT NULL THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
				WHEN f.adnum <> k.column_number THEN 'generated ' || pg_describe_object('pg_class'::regclass, f.adrelid, f.adnum)
				-- Before 15, the generated column itself holds the dependency.
				WHEN d.classid = 'pg_class'::regclass AND d.objsubid > 0 THEN 'generated ' || pg_describe_object(d.classid, d.objid, d.objsubid)
				WHEN d.classid = ANY ('{pg_rewrite,pg_policy,pg_trigger,pg_proc,pg_publication_rel}'::regclass[])
					THEN pg_describe_object(d.classid, d.objid, 0) END AS dependent) AS described
		WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, c.oid, k.column_number) AND dependent IS NOT NULL
	) AS obstacles (obstacle)
	WHERE k.is_narrow;
END $$;
COMMENT ON FUNCTION snowflake_internal_widening_blockers(regclass, name) IS 'internal: what keeps a key from being widened';

-- What else stands in the way.  highest_id is NULL if there are no rows to see.
CREATE FUNCTION snowflake_internal_key_blockers(tbl regclass, col name, highest_id bigint) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	status record;
BEGIN
	RETURN QUERY
	SELECT DISTINCT format('Table %s belongs to %s. Convert as that role, or as a superuser.', k.relation, c.relowner::regrole)
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k JOIN pg_class c ON c.oid = k.relation
	WHERE (k.is_narrow OR tbl IN (k.relation, pg_partition_root(k.relation))) AND NOT pg_has_role(c.relowner, 'USAGE');

	RETURN QUERY
	SELECT format('Column %s.%I %s', tbl, col, obstacle)
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k, LATERAL (
		SELECT 'is generated. Drop its expression first.' WHERE k.is_generated
		UNION
		SELECT format('is inherited from %s. Convert that table instead.', i.inhparent::regclass)
		FROM pg_inherits i WHERE i.inhrelid = tbl AND k.is_inherited
		UNION
		SELECT format('takes its values from %s. Convert that table instead.', c.confrelid::regclass)
		FROM pg_constraint c, unnest(c.conkey, c.confkey) AS pair (referencing, referenced)
		WHERE c.conrelid = tbl AND c.contype = 'f' AND c.conparentid = 0 AND pair.referencing = k.column_number
		  -- Unless that column in turn gets them from this one.
		  AND (c.confrelid, pair.referenced) NOT IN (
			SELECT h.relation::oid, h.column_number FROM @extschema@.snowflake_internal_key_columns(tbl, col) h)
	) AS obstacles (obstacle)
	WHERE (k.relation, k.column_name) = (tbl, col);

	SELECT * INTO status FROM @extschema@.snowflake_status;
	IF status.problem IS NOT NULL THEN
		RETURN NEXT format('Every insert would fail: %s. Call snowflake_id() to see the remedy.', status.problem);
	ELSIF highest_id >= @extschema@.snowflake_from_timestamp(status.clock + status.clock_behind) THEN
		RETURN NEXT format('The highest existing ID, %s, lies above the next Snowflake ID. Set snowflake.epoch and snowflake.layout '
						   'to the format that made it, or call snowflake_advance(%1$s) if the clock will soon pass it.', highest_id);
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_key_blockers(regclass, name, bigint) IS 'internal: what keeps a key from taking Snowflake IDs';

-- What the plan cannot judge, and the DBA should.
CREATE FUNCTION snowflake_internal_convert_notes(tbl regclass, col name, highest_id bigint) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF row_security_active(tbl) THEN
		RETURN NEXT 'Row-level security hides rows from you, so no ID was checked against the next Snowflake ID.';
	END IF;
	IF row_security_active(tbl) OR highest_id IS NOT NULL THEN
		RETURN NEXT format('The rows in %s keep their IDs. Serial IDs decode to the epoch, so retention by creation time would delete those rows. '
						   'IDs of another generator decode right only if snowflake.epoch and snowflake.layout are its own.', tbl);
	END IF;

	RETURN QUERY
	SELECT remark
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k, LATERAL (
		SELECT format('Make sure that %s, %s, accepts IDs of 19 digits.', pg_describe_object(c.tableoid, c.oid, 0), pg_get_constraintdef(c.oid))
		FROM pg_constraint c
		WHERE c.contype = 'c' AND c.coninhcount = 0
		  AND (c.contypid = k.column_type OR c.conrelid = k.relation AND k.column_number = ANY (c.conkey))
		UNION ALL
		SELECT format('Make sure that the expressions of index %s also work on bigint.', i.indexrelid::regclass)
		FROM pg_depend d JOIN pg_index i ON (d.classid, d.objid) = ('pg_class'::regclass, i.indexrelid)
		WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, k.relation, k.column_number)
		  AND k.is_narrow AND NOT k.is_inherited AND i.indexprs IS NOT NULL
	) AS remarks (remark)
	UNION
	-- The three lowest bits mean FOR EACH ROW, BEFORE and INSERT.
	SELECT format('Make sure that %s does not assign the ID itself.', pg_describe_object(t.tableoid, t.oid, 0))
	FROM pg_trigger t WHERE t.tgrelid = tbl AND t.tgtype & 7 = 7;
END $$;
COMMENT ON FUNCTION snowflake_internal_convert_notes(regclass, name, bigint) IS 'internal: what to know before converting a key';

-- The DDL, in order, each statement with what to know before running it.
CREATE FUNCTION snowflake_internal_convert_steps(tbl regclass, col name) RETURNS TABLE (statement text, note text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	alter_key CONSTANT text := format('ALTER TABLE %s ALTER COLUMN %I', tbl, col);
	key record;
BEGIN
	SELECT a.attnum, a.attidentity, pg_get_expr(d.adbin, d.adrelid) AS old_default INTO key
	FROM pg_attribute a LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
	WHERE (a.attrelid, a.attname) = (tbl, col);

	IF key.attidentity <> '' THEN
		RETURN QUERY SELECT alter_key || ' DROP IDENTITY;', 'This drops the identity''s sequence, and GENERATED ALWAYS no longer refuses explicit IDs.';
	END IF;

	-- One statement for each table, so that it is rewritten once.
	RETURN QUERY
	SELECT format('ALTER TABLE %s %s;', k.relation,
				  string_agg(format('ALTER COLUMN %I TYPE bigint', k.column_name), ', ' ORDER BY k.column_number)),
		   format('This rewrites %s and its indexes (about %s of rows) under an ACCESS EXCLUSIVE lock: nobody can read or write it, or the tables that this key links it to, until the commit.',
				  k.relation,
				  (WITH RECURSIVE part (relid) AS (SELECT k.relation::oid UNION SELECT inhrelid FROM pg_inherits JOIN part ON inhparent = relid)
				   SELECT pg_size_pretty(sum(pg_relation_size(relid))) FROM part))
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k
	WHERE k.is_narrow AND NOT k.is_inherited
	GROUP BY k.relation
	ORDER BY k.relation <> tbl, k.relation::text;

	IF key.old_default IN ('@extschema@.snowflake_id()'::regprocedure::text, '@extschema@.snowflake_nextval()'::regprocedure::text) THEN
		RETURN;
	END IF;
	RETURN QUERY SELECT alter_key || ' SET DEFAULT @extschema@.snowflake_id();', 'The default was ' || key.old_default || '.';

	-- Frameworks set an owned sequence to max(id), which would now overflow it.
	RETURN QUERY
	SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', s.oid::regclass), 'The sequence stays, for other tables that use it and for the way back.'
	FROM pg_depend d JOIN pg_class s ON (d.classid, d.objid) = ('pg_class'::regclass, s.oid)
	WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, tbl, key.attnum) AND d.deptype = 'a' AND s.relkind = 'S';
END $$;
COMMENT ON FUNCTION snowflake_internal_convert_steps(regclass, name) IS 'internal: the statements that convert a key';

-- The column to convert, or an error if the arguments name none.
CREATE FUNCTION snowflake_internal_key_name(tbl regclass, col name) RETURNS name
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	result name;
BEGIN
	IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE 'cannot convert %', tbl USING
			ERRCODE = 'wrong_object_type', DETAIL = 'It is not a table.', HINT = 'Pass the name of an ordinary or partitioned table.';
	END IF;

	-- The exact name wins; else it is read as SQL would read it, quoted or not.
	SELECT a.attname INTO result FROM pg_attribute a
	WHERE a.attrelid = tbl AND a.attnum > 0 AND NOT a.attisdropped
	  AND CASE WHEN col IS NULL THEN EXISTS (SELECT FROM pg_constraint c WHERE c.conrelid = tbl AND c.contype = 'p' AND c.conkey = ARRAY[a.attnum])
			   ELSE a.attname IN (col, lower(btrim(col))) OR btrim(col) = '"' || replace(a.attname, '"', '""') || '"' END
	ORDER BY a.attname <> col LIMIT 1;

	IF result IS NULL THEN
		RAISE 'table % has no %', tbl, coalesce('column ' || quote_ident(col), 'primary key of one column') USING
			ERRCODE = CASE WHEN col IS NULL THEN 'invalid_parameter_value' ELSE 'undefined_column' END,
			DETAIL = (SELECT format('Its columns are: %s.', string_agg(quote_ident(attname), ', ' ORDER BY attnum))
					  FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped),
			HINT = 'Name the column to convert as the second argument.';
	END IF;
	RETURN result;
END $$;
COMMENT ON FUNCTION snowflake_internal_key_name(regclass, name) IS 'internal: the column that a conversion is about';

CREATE FUNCTION snowflake_convert_plan(tbl regclass, col name DEFAULT NULL)
RETURNS TABLE (step integer, statement text, blocker text, note text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	key CONSTANT name := @extschema@.snowflake_internal_key_name(tbl, col);
	highest_id bigint;
BEGIN
	IF NOT EXISTS (SELECT FROM @extschema@.snowflake_internal_convert_steps(tbl, key)) THEN
		RETURN;
	END IF;

	IF has_column_privilege(tbl, key, 'SELECT') AND NOT row_security_active(tbl) AND EXISTS (
		SELECT FROM @extschema@.snowflake_internal_key_columns(tbl, key) k
		WHERE k.relation = tbl AND k.column_name = key AND (NOT k.is_narrow OR k.column_type IN ('smallint'::regtype, 'integer'::regtype)))
	THEN
		EXECUTE format('SELECT max(%I) FROM %s', key, tbl) INTO highest_id;
	END IF;

	RETURN QUERY
	SELECT (row_number() OVER (ORDER BY part, n))::integer, lines.statement, lines.blocker, lines.note
	FROM (
		SELECT 1, n, NULL, b, NULL FROM @extschema@.snowflake_internal_key_blockers(tbl, key, highest_id) WITH ORDINALITY AS found (b, n)
		UNION ALL
		SELECT 2, n, NULL, b, NULL FROM @extschema@.snowflake_internal_widening_blockers(tbl, key) WITH ORDINALITY AS found (b, n)
		UNION ALL
		SELECT 3, n, NULL, NULL, w FROM @extschema@.snowflake_internal_convert_notes(tbl, key, highest_id) WITH ORDINALITY AS found (w, n)
		UNION ALL
		SELECT 4, s.ordinality, s.statement, NULL, s.note FROM @extschema@.snowflake_internal_convert_steps(tbl, key) WITH ORDINALITY s
	) AS lines (part, n, statement, blocker, note)
	ORDER BY 1;
END $$;
COMMENT ON FUNCTION snowflake_convert_plan(regclass, name) IS 'what converting a key to Snowflake IDs would run, and what stands in its way';

CREATE FUNCTION snowflake_internal_convert_ddl(tbl regclass, col name) RETURNS text[]
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	statements text[];
	blockers text;
BEGIN
	SELECT coalesce(array_agg(statement ORDER BY step) FILTER (WHERE statement IS NOT NULL), '{}'), string_agg(blocker, E'\n' ORDER BY step)
	INTO statements, blockers
	FROM @extschema@.snowflake_convert_plan(tbl, col);

	IF blockers IS NOT NULL THEN
		RAISE 'cannot convert table % yet', tbl USING
			ERRCODE = 'object_not_in_prerequisite_state', DETAIL = blockers,
			HINT = 'Nothing was changed. Remove these blockers and try again; snowflake_convert_plan() shows the whole plan.';
	END IF;
	RETURN statements;
END $$;
COMMENT ON FUNCTION snowflake_internal_convert_ddl(regclass, name) IS 'internal: the statements of a plan, or an error if it is blocked';

-- This keeps the caller's search_path, which constraints, indexes and event
-- triggers may rely on, and so uses no operator and no unqualified name.
CREATE FUNCTION snowflake_convert(tbl regclass, col name DEFAULT NULL) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	next_statement pg_catalog.text;
BEGIN
	FOREACH next_statement IN ARRAY @extschema@.snowflake_internal_convert_ddl(tbl, col) LOOP
		EXECUTE next_statement;
		RETURN NEXT next_statement;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_convert(regclass, name) IS 'convert a key, and all that references it, to Snowflake IDs';

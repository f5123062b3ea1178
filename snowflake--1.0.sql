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
CREATE FUNCTION snowflake_internal_add_partition(parent regclass, suffix text, ids numrange) RETURNS regclass
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	max_length CONSTANT integer := current_setting('max_identifier_length')::integer;
	model record;
	stem text;
	child text;
BEGIN
	SELECT c.relname::text, c.relnamespace::regnamespace AS schema, c.relowner::regrole AS owner, s.spcname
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

	EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING COMPRESSION INCLUDING CONSTRAINTS INCLUDING DEFAULTS '
				   'INCLUDING GENERATED INCLUDING STORAGE)%s', child, parent, ' TABLESPACE ' || quote_ident(model.spcname));
	EXECUTE format('ALTER TABLE %s OWNER TO %s', child, model.owner);
	EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)',
				   parent, child, lower(ids), coalesce(upper(ids)::text, 'MAXVALUE'));
	RETURN child::regclass;
END $$;
COMMENT ON FUNCTION snowflake_internal_add_partition(regclass, text, numrange) IS 'internal: create one partition and attach it';

CREATE FUNCTION snowflake_create_partitions(parent regclass, start_at timestamptz, end_at timestamptz, step interval)
RETURNS SETOF regclass
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
	covered nummultirange;
	gap record;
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

	-- Two jobs take turns; readers and writers are not held up.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	SELECT coalesce(range_agg(ids), '{}') INTO covered FROM @extschema@.snowflake_internal_partitions(parent);

	-- Where partitions of another step cover part of a cell, fill the rest.
	FOR gap IN
		SELECT ids, CASE WHEN lower(ids) = low THEN cell_start ELSE @extschema@.snowflake_to_timestamp(lower(ids)::bigint) END AS starts
		FROM @extschema@.snowflake_internal_grid(start_at, end_at, step),
			 @extschema@.snowflake_internal_min_id(cell_start, true) AS low,
			 unnest(nummultirange(numrange(low, @extschema@.snowflake_internal_min_id(cell_end, true))) - covered) AS ids
		WHERE low IS NOT NULL
		ORDER BY ids
	LOOP
		RETURN NEXT @extschema@.snowflake_internal_add_partition(parent,
			to_char(gap.starts, CASE WHEN gap.starts = date_trunc('day', gap.starts) AND step >= interval '1 day'
									 THEN '_YYYYMMDD' ELSE '_YYYYMMDD_HH24MISS' END),
			gap.ids);
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_create_partitions(regclass, timestamptz, timestamptz, interval) IS 'create the partitions that are missing in a span of creation times';

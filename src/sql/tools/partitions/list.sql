-- The partitions that a table has, as IDs and as times.

-- The IDs are NULL for a default partition.
CREATE FUNCTION partitions(parent regclass) RETURNS TABLE (partition regclass, ids numrange)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	key_type regtype;
BEGIN
	SELECT snowflake_private.base_type(a.atttypid::regtype) INTO key_type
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
COMMENT ON FUNCTION partitions IS 'the range of IDs that each partition takes';

-- Retention relies on every row being older than end_at, so a bound inside a tick counts as the start of the next.
CREATE FUNCTION id_times(ids numrange, OUT start_at timestamptz, OUT end_at timestamptz)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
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
		next_tick_id := snowflake_private.min_id(last_tick, false);
		end_at := coalesce(@extschema@.snowflake_to_timestamp(next_tick_id), 'infinity');
	END IF;
END $$;
COMMENT ON FUNCTION id_times IS 'the span of creation times that a range of IDs can hold';

CREATE FUNCTION warn_of_private_format() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF EXISTS (SELECT FROM pg_settings
			   WHERE name IN ('snowflake.epoch', 'snowflake.layout')
				 AND source IN ('session', 'client', 'user', 'database user'))
		AND NOT (@extschema@.snowflake_internal_status()).format_recorded
	THEN
		RAISE WARNING 'the bounds of these partitions depend on a format that other connections may not have' USING
			DETAIL = 'The format is set for this connection or role, and the database has recorded none.',
			HINT = 'Record it with snowflake_setup().';
	END IF;
END $$;
COMMENT ON FUNCTION warn_of_private_format IS 'warn if other connections may read partitions'' bounds as other times';

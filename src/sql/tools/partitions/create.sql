-- Creating the partitions that a span of time lacks.

-- PARTITION OF would stall inserts behind any reader of the parent, so the table is created on its own and then
-- attached.
CREATE FUNCTION partition_ddl(parent regclass, suffix text, ids numrange, OUT child text, OUT statements text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copied CONSTANT text :=
		'INCLUDING COMPRESSION INCLUDING CONSTRAINTS INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING STORAGE';
	max_length CONSTANT integer := current_setting('max_identifier_length')::integer;
	model record;
	ending text := suffix;
BEGIN
	SELECT c.relnamespace::regnamespace AS home, c.relname::text AS stem, c.relowner::regrole AS owner,
		   (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam) AS access_method,
		   ' TABLESPACE ' || quote_ident(s.spcname) AS tablespace
	INTO model
	FROM pg_class c LEFT JOIN pg_tablespace s ON s.oid = c.reltablespace WHERE c.oid = parent;

	-- Long names that start alike must still differ once they are cut short.
	IF octet_length(model.stem || ending) > max_length THEN
		ending := '_' || left(encode(sha256(convert_to(model.stem, 'UTF8')), 'hex'), 6) || suffix;
		WHILE octet_length(model.stem || ending) > max_length LOOP
			model.stem := left(model.stem, -1);
		END LOOP;
	END IF;

	child := format('%s.%I', model.home, model.stem || ending);
	IF to_regclass(child) IS NOT NULL THEN
		RAISE 'cannot create partition % because the name is taken', child USING
			ERRCODE = 'duplicate_table',
			DETAIL = format('No partition of %s takes the IDs %s.', parent, ids),
			HINT = 'Rename or drop that relation, or attach it if it is a partition that was detached.';
	END IF;

	statements := ARRAY[
		format('CREATE TABLE %s (LIKE %s %s)%s%s', child, parent, copied, model.access_method, model.tablespace),
		format('ALTER TABLE %s OWNER TO %s', child, model.owner),
		format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)',
			   parent, child, lower(ids), coalesce(upper(ids)::text, 'MAXVALUE'))];
END $$;
COMMENT ON FUNCTION partition_ddl IS 'the name of a new partition, and the statements that make it';

-- Locks the parent, so the answer holds until the transaction ends.
CREATE FUNCTION partition_gaps(parent regclass, start_at timestamptz, end_at timestamptz, step interval)
RETURNS TABLE (child text, statements text[], condition text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
	span record;
	covered nummultirange;
BEGIN
	IF parent IS NULL THEN
		RAISE 'no table to create partitions of' USING
			ERRCODE = 'null_value_not_allowed',
			DETAIL = 'The parent is NULL.',
			HINT = 'Pass the name of a partitioned table.';
	END IF;
	PERFORM FROM snowflake_private.partitions(parent);
	PERFORM FROM snowflake_private.grid(start_at, end_at, step);

	IF snowflake_private.min_id(start_at, true) IS NULL
		OR @extschema@.snowflake_internal_max_id(end_at, false) IS NULL
	THEN
		SELECT * INTO span FROM @extschema@.snowflake_internal_status();
		RAISE 'the span of partitions is outside the format' USING
			ERRCODE = 'datetime_field_overflow',
			DETAIL = format('The span is from %s to %s, and IDs hold times from %s until %s.',
							start_at, end_at, span.epoch, span.exhausted_at),
			HINT = 'Pass a span in which IDs can be created.';
	END IF;
	PERFORM snowflake_private.warn_of_private_format();

	-- Two jobs take turns; readers and writers are not held up.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	SELECT coalesce(range_agg(ids), '{}') INTO covered FROM snowflake_private.partitions(parent);

	RETURN QUERY
	WITH cell AS (
		SELECT cell_start,
			   snowflake_private.min_id(cell_start, true) AS low,
			   snowflake_private.min_id(cell_end, true) AS high
		FROM snowflake_private.grid(start_at, end_at, step)),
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
	SELECT ddl.child, ddl.statements, snowflake_private.id_condition(parent, ids)
	FROM named, snowflake_private.partition_ddl(parent, suffix, ids) AS ddl
	ORDER BY ids;
END $$;
COMMENT ON FUNCTION partition_gaps IS 'the partitions that a span lacks, or an error if it can have none';

CREATE FUNCTION warn_of_stuck_rows(child text, reason text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RAISE WARNING 'partition % was not created, because its rows cannot leave the default partition', child USING
		DETAIL = reason,
		HINT = 'The rows stay where they are. Move them yourself, or remove the cause, and call this again.';
END $$;
COMMENT ON FUNCTION warn_of_stuck_rows IS 'say why a partition is left out';

-- While rows move, the parent is locked: a statement that had already chosen its partitions would miss them, or fail.
-- That lock comes before any on the default partition, as it does for an insert.
CREATE FUNCTION partition_work(parent regclass, start_at timestamptz, end_at timestamptz, step interval)
RETURNS TABLE (child text, statements text[], moves_rows boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	fallback regclass;
	condition text;
	obstacle text;
	attaches boolean := false;
BEGIN
	FOR child, statements, condition IN SELECT * FROM snowflake_private.partition_gaps(parent, start_at, end_at, step)
	LOOP
		SELECT c.oid INTO fallback FROM pg_partitioned_table p JOIN pg_class c ON c.oid = p.partdefid
		WHERE p.partrelid = parent AND c.relkind <> 'f';
		moves_rows := snowflake_private.has_rows(fallback, condition) IS TRUE;

		IF moves_rows THEN
			obstacle := snowflake_private.move_obstacle(fallback, condition);
			IF obstacle IS NULL THEN
				PERFORM snowflake_private.lock_family(parent, parent, 'SHARE ROW EXCLUSIVE');
				obstacle := snowflake_private.move_obstacle(fallback, condition);
			END IF;
			IF obstacle IS NOT NULL THEN
				PERFORM snowflake_private.warn_of_stuck_rows(child, obstacle);
				CONTINUE;
			END IF;
			statements := statements[:1] || snowflake_private.move_ddl(fallback, child, condition) || statements[2:];
		END IF;
		attaches := true;
		RETURN NEXT;
	END LOOP;

	IF attaches THEN
		PERFORM snowflake_private.lock_family(parent, fallback, 'SHARE ROW EXCLUSIVE');
	END IF;
END $$;
COMMENT ON FUNCTION partition_work IS 'the statements that make each missing partition, and move its rows there';

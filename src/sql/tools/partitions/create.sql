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
		format('SET LOCAL default_tablespace = %L; CREATE TABLE %s (LIKE %s %s)%s%s',
			   current_setting('default_tablespace'), child, parent, copied, model.access_method, model.tablespace),
		format('ALTER TABLE %s OWNER TO %s', child, model.owner),
		format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)',
			   parent, child, lower(ids), coalesce(upper(ids)::text, 'MAXVALUE'))];
END $$;
COMMENT ON FUNCTION partition_ddl IS 'the name of a new partition, and the statements that make it';

CREATE FUNCTION check_span(parent regclass, start_at timestamptz, end_at timestamptz, step interval) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
	span record;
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
END $$;
COMMENT ON FUNCTION check_span IS 'refuse a table or a span that can have no partitions';

CREATE FUNCTION partition_gaps(parent regclass, fallback regclass, start_at timestamptz, end_at timestamptz,
	step interval)
RETURNS SETOF gap
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
	covered CONSTANT nummultirange := (SELECT coalesce(range_agg(ids), '{}') FROM snowflake_private.partitions(parent));
BEGIN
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
	SELECT ddl.child, ddl.statements, condition, has_rows IS TRUE,
		   CASE WHEN has_rows THEN snowflake_private.move_obstacle(fallback, condition) END
	FROM named, snowflake_private.partition_ddl(parent, suffix, ids) AS ddl,
		 snowflake_private.id_condition(parent, ids) AS condition, snowflake_private.has_rows(fallback, condition)
	ORDER BY ids;
END $$;
COMMENT ON FUNCTION partition_gaps IS 'the partitions that a span lacks';

-- The tables are locked.  Rows may have come since the gap was found.
CREATE FUNCTION fill_gap(parent regclass, fallback regclass, gap gap, search_path text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	has_rows CONSTANT boolean := gap.has_rows OR snowflake_private.has_rows(fallback, gap.condition) IS TRUE;
	obstacle text :=
		coalesce(gap.obstacle, CASE WHEN has_rows THEN snowflake_private.move_obstacle(fallback, gap.condition) END);
BEGIN
	BEGIN
		PERFORM snowflake_private.run_statements(CASE WHEN NOT has_rows THEN gap.statements
			ELSE snowflake_private.unforced_ddl(snowflake_private.forced_targets(parent), gap.statements[:1]
				|| snowflake_private.move_ddl(fallback, gap.child, gap.condition) || gap.statements[2:]) END,
			search_path)
		WHERE obstacle IS NULL;
	EXCEPTION
		-- ATTACH has found rows that the caller cannot see.
		WHEN check_violation THEN
			obstacle := SQLERRM;
		WHEN integrity_constraint_violation OR insufficient_privilege OR object_in_use OR feature_not_supported THEN
			IF NOT has_rows THEN
				RAISE;
			END IF;
			obstacle := SQLERRM;
	END;

	IF obstacle IS NOT NULL THEN
		RAISE WARNING 'partition % was not created, because its rows cannot leave the default partition',
			gap.child USING
			DETAIL = obstacle,
			HINT = 'The rows stay where they are. Move them yourself, or remove the cause, and call this again.';
		RETURN NULL;
	END IF;
	PERFORM snowflake_private.run_statements(ARRAY(
		SELECT snowflake_private.partition_access(parent, gap.child::regclass)
		UNION ALL SELECT snowflake_private.partition_identity(parent, gap.child::regclass)), search_path);
	RETURN gap.child::regclass;
END $$;
COMMENT ON FUNCTION fill_gap IS 'make a missing partition and move its rows there, or warn that they cannot move';

-- Half the time is left for the locks, so that the other partitions are made even if rows have to stay.
CREATE FUNCTION create_partitions(parent regclass, start_at timestamptz, end_at timestamptz, step interval,
	search_path text, OUT made regclass[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wait snowflake_private.lock_wait := snowflake_private.new_lock_wait(search_path, false);
	may_move boolean := true;
	fallback regclass;
	gaps snowflake_private.gap[];
	locks snowflake_private.lock[];
BEGIN
	PERFORM snowflake_private.check_span(parent, start_at, end_at, step);
	LOOP
		BEGIN
			wait := snowflake_private.take_turn(wait, parent);
			IF NOT wait.is_granted THEN
				RAISE lock_not_available;
			END IF;
			fallback := (SELECT c.oid FROM pg_partitioned_table p JOIN pg_class c ON c.oid = p.partdefid
						 WHERE p.partrelid = parent AND c.relkind <> 'f');
			gaps := ARRAY(SELECT snowflake_private.partition_gaps(parent, fallback, start_at, end_at, step));
			EXIT WHEN cardinality(gaps) = 0;

			locks := snowflake_private.family_locks(parent, '{}'::regclass[]);
			IF may_move AND EXISTS (SELECT FROM unnest(gaps) WHERE has_rows AND obstacle IS NULL) THEN
				locks := snowflake_private.lock_list(snowflake_private.forced_targets(parent), 'ACCESS EXCLUSIVE'::text)
						 || locks;
				may_move := snowflake_private.outlast_snapshots(wait.ends_at - (wait.ends_at - clock_timestamp()) / 2);
			END IF;
			gaps := ARRAY(
				SELECT (child, statements, condition, has_rows, coalesce(obstacle, CASE WHEN has_rows AND NOT may_move
					THEN 'A transaction with an older snapshot is still open, and would miss them.' END))
					::snowflake_private.gap
				FROM unnest(gaps));
			IF EXISTS (SELECT FROM unnest(gaps) WHERE obstacle IS NULL) THEN
				wait := snowflake_private.acquire_locks(wait, locks, interval '0');
			END IF;
			IF NOT wait.is_granted THEN
				RAISE lock_not_available;
			END IF;

			made := array_remove(
				ARRAY(SELECT snowflake_private.fill_gap(parent, fallback, g, search_path) FROM unnest(gaps) g), NULL);
			EXIT;
		EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
			wait := snowflake_private.give_way(wait);
		END;
	END LOOP;
	PERFORM set_config('lock_timeout', wait.lock_timeout, true);
	PERFORM snowflake_private.warn_of_open_partitions(parent);
	PERFORM snowflake_private.warn_of_subscribers(parent, made[cardinality(made)]);
END $$;
COMMENT ON FUNCTION create_partitions IS 'make the partitions that a span lacks';

-- Partitions by creation time: what users call.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_partitions(parent regclass)
RETURNS TABLE (partition regclass, start_at timestamptz, end_at timestamptz)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY
	SELECT p.partition, times.start_at, times.end_at
	FROM snowflake_private.partitions(parent) p LEFT JOIN snowflake_private.id_times(p.ids) times ON true
	ORDER BY p.ids;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_partitions(regclass) IS
	'the span of creation times that each partition holds';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_create_partitions(parent regclass, start_at timestamptz,
	end_at timestamptz, step interval)
RETURNS SETOF regclass LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	missing pg_catalog.record;
	child pg_catalog.regclass;
	next_statement pg_catalog.text;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	FOR missing IN SELECT * FROM snowflake_private.partition_work(parent, start_at, end_at, step) LOOP
		BEGIN
			FOREACH next_statement IN ARRAY missing.statements LOOP
				EXECUTE next_statement;
			END LOOP;
		EXCEPTION
			-- ATTACH has found rows that came a moment ago, or that the caller cannot see.
			WHEN check_violation THEN
				PERFORM snowflake_private.warn_of_stuck_rows(missing.child, SQLERRM);
				CONTINUE;
			WHEN integrity_constraint_violation OR insufficient_privilege OR object_in_use OR feature_not_supported THEN
				IF NOT missing.moves_rows THEN
					RAISE;
				END IF;
				PERFORM snowflake_private.warn_of_stuck_rows(missing.child, SQLERRM);
				CONTINUE;
		END;

		child := missing.child::pg_catalog.regclass;
		FOR next_statement IN
			SELECT snowflake_private.partition_access(parent, child)
			UNION ALL SELECT snowflake_private.partition_identity(parent, child)
		LOOP
			EXECUTE next_statement;
		END LOOP;
		RETURN NEXT child;
	END LOOP;
	PERFORM snowflake_private.warn_of_subscribers(parent, child);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_create_partitions(regclass, timestamptz, timestamptz, interval) IS
	'create the partitions that are missing in a span of creation times';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_drop_partitions(parent regclass, older_than timestamptz,
	detach_only boolean DEFAULT false)
RETURNS SETOF text LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	expired pg_catalog.record;
	next_statement pg_catalog.text;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	FOR expired IN SELECT * FROM snowflake_private.expired_partitions(parent, older_than, detach_only) LOOP
		RETURN NEXT expired.child::pg_catalog.text;
		FOREACH next_statement IN ARRAY expired.statements LOOP
			EXECUTE next_statement;
		END LOOP;
	END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_drop_partitions(regclass, timestamptz, boolean) IS
	'drop the partitions whose rows were all created before this time';

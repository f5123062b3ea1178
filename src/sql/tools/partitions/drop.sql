-- Retention: dropping the partitions that have expired.

-- DETACH looks for rows that reference the partition's.
CREATE FUNCTION detach_ddl(parent regclass, child regclass) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	hiding CONSTANT regclass[] := ARRAY(
		SELECT DISTINCT tbl FROM pg_constraint, unnest(ARRAY[conrelid, confrelid]::regclass[]) AS tbl
		WHERE (contype, confrelid) = ('f', child) AND row_security_active(tbl));
	closed CONSTANT text :=
		(SELECT min(tbl::text) FROM unnest(hiding) AS tbl WHERE NOT snowflake_private.may_alter(tbl));
BEGIN
	IF closed IS NOT NULL THEN
		RAISE 'cannot tell whether rows of partition % are still referenced', child USING
			ERRCODE = 'insufficient_privilege',
			DETAIL = format('Row-level security hides rows of %s from you.', closed),
			HINT = 'Make the call as a role that owns both tables, or has BYPASSRLS.';
	END IF;

	RETURN snowflake_private.unforced_ddl(hiding, ARRAY[format('ALTER TABLE %s DETACH PARTITION %s%s', parent, child,
		(SELECT ' FINALIZE' FROM pg_inherits WHERE inhrelid = child AND inhdetachpending))]);
END $$;
COMMENT ON FUNCTION detach_ddl IS 'the statements that detach a partition, or fail if one of its rows is referenced';

CREATE FUNCTION visible_name(relation regclass, search_path text) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM set_config('search_path', search_path, true);
	RETURN relation::pg_catalog.text;
END $$;
COMMENT ON FUNCTION visible_name IS 'a relation''s name as the caller would write it';

-- With the lock, no serial row can arrive after a second look, which an old snapshot cannot take.
CREATE FUNCTION drop_partition(parent regclass, child regclass, is_locked boolean, is_serial text, detach_only boolean,
	search_path text)
RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	name CONSTANT text := snowflake_private.visible_name(child, search_path);
	has_serial_rows CONSTANT boolean := is_serial IS NOT NULL AND (snowflake_private.has_rows(child, is_serial)
		OR CASE WHEN is_locked AND current_setting('transaction_isolation') LIKE 'read%' THEN false END);
BEGIN
	IF has_serial_rows IS NOT FALSE THEN
		RAISE WARNING 'partition % is kept', child USING
			DETAIL = CASE WHEN has_serial_rows THEN 'It has'
						  ELSE 'This transaction cannot see all its rows, and it may have' END
					 || ' rows from the epoch''s first day. Those have serial IDs, which do not tell their age.',
			HINT = 'If they have expired too, drop the partition yourself.';
		RETURN NULL;
	END IF;
	PERFORM snowflake_private.run_statements(snowflake_private.detach_ddl(parent, child) || ARRAY(
		SELECT format('DROP %s %s', type, child) FROM pg_identify_object('pg_class'::regclass, child, 0)
		WHERE NOT detach_only), search_path);
	RETURN name;
END $$;
COMMENT ON FUNCTION drop_partition IS 'remove a partition and return its name, unless it may have serial rows';

-- Readers and writers are held up only if there is something to drop.
CREATE FUNCTION drop_partitions(parent regclass, older_than timestamptz, detach_only boolean, search_path text,
	OUT names text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wait snowflake_private.lock_wait := snowflake_private.new_lock_wait(search_path, false);
	serial_ids numrange;
	is_serial text;
	expired regclass[];
	conditions text[];
	dropped regclass[];
BEGIN
	IF num_nulls(parent, older_than, detach_only) > 0 THEN
		RAISE 'cannot drop partitions with a NULL argument' USING
			ERRCODE = 'null_value_not_allowed',
			DETAIL = format('The arguments are %L, %L and %L.', parent, older_than, detach_only),
			HINT = 'Pass a partitioned table and a time, such as now() - interval ''30 days''.';
	END IF;
	PERFORM FROM snowflake_private.partitions(parent);
	PERFORM snowflake_private.warn_of_private_format();
	serial_ids := numrange(NULL, snowflake_private.serial_limit());
	is_serial := snowflake_private.id_condition(parent, serial_ids);

	LOOP
		BEGIN
			wait := snowflake_private.take_turn(wait, parent);
			SELECT array_agg(p.partition ORDER BY p.ids), array_agg(condition ORDER BY p.ids),
				   array_agg(p.partition) FILTER (
						WHERE condition IS NULL OR NOT snowflake_private.has_rows(p.partition, condition))
			INTO expired, conditions, dropped
			FROM snowflake_private.partitions(parent) p, snowflake_private.id_times(p.ids) AS times,
				 LATERAL (SELECT CASE WHEN p.ids && serial_ids THEN is_serial END) AS serial (condition)
			WHERE times.end_at <= older_than AND wait.is_granted;
			IF dropped IS NOT NULL THEN
				wait := snowflake_private.acquire_locks(
					wait, snowflake_private.family_locks(parent, dropped), interval '0');
			END IF;
			IF NOT wait.is_granted THEN
				RAISE lock_not_available;
			END IF;

			names := array_remove(ARRAY(
				SELECT snowflake_private.drop_partition(
					parent, child, child = ANY (dropped), condition, detach_only, search_path)
				FROM unnest(expired, conditions) AS p (child, condition)), NULL);
			EXIT;
		EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
			wait := snowflake_private.give_way(wait);
		END;
	END LOOP;
	PERFORM set_config('lock_timeout', wait.lock_timeout, true);
END $$;
COMMENT ON FUNCTION drop_partitions IS 'remove the partitions that have expired, and return their names';

-- Retention: dropping the partitions that have expired.

-- DETACH looks for rows that reference the partition's, and does not see those that a policy hides from the caller.  So
-- row-level security is not forced on either end meanwhile.  Those tables are locked, so nobody else notices.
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

	RETURN ARRAY(SELECT format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', unnest(hiding)))
		|| format('ALTER TABLE %s DETACH PARTITION %s%s', parent, child,
				  (SELECT ' FINALIZE' FROM pg_inherits WHERE inhrelid = child AND inhdetachpending))
		|| ARRAY(SELECT format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', unnest(hiding)));
END $$;
COMMENT ON FUNCTION detach_ddl IS 'the statements that detach a partition, or fail if one of its rows is referenced';

-- Locks the parent, so the answer holds until the transaction ends.
CREATE FUNCTION expired_partitions(parent regclass, older_than timestamptz, detach_only boolean)
RETURNS TABLE (child regclass, statements text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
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
	PERFORM FROM snowflake_private.partitions(parent);
	PERFORM snowflake_private.warn_of_private_format();
	serial_ids := numrange(NULL, snowflake_private.serial_limit());
	is_serial := snowflake_private.id_condition(parent, serial_ids);

	-- Two jobs take turns.  Readers and writers are held up only if there is something to drop.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
	FOR child, may_have_serial_rows IN
		SELECT p.partition, p.ids && serial_ids
		FROM snowflake_private.partitions(parent) p, snowflake_private.id_times(p.ids) AS times
		WHERE times.end_at <= older_than ORDER BY p.ids
	LOOP
		has_serial_rows := may_have_serial_rows;
		IF may_have_serial_rows THEN
			has_serial_rows := snowflake_private.has_rows(child, is_serial);
		END IF;
		IF NOT has_serial_rows AND NOT is_locked THEN
			PERFORM snowflake_private.lock_family(parent, parent, 'ACCESS EXCLUSIVE');
			is_locked := true;
		END IF;
		-- With the lock, no such row can arrive after a second look, which an old snapshot cannot take.
		IF may_have_serial_rows AND NOT has_serial_rows THEN
			has_serial_rows := CASE WHEN current_setting('transaction_isolation') LIKE 'read%'
									THEN snowflake_private.has_rows(child, is_serial) END;
		END IF;

		IF NOT has_serial_rows THEN
			statements := snowflake_private.detach_ddl(parent, child) || ARRAY(
				SELECT format('DROP %s %s', type, child) FROM pg_identify_object('pg_class'::regclass, child, 0)
				WHERE NOT detach_only);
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
COMMENT ON FUNCTION expired_partitions IS 'the partitions that retention removes, and the statements that do it';

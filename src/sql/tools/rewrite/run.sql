-- Carrying out a request in one transaction.  All planning comes before the locks.

-- A revert's statements have to wait for the locks, since they depend on the highest IDs.
CREATE FUNCTION prepare_rewrite(request request, OUT lines plan_line[], OUT reversals reversal[], OUT locks lock[],
	OUT versions jsonb, OUT dropped oid[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
	change snowflake_private.change;
BEGIN
	change := snowflake_private.resolve(request);
	PERFORM snowflake_private.approve(change);
	versions := change.versions;
	dropped := ARRAY(SELECT id FROM unnest(change.dependents) WHERE is_relation OR relation IS NULL);
	IF request.task = 'revert' THEN
		reversals := snowflake_private.reversals(CASE WHEN cardinality(change.holders) > 0 THEN change.holders END);
		locks := snowflake_private.lock_list(
			ARRAY(SELECT relation FROM unnest(reversals) UNION ALL SELECT kept FROM unnest(reversals)),
			'ACCESS EXCLUSIVE'::text);
	ELSE
		lines := snowflake_private.rewrite_lines(change);
		locks := snowflake_private.rewrite_locks(change);
	END IF;
	lines := ARRAY(SELECT snowflake_private.lock_line(locks)) || lines;
	RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN;
END $$;
COMMENT ON FUNCTION prepare_rewrite IS 'what a request has to lock and run, or an error if it is refused';

CREATE FUNCTION rewrite(request request) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wait snowflake_private.lock_wait := snowflake_private.new_lock_wait(request.search_path, request.task = 'widen');
	plan record;
	watch refcursor;
	statements text[];
BEGIN
	LOOP
		wait.is_granted := NULL;
		BEGIN
			plan := snowflake_private.prepare_rewrite(request);
			EXIT WHEN cardinality(plan.locks) = 0;
			wait := snowflake_private.acquire_locks(wait, plan.locks, NULL::interval);
			watch := snowflake_private.watch_privileges(plan.dropped);
			IF NOT wait.is_granted OR plan.versions
				<> snowflake_private.catalog_versions(ARRAY(SELECT jsonb_object_keys(plan.versions)::oid))
			THEN
				RAISE lock_not_available;
			END IF;
			statements := ARRAY(SELECT statement FROM unnest(plan.lines)
								UNION ALL SELECT snowflake_private.revert_statements(plan.reversals));
			PERFORM snowflake_private.run_statements(statements, request.search_path);
			IF snowflake_private.privileges_have_changed(watch) THEN
				RAISE lock_not_available;
			END IF;
			PERFORM set_config('lock_timeout', wait.lock_timeout, true);
			RETURN QUERY SELECT unnest(statements);
			EXIT;
		EXCEPTION WHEN lock_not_available OR deadlock_detected OR internal_error THEN
			IF SQLSTATE LIKE 'XX%' AND NOT snowflake_private.is_ddl_conflict(SQLERRM) THEN
				RAISE;
			END IF;
			wait := snowflake_private.give_way(wait);
		END;
	END LOOP;
END $$;
COMMENT ON FUNCTION rewrite IS 'carry out a request, and return the statements that were run';

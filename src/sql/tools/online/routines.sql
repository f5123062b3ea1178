-- Routines with a standard body, which names its tables by their OIDs.
--
-- A call that has read such a body, and then waits for a swap, would find its table gone.  So shortly before, the body
-- moves to a function in a work schema.  The routine calls that, and first locks an empty table there, NAME_gate.  The
-- swap locks it too, so a call waits before it reads the body.  Afterwards the routine gets its body back.

CREATE FUNCTION output_count(routine oid) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT count(*) FROM pg_proc, unnest(proargmodes) AS mode WHERE oid = routine AND mode IN ('o', 'b', 't'));
END $$;
COMMENT ON FUNCTION output_count IS 'how many of a routine''s parameters make up its result';

-- The planner can still inline both, and then drops the condition.  Only the routine can reach the closed schema.
CREATE FUNCTION gate_creation(routine oid) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored CONSTANT pg_proc := (SELECT p FROM pg_proc p WHERE oid = routine);
	home CONSTANT name := snowflake_private.new_home();
	has_columns CONSTANT boolean := stored.proretset AND (
		SELECT typtype IN ('b', 'e') OR snowflake_private.output_count(routine) > 1 FROM pg_type
		WHERE oid = stored.prorettype);
	moved CONSTANT text := format('%s.%I(%s)', home, stored.proname, pg_get_function_identity_arguments(routine));
	call CONSTANT text := format('%s.%I(%s)', home, stored.proname, (
		SELECT string_agg(CASE WHEN n = stored.pronargs AND stored.provariadic <> 0 THEN 'VARIADIC $' ELSE '$' END || n,
						  ', ')
		FROM generate_series(1, stored.pronargs) AS n));
BEGIN
	RETURN format($sql$
		CREATE SCHEMA %1$s AUTHORIZATION %2$s;
		%3$s
		CREATE TABLE %1$s.%1$s_gate () USING heap;
		ALTER TABLE %1$s.%1$s_gate OWNER TO %2$s;
		GRANT SELECT ON %1$s.%1$s_gate TO PUBLIC;
		CREATE FUNCTION %4$s RETURNS %5$s %6$s PARALLEL %7$s COST %8$s%9$s %10$s;
		ALTER FUNCTION %4$s OWNER TO %2$s;
		GRANT EXECUTE ON FUNCTION %4$s TO PUBLIC;
		%11$s$sql$,
		home, stored.proowner::regrole, snowflake_private.closing('SCHEMA ' || home, stored.proowner::regrole),
		moved, coalesce(pg_get_function_result(routine), 'void'),
		CASE stored.provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' END,
		CASE stored.proparallel WHEN 's' THEN 'SAFE' WHEN 'r' THEN 'RESTRICTED' ELSE 'UNSAFE' END,
		stored.procost, ' ROWS ' || nullif(stored.prorows, 0),
		snowflake_private.as_written(pg_get_function_sqlbody(routine)),
		snowflake_private.with_body(routine, format(
			'BEGIN ATOMIC SELECT %s%s WHERE true OR EXISTS (TABLE %3$s.%3$s_gate); END',
			CASE WHEN has_columns THEN '* FROM ' END, call, home)));
END $$;
COMMENT ON FUNCTION gate_creation IS 'the statements that move a routine''s body behind a gate';

-- A record of no fixed type, or a procedure's results, would not come out the same through a second call.
CREATE FUNCTION gate_creations(members regclass[], OUT creations text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	creations := ARRAY(
		SELECT snowflake_private.gate_creation(d.id)
		FROM snowflake_private.table_dependents(members, false) d JOIN pg_proc p ON (p.tableoid, p.oid) = (catalog, id)
		WHERE is_restorable AND NOT snowflake_private.is_dropped(d) AND pg_has_role(proowner, 'USAGE')
		  AND has_schema_privilege(pronamespace, 'CREATE')
		  AND (prorettype <> 'record'::regtype OR prokind = 'f' AND snowflake_private.output_count(id) > 1)
		  AND pronamespace NOT IN (SELECT w.id FROM snowflake_private.work_namespaces() w));
	RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN;
END $$;
COMMENT ON FUNCTION gate_creations IS 'the same for all routines whose bodies a swap of these tables would replace';

CREATE FUNCTION post_gates(INOUT run run, tbl regclass, creations text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF snowflake_private.tripwire_horizon(run) IS NULL THEN
		run := snowflake_private.lay_tripwire(run, tbl);
	ELSE
		PERFORM snowflake_private.perform(run, creations);
		run := snowflake_private.pull_tripwire(run);
	END IF;
END $$;
COMMENT ON FUNCTION post_gates IS 'run those, which takes two steps';

-- While writers mirror, another call is about to swap, and would only post its gates again.
CREATE FUNCTION needless_gates() RETURNS name[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		SELECT g.home FROM snowflake_private.gates() g LEFT JOIN pg_proc p ON p.oid = routine
		WHERE pg_has_role(g.owner, 'USAGE') AND pg_has_role(proowner, 'USAGE') IS NOT FALSE AND NOT EXISTS (
			SELECT FROM snowflake_private.work_namespaces() w,
				 snowflake_private.work_relation(w.home, '_lease'::text) AS lease
			WHERE CASE WHEN has_sequence_privilege(lease, 'SELECT')
					   THEN pg_sequence_last_value(lease) > 1000 * extract(epoch FROM clock_timestamp()) END));
END $$;
COMMENT ON FUNCTION needless_gates IS 'the gates that the caller can remove, and should';

-- A call may have read the routine just before, so the gate stays until the older snapshots have ended.
CREATE FUNCTION gate_step(INOUT run run, homes name[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	restorations text[];
BEGIN
	PERFORM snowflake_private.set_lock_timeout((run.wait).longest_try);
	-- A body is printed with the name of its function, which may have been changed.
	PERFORM snowflake_private.perform(run, ARRAY(
		SELECT format('ALTER FUNCTION %s RENAME TO %I;', moved::regprocedure, p.proname)
		FROM snowflake_private.gates() JOIN pg_proc p ON p.oid = routine JOIN pg_proc m ON m.oid = moved
		WHERE home = ANY (homes) AND m.proname <> p.proname));
	restorations := ARRAY(
		SELECT snowflake_private.with_body(routine, snowflake_private.as_written(pg_get_function_sqlbody(moved)))
		FROM snowflake_private.gates() WHERE home = ANY (homes) AND routine IS NOT NULL);
	PERFORM snowflake_private.perform(run, restorations);
	run := snowflake_private.await_snapshots(run, CASE WHEN restorations = '{}' THEN coalesce(
		(run.snapshots).horizon, pg_current_xact_id()::xid) ELSE pg_current_xact_id()::xid END);
	IF restorations = '{}' AND (run.snapshots).is_over THEN
		PERFORM snowflake_private.perform(run, ARRAY(
			SELECT concat('DROP FUNCTION ' || moved::regprocedure || ';',
						  format('DROP TABLE %1$s.%1$s_gate; DROP SCHEMA %1$s;', home))
			FROM snowflake_private.gates() WHERE home = ANY (homes)));
		PERFORM snowflake_private.yield_to_dumps();
		run.snapshots := NULL;
	END IF;
END $$;
COMMENT ON FUNCTION gate_step IS 'give routines their bodies back, or drop their gates';

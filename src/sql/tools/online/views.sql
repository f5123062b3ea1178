-- Materialized views, which a swap cannot fill again under its lock.
--
-- Such a view stays as it is, so that reads go on.  The old tables, views and routines that it may use are parked in
-- work schemas, one for each schema that they come from.  The next step builds the view again and swaps it like a
-- table, which may park it for further views.  Parked objects are then dropped, one by one and never with CASCADE.

CREATE FUNCTION new_parkings(objects dependent[]) RETURNS jsonb
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT jsonb_object_agg(schema, snowflake_private.new_home())
			FROM (SELECT DISTINCT (pg_identify_object(catalog, id, 0)).schema FROM unnest(objects) o
				  WHERE snowflake_private.is_dropped(o)) AS origin);
END $$;
COMMENT ON FUNCTION new_parkings IS 'names for the schemas to park these objects in, by the names of their own';

-- A parked table's rows are stale, so the function fails whatever uses them.  Locks tell what that is.  Maintenance may
-- pass, and so may a dump, which turns row security off.  A refresh passes only in a restore, which is known by its
-- setting, the table's new OID, and a view that is still empty.
CREATE FUNCTION parking_creation(tbl regclass, parkings jsonb) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT format($sql$%3$s
		CREATE FUNCTION %1$s.%1$s_stale(origin pg_catalog.regnamespace DEFAULT %2$L) RETURNS boolean
		LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $body$
		DECLARE
			is_refresh boolean;
			is_first boolean;
			is_maintenance boolean;
		BEGIN
			SELECT bool_or(relkind = 'm' AND relnamespace <> '%1$s'::regnamespace AND mode ~ '^(Access)?Exclusive'),
				   bool_or(CASE relkind WHEN 'm' THEN pg_relation_size(c.oid) = 0 END),
				   bool_or(relnamespace = '%1$s'::regnamespace)
			INTO is_refresh, is_first, is_maintenance FROM pg_locks JOIN pg_class c ON c.oid = relation
			WHERE pid = pg_backend_pid() AND mode !~ '^(AccessShare|Row)';
			IF (CASE WHEN is_refresh
				THEN current_setting('check_function_bodies')::boolean OR NOT is_first OR EXISTS (
					SELECT FROM pg_class WHERE oid = %5$s AND relnamespace::regnamespace::text ~ '^snowflake_widen_')
				ELSE is_maintenance IS NOT TRUE AND current_setting('row_security')::boolean END)
			THEN
				RAISE 'a table that this statement uses has just been widened' USING
					ERRCODE = 'object_not_in_prerequisite_state',
					DETAIL = 'A materialized view cannot be refreshed until it has been built on the new table.',
					HINT = 'Try again when snowflake_widen() has done that. If no call is running, make it again.';
			END IF;
			RETURN true;
		END $body$;
		%4$s
		GRANT EXECUTE ON FUNCTION %1$s.%1$s_stale TO PUBLIC;$sql$,
		value, key, snowflake_private.home_creation(tbl, value::name),
		snowflake_private.handing_over(tbl, value::name, ARRAY['FUNCTION %1$s.%1$s_stale']), tbl::oid)
	FROM jsonb_each_text(parkings);
END $$;
COMMENT ON FUNCTION parking_creation IS 'the statements that make those schemas';

-- Nothing but the view may notice a parked table.  The planner works out the expression of a statistics object for
-- every query of its table, whatever the role, and an insert has to pass the CHECK.
CREATE FUNCTION parking(members regclass[], own dependent[], parkings jsonb) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT format('DROP TRIGGER %I ON %s;', tgname, tgrelid::regclass) FROM pg_trigger
	WHERE tgrelid = ANY (members) AND tgparentid = 0 AND snowflake_private.is_work_name(tgname)
	UNION ALL
	SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY;', member, column_name)
	FROM unnest(members) AS member, snowflake_private.owned_sequences(member) WHERE is_identity
	UNION ALL
	SELECT CASE catalog
		WHEN 'pg_attrdef'::regclass THEN (
			SELECT format('ALTER TABLE ONLY %s ALTER COLUMN %I DROP DEFAULT;', relation, attname)
			FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE d.oid = id)
		WHEN 'pg_statistic_ext'::regclass
			THEN format('DROP STATISTICS %s;', (pg_identify_object(catalog, id, 0)).identity)
		WHEN 'pg_publication_rel'::regclass THEN (
			SELECT format('ALTER PUBLICATION %I DROP TABLE ONLY %s;', pubname, relation)
			FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE r.oid = id) END
	FROM unnest(own)
	UNION ALL
	SELECT format('ALTER TABLE %s NO INHERIT %s;', child, parent) FROM snowflake_private.outer_parents(members)
	UNION ALL
	SELECT format('ALTER TABLE %1$s.%2$I ADD CONSTRAINT %3$s CHECK (%4$s.%4$s_stale()) NOT VALID;',
				  relnamespace::regnamespace, relname, home || '_' || c.oid, home)
	FROM pg_class c, jsonb_extract_path_text(parkings, relnamespace::regnamespace::text) AS home
	WHERE c.oid = ANY (members) AND relkind <> 'm'
	  AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid AND inhparent = ANY (members))
	UNION ALL
	SELECT format('CREATE STATISTICS %2$s.%2$s_%3$s ON (%2$s.%2$s_stale()) FROM %1$s; '
				  'ALTER STATISTICS %2$s.%2$s_%3$s OWNER TO %4$s; ALTER TABLE %1$s SET SCHEMA %2$s;',
				  c.oid::regclass, parkings ->> relnamespace::regnamespace::text, c.oid,
				  (SELECT relowner::regrole FROM pg_class WHERE oid = members[1]))
	FROM pg_class c WHERE c.oid = ANY (members);
END $$;
COMMENT ON FUNCTION parking IS 'the statements that park tables which have lost their foreign keys';

-- Inside a string, a name has its quotes doubled.
CREATE FUNCTION with_live_names(INOUT printed text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	parking record;
BEGIN
	FOR parking IN SELECT home || '.' AS old, origin || '.' AS new FROM snowflake_private.parkings() LOOP
		SELECT string_agg(CASE left(m[1], 1) WHEN '"' THEN m[1]
			WHEN '''' THEN replace(m[1], parking.old, replace(parking.new, '''', ''''''))
			ELSE replace(m[1], parking.old, parking.new) END, '')
		INTO printed FROM regexp_matches(printed, $re$'[^']*'|"[^"]*"|[^'"]+$re$, 'g') m;
	END LOOP;
END $$;
COMMENT ON FUNCTION with_live_names IS 'a printed definition, with each parked object''s successor in its place';

-- The refresh runs as the view's owner, and under the settings that the caller's connection started with.
CREATE FUNCTION view_creation(view regclass, home name) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	head CONSTANT text := 'CREATE MATERIALIZED VIEW ';
	copy CONSTANT text := format('%1$s.%1$s', home);
BEGIN
	RETURN ARRAY[
		snowflake_private.home_creation(view, home),
		head || copy || snowflake_private.with_live_names(substr(snowflake_private.definition(
			('pg_class'::regclass, view::oid, view, true, 0, true)::snowflake_private.dependent),
			length(head || view) + 1)),
		(SELECT format('ALTER TABLE %s OWNER TO %s;', copy, relowner::regrole) FROM pg_class WHERE oid = view)]
		|| ARRAY(SELECT snowflake_private.with_live_names(unnest(
			snowflake_private.index_creations(view, home, '{}'::name[]))))
		|| ARRAY(SELECT format('SET LOCAL %s TO DEFAULT;', unnest('{enable_seqscan, enable_mergejoin, enable_hashjoin,
			plan_cache_mode, datestyle, intervalstyle, extra_float_digits}'::text[])))
		|| ARRAY(SELECT format('REFRESH MATERIALIZED VIEW %1$s; ANALYZE %1$s;', copy) FROM pg_class
				 WHERE oid = view AND relispopulated);
END $$;
COMMENT ON FUNCTION view_creation IS 'the statements that build a materialized view again, in a work schema';

CREATE FUNCTION build_view(run run, view regclass, home name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	detail text;
BEGIN
	PERFORM snowflake_private.perform(run, snowflake_private.view_creation(view, home));
EXCEPTION
	WHEN lock_not_available OR deadlock_detected OR internal_error THEN
		RAISE;
	WHEN OTHERS THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
		RAISE 'cannot build materialized view % again: %', view, SQLERRM USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = ltrim(detail || ' It keeps its old rows, and cannot be refreshed meanwhile.'),
			HINT = 'Mend that, or drop the view and create it anew. Then make the call again.';
END $$;
COMMENT ON FUNCTION build_view IS 'run those, and name the view in any error';

-- After any steps for a tripwire and for gates, this is one transaction, so an interruption leaves nothing of the new
-- view.
CREATE FUNCTION view_step(INOUT run run, view regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	fingerprint CONSTANT text := snowflake_private.fingerprint(view, ''::name);
	unit CONSTANT snowflake_private.unit :=
		ROW('{}'::snowflake_private.holder[], ARRAY[view], NULL::text, ARRAY[snowflake_private.new_home()], true);
	gates CONSTANT text[] := snowflake_private.gate_creations(unit.members);
	plan snowflake_private.swap_plan;
BEGIN
	run := snowflake_private.await_dumps(run);
	IF gates <> '{}' OR EXISTS (
		SELECT FROM snowflake_private.table_dependents(unit.members, false) d WHERE snowflake_private.is_kept(d))
	THEN
		run := snowflake_private.await_tripwire(run, view);
	END IF;
	IF run.rest IS NOT NULL THEN
		RETURN;
	ELSIF gates <> '{}' THEN
		run := snowflake_private.post_gates(run, view, gates);
		RETURN;
	END IF;
	RAISE NOTICE 'widening %: refreshing', view;
	PERFORM snowflake_private.build_view(run, view, unit.homes[1]);
	WHILE snowflake_private.fingerprint(view, ''::name) = fingerprint LOOP
		run := snowflake_private.count_progress(snowflake_private.await_dumps(run));
		BEGIN
			PERFORM snowflake_private.show_status((run.tally).figures[7:]);
			PERFORM pg_sleep_for(run.rest);
			IF run.awaited <> '{}' THEN
				RAISE SQLSTATE 'SF000';		-- takes those processes out of the status again
			END IF;
			run.wait.is_granted := NULL;
			PERFORM snowflake_private.set_lock_timeout((run.wait).longest_try);
			plan := snowflake_private.plan_swap(unit);
			run := snowflake_private.lock_for_step(run, plan.locks);
			IF NOT (run.wait).is_granted OR snowflake_private.fingerprint(view, ''::name) <> fingerprint THEN
				RAISE lock_not_available;
			END IF;
			run := snowflake_private.swap(run, unit, plan);
			PERFORM snowflake_private.perform(run, ARRAY[format('DROP SCHEMA %s;', unit.homes[1])]);
			run := snowflake_private.pull_tripwire(run);
			RETURN;
		EXCEPTION
			WHEN SQLSTATE 'SF000' THEN
				NULL;
			WHEN lock_not_available OR deadlock_detected THEN
				run.wait := snowflake_private.give_way(run.wait);
		END;
	END LOOP;
	RAISE lock_not_available;		-- the view has been altered or dropped, so the step starts over
END $$;
COMMENT ON FUNCTION view_step IS 'build a materialized view again on the new tables, and swap it';

CREATE FUNCTION drops(run run, statement text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM snowflake_private.perform(run, ARRAY[statement]);
	RETURN true;
EXCEPTION WHEN dependent_objects_still_exist OR undefined_table OR insufficient_privilege THEN
	RETURN false;
END $$;
COMMENT ON FUNCTION drops IS 'try to drop an object, and say whether it could go';

CREATE FUNCTION unpark_step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF EXISTS (SELECT FROM snowflake_private.parkings() WHERE pg_has_role(owner, 'USAGE')) THEN
		run := snowflake_private.await_dumps(run);
	END IF;
	IF run.awaited <> '{}' THEN
		RETURN;
	END IF;

	SELECT bool_or(snowflake_private.drops(run, statement)) IS NOT TRUE INTO run.has_unparked FROM (
		SELECT CASE WHEN objid = routine
					THEN format('DROP FUNCTION %s; DROP SCHEMA %s;', identity, home)
					ELSE format('DROP %s %s;', upper(noun COLLATE "C"), identity) END AS statement
		FROM snowflake_private.work_functions('_stale'::text)
			 JOIN pg_depend ON (refclassid, refobjid) = ('pg_namespace'::regclass, id),
			 snowflake_private.identify(classid::regclass, objid, 0)
		WHERE pg_has_role(owner, 'USAGE') AND classid = ANY ('{pg_class,pg_proc}'::regclass[])
		  AND (pg_identify_object(classid, objid, 0)).schema = home
		ORDER BY objid DESC) AS parked;
	PERFORM snowflake_private.yield_to_dumps() WHERE NOT run.has_unparked;
END $$;
COMMENT ON FUNCTION unpark_step IS 'drop the parked objects that nothing uses any more';

-- Putting a unit's copies in the places of its tables, in one transaction.

-- A foreign key's text names the table at its other end, and that table's columns.
CREATE FUNCTION swap_version(members regclass[], objects oid[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN concat(snowflake_private.catalog_versions(objects), snowflake_private.layout(members), ARRAY(
		SELECT concat(xmin, conrelid::regclass, CASE conparentid WHEN 0 THEN pg_get_constraintdef(oid) END)
		FROM pg_constraint
		WHERE contype = 'f' AND oid = ANY (ARRAY(
			SELECT objid FROM pg_depend
			WHERE (refclassid, classid) = ('pg_class'::regclass, 'pg_constraint'::regclass)
			  AND refobjid = ANY (members)))
		ORDER BY oid));
END $$;
COMMENT ON FUNCTION swap_version IS 'a text that changes when the statements of a unit''s swap would';

-- The copies are locked too, which ends their autovacuum.  So is a parent that stays, since a query of it would pass
-- over a child that is dropped while it waits.
CREATE FUNCTION plan_swap(unit unit, OUT plan swap_plan)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	own CONSTANT snowflake_private.dependent[] :=
		ARRAY(SELECT DISTINCT snowflake_private.belongings(unnest(unit.members)));
	users CONSTANT snowflake_private.dependent[] :=
		ARRAY(SELECT snowflake_private.table_dependents(unit.members, false));
	dependents CONSTANT snowflake_private.dependent[] :=
		ARRAY(SELECT d FROM unnest(users) d WHERE NOT snowflake_private.is_kept(d));
	parents CONSTANT regclass[] := ARRAY(SELECT DISTINCT parent FROM snowflake_private.outer_parents(unit.members));
	sequences CONSTANT regclass[] :=
		ARRAY(SELECT (snowflake_private.owned_sequences(unnest(unit.members))).sequence);
	routines CONSTANT oid[] := ARRAY(SELECT snowflake_private.stale_routines(unit.holders, dependents || ARRAY(
		SELECT o FROM unnest(own) o WHERE id = unit.members[1])));
	parkings CONSTANT jsonb := CASE WHEN users = dependents THEN '{}'
									ELSE snowflake_private.new_parkings(own || dependents) END;
BEGIN
	plan.objects := routines || (unit.members || parents || sequences)::oid[]
					|| ARRAY(SELECT coalesce(relation::oid, id) FROM unnest(dependents)
							 UNION SELECT unnest(hidden || confrelid::regclass)
								   FROM unnest(own) JOIN pg_constraint k ON (k.tableoid, k.oid) = (catalog, id),
										snowflake_private.hidden_tables(id) AS hidden WHERE hidden IS NOT NULL);
	plan.version := snowflake_private.swap_version(unit.members, plan.objects);
	plan.dropped := ARRAY(SELECT id FROM unnest(own || dependents) WHERE is_relation OR relation IS NULL);
	plan.copies := ARRAY(SELECT snowflake_private.work_relation(unnest(unit.homes), ''::text));

	plan.locks := ARRAY(SELECT (first, 'ACCESS EXCLUSIVE')::snowflake_private.lock FROM unnest(ARRAY(
			SELECT gate FROM snowflake_private.gates() WHERE moved IN (SELECT id FROM unnest(dependents))) || parents
			) AS first)
		|| snowflake_private.change_locks(unit.members, dependents,
			ARRAY(SELECT id FROM unnest(own) WHERE catalog = 'pg_constraint'::regclass), sequences || plan.copies);
	plan.descriptions := snowflake_private.describe_unit(unit);
	plan.statements := ARRAY(
		SELECT snowflake_private.parking_creation(unit.members[1], parkings)
		UNION ALL
		SELECT statement FROM snowflake_private.statement_lines(
			'{}'::snowflake_private.holder[], dependents, routines,
			ARRAY(SELECT (NULL, NULL, s, NULL, NULL)::snowflake_private.plan_line
				  FROM unnest(snowflake_private.exchange(unit, own, parkings)) AS s), parkings));
END $$;
COMMENT ON FUNCTION plan_swap IS 'what a unit''s swap has to lock and run';

-- The locks are held.  The comparison is the last line of defence: an error undoes the swap, and keeps the work.
CREATE FUNCTION swap(INOUT run run, unit unit, plan swap_plan)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	watch CONSTANT refcursor := snowflake_private.watch_privileges(plan.dropped);
	readers CONSTANT record := snowflake_private.serializable_readers(unit.members);
	statements text[] := plan.statements;
	identity regclass;
	setting text;
	differences text;
BEGIN
	IF readers.one_is_running OR plan.version <> snowflake_private.swap_version(unit.members, plan.objects) THEN
		RAISE lock_not_available;
	END IF;
	FOR identity IN
		SELECT sequence FROM unnest(unit.members) AS tbl, snowflake_private.owned_sequences(tbl) WHERE is_identity
	LOOP
		EXECUTE format('SELECT format($1, $2, last_value, is_called) FROM %s', identity)
		INTO setting USING 'SELECT pg_catalog.setval(%L, %L, %L);'::text, identity;
		statements := statements || setting;
	END LOOP;
	PERFORM snowflake_private.perform(run, statements);
	run := snowflake_private.post_guard(run, plan.copies, readers.there_were);

	SELECT string_agg(snowflake_private.differences(value, after), E'\n') INTO differences
	FROM jsonb_each(plan.descriptions), CAST(key AS integer) AS place, snowflake_private.describe_table(
		plan.copies[place], snowflake_private.widened_columns(unit.holders, unit.members[place])) AS after;
	IF differences IS NOT NULL THEN
		RAISE 'cannot widen table % online, since its copy would differ from it', plan.copies[1] USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = left(differences, 4000),
			HINT = 'The table is as it was. Remove what differs and call again, or pass online => false.';
	ELSIF snowflake_private.privileges_have_changed(watch) THEN
		RAISE lock_not_available;
	END IF;
	PERFORM snowflake_private.yield_to_dumps();
	run.spent := run.spent || unit.homes;
	run.unanalyzed := run.unanalyzed || plan.copies;
	run.has_unparked := false;
END $$;
COMMENT ON FUNCTION swap IS 'replace a unit''s tables with their copies, or fail with 55P03 if the plan is out of date';

-- The plan's version is read before the copies are checked, so it also tells of any change that would spoil one.
-- The tries for the locks may take as long as the planning did.
CREATE FUNCTION try_swap(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	many_statements CONSTANT integer := 100;
	began_at CONSTANT timestamptz := clock_timestamp();
	unit CONSTANT snowflake_private.unit := run.unit;
	plan snowflake_private.swap_plan;
	gates text[];
	is_sound boolean;
	seen pg_snapshot;
BEGIN
	PERFORM snowflake_private.set_lock_timeout((run.wait).longest_try);
	gates := snowflake_private.gate_creations(unit.members);
	IF snowflake_private.running_dumps() <> '{}' THEN
		run.snapshots := NULL;
		RETURN;
	ELSIF gates <> '{}' THEN
		run := snowflake_private.post_gates(run, unit.members[1], gates);
		RETURN;
	END IF;

	BEGIN
		is_sound := NOT snowflake_private.is_blocked(unit.holders, (run.request).path);
		IF is_sound THEN
			plan := snowflake_private.plan_swap(unit);
			SELECT bool_and(snowflake_private.definition_is_unchanged(member, home)) INTO is_sound
			FROM unnest(unit.members, unit.homes) AS m (member, home);
		END IF;
		RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
	EXCEPTION WHEN SQLSTATE 'SF000' THEN
		NULL;
	END;

	IF snowflake_private.layout(unit.members) <> unit.layout THEN
		RETURN;
	ELSIF NOT is_sound THEN
		run := snowflake_private.plan_again(run);
		RETURN;
	END IF;
	PERFORM snowflake_private.yield_to_dumps();
	seen := pg_current_snapshot();
	IF (snowflake_private.read_backlog(unit.homes, 1)).changes > 0 THEN
		RETURN;
	END IF;

	PERFORM snowflake_private.renew_lease(unit.homes);
	-- Each statement of the swap is checked against every plan that this connection keeps.
	IF cardinality(plan.statements) > many_statements THEN
		DISCARD PLANS;
	END IF;
	run.wait := snowflake_private.acquire_locks(
		run.wait, plan.locks, greatest(interval '200ms', clock_timestamp() - began_at));
	IF NOT (run.wait).is_granted OR snowflake_private.has_changes_since(unit.homes, seen) THEN
		RETURN;
	END IF;
	run := snowflake_private.swap(run, unit, plan);
	RAISE NOTICE 'widening %: swapped', plan.copies[1];

	run.request.tables := (
		SELECT coalesce(array_agg(coalesce(plan.copies[array_position(unit.members, tbl)], tbl)), (run.request).tables)
		FROM unnest((run.request).tables) AS tbl);
	run := snowflake_private.next_unit(
		snowflake_private.credit(run, unit.members, 1::double precision, 1::double precision, true));
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
	run.wait := snowflake_private.give_way(run.wait);
END $$;
COMMENT ON FUNCTION try_swap IS 'swap a unit whose copies show every snapshot the same rows';

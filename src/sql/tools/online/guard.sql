-- Two things that a transaction knows go with the old table, so a trigger guards those that began before the swap.  It
-- is removed when they have ended.
--
-- SERIALIZABLE remembers reads in locks on the table.  Without those, a transaction could write what another has read,
-- with no conflict.  So the guard fails it.
--
-- SET CONSTRAINTS remembers a name as the triggers that it stood for.  Nothing tells which ones a transaction had
-- deferred, so the guard defers all that were made again.  They are checked at its commit.

CREATE FUNCTION serializable_readers(tables regclass[], OUT there_were boolean, OUT one_is_running boolean)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	WITH held AS MATERIALIZED (SELECT mode, database, relation, virtualtransaction, virtualxid FROM pg_locks)
	SELECT count(*) > 0, count(*) FILTER (WHERE virtualtransaction IN (SELECT virtualxid FROM held)) > 0
	INTO there_were, one_is_running
	FROM held
	WHERE mode = 'SIReadLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
	  AND relation = ANY (tables::oid[] || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = ANY (tables)));
END $$;
COMMENT ON FUNCTION serializable_readers IS 'whether SERIALIZABLE still keeps track of reads of these tables';

-- A transaction at SERIALIZABLE is older than the swap if its snapshot does not show the trigger.  Others are if they
-- began within the lease, which the call ends once the swap has committed.  Neither holds in a restored dump.
--
-- The trigger fires only for the table that a statement names.  So all further tables get it too, with a second
-- argument: the other members, the parents above them, and the tables that a foreign key links them to.
CREATE FUNCTION guard_creation(tables regclass[], home name, had_serializable_readers boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	creation CONSTANT text :=
		'CREATE TRIGGER %1$s BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %2$s EXECUTE FUNCTION %1$s.%1$s(%3$s);';
	names text[];
	neighbours oid[];
BEGIN
	SELECT array_agg(DISTINCT format('%s.%I', connamespace::regnamespace, conname)) FILTER (WHERE conparentid = 0),
		   array_agg(DISTINCT other) FILTER (WHERE other <> ALL (tables))
	INTO names, neighbours
	FROM pg_constraint, unnest(ARRAY[conrelid, confrelid]) AS other
	WHERE oid = ANY (ARRAY(SELECT tgconstraint FROM pg_trigger WHERE tgrelid = ANY (tables)
						   UNION ALL SELECT oid FROM pg_constraint WHERE conrelid = ANY (tables)))
	  AND condeferrable AND NOT condeferred;
	IF names IS NULL AND NOT had_serializable_readers THEN
		RETURN NULL;
	END IF;

	RETURN concat(
		snowflake_private.home_creation(tables[1], home),
		format('%2$s %1$s.%1$s_lease; %2$s %1$s.%1$s_progress;',
			   home, (snowflake_private.work_commands(tables[1])).create_sequence),
		snowflake_private.trigger_function(home, format($sql$
			DECLARE
				deferrable_name text;
			BEGIN
				IF TG_ARGV[0]::boolean AND current_setting('transaction_isolation') = 'serializable'
					AND NOT EXISTS (SELECT FROM pg_trigger WHERE (tgrelid, tgname) = (TG_RELID, TG_NAME))
				THEN
					RAISE 'could not serialize access, since table %% was widened meanwhile', TG_RELID::regclass USING
						ERRCODE = 'serialization_failure', HINT = 'The transaction might succeed if retried.';
				ELSIF %s THEN
					FOREACH deferrable_name IN ARRAY %L::text[] LOOP
						BEGIN
							EXECUTE format('SET CONSTRAINTS %%s DEFERRED', deferrable_name);
						EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN
							NULL;		-- it has been dropped or renamed
						END;
					END LOOP;
				END IF;
			END;$sql$, snowflake_private.lease_condition(home, 'now()'::text), coalesce(names, '{}'))),
		snowflake_private.handing_over(tables[1], home, ARRAY[
			'FUNCTION %1$s.%1$s()', 'SEQUENCE %1$s.%1$s_lease', 'SEQUENCE %1$s.%1$s_progress']),
		format('GRANT SELECT ON %1$s.%1$s_progress TO PUBLIC;', home), (
		WITH RECURSIVE guarded (id, is_swapped) AS (
			SELECT unnest(tables)::oid, true
			UNION SELECT unnest(neighbours), false
			UNION SELECT inhparent, is_swapped FROM guarded JOIN pg_inherits ON inhrelid = id)
		SELECT string_agg(concat(
			format(creation, home, oid::regclass, concat(
				(had_serializable_readers AND is_swapped)::text, CASE WHEN oid <> tables[1] THEN ', linked' END)),
			CASE WHEN is_swapped AND pg_has_role(relowner, 'USAGE')
				 THEN format('ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %s;', oid::regclass, home) END), ' ')
		FROM (SELECT id, bool_or(is_swapped) AS is_swapped FROM guarded GROUP BY id) AS g JOIN pg_class ON oid = id
		WHERE has_table_privilege(oid, 'TRIGGER') AND has_schema_privilege(relnamespace, 'USAGE')
		  AND relnamespace NOT IN (SELECT w.id FROM snowflake_private.work_namespaces() w)));
END $$;
COMMENT ON FUNCTION guard_creation IS 'the statements that make a guard in a work schema, if one is needed';

CREATE FUNCTION post_guard(INOUT run run, tables regclass[], had_serializable_readers boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	home CONSTANT name := snowflake_private.new_home();
	creation CONSTANT text := snowflake_private.guard_creation(tables, home, had_serializable_readers);
BEGIN
	IF creation IS NOT NULL THEN
		PERFORM snowflake_private.perform(run, ARRAY[creation]);
		PERFORM snowflake_private.renew_lease(ARRAY[home]);
		PERFORM snowflake_private.record_phase(ARRAY[home], 'waiting'::text, 1::double precision);
		run.guard := home;
	END IF;
END $$;
COMMENT ON FUNCTION post_guard IS 'guard tables that this transaction has swapped, if they need it';

-- The trigger that logs has no argument.
CREATE FUNCTION guarded_since(tbl regclass) RETURNS xid
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT xmin FROM pg_trigger
			WHERE tgrelid = tbl AND snowflake_private.is_work_name(tgname) AND tgnargs > 0
			ORDER BY age(xmin) LIMIT 1);
END $$;
COMMENT ON FUNCTION guarded_since IS 'the transaction that put a guard on a table, or NULL';

CREATE FUNCTION await_guard(INOUT run run, tbl regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	swap CONSTANT xid := snowflake_private.guarded_since(tbl);
BEGIN
	IF swap IS NULL THEN
		run.snapshots := NULL;
	ELSE
		run := snowflake_private.await_snapshots(run, swap, true);
	END IF;
END $$;
COMMENT ON FUNCTION await_guard IS 'look whether a table''s guard, if it has one, has done its job';

-- How transactions that began before a swap come to see the right rows after it.
--
-- A replayed row carries the widening's transaction ID, so an older snapshot misses it.  Shortly before the swap, the
-- writers therefore mirror their changes into the copy themselves, as they commit.  From the last replay on, every
-- snapshot then sees the same rows in the table and in the copy.  A writer that cannot mirror commits all the same, and
-- leaves its changes pending.  The swap then needs another replay, and has to wait again for older snapshots.
--
-- The mirror works only while a call renews its lease, so it ends with that call, however that ends.

CREATE FUNCTION set_lease(home name, duration interval) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM setval(lease, floor(extract(epoch FROM clock_timestamp() + duration))::bigint)
	FROM snowflake_private.work_relation(home, '_lease'::text) AS lease
	WHERE has_sequence_privilege(lease, 'UPDATE');
END $$;
COMMENT ON FUNCTION set_lease IS 'have the writers mirror for this long from now, even if the transaction fails';

CREATE FUNCTION lease_condition(home name) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format('(SELECT last_value > date_part(''epoch'', clock_timestamp()) FROM %1$s.%1$s_lease)', home);
END $$;
COMMENT ON FUNCTION lease_condition IS 'an expression that is true while the writers are to mirror';

-- The copy's CHECKs, indexes and generated columns may call functions, which the mirror runs with the owner's rights.
-- A name in them could lead to an object of the writer's: a temporary one, or a type that PL/pgSQL has remembered from
-- an earlier call.  An old snapshot would not show an object that was made just now.
CREATE FUNCTION distrust_condition(copy regclass, path name[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF NOT EXISTS (
		SELECT FROM (SELECT nullif(concat(indexprs, indpred), '') FROM pg_index WHERE indrelid = copy
					 UNION ALL SELECT conbin::text FROM pg_constraint WHERE conrelid = copy
					 UNION ALL SELECT adbin::text FROM pg_attrdef WHERE adrelid = copy) AS expression (tree)
		WHERE (snowflake_private.expression_uses(tree)).user_code IS NOT NULL)
	THEN
		RETURN 'false';
	END IF;

	RETURN format($sql$NOT pg_has_role(session_user, current_user, 'USAGE') AND EXISTS (
		SELECT FROM pg_roles r
		WHERE pg_has_role(session_user, r.oid, 'MEMBER') AND (
			EXISTS (SELECT FROM pg_shdepend
					WHERE (refclassid, refobjid, deptype) = ('pg_authid'::regclass, r.oid, 'o')
					  AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
					  AND classid = ANY ('{pg_class,pg_type,pg_proc,pg_operator}'::regclass[]))
			OR current_setting('transaction_isolation') NOT LIKE 'read%%' AND (
				has_database_privilege(r.oid, current_database(), 'CREATE') OR EXISTS (
					SELECT FROM pg_namespace n WHERE nspname <> ALL (%L) AND n.oid <> pg_my_temp_schema()
												 AND has_schema_privilege(r.oid, n.oid, 'CREATE')))))$sql$, path);
END $$;
COMMENT ON FUNCTION distrust_condition IS 'an expression that is true if a writer could gain rights through the mirror';

-- The trigger fires for each entry, and the first takes those that follow it too.  An UPDATE has to stay one, or READ
-- COMMITTED would skip the row.  So each row's changes are chained, from its first place to its last.
--
-- A replay locks the job, and a writer waits briefly for it.  One whose snapshot is older than that replay cannot
-- change the replayed rows.  If that has kept the swap from coming, the mirror insists, and such a writer gets 40001.
-- SERIALIZABLE's own errors always pass.
CREATE FUNCTION mirror_body(tbl regclass, home name, path name[], insists boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format($sql$
DECLARE
	level CONSTANT text := current_setting('transaction_isolation');
	may_fail CONSTANT boolean := level = 'serializable' OR level = 'repeatable read' AND %2$L;
	old_places tid[];
	new_places tid[];
BEGIN
	IF NOT EXISTS (SELECT FROM %1$s.%1$s_pending WHERE ctid = NEW.ctid) OR NOT %3$s
		OR current_setting('transaction_read_only')::boolean
	THEN
		RETURN NULL;
	END IF;

	BEGIN
		LOCK TABLE %1$s.%1$s_job IN ROW EXCLUSIVE MODE;
		IF to_regclass(%4$L) IS DISTINCT FROM %5$L::oid THEN
			RAISE 'the table has been renamed';
		ELSIF %6$s THEN
			RAISE 'role %% has or could make objects of its own, which the table''s functions might use', session_user;
		END IF;

		WITH RECURSIVE own AS (
			DELETE FROM %1$s.%1$s_pending WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM %1$s.%1$s_pending WHERE xid = NEW.xid AND logged_at >= NEW.logged_at
				ORDER BY logged_at LIMIT 100000))
			RETURNING *),
		links AS MATERIALIZED (
			SELECT jsonb_object_agg(old_place, new_place) FILTER (WHERE old_place IS NOT NULL) AS successors,
				   jsonb_object_agg(new_place, true) FILTER (WHERE new_place IS NOT NULL) AS reached
			FROM own),
		chain AS (
			SELECT logged_at, old_place, new_place FROM own
			WHERE ((SELECT reached FROM links) ? old_place::text) IS NOT TRUE
			UNION
			SELECT logged_at, old_place, ((SELECT successors FROM links) ->> new_place::text)::tid FROM chain
			WHERE (SELECT successors FROM links) ? new_place::text)
		SELECT array_agg(old_place), array_agg(new_place) INTO old_places, new_places
		FROM (SELECT * FROM chain
			  WHERE ((SELECT successors FROM links) ? new_place::text) IS NOT TRUE
				AND coalesce(old_place, new_place) IS NOT NULL
			  ORDER BY logged_at) AS whole;

		%7$s
		PERFORM set_config('search_path', %8$L, true);
		WITH move AS MATERIALIZED (
			SELECT (SELECT c.ctid FROM %1$s.%1$s c WHERE c.%1$s OPERATOR(pg_catalog.=) p.old_place) AS target, p.*
			FROM ROWS FROM (pg_catalog.unnest(old_places), pg_catalog.unnest(new_places)) AS p (old_place, new_place)),
		%9$s
		IF FOUND AND may_fail THEN
			PERFORM FROM %1$s.%1$s_job FOR SHARE;		-- fails if a replay has come since the snapshot
		END IF;
	EXCEPTION WHEN OTHERS THEN
		IF SQLSTATE = '40001' AND may_fail THEN
			RAISE;
		END IF;
		UPDATE %1$s.%1$s_pending SET xid = NULL, failure = SQLERRM WHERE xid = NEW.xid AND logged_at >= NEW.logged_at;
	END;
	RETURN NULL;
END$sql$,
		home, insists, snowflake_private.lease_condition(home), tbl, tbl::oid,
		snowflake_private.distrust_condition(snowflake_private.work_relation(home, ''::text), path),
		(SELECT 'SET CONSTRAINTS ' || string_agg(format('%s.%I', home, conname), ', ') || ' IMMEDIATE;'
		 FROM pg_constraint WHERE conrelid = snowflake_private.work_relation(home, ''::text) AND condeferrable),
		(SELECT concat(string_agg(quote_ident(schema) || ', ', ''), 'pg_temp') FROM unnest(path) AS schema
		 WHERE NOT starts_with(schema, 'pg_temp_')),
		snowflake_private.moving(tbl, home, 'true'::text));
END $$;
COMMENT ON FUNCTION mirror_body IS 'the code with which a writer applies its own changes to the copy';

-- The settings leave a writer no say in what the code means, or in how long it takes.
CREATE FUNCTION mirror_creation(tbl regclass, home name, path name[], insists boolean) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN NEXT format($sql$
		CREATE OR REPLACE FUNCTION %1$s.%1$s_mirror() RETURNS pg_catalog.trigger LANGUAGE plpgsql SECURITY DEFINER
			SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' SET row_security = off
			SET client_min_messages = error SET standard_conforming_strings = on SET transform_null_equals = off
			SET plan_cache_mode = force_generic_plan SET jit = off
			SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off
			SET enable_indexscan = on SET enable_tidscan = on SET enable_nestloop = on
			AS %2$L;$sql$, home, snowflake_private.mirror_body(tbl, home, path, insists));
	RETURN NEXT snowflake_private.trigger_function(home, format($sql$
		IF %2$s THEN
			INSERT INTO %1$s.%1$s_pending VALUES (pg_current_xact_id(), OLD.ctid, NEW.ctid, clock_timestamp());
		ELSE
			%3$s
		END IF;$sql$, home, snowflake_private.lease_condition(home), snowflake_private.logging(home)));
	RETURN QUERY
	SELECT format($sql$
		CREATE CONSTRAINT TRIGGER %1$s AFTER INSERT ON %1$s.%1$s_pending INITIALLY DEFERRED
			FOR EACH ROW WHEN (NEW.xid IS NOT NULL) EXECUTE FUNCTION %1$s.%1$s_mirror();
		ALTER TABLE %1$s.%1$s_pending ENABLE ALWAYS TRIGGER %1$s;
		%2$s$sql$, home, snowflake_private.handing_over(tbl, ARRAY[format('FUNCTION %1$s.%1$s_mirror()', home)]))
	WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = snowflake_private.work_relation(home, '_pending'::text));
END $$;
COMMENT ON FUNCTION mirror_creation IS 'the statements that have the writers mirror whenever there is a lease';

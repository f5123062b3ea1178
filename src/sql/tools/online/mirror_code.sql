-- The code that writers run while they mirror, as mirror.sql describes.  It runs with the rights of the table's owner.

-- The copy's CHECKs, indexes, domains, generated columns and partition keys may call functions, as the owner.
-- A name in them could lead to an object of the writer's: a temporary one, or a type that PL/pgSQL has remembered from
-- an earlier call.  An old snapshot would not show an object that was made just now.
CREATE FUNCTION distrust_condition(tbl regclass, home name, path name[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copy CONSTANT regclass := snowflake_private.work_relation(home, ''::text);
BEGIN
	IF NOT EXISTS (SELECT FROM snowflake_private.unique_columns(tbl, home) WHERE is_domain)
		AND NOT EXISTS (SELECT FROM snowflake_private.row_expressions(copy) WHERE user_code IS NOT NULL)
		AND snowflake_private.partitioning_code(tbl) IS NULL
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

-- DDL may have changed the columns since this was written.  A deferred trigger cannot fire in a restricted operation,
-- such as the refresh of a materialized view.  PREPARE is refused there too, and has no other effect.
-- Every name is quoted, since quote_ident() does not know PL/pgSQL's reserved words.
CREATE FUNCTION leased_logging(tbl regclass, home name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format($sql$
	IF NOT %2$s THEN
		%3$s
		RETURN NULL;
	END IF;

	DECLARE
		entry %1$s.%1$s_pending;
	BEGIN
		entry.xid := pg_current_xact_id();
		entry.old_place := OLD.ctid;
		entry.new_place := NEW.ctid;
		entry.logged_at := clock_timestamp();
		BEGIN
			%4$s
			PREPARE %1$s AS SELECT;
			DEALLOCATE %1$s;
		EXCEPTION
			WHEN insufficient_privilege THEN entry.xid := NULL;
			WHEN OTHERS THEN NULL;
		END;
		INSERT INTO %1$s.%1$s_pending VALUES (entry.*);
	END;$sql$, home, snowflake_private.lease_condition(home), snowflake_private.logging(home),
		(SELECT string_agg(format('entry.%s := NEW.%s;', field, '"' || replace(column_name, '"', '""') || '"'), ' ')
		 FROM snowflake_private.unique_columns(tbl, home)));
END $$;
COMMENT ON FUNCTION leased_logging IS 'the code that logs a change, or while there is a lease leaves it for the mirror';

-- An UPDATE has to stay one, or READ COMMITTED would skip the row.  So each row's changes are chained, from its first
-- place to its last.  This takes the entry that has fired and those that follow it, and sets mirror_body()'s variables.
CREATE FUNCTION chaining(home name) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format($sql$
		WITH RECURSIVE own AS (
			DELETE FROM %1$s.%1$s_pending p WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM %1$s.%1$s_pending WHERE xid = NEW.xid AND logged_at >= NEW.logged_at
				ORDER BY logged_at LIMIT 100000))
			RETURNING logged_at, old_place, new_place, p AS entry),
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
		SELECT array_agg(old_place), array_agg(new_place),
			   ARRAY(SELECT entry FROM own WHERE is_stepwise ORDER BY logged_at),
			   (SELECT jsonb_object_agg(place, old_place) FROM chain, unnest(ARRAY[old_place, new_place]) AS place
				WHERE is_stepwise AND place IS NOT NULL)
		INTO old_places, new_places, steps, first_places
		FROM (SELECT * FROM chain
			  WHERE ((SELECT successors FROM links) ? new_place::text) IS NOT TRUE
				AND (new_place IS NOT NULL OR old_place IS NOT NULL AND NOT is_stepwise)
			  ORDER BY logged_at) AS whole;$sql$, home);
END $$;
COMMENT ON FUNCTION chaining IS 'the code that turns a transaction''s pending changes into moves';

-- Moves alone violate a unique index if two rows have traded values, by way of a third.  The unique values then go
-- through each step that they took in the table, deletes included.  This runs under the call's search_path.
CREATE FUNCTION stepping(tbl regclass, home name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format($sql$
		FOREACH step IN ARRAY steps LOOP
			first_place := first_places OPERATOR(pg_catalog.->>) step.old_place::pg_catalog.text;
			CONTINUE WHEN first_place IS NULL;
			IF step.new_place IS NULL THEN
				DELETE FROM %1$s.%1$s c WHERE c.snowflake_widen_place OPERATOR(pg_catalog.=) first_place
				RETURNING c.snowflake_widen_place INTO STRICT first_place;
			ELSE
				UPDATE %1$s.%1$s c SET snowflake_widen_place = c.snowflake_widen_place%2$s
				WHERE c.snowflake_widen_place OPERATOR(pg_catalog.=) first_place;
			END IF;
		END LOOP;$sql$, home,
		(SELECT string_agg(format(', %I = step.%s', column_name, field), '')
		 FROM snowflake_private.unique_columns(tbl, home)));
END $$;
COMMENT ON FUNCTION stepping IS 'the code that prepares for moves which would violate a constraint';

-- The trigger fires for each entry, and finds most of them taken by the first.
--
-- A replay locks the job, and a writer waits briefly for it.  One whose snapshot is older than that replay cannot
-- change the replayed rows.  If that has kept the swap from coming, the mirror insists, and such a writer gets 40001.
-- SERIALIZABLE's own errors always pass.  Constraints are made immediate, so that their errors are caught here.
CREATE FUNCTION mirror_body(tbl regclass, home name, path name[], insists boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copy CONSTANT regclass := snowflake_private.work_relation(home, ''::text);
BEGIN
	RETURN format($sql$
#variable_conflict use_variable
DECLARE
	level CONSTANT text := current_setting('transaction_isolation');
	may_fail CONSTANT boolean := level = 'serializable' OR level = 'repeatable read' AND %2$L;
	is_stepwise boolean;
	old_places tid[];
	new_places tid[];
	first_places jsonb;
	first_place tid;
	steps %1$s.%1$s_pending[];
	step %1$s.%1$s_pending;
BEGIN
	IF NOT EXISTS (SELECT FROM %1$s.%1$s_pending WHERE ctid = NEW.ctid) OR NOT %3$s
		OR current_setting('transaction_read_only')::boolean
	THEN
		RETURN NULL;
	END IF;

	FOREACH is_stepwise IN ARRAY ARRAY[false, true] LOOP
		BEGIN
			LOCK TABLE %1$s.%1$s_job IN ROW EXCLUSIVE MODE;
			IF to_regclass(%4$L) IS DISTINCT FROM %5$L::oid THEN
				RAISE 'the table has been renamed';
			ELSIF %6$s THEN
				RAISE 'role %% has or could make objects of its own, which the table''s functions might use',
					session_user;
			END IF;
			%7$s
			%8$s
			PERFORM set_config('search_path', %9$L, true);
			%10$s
			WITH move AS MATERIALIZED (
				SELECT (SELECT c.ctid FROM %1$s.%1$s c
						WHERE c.snowflake_widen_place OPERATOR(pg_catalog.=) p.old_place) AS target, p.*
				FROM ROWS FROM (pg_catalog.unnest(old_places), pg_catalog.unnest(new_places)) p (old_place, new_place)),
			%11$s
			IF FOUND AND may_fail THEN
				PERFORM FROM %1$s.%1$s_job FOR SHARE;		-- fails if a replay has come since the snapshot
			END IF;
		EXCEPTION WHEN OTHERS THEN
			IF SQLSTATE = '40001' AND may_fail THEN
				RAISE;
			END IF;
			CONTINUE WHEN SQLSTATE IN ('23505', '23P01') AND NOT is_stepwise;
			UPDATE %1$s.%1$s_pending SET xid = NULL, failure = SQLERRM
			WHERE xid = NEW.xid AND logged_at >= NEW.logged_at;
		END;
		RETURN NULL;
	END LOOP;
END$sql$,
		home, insists, snowflake_private.lease_condition(home), tbl, tbl::oid,
		snowflake_private.distrust_condition(tbl, home, path), snowflake_private.chaining(home),
		(SELECT 'SET CONSTRAINTS ' || string_agg(format('%s.%I', home, conname), ', ') || ' IMMEDIATE;'
		 FROM pg_constraint WHERE conrelid = copy AND condeferrable),
		snowflake_private.safe_path(path), snowflake_private.stepping(tbl, home),
		snowflake_private.moving(tbl, home, 'true'::text));
END $$;
COMMENT ON FUNCTION mirror_body IS 'the code with which a writer applies its own changes to the copy';

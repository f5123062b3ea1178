-- Getting an online widening's locks from an application that does not stop.
--
-- Whoever waits for a lock holds up all who come after.  So a try gives up soon, with 55P03, which run.sql catches.
--
-- Nothing here waits for a table that it has locked already.  A transaction that had read the table, and then came to
-- write, would be failed at once for a deadlock.

-- It ends well before an application's transaction would look for a deadlock, and so be the one to fail.
CREATE FUNCTION patience_ms(tries integer) RETURNS integer
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN least(20 * 1.03 ^ tries, extract(epoch FROM current_setting('deadlock_timeout')::interval) * 500,
				 nullif(extract(epoch FROM current_setting('lock_timeout')::interval) * 1000, 0));
END $$;
COMMENT ON FUNCTION patience_ms IS 'how long the next try may hold up the application';

-- A table that the caller may not lock is left to the DDL.
CREATE FUNCTION table_locks(tables regclass[], mode text) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(SELECT format('LOCK TABLE %s IN %s MODE', id, mode) FROM unnest(tables) AS id
				 WHERE has_table_privilege(id, 'UPDATE, DELETE, TRUNCATE'));
END $$;
COMMENT ON FUNCTION table_locks IS 'the statements that lock these tables, in this order';

-- Autovacuum gives way to those who have waited for deadlock_timeout, and this lock holds up no reader or writer.
CREATE FUNCTION evict_vacuum(tables regclass[]) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM set_config('lock_timeout',
					   (extract(epoch FROM current_setting('deadlock_timeout')::interval) * 2000)::integer::text, true);
	EXECUTE array_to_string(snowflake_private.table_locks(tables, 'SHARE UPDATE EXCLUSIVE'::text), ';');
	RAISE SQLSTATE 'SF000';		-- gives back the locks
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN;
END $$;
COMMENT ON FUNCTION evict_vacuum IS 'wait until no vacuum or DDL is at these tables';

-- A lock with NOWAIT is asked for again and again.
CREATE FUNCTION seize(locks text[], tries integer) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	patience CONSTANT integer := snowflake_private.patience_ms(tries);
	deadline CONSTANT timestamptz := clock_timestamp() + patience * interval '1ms';
	wanted text;
BEGIN
	FOREACH wanted IN ARRAY locks LOOP
		LOOP
			BEGIN
				PERFORM set_config('lock_timeout',
					greatest(extract(epoch FROM deadline - clock_timestamp()) * 1000, 1)::integer::text, true);
				EXECUTE wanted;
				EXIT;
			EXCEPTION WHEN lock_not_available THEN
				IF wanted NOT LIKE '% NOWAIT' OR clock_timestamp() > deadline THEN
					RAISE;
				END IF;
				PERFORM pg_sleep(0.001::double precision);
			END;
		END LOOP;
	END LOOP;
	PERFORM set_config('lock_timeout', greatest(patience, 1)::text, true);
END $$;
COMMENT ON FUNCTION seize IS 'take these locks within one try''s patience, and wait as briefly for any later one';

CREATE FUNCTION swapped_tables(tbl regclass, dependents dependent[]) RETURNS regclass[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		WITH touched (id, rank) AS (
			SELECT confrelid, 0 FROM pg_constraint
			WHERE (conrelid, contype, conparentid) = (tbl, 'f', 0) AND confrelid <> tbl
			UNION ALL
			SELECT relation, CASE relation WHEN tbl THEN 1 ELSE 2 END
			FROM unnest(dependents || ARRAY(SELECT snowflake_private.belongings(tbl))))
		SELECT id::regclass FROM touched WHERE (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = id)
		GROUP BY id ORDER BY min(rank), id);
END $$;
COMMENT ON FUNCTION swapped_tables IS 'the tables that a swap locks: those referenced, the table, and the others';

-- No one order suits every application, so the tries take turns.  Foreign keys alone make for both: an INSERT locks
-- the child first, and a DELETE the parent.  So every other try first stops the writers, from the parents down, with
-- a lock that lets the checks of the children's inserts pass.
CREATE FUNCTION swap_locks(tbl regclass, tables regclass[], dependents dependent[], tries integer) RETURNS text[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	views CONSTANT text[] := ARRAY(
		SELECT snowflake_private.keep_owner(relation) FROM unnest(dependents)
		WHERE is_relation ORDER BY depth DESC, id);
	sequences CONSTANT text[] :=
		ARRAY(SELECT snowflake_private.keep_owner(sequence) FROM snowflake_private.owned_sequences(tbl));
	writers CONSTANT text[] := snowflake_private.table_locks(tables, 'SHARE ROW EXCLUSIVE'::text);
	readers CONSTANT text[] := snowflake_private.table_locks(tables, 'ACCESS EXCLUSIVE'::text);
	upgrades CONSTANT text[] := ARRAY(SELECT unnest(readers) || ' NOWAIT');
BEGIN
	RETURN CASE tries % 4
		WHEN 0 THEN views || writers || upgrades || sequences
		WHEN 1 THEN views || readers || sequences
		WHEN 2 THEN CASE tries % 8 WHEN 2 THEN sequences ELSE '{}' END || writers
					|| ARRAY(SELECT unnest(views || upgrades) ORDER BY random()) || sequences
		ELSE ARRAY(SELECT unnest(views || readers || sequences) ORDER BY random()) END;
END $$;
COMMENT ON FUNCTION swap_locks IS 'the statements that lock for a swap, in the order of this try';

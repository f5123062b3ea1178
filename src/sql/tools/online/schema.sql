-- The statements that make a table's work schema, whose objects work.sql describes.  They run under the caller's
-- search_path.

-- What is made in a work schema is its table's owner's alone, whoever makes it and whatever the default privileges are.
CREATE FUNCTION handing_over(tbl regclass, objects text[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	others CONSTANT text := (
		SELECT string_agg(DISTINCT snowflake_private.role_name(grantee), ', ')
		FROM (SELECT (aclexplode(nullif(defaclacl, '{}'))).grantee FROM pg_default_acl UNION SELECT 0) AS granted);
BEGIN
	RETURN (
		SELECT string_agg(format('ALTER %1$s OWNER TO %2$s; REVOKE ALL ON %1$s FROM %3$s; GRANT ALL ON %1$s TO %2$s;',
								 object, relowner::regrole, others), ' ')
		FROM pg_class, unnest(objects) AS object WHERE oid = tbl);
END $$;
COMMENT ON FUNCTION handing_over IS 'the statements that give these objects to a table''s owner alone';

-- A crash has to empty the tables if it empties the one that is copied.  A subscriber cannot refresh while it lacks a
-- published sequence, and an unlogged one is never published.
CREATE FUNCTION work_commands(tbl regclass, OUT create_table text, OUT create_sequence text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	SELECT CASE relpersistence WHEN 'u' THEN 'CREATE UNLOGGED TABLE' ELSE 'CREATE TABLE' END INTO create_table
	FROM pg_class WHERE oid = tbl;
	SELECT CASE count(*) WHEN 0 THEN 'CREATE SEQUENCE' ELSE 'CREATE UNLOGGED SEQUENCE' END INTO create_sequence
	FROM pg_publication p WHERE to_jsonb(p) @> '{"puballsequences": true}';
END $$;
COMMENT ON FUNCTION work_commands IS 'the commands that make the tables and the sequences of a work schema';

CREATE FUNCTION trigger_function(home name, body text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format('CREATE OR REPLACE FUNCTION %1$s.%1$s() RETURNS pg_catalog.trigger LANGUAGE plpgsql SECURITY DEFINER '
				  'SET search_path = pg_catalog, pg_temp AS %2$L;', home, format('BEGIN %s RETURN NULL; END', body));
END $$;
COMMENT ON FUNCTION trigger_function IS 'the statement that says what a work schema''s trigger on its table does';

CREATE FUNCTION logging(home name) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format('INSERT INTO %1$s.%1$s_log VALUES (pg_current_xact_id(), OLD.ctid, NEW.ctid);', home);
END $$;
COMMENT ON FUNCTION logging IS 'the statement with which that trigger logs a change';

-- LIKE copies expressions as they are stored, and ALTER then does to the empty copy what it would do to the table.
CREATE FUNCTION copy_creation(tbl regclass, home name, widened name[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copy CONSTANT text := format('%1$s.%1$s', home);
	stored CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
	commands CONSTANT record := snowflake_private.work_commands(tbl);
	options CONSTANT text := snowflake_private.relation_options(tbl);
BEGIN
	RETURN QUERY
	SELECT format('CREATE SCHEMA %s AUTHORIZATION %s;', home, stored.relowner::regrole)
	UNION ALL
	SELECT format('COMMENT ON SCHEMA %s IS %L;', home,
				  format('unfinished work of snowflake_widen() on %s, which snowflake_widen_abort() removes', tbl))
	UNION ALL
	SELECT format('%s %s (LIKE %s INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION, '
				  '%s pg_catalog.tid) USING heap%s%s;',
				  commands.create_table, copy, tbl, home, ' WITH (' || options || ')',
				  (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = stored.reltablespace))
	UNION ALL
	SELECT format('ALTER TABLE %s DROP CONSTRAINT %I;', copy, conname)
	FROM pg_constraint WHERE conrelid = tbl AND contype IN ('c', 'n') AND NOT convalidated
	UNION ALL
	SELECT format('ALTER TABLE %s SET (autovacuum_enabled = off), %s%s;', copy,
				  string_agg(format('ALTER COLUMN %I TYPE %s', attname, snowflake_private.wide_type(atttypid::regtype)),
							 ', ' ORDER BY attnum),
				  CASE WHEN stored.relrowsecurity THEN ', ENABLE ROW LEVEL SECURITY' END)
	FROM pg_attribute WHERE attrelid = tbl AND attname = ANY (widened)
	UNION ALL
	-- LIKE forgets an array's declared dimensions, which code generators read.
	SELECT format('ALTER TABLE %s ALTER COLUMN %I TYPE %s%s%s;', copy, attname, format_type(atttypid, atttypmod),
				  repeat('[]', attndims - 1), ' COLLATE ' || nullif(attcollation, 0)::regcollation)
	FROM pg_attribute
	WHERE attrelid = tbl AND attndims > 0 AND attname <> ALL (widened) AND NOT attisdropped AND attgenerated = ''
	  AND has_schema_privilege((SELECT typnamespace FROM pg_type WHERE oid = atttypid), 'USAGE')
	  AND NOT EXISTS (SELECT FROM pg_constraint WHERE (conrelid, contype) = (tbl, 'c') AND attnum = ANY (conkey))
	  AND NOT EXISTS (SELECT FROM pg_attrdef, snowflake_private.expression_uses(adbin::text)
					  WHERE adrelid = tbl AND attnum = ANY (columns))
	UNION ALL
	SELECT format($sql$
		%3$s %2$s_log (xid pg_catalog.xid8, old_place pg_catalog.tid, new_place pg_catalog.tid)
			USING heap WITH (autovacuum_enabled = off);
		CREATE INDEX %1$s_by_xid ON %2$s_log (xid);
		%3$s %2$s_job (fingerprint pg_catalog.text, columns pg_catalog.name[], pages bigint, copied bigint DEFAULT 0,
					   built integer DEFAULT 0, replayed pg_catalog.pg_snapshot DEFAULT '1:1:') USING heap;
		%5$s %2$s_progress;
		%6$s
		CREATE TRIGGER %1$s AFTER INSERT OR UPDATE OR DELETE ON %4$s FOR EACH ROW EXECUTE FUNCTION %2$s();
		ALTER TABLE %4$s ENABLE ALWAYS TRIGGER %1$s;
		%7$s
		GRANT SELECT ON %2$s_progress TO PUBLIC;$sql$,
		home, copy, commands.create_table, tbl, commands.create_sequence,
		snowflake_private.trigger_function(home, snowflake_private.logging(home)),
		snowflake_private.handing_over(tbl, ARRAY(
			SELECT format(object, copy, home) FROM unnest(ARRAY[
				'SCHEMA %2$s', 'TABLE %s', 'TABLE %s_log', 'TABLE %s_job', 'SEQUENCE %s_progress', 'FUNCTION %s()'
			]) AS object)));
END $$;
COMMENT ON FUNCTION copy_creation IS 'the statements that make a table''s empty copy, and start to log its changes';

-- The changes that are pending have no place in the log, since they are deleted when they have been applied.  From here
-- on, autovacuum clears away the copy's stale rows.  It leaves the new ones alone, or it would write them all again.
CREATE FUNCTION pending_creation(tbl regclass, home name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	commands CONSTANT record := snowflake_private.work_commands(tbl);
BEGIN
	RETURN format($sql$
		%2$s %1$s.%1$s_pending (xid pg_catalog.xid8, old_place pg_catalog.tid, new_place pg_catalog.tid,
								logged_at pg_catalog.timestamptz, failure pg_catalog.text%5$s)
			USING heap WITH (autovacuum_enabled = off);
		CREATE INDEX %1$s_in_order ON %1$s.%1$s_pending (xid, logged_at);
		ALTER TABLE %1$s.%1$s_pending REPLICA IDENTITY FULL;
		%3$s %1$s.%1$s_lease;
		%4$s
		ALTER TABLE %1$s.%1$s SET (autovacuum_enabled = on, autovacuum_vacuum_insert_threshold = -1,
								   autovacuum_analyze_threshold = 2000000000);$sql$,
		home, commands.create_table, commands.create_sequence, snowflake_private.handing_over(
			tbl, ARRAY[format('TABLE %1$s.%1$s_pending', home), format('SEQUENCE %1$s.%1$s_lease', home)]),
		(SELECT string_agg(format(', %s %s', field, type_name), '') FROM snowflake_private.unique_columns(tbl, home)));
END $$;
COMMENT ON FUNCTION pending_creation IS 'the statements that make what replays and the mirror need';

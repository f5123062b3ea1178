-- The statements that make a table's work schema, whose objects work.sql describes.  They run under the caller's
-- search_path.

CREATE FUNCTION new_home() RETURNS name
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN 'snowflake_widen_' || right(gen_random_uuid()::text, 12);
END $$;
COMMENT ON FUNCTION new_home IS 'a name for a work schema';

-- What is made in a work schema is one role's alone, whoever makes it and whatever the default privileges are.
CREATE FUNCTION closing(object text, owner regrole) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format('ALTER %1$s OWNER TO %2$s; REVOKE ALL ON %1$s FROM %3$s; GRANT ALL ON %1$s TO %2$s;', object, owner, (
		SELECT string_agg(DISTINCT snowflake_private.role_name(grantee), ', ')
		FROM (SELECT (aclexplode(nullif(defaclacl, '{}'))).grantee FROM pg_default_acl UNION SELECT 0) AS granted));
END $$;
COMMENT ON FUNCTION closing IS 'the statements that give an object to this role alone';

-- Each object is a pattern for format(), whose argument is the schema.
CREATE FUNCTION handing_over(tbl regclass, home name, objects text[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT string_agg(snowflake_private.closing(format(object, home), relowner::regrole), ' ')
			FROM pg_class, unnest(objects) AS object WHERE oid = tbl);
END $$;
COMMENT ON FUNCTION handing_over IS 'the same for these objects and a table''s owner';

CREATE FUNCTION home_creation(tbl regclass, home name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format('CREATE SCHEMA %1$s AUTHORIZATION %2$s; COMMENT ON SCHEMA %1$s IS %3$L; %4$s',
				  home, (SELECT relowner::regrole FROM pg_class WHERE oid = tbl),
				  format('unfinished work of snowflake_widen() on %s, which snowflake_widen_abort() removes', tbl),
				  snowflake_private.handing_over(tbl, home, ARRAY['SCHEMA %s']));
END $$;
COMMENT ON FUNCTION home_creation IS 'the statements that make an empty work schema for a table';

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

-- LIKE copies expressions as they are stored, and ALTER then does to the empty table what it would do to the full one.
--
-- Two kinds of copy start from a plain table, their shape.  A partitioned one does since the type of its key cannot be
-- altered.  An heir inherits from its shape until the swap, since only inheritance makes a column or a constraint that
-- is not local.  It declares those that are both local and inherited once more.
CREATE FUNCTION table_creation(tbl regclass, home name, widened name[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
	is_partitioned CONSTANT boolean := stored.relkind = 'p';
	is_heir CONSTANT boolean := NOT stored.relispartition AND EXISTS (SELECT FROM pg_inherits WHERE inhrelid = tbl);
	copy CONSTANT text := format('%1$s.%1$s', home);
	shape CONSTANT text := copy || CASE WHEN is_partitioned OR is_heir THEN '_shape' ELSE '' END;
	create_table CONSTANT text := (snowflake_private.work_commands(tbl)).create_table;
	copied CONSTANT text := 'INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION';
	place CONSTANT text := 'snowflake_widen_place pg_catalog.tid';
	storage CONSTANT text := concat(
		(SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = stored.relam),
		' WITH (' || snowflake_private.relation_options(tbl) || ')',
		(SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = stored.reltablespace));
BEGIN
	RETURN QUERY
	WITH own AS MATERIALIZED (
		SELECT oid, conname, convalidated FROM pg_constraint
		WHERE conrelid = tbl AND contype IN ('c', 'n')
		  AND (NOT convalidated OR is_heir AND conislocal AND (coninhcount > 0 OR connoinherit)))
	SELECT CASE WHEN shape = copy
		THEN format('%s %s (LIKE %s %s, %s)%s;', create_table, copy, tbl, copied, place, storage)
		ELSE format('%s %s (LIKE %s %s) USING heap;', create_table, shape, tbl, copied) END
	UNION ALL
	SELECT format('ALTER TABLE %s DROP CONSTRAINT %I;', shape, conname) FROM own
	UNION ALL
	SELECT format('%s %s (%s%s) INHERITS (%s)%s;', create_table, copy,
				  string_agg(format('%I %s%s, ', attname, format_type(atttypid, atttypmod),
									' COLLATE ' || nullif(attcollation, 0)::regcollation), ''), place, shape, storage)
	FROM pg_attribute WHERE attrelid = tbl AND attislocal AND attinhcount > 0 AND NOT attisdropped HAVING is_heir
	UNION ALL
	SELECT snowflake_private.as_written(
		format('ALTER TABLE %s ADD CONSTRAINT %I %s;', copy, conname, pg_get_constraintdef(oid)))
	FROM own WHERE convalidated
	UNION ALL
	SELECT format('ALTER TABLE %s ', shape) || string_agg(
		format('ALTER COLUMN %I TYPE %s', attname, snowflake_private.wide_type(atttypid::regtype)),
		', ' ORDER BY attnum)
	FROM pg_attribute WHERE attrelid = tbl AND attname = ANY (widened)
	UNION ALL
	SELECT CASE WHEN is_partitioned
		THEN format('%s %s (LIKE %s %s, %s) PARTITION BY %s%s; DROP TABLE %3$s;',
					create_table, copy, shape, copied, place, pg_get_partkeydef(tbl), storage)
		ELSE format('ALTER TABLE %s SET (autovacuum_enabled = off);', copy) END
	UNION ALL
	SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY;', copy) WHERE stored.relrowsecurity
	UNION ALL
	-- LIKE forgets an array's declared dimensions, which code generators read.
	SELECT format('ALTER TABLE %s ALTER COLUMN %I TYPE %s%s%s;', CASE WHEN is_heir THEN shape ELSE copy END, attname,
				  format_type(atttypid, atttypmod), repeat('[]', attndims - 1),
				  ' COLLATE ' || nullif(attcollation, 0)::regcollation)
	FROM pg_attribute
	WHERE attrelid = tbl AND attndims > 0 AND attname <> ALL (widened) AND NOT attisdropped AND attgenerated = ''
	  AND has_schema_privilege((SELECT typnamespace FROM pg_type WHERE oid = atttypid), 'USAGE')
	  AND NOT snowflake_private.partitions_by(tbl, attnum)
	  AND NOT EXISTS (SELECT FROM pg_constraint WHERE (conrelid, contype) = (tbl, 'c') AND attnum = ANY (conkey))
	  AND NOT EXISTS (SELECT FROM pg_attrdef, snowflake_private.expression_uses(adbin::text)
					  WHERE adrelid = tbl AND attnum = ANY (columns))
	UNION ALL
	SELECT snowflake_private.handing_over(
		tbl, home, ARRAY['TABLE %1$s.%1$s', CASE WHEN is_heir THEN 'TABLE %1$s.%1$s_shape' END]);
END $$;
COMMENT ON FUNCTION table_creation IS 'the statements that make a table''s empty copy';

-- A partitioned table has no rows.  Its trigger never fires, and only ties the work to it.
CREATE FUNCTION log_creation(tbl regclass, home name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	commands CONSTANT record := snowflake_private.work_commands(tbl);
BEGIN
	RETURN format($sql$
		%3$s %1$s.%1$s_log (xid pg_catalog.xid8, old_place pg_catalog.tid, new_place pg_catalog.tid)
			USING heap WITH (autovacuum_enabled = off);
		CREATE INDEX %1$s_by_xid ON %1$s.%1$s_log (xid);
		%3$s %1$s.%1$s_job (fingerprint pg_catalog.text, columns pg_catalog.name[], pages bigint,
			copied bigint DEFAULT 0, built integer DEFAULT 0, replayed pg_catalog.pg_snapshot DEFAULT '1:1:')
			USING heap;
		%4$s %1$s.%1$s_progress;
		%6$s
		CREATE TRIGGER %1$s AFTER INSERT OR UPDATE OR DELETE ON %2$s %5$s EXECUTE FUNCTION %1$s.%1$s();
		ALTER TABLE ONLY %2$s ENABLE ALWAYS TRIGGER %1$s;
		%7$s
		GRANT SELECT ON %1$s.%1$s_progress TO PUBLIC;$sql$,
		home, tbl, commands.create_table, commands.create_sequence,
		(SELECT CASE relkind WHEN 'p' THEN 'WHEN (false)' ELSE 'FOR EACH ROW' END FROM pg_class WHERE oid = tbl),
		snowflake_private.trigger_function(home, snowflake_private.logging(home)),
		snowflake_private.handing_over(tbl, home, ARRAY[
			'TABLE %1$s.%1$s_log', 'TABLE %1$s.%1$s_job', 'SEQUENCE %1$s.%1$s_progress', 'FUNCTION %1$s.%1$s()']));
END $$;
COMMENT ON FUNCTION log_creation IS 'the statements that start to log a table''s changes';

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
		%6$s$sql$,
		home, commands.create_table, commands.create_sequence,
		snowflake_private.handing_over(tbl, home, ARRAY['TABLE %1$s.%1$s_pending', 'SEQUENCE %1$s.%1$s_lease']),
		(SELECT string_agg(format(', %s %s', field, type_name), '') FROM snowflake_private.unique_columns(tbl, home)),
		(SELECT format('ALTER TABLE %1$s.%1$s SET (autovacuum_enabled = on, autovacuum_vacuum_insert_threshold = -1, '
					   'autovacuum_analyze_threshold = 2000000000);', home)
		 FROM pg_class WHERE oid = tbl AND relkind = 'r'));
END $$;
COMMENT ON FUNCTION pending_creation IS 'the statements that make what replays and the mirror need';

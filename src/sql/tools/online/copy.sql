-- The statements that make a table's wide copy, fill it, and keep it up to date.  work.sql describes their objects.
-- They run under the caller's search_path.
--
-- The copy knows each row by the ctid that it has in the table, so no key is needed.  Whenever the row at a ctid comes
-- or goes, that ctid is logged.  So the copy is right at every ctid that is not in the log, however long the copying
-- took, and a replay, which does those in the log again under one snapshot, makes it equal to the table as of then.

-- LIKE copies expressions as they are stored, and ALTER then does to the empty copy what it would do to the table.
CREATE FUNCTION copy_creation(tbl regclass, home name, widened name[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copy CONSTANT text := format('%1$s.%1$s', home);
	stored CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
	create_table CONSTANT text :=
		CASE stored.relpersistence WHEN 'u' THEN 'CREATE UNLOGGED TABLE' ELSE 'CREATE TABLE' END;
	-- A subscriber cannot refresh while it lacks a published sequence, and an unlogged one is never published.
	create_sequence CONSTANT text := (
		SELECT CASE count(*) WHEN 0 THEN 'CREATE SEQUENCE' ELSE 'CREATE UNLOGGED SEQUENCE' END
		FROM pg_publication p WHERE to_jsonb(p) @> '{"puballsequences": true}');
	options CONSTANT text := snowflake_private.relation_options(tbl);
	-- Default privileges may grant to any of these.
	others CONSTANT text := (
		SELECT string_agg(DISTINCT snowflake_private.role_name(grantee), ', ')
		FROM (SELECT (aclexplode(nullif(defaclacl, '{}'))).grantee FROM pg_default_acl UNION SELECT 0) AS granted);
BEGIN
	RETURN QUERY
	SELECT format('CREATE SCHEMA %s AUTHORIZATION %s;', home, stored.relowner::regrole)
	UNION ALL
	SELECT format('COMMENT ON SCHEMA %s IS %L;', home,
				  format('unfinished work of snowflake_widen() on %s, which snowflake_widen_abort() removes', tbl))
	UNION ALL
	SELECT format('%s %s (LIKE %s INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION, '
				  '%s pg_catalog.tid) USING heap%s%s;', create_table, copy, tbl, home, ' WITH (' || options || ')',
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
		%7$s %2$s_progress;
		CREATE FUNCTION %2$s() RETURNS pg_catalog.trigger LANGUAGE plpgsql SECURITY DEFINER
			SET search_path = pg_catalog, pg_temp
			AS 'BEGIN INSERT INTO %2$s_log VALUES (pg_current_xact_id(), OLD.ctid, NEW.ctid); RETURN NULL; END';
		CREATE TRIGGER %1$s AFTER INSERT OR UPDATE OR DELETE ON %4$s FOR EACH ROW EXECUTE FUNCTION %2$s();
		ALTER TABLE %4$s ENABLE ALWAYS TRIGGER %1$s;

		ALTER TABLE %2$s OWNER TO %5$s;
		ALTER TABLE %2$s_log OWNER TO %5$s;
		ALTER TABLE %2$s_job OWNER TO %5$s;
		ALTER SEQUENCE %2$s_progress OWNER TO %5$s;
		ALTER FUNCTION %2$s() OWNER TO %5$s;
		REVOKE ALL ON %2$s, %2$s_log, %2$s_job, %2$s_progress FROM %6$s;
		REVOKE ALL ON FUNCTION %2$s() FROM %6$s;
		REVOKE ALL ON SCHEMA %1$s FROM %6$s;
		GRANT ALL ON SCHEMA %1$s TO %5$s;
		GRANT ALL ON %2$s, %2$s_log, %2$s_job, %2$s_progress TO %5$s;
		GRANT SELECT ON %2$s_progress TO PUBLIC;$sql$,
		home, copy, create_table, tbl, stored.relowner::regrole, others, create_sequence);
END $$;
COMMENT ON FUNCTION copy_creation IS 'the statements that make a table''s empty copy, and start to log its changes';

-- With row security off, a policy that would hide rows is an error.
CREATE FUNCTION copying(tbl regclass, home name, prelude text, source text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT format('SET LOCAL row_security = off; %s '
					  'INSERT INTO %2$s.%2$s (%3$s, %2$s) SELECT %4$s, t.ctid FROM %5$s;',
					  prelude, home, string_agg(quote_ident(attname), ', ' ORDER BY attnum),
					  string_agg('t.' || quote_ident(attname), ', ' ORDER BY attnum), source)
		FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
END $$;
COMMENT ON FUNCTION copying IS 'a statement that copies rows from a FROM clause, where their table is called t';

-- Reading the last batch's rows sets their hint bits.  After a checkpoint, that would write each page to WAL again.
CREATE FUNCTION batch(tbl regclass, home name, first_page bigint, end_page bigint) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	filled CONSTANT bigint :=
		pg_relation_size(snowflake_private.work_relation(home, ''::text)) / current_setting('block_size')::integer;
BEGIN
	RETURN snowflake_private.copying(tbl, home, format($sql$
		SELECT pg_catalog.count(*) FROM %1$s.%1$s WHERE ctid OPERATOR(pg_catalog.>=) '(%s,0)';
		UPDATE %1$s.%1$s_job SET copied = %3$s;$sql$,
		home, greatest(filled - 2 * (end_page - first_page), 0), end_page), format($sql$
		ONLY %s t WHERE t.ctid OPERATOR(pg_catalog.>=) '(%s,0)' AND t.ctid OPERATOR(pg_catalog.<) '(%s,0)'$sql$,
		tbl, first_page, end_page));
END $$;
COMMENT ON FUNCTION batch IS 'the statement that copies the rows of some pages';

-- The log only grows, and its index leads to the transactions that the last replay could not see, so a replay takes
-- the same time however many there have been.
CREATE FUNCTION backlog(home name) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format($sql$%1$s.%1$s_log
		WHERE xid OPERATOR(pg_catalog.>=) (SELECT pg_catalog.pg_snapshot_xmax(replayed) FROM %1$s.%1$s_job)
		   OR xid OPERATOR(pg_catalog.=) ANY (ARRAY(SELECT pg_catalog.pg_snapshot_xip(replayed) FROM %1$s.%1$s_job))
		$sql$, home);
END $$;
COMMENT ON FUNCTION backlog IS 'a FROM clause for the changes that have not been replayed';

-- Counting "deleted" makes the DELETE finish before the INSERT, which could otherwise violate a unique index.
CREATE FUNCTION replay(tbl regclass, home name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN snowflake_private.copying(tbl, home, format($sql$
		WITH changed AS MATERIALIZED (
			SELECT DISTINCT pg_catalog.unnest(ARRAY[old_place, new_place]) AS place FROM %2$s),
		noted AS (UPDATE %1$s.%1$s_job SET replayed = pg_catalog.pg_current_snapshot()),
		deleted AS (
			DELETE FROM %1$s.%1$s c USING changed
			WHERE c.%1$s OPERATOR(pg_catalog.=) changed.place RETURNING true)$sql$,
		home, snowflake_private.backlog(home)), format($sql$
		changed JOIN ONLY %s t ON t.ctid OPERATOR(pg_catalog.=) changed.place
		WHERE (SELECT pg_catalog.count(*) FROM deleted) OPERATOR(pg_catalog.>=) 0$sql$, tbl));
END $$;
COMMENT ON FUNCTION replay IS 'the statement that brings a copy up to date';

-- ALTER COLUMN ... TYPE reads the printed definition of an index on its column as it stands, so this does too.
CREATE FUNCTION index_creation(index regclass, home name, widened name[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored record;
	head text;
	body text;
BEGIN
	SELECT c.relname, i.indrelid::regclass AS tbl, i.indisunique, i.indisexclusion, k.oid AS key, k.contype,
		   k.condeferrable, k.condeferred,
		   (SELECT spcname FROM pg_tablespace WHERE oid = c.reltablespace) AS tablespace,
		   EXISTS (SELECT FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
				   WHERE (classid, objid) IN ((c.tableoid, c.oid), (k.tableoid, k.oid)) AND attname = ANY (widened))
		   AS is_rebuilt
	INTO stored
	FROM pg_class c JOIN pg_index i ON i.indexrelid = c.oid
		 LEFT JOIN pg_constraint k ON (k.conrelid, k.conindid) = (i.indrelid, c.oid) AND k.contype IN ('p', 'u', 'x')
	WHERE c.oid = index;

	IF stored.indisexclusion THEN
		body := format('ALTER TABLE %1$s.%1$s ADD CONSTRAINT %I %s;',
					   home, stored.relname, pg_get_constraintdef(stored.key));
	ELSE
		head := format('CREATE %sINDEX %I ON ', CASE WHEN stored.indisunique THEN 'UNIQUE ' END, stored.relname);
		body := format('%s%2$s.%2$s%s;', head, home, substr(pg_get_indexdef(index), length(head || stored.tbl) + 1));
		IF stored.key IS NOT NULL THEN
			body := body || format(' ALTER TABLE %1$s.%1$s ADD %s USING INDEX %I%s%s;', home,
				CASE stored.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, stored.relname,
				CASE WHEN stored.condeferrable THEN ' DEFERRABLE' END,
				CASE WHEN stored.condeferred THEN ' INITIALLY DEFERRED' END);
		END IF;
	END IF;
	RETURN format('SET LOCAL default_tablespace = %L; %s', coalesce(stored.tablespace, ''),
				  CASE WHEN stored.is_rebuilt THEN body ELSE snowflake_private.as_written(body) END);
END $$;
COMMENT ON FUNCTION index_creation IS 'the statements that give a copy an index of its table, with its constraint';

-- A row that moved while the pages were copied may be there twice until the first replay.
CREATE FUNCTION builds(tbl regclass, home name, widened name[]) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY[format('CREATE INDEX %1$s_by_place ON %1$s.%1$s (%1$s);', home), snowflake_private.replay(tbl, home)]
		|| ARRAY(SELECT snowflake_private.index_creation(indexrelid::regclass, home, widened)
				 FROM pg_index WHERE indrelid = tbl ORDER BY indexrelid)
		|| format('ANALYZE %1$s.%1$s;', home);
END $$;
COMMENT ON FUNCTION builds IS 'what follows the last batch, each in a transaction of its own';

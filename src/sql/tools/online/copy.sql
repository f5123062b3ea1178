-- The statements that fill a table's wide copy, and index it.  They run under the caller's search_path.
--
-- The copy knows each row by the ctid that it has in the table, so no key is needed.  Whenever the row at a ctid comes
-- or goes, that ctid is logged.  So the copy is right at every ctid that is not in the log, however long the copying
-- took, and a replay, which does those in the log again under one snapshot, makes it equal to the table as of then.

-- A column is constrained if a unique index or an exclusion constraint reads it.
CREATE FUNCTION copied_columns(tbl regclass, home name)
RETURNS TABLE (column_name name, is_generated boolean, is_widened boolean, is_constrained boolean, may_be_long boolean)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copy CONSTANT regclass := snowflake_private.work_relation(home, ''::text);
	constrained CONSTANT smallint[] := ARRAY(
		SELECT unnest(indkey::smallint[]
					  || (snowflake_private.expression_uses(nullif(concat(indexprs, indpred), ''))).columns)
		FROM pg_index WHERE indrelid = tbl AND (indisunique OR indisexclusion));
BEGIN
	RETURN QUERY
	SELECT own.attname, own.attgenerated <> '', own.atttypid <> copied.atttypid, own.attnum = ANY (constrained),
		   own.attlen = -1
	FROM pg_attribute own LEFT JOIN pg_attribute copied ON (copied.attrelid, copied.attname) = (copy, own.attname)
	WHERE own.attrelid = tbl AND own.attnum > 0 AND NOT own.attisdropped ORDER BY own.attnum;
END $$;
COMMENT ON FUNCTION copied_columns IS 'the columns that a table shares with its copy';

-- Reading the last batch's rows sets their hint bits.  After a checkpoint, that would write each page to WAL again.
-- With row security off, a policy that would hide rows is an error.
CREATE FUNCTION batch(tbl regclass, home name, first_page bigint, end_page bigint) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	filled CONSTANT bigint :=
		pg_relation_size(snowflake_private.work_relation(home, ''::text)) / current_setting('block_size')::integer;
BEGIN
	RETURN (
		SELECT format($sql$
			SET LOCAL row_security = off;
			SELECT pg_catalog.count(*) FROM %1$s.%1$s WHERE ctid OPERATOR(pg_catalog.>=) '(%3$s,0)';
			UPDATE %1$s.%1$s_job SET copied = %5$s;
			INSERT INTO %1$s.%1$s (%6$s, snowflake_widen_place) SELECT %7$s, t.ctid FROM ONLY %2$s t
			WHERE t.ctid OPERATOR(pg_catalog.>=) '(%4$s,0)' AND t.ctid OPERATOR(pg_catalog.<) '(%5$s,0)';$sql$,
			home, tbl, greatest(filled - 2 * (end_page - first_page), 0), first_page, end_page,
			string_agg(quote_ident(column_name), ', '), string_agg('t.' || quote_ident(column_name), ', '))
		FROM snowflake_private.copied_columns(tbl, home) WHERE NOT is_generated);
END $$;
COMMENT ON FUNCTION batch IS 'the statements that copy the rows of some pages';

-- ALTER COLUMN ... TYPE reads the printed definition of an index on its column as it stands, so this does too.
CREATE FUNCTION index_creation(index regclass, home name, widened name[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored record;
	head text;
	body text;
BEGIN
	SELECT c.relname, c.relkind = 'I' AS is_partitioned, i.indrelid::regclass AS tbl, i.indisunique, i.indisexclusion,
		   k.oid AS key, k.contype, concat(CASE WHEN k.condeferrable THEN ' DEFERRABLE' END,
										   CASE WHEN k.condeferred THEN ' INITIALLY DEFERRED' END) AS timing,
		   (SELECT spcname FROM pg_tablespace WHERE oid = c.reltablespace) AS tablespace,
		   EXISTS (SELECT FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
				   WHERE (classid, objid) IN ((c.tableoid, c.oid), (k.tableoid, k.oid)) AND attname = ANY (widened))
		   AS is_rebuilt
	INTO stored
	FROM pg_class c JOIN pg_index i ON i.indexrelid = c.oid
		 LEFT JOIN pg_constraint k ON (k.conrelid, k.conindid) = (i.indrelid, c.oid) AND k.contype IN ('p', 'u', 'x')
	WHERE c.oid = index;

	-- Building the index first takes a weaker lock.  These constraints cannot take one over, or would make an heir's
	-- NOT NULL local by that.  Only an exclusion constraint is printed with its options.
	IF stored.indisexclusion OR stored.is_partitioned AND stored.key IS NOT NULL
		OR stored.contype = 'p' AND snowflake_private.work_relation(home, '_shape'::text) IS NOT NULL
	THEN
		body := pg_get_constraintdef(stored.key);
		body := format('ALTER TABLE %1$s.%1$s ADD CONSTRAINT %I %s%s%s;', home, stored.relname,
			left(body, length(body) - length(stored.timing)),
			' WITH (' || CASE WHEN stored.contype <> 'x' THEN snowflake_private.relation_options(index) END || ')',
			stored.timing);
	ELSE
		head := format('CREATE %sINDEX %I ON %s', CASE WHEN stored.indisunique THEN 'UNIQUE ' END, stored.relname,
					   CASE WHEN stored.is_partitioned THEN 'ONLY ' END);
		body := format('%s%2$s.%2$s%s;', head, home, substr(pg_get_indexdef(index), length(head || stored.tbl) + 1));
		IF stored.key IS NOT NULL THEN
			body := body || format(' ALTER TABLE %1$s.%1$s ADD %s USING INDEX %I%s;', home,
				CASE stored.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, stored.relname, stored.timing);
		END IF;
	END IF;
	RETURN format('SET LOCAL default_tablespace = %L; %s', coalesce(stored.tablespace, ''),
				  CASE WHEN stored.is_rebuilt THEN body ELSE snowflake_private.as_written(body) END);
END $$;
COMMENT ON FUNCTION index_creation IS 'the statements that give a copy an index of its table, with its constraint';

-- ATTACH PARTITION gives each of the parent's indexes, in their order, the first that fits.  So those that have parents
-- come first, in the order of these.
CREATE FUNCTION index_creations(tbl regclass, home name, widened name[]) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		SELECT snowflake_private.index_creation(indexrelid::regclass, home, widened) FROM pg_index WHERE indrelid = tbl
		ORDER BY greatest((SELECT count(*) FROM pg_partition_ancestors(indexrelid)), 1) DESC,
				 coalesce(pg_partition_root(indexrelid)::oid, indexrelid));
END $$;
COMMENT ON FUNCTION index_creations IS 'the same for all indexes of a table';

-- A row that moved while the pages were copied may be there twice until the first replay.
CREATE FUNCTION builds(tbl regclass, home name, widened name[]) RETURNS text[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY[format('CREATE INDEX %1$s_by_place ON %1$s.%1$s (snowflake_widen_place);', home),
				 snowflake_private.replay(tbl, home, NULL::interval)]
		|| snowflake_private.index_creations(tbl, home, widened)
		|| format('ANALYZE %1$s.%1$s;', home);
END $$;
COMMENT ON FUNCTION builds IS 'what follows the last batch, each in a transaction of its own';

-- This reads the copy once, and locks nothing of the application's.
CREATE FUNCTION attachments(unit unit) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		SELECT format('ALTER TABLE %1$s.%1$s ATTACH PARTITION %2$s.%2$s %3$s;',
					  unit.homes[array_position(unit.members, inhparent::regclass)], home,
					  pg_get_expr(c.relpartbound, 0))
		FROM unnest(unit.members, unit.homes) WITH ORDINALITY AS m (member, home, place)
			 JOIN pg_class c ON c.oid = member JOIN pg_inherits ON inhrelid = member
		WHERE c.relispartition
		  AND (SELECT NOT relispartition FROM pg_class WHERE oid = snowflake_private.work_relation(home, ''::text))
		ORDER BY place);
END $$;
COMMENT ON FUNCTION attachments IS 'the statements that attach the copies of partitions which are not attached yet';

CREATE FUNCTION stray_copies(homes name[]) RETURNS regclass[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copies CONSTANT oid[] := ARRAY(SELECT snowflake_private.work_relation(unnest(homes), ''::text));
BEGIN
	RETURN ARRAY(
		SELECT inhrelid::regclass FROM pg_inherits WHERE inhparent = ANY (copies) AND inhrelid <> ALL (copies));
END $$;
COMMENT ON FUNCTION stray_copies IS 'the attached copies of partitions that have been dropped or detached';

CREATE FUNCTION unique_columns(tbl regclass, home name)
RETURNS TABLE (column_name name, field text, type_name text, is_domain boolean)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT attname, 'unique_' || attnum, format('%s.%I', typnamespace::regnamespace, typname), t.oid <> atttypid
	FROM snowflake_private.copied_columns(tbl, home) c
		 JOIN pg_attribute ON (attrelid, attname) = (snowflake_private.work_relation(home, ''::text), c.column_name)
		 JOIN pg_type t ON t.oid = snowflake_private.base_type(atttypid::regtype)
	WHERE is_constrained AND NOT is_generated AND has_schema_privilege(typnamespace, 'USAGE')
	ORDER BY attnum;
END $$;
COMMENT ON FUNCTION unique_columns IS 'the constrained columns whose new values a pending change has, in these fields';

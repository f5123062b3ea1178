-- ALTER COLUMN ... TYPE rebuilds a table's indexes and statistics, and forgets some of their settings, and the
-- column's.  These statements put them back.

-- A partition's index is made anew from its parent's, under a name that PostgreSQL chooses.
CREATE FUNCTION partition_index_settings(index regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	model CONSTANT regclass := pg_partition_root(index);
	-- This runs under the caller's search_path.  The index may have got the same name again.
	rename CONSTANT text := $do$BEGIN
	EXECUTE (SELECT pg_catalog.concat('ALTER INDEX ', relid, %L) FROM pg_catalog.pg_partition_tree(%L)
			 JOIN pg_catalog.pg_index ON indexrelid OPERATOR(pg_catalog.=) relid
			 WHERE indrelid OPERATOR(pg_catalog.=) %L::pg_catalog.regclass
			   AND (relid OPERATOR(pg_catalog.=) pg_catalog.to_regclass(%L)) IS NOT TRUE
			 UNION ALL SELECT '' LIMIT 1);
END$do$;
	own record;
	inherited record;
BEGIN
	SELECT c.relname, c.reloptions, i.indrelid::regclass AS tbl, i.indisreplident, t.relname AS table_name,
		   (SELECT string_agg(attname, '_' ORDER BY attnum) FROM pg_attribute WHERE attrelid = index) AS columns
	INTO own
	FROM pg_class c JOIN pg_index i ON i.indexrelid = c.oid JOIN pg_class t ON t.oid = i.indrelid WHERE c.oid = index;
	SELECT reloptions INTO inherited FROM pg_class WHERE oid = model;

	IF own.relname::text NOT IN (own.table_name || '_pkey', format('%s_%s_idx', own.table_name, own.columns),
								 format('%s_%s_key', own.table_name, own.columns)) THEN
		RETURN NEXT format('DO %L;', format(rename, format(' RENAME TO %I', own.relname), model, own.tbl, index));
	END IF;

	RETURN QUERY
	SELECT statement FROM unnest(ARRAY[
		CASE WHEN own.reloptions IS DISTINCT FROM inherited.reloptions THEN (
			SELECT 'ALTER INDEX ' || index || ' RESET (' || string_agg(quote_ident(option_name), ', ') || ');'
			FROM pg_options_to_table(inherited.reloptions)) END,
		CASE WHEN own.reloptions IS DISTINCT FROM inherited.reloptions
			THEN 'ALTER INDEX ' || index || ' SET (' || snowflake_private.option_list(own.reloptions, '') || ');' END,
		CASE WHEN own.indisreplident
			THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I;', own.tbl, own.relname) END,
		CASE WHEN num_nonnulls(obj_description(index, 'pg_class'), obj_description(model, 'pg_class')) > 0
			THEN format('COMMENT ON INDEX %s IS %L;', index, obj_description(index, 'pg_class')) END]) AS statement
	WHERE statement IS NOT NULL;
END $$;
COMMENT ON FUNCTION partition_index_settings IS
	'the statements that give a partition''s new index the name and settings of this one';

CREATE FUNCTION rebuilt_settings(holders holder[]) RETURNS TABLE (identity text, statements text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH widened AS MATERIALIZED (
		SELECT relation, array_agg(column_number) AS numbers FROM unnest(holders) WHERE is_narrow GROUP BY relation),
	index AS MATERIALIZED (
		SELECT i.indexrelid::regclass AS id,
			   (SELECT relispartition FROM pg_class WHERE oid = i.indexrelid) AS is_attached
		FROM widened JOIN pg_index i ON i.indrelid = relation
		WHERE (i.indkey::smallint[] && numbers OR i.indexprs IS NOT NULL OR i.indpred IS NOT NULL)
		  AND (i.indexprs IS NOT NULL OR (SELECT relispartition FROM pg_class WHERE oid = i.indexrelid)
			   OR i.indexrelid IN (
					SELECT objid FROM pg_depend WHERE (refclassid, deptype) = ('pg_extension'::regclass, 'x'))))
	SELECT id::text, ARRAY(
		SELECT * FROM snowflake_private.partition_index_settings(CASE WHEN is_attached THEN id END)
		UNION ALL
		SELECT * FROM snowflake_private.storage_settings(id)
		UNION ALL
		SELECT * FROM snowflake_private.extension_ties('pg_class'::regclass, id::oid))
	FROM index
	UNION ALL
	SELECT relation::text, ARRAY(
		SELECT format('ALTER TABLE ONLY %s ALTER COLUMN %I SET %s;', relation, column_name, setting)
		FROM unnest(snowflake_private.toast_settings(relation, column_number)) AS setting)
	FROM unnest(holders) WHERE column_type = ANY ('{int2[],int4[]}'::regtype[])
	UNION ALL
	SELECT format('%s.%I', s.stxnamespace::regnamespace, s.stxname), ARRAY(
		SELECT snowflake_private.attributes(
			(s.tableoid::regclass, s.oid, relation, false, 0, true)::snowflake_private.dependent))
	FROM widened JOIN pg_statistic_ext s ON s.stxrelid = relation
	WHERE (s.stxkeys::smallint[] && numbers OR s.stxexprs IS NOT NULL) AND pg_has_role(s.stxowner, 'USAGE');
END $$;
COMMENT ON FUNCTION rebuilt_settings IS 'the statements that restore the indexes and statistics of widened tables';

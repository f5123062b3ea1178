-- What a table takes with it when it is dropped, and so has to be carried over to its copy.

CREATE FUNCTION owned_sequences(tbl regclass) RETURNS TABLE (sequence regclass, column_name name, is_identity boolean)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT objid::regclass, attname, deptype = 'i'
	FROM pg_depend JOIN pg_sequence ON seqrelid = objid JOIN pg_attribute ON (attrelid, attnum) = (tbl, refobjsubid)
	WHERE (classid, refclassid, refobjid) = ('pg_class'::regclass, 'pg_class'::regclass, tbl);
END $$;
COMMENT ON FUNCTION owned_sequences IS 'the sequences that would be dropped with a table';

-- A foreign key belongs to both its tables.  A generated column's expression is part of the column.
CREATE FUNCTION belongings(tbl regclass) RETURNS SETOF dependent
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH tied AS MATERIALIZED (
		SELECT DISTINCT classid, objid FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, tbl)),
	own (catalog, id, relation) AS (
		SELECT 'pg_class'::regclass::oid, tbl::oid, tbl::oid
		UNION SELECT 'pg_class'::regclass, indexrelid, tbl FROM pg_index WHERE indrelid = tbl
		UNION SELECT tableoid, oid, tbl FROM pg_statistic_ext WHERE stxrelid = tbl
		UNION SELECT classid, objid, tbl FROM tied WHERE classid = 'pg_publication_rel'::regclass
		UNION SELECT 'pg_class'::regclass, sequence, sequence FROM snowflake_private.owned_sequences(tbl)
			  WHERE is_identity
		UNION SELECT d.tableoid, d.oid, tbl FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
			  WHERE adrelid = tbl AND attgenerated = ''
		UNION SELECT k.tableoid, k.oid, conrelid
			  FROM tied JOIN pg_constraint k ON (k.tableoid, k.oid) = (classid, objid)
			  WHERE tbl IN (conrelid, confrelid) AND contype <> 't' AND conparentid = 0)
	SELECT catalog::regclass, id, relation::regclass, (catalog, id) = ('pg_class'::regclass, relation), 0, true
	FROM own;
END $$;
COMMENT ON FUNCTION belongings IS 'a table, and what is part of it: indexes, constraints, defaults and the like';

-- A serial column's sequence is handed on, and a constraint trigger's constraint comes back with the trigger.
-- Policies make way where a foreign key is added as valid, as online/keys.sql says.
CREATE FUNCTION table_dependents(members regclass[], passes_kept boolean) RETURNS SETOF dependent
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH belonging AS MATERIALIZED (SELECT DISTINCT b FROM unnest(members) AS tbl, snowflake_private.belongings(tbl) b),
	own AS MATERIALIZED (SELECT p.* FROM belonging, snowflake_private.parts(b) p),
	direct AS MATERIALIZED (
		SELECT classid, objid
		FROM own, LATERAL (SELECT * FROM pg_depend WHERE (refclassid, refobjid) = (catalog, id) OFFSET 0) AS tie
		WHERE (classid, objid) NOT IN (SELECT catalog::oid, id FROM own)
		  AND CASE classid::regclass
				WHEN 'pg_class'::regclass THEN deptype <> 'a'
				WHEN 'pg_attrdef'::regclass THEN deptype = 'n' AND NOT (refobjid = ANY (members) AND refobjsubid > 0)
				WHEN 'pg_constraint'::regclass THEN (SELECT contype <> 't' FROM pg_constraint WHERE oid = objid)
				WHEN 'pg_trigger'::regclass
					THEN NOT snowflake_private.is_work_name((SELECT tgname FROM pg_trigger WHERE oid = objid))
				ELSE true END
		UNION
		SELECT p.tableoid, p.oid
		FROM belonging JOIN pg_constraint k ON (k.tableoid, k.oid, contype) = ((b).catalog, (b).id, 'f'),
			 unnest(snowflake_private.hidden_tables(k.oid)) AS hidden JOIN pg_policy p ON p.polrelid = hidden)
	SELECT * FROM snowflake_private.with_dependents(
		ARRAY(SELECT d FROM direct, snowflake_private.dependent_at(classid::regclass, objid) d), passes_kept);
END $$;
COMMENT ON FUNCTION table_dependents IS 'all else that has to be dropped with these tables';

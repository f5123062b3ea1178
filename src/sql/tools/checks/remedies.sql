-- The SQL that mends a finding, where that can be written.

-- Strings and quoted names are matched only to be passed over.  A cast from bits would give another value.  The result
-- is NULL if it is not valid, as where the cast serves a function that takes an integer.
CREATE FUNCTION with_wide_casts(expression text, tbl regclass) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	token CONSTANT text := $re$'[^']*'|"[^"]*"|bit\(\d+\)\)::\w+|(\)::(?:integer|smallint)\M)|\w+|.$re$;
	result CONSTANT text := (
		SELECT string_agg(CASE WHEN m[2] IS NULL THEN m[1] ELSE ')::bigint' END, '')
		FROM regexp_matches(snowflake_private.as_written(expression), '(' || token || ')', 'g') m);
BEGIN
	RETURN CASE WHEN snowflake_private.parse_error(format('SELECT %s FROM %s', result, tbl),
												   '{}'::regclass[], '{}'::jsonb, false) IS NULL THEN result END;
END $$;
COMMENT ON FUNCTION with_wide_casts IS 'a table''s printed expression, with bigint in place of each narrow cast';

-- Another role's definition may hold a secret, and the caller may be an API's guest.
CREATE FUNCTION cast_remedy(finding finding) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH stored (tbl, head, clause, tree) AS (
			SELECT polrelid::regclass, format('ALTER POLICY %I ON %s', polname, polrelid::regclass), clause, tree
			FROM pg_policy,
				 LATERAL (VALUES (' USING (%s)', polqual), (' WITH CHECK (%s)', polwithcheck)) e (clause, tree)
			WHERE (tableoid, oid) = (finding.catalog, finding.id) AND tree IS NOT NULL
			UNION ALL
			SELECT adrelid::regclass, format('ALTER TABLE ONLY %s ALTER COLUMN %I', adrelid::regclass, attname),
				   ' SET DEFAULT %s', adbin
			FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
			WHERE (finding.catalog, adrelid, adnum) = ('pg_class'::regclass, finding.id, finding.part)
			  AND attgenerated = '')
		SELECT head || string_agg(format(clause, mended), '' ORDER BY clause) || ';'
		FROM stored, snowflake_private.with_wide_casts(pg_get_expr(tree, tbl), tbl) AS mended
		WHERE snowflake_private.may_alter(tbl)
		GROUP BY head HAVING count(mended) = count(*) AND bool_or(mended ~ '[)]::bigint'));
END $$;
COMMENT ON FUNCTION cast_remedy IS 'the statement that widens the casts of a policy or a default';

-- For a lone table's column that only plain indexes, keys and a default use, neither change reads a row.
CREATE FUNCTION type_remedy(finding finding) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT format('ALTER TABLE %s ALTER COLUMN %I TYPE %s(19);', attrelid::regclass, attname, atttypid::regtype)
		FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
		WHERE (attrelid, attnum) = (finding.id, finding.part) AND attgenerated = '' AND attcollation IN (0, 100)
		  AND (atttypid = 'varchar'::regtype OR finding.details[1] LIKE 'numeric(%,0)')
		  AND relkind = 'r' AND NOT relhassubclass AND reloftype = 0
		  AND NOT EXISTS (SELECT FROM snowflake_private.stored_uses(reltype::regtype))
		  AND NOT EXISTS (
			SELECT FROM pg_depend LEFT JOIN pg_index ON (classid, objid) = ('pg_class'::regclass, indexrelid)
			WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum)
			  AND (deptype = 'n' OR indexprs IS NOT NULL OR indpred IS NOT NULL)));
END $$;
COMMENT ON FUNCTION type_remedy IS 'the statement that gives a string or a numeric 19 digits, if nothing is in the way';

-- Replacing the publication in one transaction keeps its subscribers whole.  The caller has to own it for the swaps.
CREATE FUNCTION list_remedy(publication oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT format('DO %L;', format(
			'BEGIN DROP PUBLICATION %1$I; CREATE PUBLICATION %1$I%2$s WITH (publish = %3$L, '
			'publish_via_partition_root = %4$s%5$s); ALTER PUBLICATION %1$I OWNER TO %6$I; '
			'COMMENT ON PUBLICATION %1$I IS %7$L; END', pubname,
			(SELECT ' FOR TABLE ' || string_agg('ONLY ' || root, ', ' ORDER BY root::text COLLATE "C")
			 FROM (SELECT DISTINCT coalesce(pg_partition_root(relid), relid::regclass)
				   FROM (SELECT relid FROM pg_get_publication_tables(pubname::text)
						 UNION SELECT partrelid FROM pg_partitioned_table) AS published JOIN pg_class c ON c.oid = relid
				   WHERE relpersistence = 'p'
					 AND relnamespace NOT IN (SELECT id FROM snowflake_private.work_namespaces())
				  ) AS listed (root)),
			concat_ws(', ', CASE WHEN pubinsert THEN 'insert' END, CASE WHEN pubupdate THEN 'update' END,
					  CASE WHEN pubdelete THEN 'delete' END, CASE WHEN pubtruncate THEN 'truncate' END),
			pubviaroot::text, CASE WHEN to_jsonb(p) @> '{"pubgencols": "s"}'
								   THEN ', publish_generated_columns = stored' END,
			CASE WHEN pg_has_role(pubowner, 'USAGE') THEN pg_get_userbyid(pubowner) ELSE current_user END,
			obj_description(oid, 'pg_publication')))
		FROM pg_publication p WHERE oid = publication AND NOT to_jsonb(p) @> '{"puballsequences": true}');
END $$;
COMMENT ON FUNCTION list_remedy IS 'the statement that turns a publication of all tables into a list of them';

CREATE FUNCTION remedy(finding finding) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE
		WHEN finding.cause = 'overflow' AND finding.details[2] LIKE '% a cast to %'
			THEN snowflake_private.cast_remedy(finding)
		WHEN finding.cause IN ('lookalike', 'polymorphic', 'same_name', 'named_like_id')
			THEN snowflake_private.type_remedy(finding)
		WHEN finding.cause IN ('not_online', 'partman_table') THEN finding.details[2]
		WHEN finding.cause = 'all_tables' THEN snowflake_private.list_remedy(finding.id)
		WHEN finding.cause = 'no_execute' THEN
			format('GRANT EXECUTE ON FUNCTION %s.snowflake_id() TO %s;', '@extschema@', finding.details[1]) END;
END $$;
COMMENT ON FUNCTION remedy IS 'SQL that mends a finding, or NULL';

-- The code that risks.sql reads, and what it needs to know of the keys.

-- A view's column holds IDs if it shows such a column under its own name or another, also as a bigint.
CREATE FUNCTION view_holders(holders holder[]) RETURNS SETOF holder
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE shown (relation, number, name, is_view) AS (
		SELECT relation::oid, column_number, column_name, false FROM unnest(holders)
		WHERE (relation IN (SELECT refobjid FROM pg_depend WHERE classid = 'pg_rewrite'::regclass)) IS TRUE
		UNION
		SELECT output.*, true FROM shown s, LATERAL (
			SELECT a.attrelid, a.attnum, a.attname
			FROM pg_depend d
				 JOIN pg_rewrite r ON (r.tableoid, r.oid, r.rulename) = (d.classid, d.objid, '_RETURN')
				 JOIN pg_attribute a ON a.attrelid = r.ev_class
			WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, s.relation, s.number)
			  AND a.attnum > 0 AND a.atttypid = ANY ('{int2,int4,int8}'::regtype[])
			  AND (a.attname = s.name OR strpos(replace(pg_get_viewdef(r.ev_class), ')::bigint AS ', ' AS '),
												format('%I AS %I', s.name, a.attname)) > 0)
			OFFSET 0) AS output)
	SELECT relation::regclass, number, name, 'bigint'::regtype, NULL, false, false, false, false, false, NULL::"char",
		   NULL::regclass[], NULL, NULL::regclass, NULL::bigint, NULL::regclass
	FROM shown WHERE is_view;
END $$;
COMMENT ON FUNCTION view_holders IS 'the columns of views that show these columns';

CREATE FUNCTION key_map(holders holder[]) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT coalesce(jsonb_object_agg(id::oid, jsonb_build_object(
			'label', format('%s.%I', relation, column_name), 'is_sequence', id <> relation, 'word', word)
			ORDER BY is_key), '{}')
		FROM unnest(holders), snowflake_private.word(column_name::text) AS word, unnest(relation || sequences) AS id
		WHERE takes_default OR is_key);
END $$;
COMMENT ON FUNCTION key_map IS 'the keys, by the OIDs of their tables and of their sequences';

CREATE FUNCTION code_findings(holders holder[], converts boolean) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	keys CONSTANT jsonb := CASE WHEN converts THEN snowflake_private.key_map(holders) ELSE '{}' END;
	held CONSTANT jsonb :=
		snowflake_private.holder_map(holders || ARRAY(SELECT snowflake_private.view_holders(holders)));
	-- PostgreSQL prints some constants with a cast, through which no ID passes.
	typed_constant CONSTANT text := $re$('[-{},0-9]+'|NULL|(?<!\w)\(\d+\))::(integer|smallint)\M(\[\])?$re$;
BEGIN
	-- Users' functions and procedures, with the holders' triggers that run them.  A function goes with its triggers
	-- when all of those are dismissed.
	RETURN QUERY
	WITH trigger AS (
		SELECT *, (tableoid::regclass, oid) NOT IN (SELECT catalog, id FROM snowflake_private.dismissed()) AS counts
		FROM pg_trigger WHERE tgfoid >= 16384 AND held ? tgrelid::text AND tgparentid = 0),
	firing AS (
		SELECT tgfoid, array_agg(DISTINCT tgrelid) AS relations,
			   snowflake_private.first_of(array_agg(format('%I on %s', tgname, tgrelid::regclass))) AS labels
		FROM trigger WHERE counts GROUP BY tgfoid),
	by_function AS (SELECT jsonb_object_agg(tgfoid, jsonb_build_array(relations::text, labels)) FROM firing),
	routine AS MATERIALIZED (
		SELECT *, (TABLE by_function) -> id::text AS fired FROM snowflake_private.user_routines()
		WHERE id NOT IN (SELECT tgfoid FROM trigger GROUP BY tgfoid HAVING NOT bool_or(counts)))
	SELECT cause, 'pg_proc'::regclass, id, 0, ARRAY[' (run by trigger ' || (fired ->> 1) || ')'] || details
	FROM routine, snowflake_private.code_risks(code, id, home, coalesce(fired ->> 0, '{}')::oid[], held, keys,
											   converts);

	-- The views, rules, policies, CHECKs and defaults that have to do with the holders.
	RETURN QUERY
	WITH used AS (
		SELECT DISTINCT classid, objid FROM pg_depend
		WHERE classid = ANY ('{pg_rewrite,pg_policy}'::regclass[]) AND refclassid = 'pg_class'::regclass
		  AND (held ? refobjid::text OR keys ? refobjid::text)),
	stored (catalog, id, part, code, tables) AS MATERIALIZED (
		SELECT d.catalog, d.id, 0,
			   coalesce(snowflake_private.as_query(d), substring(pg_get_ruledef(d.id) FROM ' TO (.*)')),
			   CASE WHEN d.is_relation THEN '{}' ELSE ARRAY[d.relation::oid] END
		FROM used, snowflake_private.dependent_at(classid::regclass, objid) d
		UNION ALL
		SELECT tableoid::regclass, oid, 0, pg_get_expr(conbin, conrelid), ARRAY[conrelid] FROM pg_constraint
		WHERE CASE WHEN (contype, coninhcount) = ('c', 0) AND cardinality(conkey) > 1 AND held ? conrelid::text
				   THEN pg_get_expr(conbin, conrelid) ~ '[)]::(integer|smallint)' END
		UNION ALL
		SELECT 'pg_class'::regclass, relation, column_number,
			   format('%I = %s', column_name, pg_get_expr(typdefaultbin, 0)), ARRAY[relation::oid]
		FROM unnest(holders), LATERAL (
			SELECT typdefaultbin FROM pg_type WHERE oid = column_type AND column_type::oid >= 16384 OFFSET 0) AS domain
		WHERE typdefaultbin IS NOT NULL AND NOT is_key AND NOT is_inherited
		  AND (SELECT NOT atthasdef FROM pg_attribute WHERE (attrelid, attnum) = (relation, column_number))
		UNION ALL
		-- A default is read as an assignment to its column.  A table that only shares the sequence goes on counting,
		-- but a view inserts into the converted one.  With no table named, pg_get_expr waits for no lock, and reads any
		-- default but a generated column's.
		SELECT 'pg_class'::regclass, adrelid, adnum::integer,
			   concat(CASE WHEN is_held THEN quote_ident(attname) || ' = ' END, pg_get_expr(adbin, adrelid)),
			   ARRAY[adrelid]
		FROM pg_attrdef, LATERAL (
			SELECT attname, attgenerated <> '' AS is_generated, held -> adrelid::text ? attname AS is_held
			FROM pg_attribute WHERE (attrelid, attnum) = (adrelid, adnum) LIMIT 1) AS own
		WHERE CASE WHEN is_generated THEN held ? adrelid::text
				   WHEN is_held AND keys -> adrelid::text ->> 'word' = snowflake_private.word(attname::text) THEN false
				   ELSE pg_get_expr(adbin, 0) ~ $re$\m(currval|lastval)\($re$
						OR is_held AND pg_get_expr(adbin, 0) ~ '^(?!nextval).*[(]'
						OR held ? adrelid::text AND (SELECT relkind = 'v' FROM pg_class WHERE oid = adrelid) END)
	SELECT cause, catalog, id, part,
		   ARRAY[CASE WHEN part > 0 AND cause = 'overflow' THEN ' (in its expression)' ELSE '' END] || details
	FROM stored, snowflake_private.code_risks(
		regexp_replace(code, typed_constant, '0', 'g'), 0::oid, 0::oid, tables, held, keys, converts);
END $$;
COMMENT ON FUNCTION code_findings IS 'the code that would go wrong with the new IDs, or with the wider type alone';

-- The scan follows values, and not what is done with them, so the rest is left to the reader.
CREATE FUNCTION mention_findings(holders holder[], others finding[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT 'mention', 'pg_proc'::regclass, routine, 0, ARRAY[snowflake_private.first_of(mentioned)]
	FROM snowflake_private.mentions(ARRAY(
		SELECT relname FROM pg_class WHERE oid = ANY (ARRAY(SELECT relation FROM unnest(holders) WHERE takes_default))))
	WHERE routine NOT IN (SELECT id FROM unnest(others) WHERE catalog = 'pg_proc'::regclass AND cause <> 'stale');
END $$;
COMMENT ON FUNCTION mention_findings IS 'the routines that mention a converted table, and have no other finding';

CREATE FUNCTION stale_findings(routines oid[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT 'stale', 'pg_proc'::regclass, id, 0, NULL::text[] FROM unnest(routines) AS id
	WHERE snowflake_private.restating(id) IS NULL;
END $$;
COMMENT ON FUNCTION stale_findings IS 'the routines that the caller cannot have open connections read again';

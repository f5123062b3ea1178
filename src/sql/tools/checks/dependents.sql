-- What keeps a dependent object from coming back exactly as it was.

-- Only a superuser may give an object to a role that could not have created it.
CREATE FUNCTION missing_rights(object dependent) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	is_superuser CONSTANT boolean := (SELECT rolsuper FROM pg_roles WHERE rolname = current_user);
BEGIN
	RETURN QUERY
	WITH created (owner, home, tablespace) AS (
		SELECT relowner, relnamespace, reltablespace FROM pg_class WHERE (tableoid, oid) = (object.catalog, object.id)
		UNION ALL
		SELECT stxowner, stxnamespace, 0 FROM pg_statistic_ext WHERE (tableoid, oid) = (object.catalog, object.id)
		UNION ALL
		SELECT proowner, pronamespace, 0 FROM pg_proc WHERE (tableoid, oid) = (object.catalog, object.id))
	SELECT format('you cannot become its owner, %s', owner::regrole) FROM created
	WHERE NOT snowflake_private.may_become(owner)
	UNION
	SELECT format('its owner, %s, lacks CREATE on schema %s', owner::regrole, home::regnamespace)
	FROM created
	WHERE NOT has_schema_privilege(owner, home, 'CREATE')
	  AND NOT is_superuser
	UNION
	SELECT 'its language, a setting or a property of it is closed to you'
	FROM pg_proc p JOIN pg_language l ON l.oid = prolang
	WHERE (p.tableoid, p.oid) = (object.catalog, object.id) AND NOT is_superuser
	  AND (proleakproof OR prosupport <> 0 OR NOT (lanpltrusted AND has_language_privilege(l.oid, 'USAGE')) OR EXISTS (
			SELECT FROM pg_options_to_table(proconfig)
			WHERE lower(option_name) NOT IN (SELECT lower(name) FROM pg_settings WHERE context = 'user'
											 UNION ALL VALUES ('role'))))
	UNION
	SELECT format('you lack CREATE on tablespace %I', s.spcname)
	FROM created JOIN pg_tablespace s ON s.oid = tablespace WHERE NOT has_tablespace_privilege(s.oid, 'CREATE')
	UNION
	-- A table's columns and valid CHECKs are copied with no text.
	SELECT format('you lack USAGE on schema %s', used.schema)
	FROM snowflake_private.parts(object) p JOIN pg_depend d ON (d.classid, d.objid) = (p.catalog, p.id),
		 pg_identify_object(d.refclassid, d.refobjid, 0) AS used
	WHERE d.deptype = 'n' AND d.refobjid >= 16384 AND NOT has_schema_privilege(used.schema::regnamespace, 'USAGE')
	  AND NOT EXISTS (SELECT FROM pg_class
					  WHERE (tableoid, oid) = (object.catalog, object.id) AND relkind IN ('r', 'p'))
	  AND NOT EXISTS (SELECT FROM pg_constraint
					  WHERE (tableoid, oid, contype) = (object.catalog, object.id, 'c') AND convalidated)
	UNION
	SELECT format('you lack EXECUTE on function %s', tgfoid::regprocedure)
	FROM pg_trigger
	WHERE (tableoid, oid) = (object.catalog, object.id) AND NOT has_function_privilege(tgfoid, 'EXECUTE');
END $$;
COMMENT ON FUNCTION missing_rights IS 'why the caller could not create this object';

-- A view's tables are read with its owner's rights, and all functions are called with those of the materialized view's.
CREATE FUNCTION refresh_findings(view regclass) RETURNS TABLE (cause text, detail text)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	owner CONSTANT regrole := (SELECT relowner FROM pg_class WHERE oid = view);
BEGIN
	RETURN QUERY
	WITH RECURSIVE source (relation, reader) AS (
		SELECT snowflake_private.relations_used('pg_class'::regclass, view::oid), owner::oid
		UNION
		SELECT used, c.relowner
		FROM source s JOIN pg_class c ON (c.oid, c.relkind) = (s.relation, 'v'),
			 snowflake_private.relations_used('pg_class'::regclass, c.oid) AS used)
	SELECT 'no_refresh', CASE WHEN c.relispopulated THEN format('%s may not read %s', reader::regrole, relation)
							  ELSE format('%s is not populated', relation) END
	FROM source JOIN pg_class c ON c.oid = relation
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
	  AND NOT (c.relispopulated AND has_any_column_privilege(reader, relation, 'SELECT'))
	UNION ALL
	SELECT 'no_refresh', format('%s may not call %s', owner, refobjid::regprocedure)
	FROM pg_rewrite r JOIN pg_depend ON (classid, objid, refclassid) = (r.tableoid, r.oid, 'pg_proc'::regclass)
	WHERE ev_class = ANY (view::oid || ARRAY(
			SELECT c.oid FROM source JOIN pg_class c ON (c.oid, c.relkind) = (relation, 'v')))
	  AND rulename = '_RETURN' AND NOT has_function_privilege(owner, refobjid, 'EXECUTE')
	UNION ALL
	SELECT 'filtered_refresh', relation::text
	FROM source JOIN pg_class c ON c.oid = relation JOIN pg_roles r ON r.oid = reader
	WHERE relrowsecurity AND NOT (rolsuper OR rolbypassrls)
	  AND (relforcerowsecurity OR NOT pg_has_role(reader, relowner, 'USAGE'))
	UNION ALL
	SELECT 'refreshed', NULL;
END $$;
COMMENT ON FUNCTION refresh_findings IS 'why a populated materialized view could not be filled again, or not alike';

CREATE FUNCTION view_depths(dependents dependent[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT coalesce(jsonb_object_agg(id, depth), '{}') FROM unnest(dependents)
			WHERE is_relation AND is_restorable);
END $$;
COMMENT ON FUNCTION view_depths IS 'the depths of the views that are created again, by OID';

CREATE FUNCTION dependent_findings(dependents dependent[], held jsonb, path name[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	depths CONSTANT jsonb := snowflake_private.view_depths(dependents);
BEGIN
	RETURN QUERY
	WITH restored AS MATERIALIZED (
		SELECT d AS object, d.catalog, d.id, d.relation, d.is_relation AS is_view,
			   coalesce(c.tableoid, p.tableoid)::regclass AS whole_catalog, coalesce(c.oid, p.oid) AS whole,
			   coalesce(c.relowner, p.proowner) AS owner, coalesce(c.relnamespace, p.pronamespace) AS schema,
			   coalesce(c.relacl, p.proacl) AS acl, c.reltype, c.relkind = 'm' AND c.relispopulated AS is_filled,
			   d.catalog = ANY ('{pg_policy,pg_rewrite,pg_trigger}'::regclass[]) AND c.relkind <> 'v'
			   AND NOT held ? d.relation::oid::text AS is_detachable
		FROM unnest(dependents) d LEFT JOIN pg_class c ON c.oid = d.relation
			 LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (d.catalog, d.id)
		WHERE d.is_restorable),
	granted AS (
		SELECT catalog, id, owner, acl FROM restored WHERE snowflake_private.is_dropped(object)
		UNION ALL
		SELECT catalog, id, owner, a.attacl FROM restored JOIN pg_attribute a ON a.attrelid = id WHERE is_view),
	finding (cause, catalog, id, details) AS (
		SELECT 'not_restorable', catalog, id, NULL::text[] FROM unnest(dependents) WHERE NOT is_restorable
		UNION ALL
		SELECT 'not_owner', whole_catalog, whole, ARRAY[owner::regrole::text]
		FROM restored WHERE NOT pg_has_role(owner, 'USAGE') AND NOT is_detachable
		UNION ALL
		SELECT 'others_object', catalog, id, ARRAY[owner::regrole::text]
		FROM restored WHERE NOT pg_has_role(owner, 'USAGE') AND is_detachable
		UNION ALL
		SELECT 'missing_right', catalog, id, ARRAY[reason]
		FROM restored, snowflake_private.missing_rights(object) AS reason
		WHERE pg_has_role(owner, 'USAGE')
		UNION ALL
		SELECT 'others_temporary', whole_catalog, whole, NULL FROM restored WHERE pg_is_other_temp_schema(schema)
		UNION ALL
		SELECT 'of_extension', r.catalog, r.id, ARRAY[(SELECT extname::text FROM pg_extension WHERE oid = d.refobjid)]
		FROM restored r JOIN pg_depend d ON (d.classid, d.objid) = (r.catalog, r.id) WHERE d.deptype = 'e'
		UNION ALL
		SELECT 'passed_on_grant', catalog, id, ARRAY[e.grantor::regrole::text]
		FROM granted, aclexplode(nullif(acl, '{}')) e WHERE e.grantor <> owner
		UNION ALL
		SELECT 'row_type_grant', catalog, id, NULL
		FROM restored JOIN pg_type t ON t.oid = reltype WHERE is_view AND t.typacl <> acldefault('T', t.typowner)
		UNION ALL
		-- IS DISTINCT FROM, NULLIF, CASE and USING cannot name their operator's schema, and find it by the search path.
		SELECT 'hidden_operator', catalog, id, ARRAY[home::text]
		FROM restored, LATERAL (
			SELECT DISTINCT n.oid::regnamespace AS home
			FROM snowflake_private.parts(object) p
				 JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = (p.catalog, p.id, 'pg_operator'::regclass)
				 JOIN pg_operator o ON o.oid = d.refobjid
				 JOIN pg_namespace n ON n.oid = o.oprnamespace
			WHERE o.oprname = '=' AND n.nspname <> ALL (path) OFFSET 0) AS off_path
		WHERE strpos(snowflake_private.definition(object), format('OPERATOR(%s.=)', home)) = 0
		   OR snowflake_private.definition(object) ~ $re$DISTINCT FROM |NULLIF\(|CASE (?!WHEN)|JOIN .* USING \($re$
		UNION ALL
		SELECT 'needs_integer', catalog, id, ARRAY[complaint]
		FROM restored, snowflake_private.trial(snowflake_private.as_query(object),
			ARRAY(SELECT snowflake_private.relations_used(catalog, id)), held, depths) AS complaint
		WHERE held <> '{}' AND complaint IS NOT NULL
		UNION ALL
		SELECT cause, catalog, id, ARRAY[detail]
		FROM restored, snowflake_private.refresh_findings(relation) WHERE is_view AND is_filled)
	SELECT cause, catalog, id, 0, details FROM finding;
END $$;
COMMENT ON FUNCTION dependent_findings IS 'why dependent objects could not be dropped, or created again as they are';

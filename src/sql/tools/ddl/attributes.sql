-- What a CREATE statement leaves out: owner, grants, storage settings, firing state, ties, comments and labels.

-- A new object gets the caller's default privileges, and an identity's sequence its owner's, so those are revoked.
-- Grants keep their order, as dumps show it.
CREATE FUNCTION grants(object dependent) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored record;
	by_default oid[];
BEGIN
	SELECT relacl AS acl, relowner AS owner, relnamespace AS home, object.relation::text AS target,
		   CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char" AS kind
	INTO stored FROM pg_class WHERE (tableoid, oid) = (object.catalog, object.id)
	UNION ALL
	SELECT proacl, proowner, pronamespace, 'ROUTINE ' || oid::regprocedure, 'f' FROM pg_proc
	WHERE (tableoid, oid) = (object.catalog, object.id);
	by_default := ARRAY(
		SELECT DISTINCT e.grantee FROM pg_default_acl d LEFT JOIN aclexplode(nullif(d.defaclacl, '{}')) e ON true
		WHERE lower(d.defaclobjtype::text COLLATE "C") = stored.kind::text AND d.defaclnamespace IN (0, stored.home)
		  AND (pg_get_userbyid(d.defaclrole) = current_user OR stored.kind = 's' AND d.defaclrole = stored.owner));

	IF stored.acl IS NOT NULL OR by_default <> '{}' THEN
		stored.acl := coalesce(stored.acl, acldefault(stored.kind, stored.owner));
		RETURN QUERY
		SELECT format('REVOKE ALL ON %s FROM %s;', stored.target,
					  string_agg(DISTINCT snowflake_private.role_name(role), ', '))
		FROM unnest(by_default || ARRAY(SELECT grantee FROM aclexplode(acldefault(stored.kind, stored.owner)))) AS role;
	END IF;

	RETURN QUERY
	WITH list (number, columns, acl) AS (
		SELECT 0, '', stored.acl
		UNION ALL
		SELECT attnum, format(' (%I)', attname), attacl FROM pg_attribute
		WHERE attrelid = object.relation AND NOT attisdropped)
	SELECT format('GRANT %s ON %s TO %s%s;', string_agg(e.privilege_type || columns, ', '), stored.target,
				  snowflake_private.role_name(e.grantee),
				  CASE WHEN e.is_grantable THEN ' WITH GRANT OPTION' END)
	FROM list, aclexplode(nullif(acl, '{}')) WITH ORDINALITY e
	GROUP BY number, e.grantee, e.is_grantable
	ORDER BY number, min(e.ordinality);
END $$;
COMMENT ON FUNCTION grants IS 'the statements that give a new relation or routine the grants of this one';

CREATE FUNCTION toast_settings(relation regclass, column_number smallint) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT array_remove(ARRAY[
			'COMPRESSION ' || CASE a.attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
			'STORAGE ' || CASE nullif(a.attstorage, t.typstorage)
				WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END], NULL)
		FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
		WHERE (a.attrelid, a.attnum) = (relation, column_number));
END $$;
COMMENT ON FUNCTION toast_settings IS 'how a column''s long values are stored, where that is not as for its type';

CREATE FUNCTION storage_settings(relation regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	is_index CONSTANT boolean := EXISTS (SELECT FROM pg_index WHERE indexrelid = relation);
BEGIN
	IF is_index THEN
		RETURN QUERY
		SELECT format('ALTER INDEX %s SET TABLESPACE %I;', relation, s.spcname)
		FROM pg_class c JOIN pg_tablespace s ON s.oid = c.reltablespace WHERE c.oid = relation
		UNION ALL
		SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s;', relation, attnum, attstattarget)
		FROM pg_attribute WHERE attrelid = relation AND attstattarget >= 0
		UNION ALL
		SELECT format('ALTER TABLE %s CLUSTER ON %I;', i.indrelid::regclass, c.relname)
		FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid WHERE i.indexrelid = relation AND i.indisclustered;
	ELSIF (SELECT relkind IN ('r', 'p', 'm') FROM pg_class WHERE oid = relation) THEN
		RETURN QUERY
		SELECT format('ALTER TABLE ONLY %s ALTER COLUMN %I SET %s;', relation, a.attname, setting)
		FROM pg_attribute a, unnest(
			ARRAY['STATISTICS ' || nullif(a.attstattarget, -1),
				  '(' || snowflake_private.option_list(a.attoptions, '') || ')']
			|| snowflake_private.toast_settings(relation, a.attnum)) AS setting
		WHERE a.attrelid = relation AND a.attnum > 0 AND NOT a.attisdropped AND setting IS NOT NULL;
	END IF;
END $$;
COMMENT ON FUNCTION storage_settings IS 'the statements that tune stored columns, or an index';

CREATE FUNCTION extension_ties(catalog regclass, id oid) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT format('ALTER %s %s DEPENDS ON EXTENSION %I;', upper(o.noun COLLATE "C"), o.identity, e.extname)
	FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid, snowflake_private.identify(catalog, d.objid, 0) o
	WHERE (d.classid, d.objid, d.deptype) = (catalog, id, 'x') ORDER BY e.extname;
END $$;
COMMENT ON FUNCTION extension_ties IS 'the statements that have an object dropped with an extension';

CREATE FUNCTION attributes(object dependent) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF object.catalog = 'pg_class'::regclass THEN
		IF object.is_relation THEN
			RETURN NEXT snowflake_private.keep_owner(object.relation);
			RETURN QUERY SELECT * FROM snowflake_private.grants(object);
		END IF;
		RETURN QUERY SELECT * FROM snowflake_private.storage_settings(object.id::regclass);
	ELSIF object.catalog = 'pg_proc'::regclass THEN
		RETURN QUERY
		SELECT format('ALTER ROUTINE %s OWNER TO %s;', oid::regprocedure, proowner::regrole) FROM pg_proc
		WHERE oid = object.id;
		RETURN QUERY SELECT * FROM snowflake_private.grants(object);
	ELSIF object.catalog = 'pg_statistic_ext'::regclass THEN
		RETURN QUERY
		SELECT format('ALTER STATISTICS %s.%I %s;', stxnamespace::regnamespace, stxname, setting)
		FROM pg_statistic_ext,
			 unnest(ARRAY['OWNER TO ' || stxowner::regrole, 'SET STATISTICS ' || nullif(stxstattarget, -1)]) AS setting
		WHERE oid = object.id AND setting IS NOT NULL;
	END IF;

	RETURN QUERY
	WITH part AS MATERIALIZED (SELECT * FROM snowflake_private.parts(object)),
	firing (noun, relation, name, state) AS (
		SELECT 'TRIGGER', t.tgrelid, t.tgname, t.tgenabled
		FROM part JOIN pg_trigger t ON (t.tableoid, t.oid) = (catalog, id)
		UNION ALL
		SELECT 'RULE', r.ev_class, r.rulename, r.ev_enabled
		FROM part JOIN pg_rewrite r ON (r.tableoid, r.oid) = (catalog, id)),
	remark (command, catalog, id, objsubid, content) AS (
		SELECT 'COMMENT', catalog, id, d.objsubid, d.description
		FROM part JOIN pg_description d ON (d.objoid, d.classoid) = (id, catalog)
		UNION ALL
		SELECT format('SECURITY LABEL FOR %L', l.provider), catalog, id, l.objsubid, l.label
		FROM part JOIN pg_seclabel l ON (l.objoid, l.classoid) = (id, catalog))
	SELECT format('ALTER TABLE ONLY %s %s %s %I;',
				  relation::regclass, snowflake_private.firing_clause(state), noun, name)
	FROM firing WHERE state <> 'O'
	UNION ALL
	SELECT tie FROM part, snowflake_private.extension_ties(catalog, id) AS tie
	UNION ALL
	SELECT format('%s ON %s %s IS %L;', command, upper(o.noun COLLATE "C"), o.identity, content)
	FROM remark, snowflake_private.identify(catalog, id, objsubid) o;
END $$;
COMMENT ON FUNCTION attributes IS 'the statements that follow an object''s definition';

-- On the relation as it stands, this changes nothing and takes its lock.
CREATE FUNCTION keep_owner(relation regclass) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT format('ALTER %s %s OWNER TO %s;',
						  CASE relkind WHEN 'S' THEN 'SEQUENCE' WHEN 'm' THEN 'MATERIALIZED VIEW' WHEN 'v' THEN 'VIEW'
									   ELSE 'TABLE' END,
						  relation, relowner::regrole)
			FROM pg_class WHERE oid = relation);
END $$;
COMMENT ON FUNCTION keep_owner IS 'the statement that gives a relation the owner that it has now';

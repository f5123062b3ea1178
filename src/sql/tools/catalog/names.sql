-- The names of objects and roles, as DDL spells them and as people type them.

CREATE FUNCTION identify(catalog regclass, id oid, part integer, OUT noun text, OUT identity text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	SELECT CASE WHEN part <> 0 THEN 'column'
				WHEN o.type = 'table constraint' THEN 'constraint'
				WHEN o.type = 'partitioned index' THEN 'index'
				WHEN o.type = 'statistics object' THEN 'statistics'
				ELSE o.type END,
		   CASE WHEN catalog = 'pg_proc'::regclass THEN id::regprocedure::text ELSE o.identity END
	INTO noun, identity
	FROM pg_identify_object(catalog, id, part) o;
END $$;
COMMENT ON FUNCTION identify IS 'an object''s kind and name, as DROP and COMMENT take them';

CREATE FUNCTION role_name(id oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE id WHEN 0 THEN 'PUBLIC' ELSE id::regrole::text END;
END $$;
COMMENT ON FUNCTION role_name IS 'a role, or PUBLIC, as GRANT takes it';

CREATE FUNCTION is_work_name(given name) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN given ~ '^snowflake_widen_[0-9a-f]{12}$';
END $$;
COMMENT ON FUNCTION is_work_name IS 'whether an online widening gives such a name to its objects';

CREATE FUNCTION is_ours(home oid, own_name name) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN home = 'snowflake_private'::regnamespace
		OR home = '@extschema@'::regnamespace AND starts_with(own_name, 'snowflake_');
END $$;
COMMENT ON FUNCTION is_ours IS 'whether a function or a type is one of these';

-- SQL's reading comes first.  In an array's text, quotes are easily lost, so the name as it stands is tried too.
CREATE FUNCTION readings(typed text) RETURNS name[]
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	bare CONSTANT text := btrim(typed, E' \t\r\n');
BEGIN
	RETURN CASE WHEN bare LIKE '"%"' THEN ARRAY[replace(substr(left(bare, -1), 2), '""', '"')]
				ELSE ARRAY[lower(bare COLLATE "C"), bare] END::name[];
END $$;
COMMENT ON FUNCTION readings IS 'what a name that someone has typed may stand for, the likeliest first';

CREATE FUNCTION first_of(items text[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT min(item COLLATE "C") || coalesce(', and ' || nullif(count(DISTINCT item) - 1, 0) || ' more', '')
			FROM unnest(items) AS item);
END $$;
COMMENT ON FUNCTION first_of IS 'a list of any length, as short as a message needs it';

CREATE FUNCTION may_become(role oid) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN pg_has_role(role, CASE WHEN current_setting('server_version_num')::integer < 160000 THEN 'MEMBER'
								  ELSE 'SET' END);
END $$;
COMMENT ON FUNCTION may_become IS 'whether the caller may SET ROLE to this one';

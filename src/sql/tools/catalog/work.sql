-- The unfinished work of online widenings, which online/work.sql describes.

CREATE FUNCTION work_namespaces() RETURNS TABLE (id oid, home name, owner regrole)
LANGUAGE plpgsql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT oid, nspname, nspowner::regrole FROM pg_namespace
	WHERE nspname ~ '^snowflake_widen_[0-9a-f]{12}$';
END $$;
COMMENT ON FUNCTION work_namespaces IS 'all schemas that online widenings have made';

CREATE FUNCTION work_functions(suffix text) RETURNS TABLE (id oid, home name, owner regrole, routine oid)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT n.oid, nspname, nspowner::regrole, p.oid FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
	WHERE proname LIKE 'snowflake\_widen\_%' AND substr(proname, length('snowflake_widen_') + 13) = suffix
	  AND proname = nspname || suffix AND snowflake_private.is_work_name(nspname);
END $$;
COMMENT ON FUNCTION work_functions IS 'those of them that have a function with this ending, which tells their kind';

-- A trigger with two arguments is on a further table, which a guard covers too.
CREATE FUNCTION triggering_table(routine oid) RETURNS regclass
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT min(t.tgrelid) FROM pg_depend d JOIN pg_trigger t ON (t.tableoid, t.oid) = (d.classid, d.objid)
			WHERE (d.refclassid, d.refobjid) = ('pg_proc'::regclass, routine) AND t.tgnargs < 2);
END $$;
COMMENT ON FUNCTION triggering_table IS 'the table whose trigger calls a function of a work schema, or NULL';

CREATE FUNCTION work_schemas() RETURNS TABLE (home name, owner regrole, relation regclass)
LANGUAGE plpgsql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT w.home, w.owner, snowflake_private.triggering_table(f.routine)
	FROM snowflake_private.work_namespaces() w LEFT JOIN snowflake_private.work_functions(''::text) f USING (id)
	WHERE id NOT IN (SELECT p.id FROM snowflake_private.parkings() p
					 UNION ALL SELECT g.id FROM snowflake_private.gates() g);
END $$;
COMMENT ON FUNCTION work_schemas IS 'the schemas of copies and of guards, each with its table, if it still has one';

CREATE FUNCTION homes(tbl regclass) RETURNS TABLE (home name, owner regrole)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT nspname, nspowner::regrole
	FROM pg_trigger t JOIN pg_proc p ON p.oid = tgfoid JOIN pg_namespace n ON (n.oid, nspname) = (pronamespace, proname)
	WHERE tgrelid = tbl AND tgnargs < 2 AND tgname = proname AND snowflake_private.is_work_name(tgname);
END $$;
COMMENT ON FUNCTION homes IS 'those of them that one table has';

-- The schema that the objects came from is named in a default of the function, so that it survives a dump.
CREATE FUNCTION parkings() RETURNS TABLE (id oid, home name, owner regrole, origin regnamespace)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT w.id, w.home, w.owner, (
		SELECT min(refobjid)::regnamespace FROM pg_depend
		WHERE (classid, objid, refclassid) = ('pg_proc'::regclass, routine, 'pg_namespace'::regclass)
		  AND refobjid <> w.id)
	FROM snowflake_private.work_functions('_stale'::text) w;
END $$;
COMMENT ON FUNCTION parkings IS
	'the schemas of old objects that materialized views still use, as online/views.sql says';

CREATE FUNCTION gates() RETURNS TABLE (id oid, home name, owner regrole, gate regclass, moved oid, routine oid)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT n.oid, nspname, nspowner::regrole, c.oid::regclass,
		   (SELECT min(objid) FROM pg_depend
			WHERE (refclassid, refobjid, classid) = (n.tableoid, n.oid, 'pg_proc'::regclass)),
		   (SELECT min(objid) FROM pg_depend
			WHERE (refclassid, refobjid, classid) = (c.tableoid, c.oid, 'pg_proc'::regclass))
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	WHERE relname LIKE 'snowflake\_widen\_%\_gate' AND relname = nspname || '_gate'
	  AND snowflake_private.is_work_name(nspname);
END $$;
COMMENT ON FUNCTION gates IS 'the schemas that hold the bodies of routines, as online/routines.sql says';

CREATE FUNCTION stale_views() RETURNS SETOF regclass
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	homes CONSTANT text[] := ARRAY(SELECT home FROM snowflake_private.parkings());
BEGIN
	RETURN QUERY
	SELECT c.oid::regclass FROM pg_rewrite r JOIN pg_class c ON (c.oid, c.relkind) = (r.ev_class, 'm')
	WHERE homes <> '{}' AND c.relnamespace NOT IN (SELECT id FROM snowflake_private.parkings()) AND EXISTS (
		SELECT FROM pg_depend WHERE (classid, objid) = (r.tableoid, r.oid)
								AND (pg_identify_object(refclassid, refobjid, 0)).schema = ANY (homes))
	ORDER BY c.oid;
END $$;
COMMENT ON FUNCTION stale_views IS 'the materialized views that use such objects';

CREATE FUNCTION work_relation(home name, suffix text) RETURNS regclass
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE (c.relname, n.nspname) = ((home || suffix)::name, home));
END $$;
COMMENT ON FUNCTION work_relation IS 'a relation of a work schema, or NULL';

-- Its number is the OID that the key had before its first swap.
CREATE FUNCTION validation_mark() RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN 'To be validated by snowflake_widen, number %s: ';
END $$;
COMMENT ON FUNCTION validation_mark IS 'what a foreign key''s comment starts with between a swap and its validation';

CREATE FUNCTION unvalidated_keys()
RETURNS TABLE (id oid, relation regclass, key_name name, age bigint, own_comment text)
LANGUAGE plpgsql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	marked CONSTANT text := '^' || format(snowflake_private.validation_mark(), '[0-9]{1,10}');
BEGIN
	RETURN QUERY
	SELECT k.oid, k.conrelid::regclass, k.conname, split_part(split_part(description, ':', 1), ' ', -1)::bigint,
		   substr(description, strpos(description, ':') + 2)
	FROM pg_description JOIN pg_constraint k ON (k.oid, k.tableoid) = (objoid, classoid)
	WHERE objoid >= 16384 AND k.contype = 'f' AND description ~ marked;
END $$;
COMMENT ON FUNCTION unvalidated_keys IS 'the foreign keys that were valid before a swap, and have to be so again';

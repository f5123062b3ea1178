-- The unfinished work of online widenings, which online/work.sql describes.

-- A trigger with two arguments is on another table, which a foreign key links to that one.
CREATE FUNCTION work_schemas() RETURNS TABLE (home name, owner regrole, relation regclass)
LANGUAGE plpgsql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT nspname, nspowner::regrole,
		   (SELECT min(t.tgrelid)::regclass
			FROM pg_proc p
				 JOIN pg_depend d ON (d.refclassid, d.refobjid) = (p.tableoid, p.oid)
				 JOIN pg_trigger t ON (t.tableoid, t.oid) = (d.classid, d.objid)
			WHERE (p.proname, p.pronamespace) = (nspname, n.oid) AND t.tgnargs < 2)
	FROM pg_namespace n WHERE nspname LIKE 'snowflake\_widen\_%' AND snowflake_private.is_work_name(nspname);
END $$;
COMMENT ON FUNCTION work_schemas IS 'the schemas of online widenings, each with the table that it logs, if any';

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

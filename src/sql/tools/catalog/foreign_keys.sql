-- How a swap can add a foreign key again, which online/keys.sql describes.

-- A foreign key to a partitioned table has further constraints, for that table's partitions, which are left out here.
CREATE FUNCTION partition_keys(key oid) RETURNS SETOF oid
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE below AS (
		SELECT oid, confrelid, 0 AS depth FROM pg_constraint WHERE oid = key
		UNION ALL
		SELECT k.oid, k.confrelid, depth + 1 FROM below b, LATERAL (
			SELECT * FROM pg_constraint WHERE conparentid = b.oid AND confrelid = b.confrelid OFFSET 0) AS k)
	SELECT oid FROM below WHERE depth > 0 ORDER BY depth DESC, oid;
END $$;
COMMENT ON FUNCTION partition_keys IS 'the copies that a foreign key has in its table''s partitions, the lowest first';

CREATE FUNCTION referencing_tables(key oid) RETURNS regclass[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		SELECT member FROM pg_constraint k, LATERAL (
			SELECT conrelid::regclass UNION SELECT relid FROM pg_partition_tree(conrelid)) AS tree (member)
		WHERE (k.oid, contype) = (key, 'f') ORDER BY member);
END $$;
COMMENT ON FUNCTION referencing_tables IS 'a foreign key''s table, and its partitions';

CREATE FUNCTION must_be_valid(key oid) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN current_setting('server_version_num')::integer < 180000 AND EXISTS (
		SELECT FROM pg_constraint k JOIN pg_partitioned_table ON partrelid = conrelid
		WHERE (k.oid, contype) = (key, 'f'));
END $$;
COMMENT ON FUNCTION must_be_valid IS 'whether a foreign key cannot be added NOT VALID, as its table is partitioned';

-- PostgreSQL checks a new key with a query, to which the policies apply.  That is, unless the role could not read one
-- of the tables in full anyway.
CREATE FUNCTION bound_role(key oid) RETURNS name
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tables CONSTANT regclass[] := snowflake_private.referencing_tables(key);
BEGIN
	RETURN (
		SELECT rolname
		FROM pg_constraint k JOIN pg_class own ON own.oid = conrelid JOIN pg_class target ON target.oid = confrelid
			 JOIN pg_roles r ON rolname = current_user OR r.oid = own.relowner AND snowflake_private.may_become(r.oid)
		WHERE k.oid = key AND NOT (rolsuper OR rolbypassrls)
			AND has_table_privilege(r.oid, confrelid, 'REFERENCES')
			AND (NOT target.relrowsecurity OR pg_has_role(r.oid, target.relowner, 'USAGE'))
			AND true = ALL (SELECT has_table_privilege(r.oid, c.oid, 'SELECT')
								   AND has_schema_privilege(r.oid, relnamespace, 'USAGE')
								   AND (c.oid = confrelid OR pg_has_role(r.oid, relowner, 'USAGE'))
							FROM pg_class c WHERE c.oid = ANY (tables || confrelid::regclass))
		ORDER BY rolname = current_user DESC LIMIT 1);
END $$;
COMMENT ON FUNCTION bound_role IS 'a role for which row-level security would hide rows from a key''s check, or NULL';

CREATE FUNCTION is_vouched_for(key oid) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN current_setting('is_superuser')::boolean AND snowflake_private.must_be_valid(key);
END $$;
COMMENT ON FUNCTION is_vouched_for IS 'whether the caller is a superuser, who declares such a key valid in the catalog';

CREATE FUNCTION hidden_tables(key oid) RETURNS regclass[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tables CONSTANT regclass[] := ARRAY(
		SELECT oid::regclass FROM pg_class
		WHERE oid = ANY (snowflake_private.referencing_tables(key)) AND relkind = 'r');
BEGIN
	IF (SELECT convalidated FROM pg_constraint WHERE oid = key) AND NOT snowflake_private.is_vouched_for(key)
		AND (snowflake_private.must_be_valid(key)
			 OR EXISTS (SELECT FROM unnest(tables) AS tbl WHERE row_security_active(tbl)))
	THEN
		RETURN CASE WHEN snowflake_private.bound_role(key) IS NOT NULL THEN tables END;
	END IF;
	RETURN NULL;
END $$;
COMMENT ON FUNCTION hidden_tables IS
	'the tables whose rows are hidden while a key is added as valid, or NULL if it is not';

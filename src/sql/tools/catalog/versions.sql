-- Whether objects have changed, at far less cost than planning for them again.

-- A catalog row gets a new xmin with every change.  This covers a routine, or a relation with all that is tied to it.
CREATE FUNCTION catalog_versions(objects oid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT coalesce(jsonb_object_agg(id, (
			SELECT concat_ws(' ', id::regclass, count(*), sum(version::text::bigint)) FROM (
				SELECT xmin FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, id)
				UNION ALL SELECT xmin FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid = ANY (
					(SELECT ARRAY[t.oid, typarray] FROM pg_class c JOIN pg_type t ON t.oid = reltype
					 WHERE c.oid = id)::oid[])
				UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid = id AND attnum > 0
				UNION ALL SELECT xmin FROM pg_constraint WHERE conrelid = id
				UNION ALL SELECT xmin FROM pg_index WHERE indrelid = id
				UNION ALL SELECT xmin FROM pg_trigger WHERE tgrelid = id
				UNION ALL SELECT xmin FROM pg_rewrite WHERE ev_class = id
				UNION ALL SELECT xmin FROM pg_policy WHERE polrelid = id
				UNION ALL SELECT xmin FROM pg_statistic_ext WHERE stxrelid = id
				UNION ALL SELECT xmin FROM pg_sequence WHERE seqrelid = id
				UNION ALL SELECT xmin FROM pg_proc WHERE oid = id
				UNION ALL SELECT xmin FROM pg_class WHERE oid = ANY (tied)
				UNION ALL SELECT xmin FROM pg_description WHERE objoid = ANY (tied)
				UNION ALL SELECT xmin FROM pg_seclabel WHERE objoid = ANY (tied)) AS stored (version))), '{}')
		FROM (SELECT DISTINCT unnest(array_remove(objects, NULL))) AS object (id), LATERAL (
			SELECT array_agg(objid) || id FROM pg_depend
			WHERE (refclassid, refobjid) = ('pg_class'::regclass, id)) AS related (tied));
END $$;
COMMENT ON FUNCTION catalog_versions IS 'for the OID of each relation or routine, a text that changes when it does';

-- GRANT and REVOKE take no lock on a routine, nor on a relation before 18.  One may commit after the versions were
-- compared, and be lost when its object is dropped.  A cursor from before then finds the old catalog rows, whose xmax
-- tells who has replaced them.
CREATE FUNCTION watch_privileges(dropped oid[]) RETURNS refcursor
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	watch refcursor;
BEGIN
	OPEN watch FOR
	SELECT EXISTS (
		SELECT xmax::text FROM (
			SELECT xmax FROM pg_class WHERE oid = ANY (dropped)
			UNION ALL SELECT xmax FROM pg_attribute WHERE attrelid = ANY (dropped)
			UNION ALL SELECT xmax FROM pg_proc WHERE oid = ANY (dropped)) AS stored
		WHERE age(xmax) <= age(pg_snapshot_xmin(pg_current_snapshot())::xid)
		EXCEPT SELECT transactionid::text FROM pg_locks WHERE pid = pg_backend_pid() AND granted);
	RETURN watch;
END $$;
COMMENT ON FUNCTION watch_privileges IS 'start to watch the privileges of objects that are about to be dropped';

CREATE FUNCTION privileges_have_changed(watch refcursor) RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	result boolean;
BEGIN
	FETCH watch INTO result;
	CLOSE watch;
	RETURN result;
END $$;
COMMENT ON FUNCTION privileges_have_changed IS 'whether anyone else changed those, if this subtransaction dropped them';

-- These messages are never translated.
CREATE FUNCTION is_ddl_conflict(message text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN message ~ '^(could not open relation with OID|cache lookup failed|tuple concurrently)';
END $$;
COMMENT ON FUNCTION is_ddl_conflict IS 'whether an internal error comes from another transaction''s DDL, and may pass';

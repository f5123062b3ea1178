-- What PostgreSQL does not pass from a parent to its new partition: who may read it, and how it is replicated.

-- A query that names a partition is checked against that table's own grants and policies, not its parent's.  So the
-- partition loses each grant that its parent lacks.  Under row-level security it loses all, and gets no policy.
-- That is not forced on the owner, whose dumps would fail, and whose new foreign keys would be checked against no rows.
CREATE FUNCTION partition_access(parent regclass, child regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	has_policies CONSTANT boolean :=
		(SELECT bool_or(relrowsecurity) FROM pg_class WHERE oid IN (SELECT relid FROM pg_partition_ancestors(parent)));
BEGIN
	RETURN QUERY
	WITH allowed AS (
		SELECT e.* FROM pg_class, aclexplode(nullif(relacl, '{}')) e WHERE oid = parent AND NOT has_policies)
	SELECT format('REVOKE %s%s ON %s FROM %s', CASE WHEN kept.is_grantable IS NOT NULL THEN 'GRANT OPTION FOR ' END,
				  e.privilege_type, child, snowflake_private.role_name(e.grantee))
	FROM pg_class c, aclexplode(nullif(c.relacl, '{}')) e,
		 LATERAL (SELECT bool_or(a.is_grantable) AS is_grantable FROM allowed a
				  WHERE a.grantee IN (e.grantee, 0) AND a.privilege_type = e.privilege_type) AS kept
	WHERE c.oid = child AND e.grantee <> c.relowner AND (kept.is_grantable >= e.is_grantable) IS NOT TRUE
	UNION ALL
	SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', child) WHERE has_policies;
END $$;
COMMENT ON FUNCTION partition_access IS 'the statements that keep a new partition from showing more than its parent';

-- Enabling row-level security on a parent does not reach the partitions that it has by then.  They are not altered
-- here, since that would lock the application out of them until the caller commits.
CREATE FUNCTION warn_of_open_partitions(parent regclass) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	exposed CONSTANT text := (
		SELECT snowflake_private.first_of(array_agg(member::text))
		FROM snowflake_private.table_tree(parent) AS member JOIN pg_class c ON c.oid = member
		WHERE NOT relrowsecurity
		  AND EXISTS (SELECT FROM (SELECT relacl UNION ALL
								   SELECT attacl FROM pg_attribute WHERE attrelid = member AND NOT attisdropped)
								  AS acls (acl), aclexplode(nullif(acl, '{}'))
					  WHERE grantee <> relowner)
		  AND EXISTS (SELECT FROM pg_class WHERE relrowsecurity
					  AND oid IN (SELECT relid FROM pg_partition_ancestors(member))));
BEGIN
	IF exposed IS NOT NULL THEN
		RAISE WARNING 'other roles can get around the row-level security of % through its partitions', parent USING
			DETAIL = format('They have grants on %s, without row-level security.', exposed),
			HINT = 'Revoke those grants. Then enable row-level security on each partition that is no foreign table.';
	END IF;
END $$;
COMMENT ON FUNCTION warn_of_open_partitions IS 'say if older partitions show rows that their parent''s policies hide';

-- The partition has to be attached, since only then has it its copies of the parent's indexes.
CREATE FUNCTION partition_identity(parent regclass, child regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT format('ALTER TABLE %s REPLICA IDENTITY %s', child, CASE relreplident
		WHEN 'f' THEN 'FULL' ELSE coalesce((
			SELECT 'USING INDEX ' || quote_ident(own_index.relname)
			FROM pg_index parents JOIN pg_inherits ON inhparent = parents.indexrelid
				 JOIN pg_index own ON (own.indexrelid, own.indrelid) = (inhrelid, child)
				 JOIN pg_class own_index ON own_index.oid = inhrelid
			WHERE parents.indrelid = parent AND parents.indisreplident), 'NOTHING') END)
	FROM pg_class WHERE oid = parent AND relreplident <> 'd';
END $$;
COMMENT ON FUNCTION partition_identity IS 'the statement that gives a new partition its parent''s replica identity';

-- A publication lists the partition itself unless it publishes through the root.
CREATE FUNCTION warn_of_subscribers(parent regclass, child regclass) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	publications CONSTANT text := (
		SELECT snowflake_private.first_of(array_agg(quote_ident(p.pubname)))
		FROM pg_publication p, pg_get_publication_tables(p.pubname::text) t WHERE t.relid = child);
BEGIN
	IF publications IS NOT NULL THEN
		RAISE WARNING 'subscribers miss the new partitions of % until they are refreshed', parent USING
			DETAIL = format('Each partition is sent as a table of its own by publication %s.', publications),
			HINT = 'On each subscriber, create the same partitions, and run ALTER SUBSCRIPTION ... REFRESH '
				   'PUBLICATION. A publication with publish_via_partition_root does not need that.';
	END IF;
END $$;
COMMENT ON FUNCTION warn_of_subscribers IS 'say if subscribers have to be told of a new partition';

-- What PostgreSQL does not pass from a parent to its partitions: who may read them, and how they are replicated.

CREATE FUNCTION is_under_row_security(parent regclass) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN bool_or(relrowsecurity) FROM pg_class WHERE oid IN (SELECT relid FROM pg_partition_ancestors(parent));
END $$;
COMMENT ON FUNCTION is_under_row_security IS 'whether a partitioned table, or one above it, has row-level security';

-- A query that names a partition is checked against that table's own grants and policies, not its parent's.  So the
-- partition loses each grant that its parent lacks.  Under row-level security it loses all, and gets no policy.
-- That is not forced on the owner, whose dumps would fail, and whose new foreign keys would be checked against no rows.
CREATE FUNCTION partition_access(parent regclass, child regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	has_policies CONSTANT boolean := snowflake_private.is_under_row_security(parent);
BEGIN
	RETURN QUERY
	WITH allowed AS (
		SELECT e.* FROM pg_class, aclexplode(nullif(relacl, '{}')) e WHERE oid = parent AND NOT has_policies)
	SELECT format('REVOKE %s%s ON %s FROM %s CASCADE',
				  CASE WHEN kept.is_grantable IS NOT NULL THEN 'GRANT OPTION FOR ' END,
				  e.privilege_type, child, snowflake_private.role_name(e.grantee))
	FROM pg_class c, aclexplode(nullif(c.relacl, '{}')) e,
		 LATERAL (SELECT bool_or(a.is_grantable) AS is_grantable FROM allowed a
				  WHERE a.grantee IN (e.grantee, 0) AND a.privilege_type = e.privilege_type) AS kept
	WHERE c.oid = child AND e.grantee <> c.relowner AND (kept.is_grantable >= e.is_grantable) IS NOT TRUE
	UNION ALL
	SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', child) WHERE has_policies;
END $$;
COMMENT ON FUNCTION partition_access IS 'the statements that keep a partition from showing more than its parent';

-- Enabling row-level security on a parent does not reach the partitions that it has by then, nor those that are made by
-- hand.  Their locks are tried only briefly, so that a nightly dump cannot fail the job that makes new partitions.
CREATE FUNCTION close_partitions(parent regclass, search_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wait snowflake_private.lock_wait := snowflake_private.new_lock_wait(search_path, false);
	exposed CONSTANT regclass[] := ARRAY(
		SELECT member FROM snowflake_private.table_tree(parent) AS member JOIN pg_class ON oid = member
		WHERE snowflake_private.is_under_row_security(parent) AND member <> parent
		  AND relkind IN ('r', 'p') AND NOT relrowsecurity AND pg_has_role(relowner, 'USAGE'));
BEGIN
	IF cardinality(exposed) > 0 THEN
		wait := snowflake_private.acquire_locks(wait, ARRAY(
			SELECT (relation, 'ACCESS EXCLUSIVE')::snowflake_private.lock FROM unnest(parent || exposed) AS relation),
			wait.longest_try);
		IF NOT wait.is_granted THEN
			RAISE lock_not_available;
		END IF;
		PERFORM snowflake_private.run_statements(
			ARRAY(SELECT snowflake_private.partition_access(parent, unnest(exposed))), search_path);
	END IF;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
	RAISE WARNING 'partitions of % still lack its row-level security', parent USING
		DETAIL = format('Other transactions kept this call from locking %s.',
						snowflake_private.first_of(exposed::text[])),
		HINT = 'Make the call again when those have ended.';
END $$;
COMMENT ON FUNCTION close_partitions IS 'give row-level security to the partitions of a table that has it';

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

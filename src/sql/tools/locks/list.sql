-- Which locks a tool needs, and who else has them.

-- Each partition and heir is listed by itself, since lock_timeout would start anew for each of a parent's children.
CREATE FUNCTION lock_list(relations regclass[], mode text) RETURNS lock[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		SELECT (coalesce(member, root), mode)::snowflake_private.lock
		FROM unnest(array_remove(relations, NULL)) WITH ORDINALITY AS given (root, place)
			 LEFT JOIN snowflake_private.table_tree(CASE WHEN root IN (SELECT inhparent FROM pg_inherits) THEN root END)
				WITH ORDINALITY AS tree (member, depth) ON true
		GROUP BY coalesce(member, root) ORDER BY min(ARRAY[place, depth]));
END $$;
COMMENT ON FUNCTION lock_list IS 'locks on these relations and all their children, in this order';

-- The order is that of a typical statement: a view, its tables, their children, and then a sequence.  The order of the
-- tables' OIDs is mostly that in which applications fill them.  Dropping a foreign key locks both its tables.
CREATE FUNCTION change_locks(tables regclass[], dependents dependent[], constraints oid[], sequences regclass[])
RETURNS lock[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN snowflake_private.lock_list(
		ARRAY(SELECT relation FROM unnest(dependents) WHERE is_relation ORDER BY depth DESC, id)
		|| ARRAY(SELECT id FROM (
					SELECT unnest(tables)
					UNION SELECT relation FROM unnest(dependents)
					UNION SELECT nullif(unnest(ARRAY[conrelid, confrelid]), 0)::regclass FROM pg_constraint
						  WHERE oid = ANY (constraints)) AS locked (id)
				 ORDER BY id IN (SELECT inhrelid FROM pg_inherits), id)
		|| sequences, 'ACCESS EXCLUSIVE'::text);
END $$;
COMMENT ON FUNCTION change_locks IS 'the locks for altering these tables, and making these objects again';

-- LOCK TABLE takes no sequence or materialized view, and with a view it would lock that view's tables too.  What the
-- caller may not lock is left to the DDL.
CREATE FUNCTION lock_statement(wanted lock) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT CASE WHEN relkind IN ('r', 'p') AND has_table_privilege(oid, 'UPDATE, DELETE, TRUNCATE')
						THEN format('LOCK TABLE ONLY %s IN %s MODE', wanted.relation, wanted.mode)
					WHEN relkind IN ('v', 'm', 'S', 'f') AND pg_has_role(relowner, 'USAGE')
						THEN snowflake_private.keep_owner(wanted.relation) END
		FROM pg_class
		WHERE oid = wanted.relation AND has_schema_privilege(relnamespace, 'USAGE')
		  AND NOT pg_is_other_temp_schema(relnamespace));
END $$;
COMMENT ON FUNCTION lock_statement IS 'the statement that takes a lock, or NULL';

-- A prepared transaction has no process.
CREATE FUNCTION lock_holders(locks lock[]) RETURNS TABLE (transaction text, process integer, held lock, mode text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_hashjoin = on AS $$
DECLARE
	weakest CONSTANT text[] := '{SIReadLock, AccessShareLock, RowShareLock, RowExclusiveLock}'::text[];
BEGIN
	RETURN QUERY
	SELECT l.virtualtransaction, l.pid, wanted, l.mode
	FROM pg_locks l JOIN unnest(locks) AS wanted ON wanted.relation = l.relation
	WHERE l.granted AND l.locktype = 'relation' AND l.pid IS DISTINCT FROM pg_backend_pid()
	  AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
	  AND l.mode <> ALL (weakest[:CASE wanted.mode WHEN 'SHARE UPDATE EXCLUSIVE' THEN 4
												   WHEN 'SHARE ROW EXCLUSIVE' THEN 3 ELSE 1 END]);
END $$;
COMMENT ON FUNCTION lock_holders IS 'the other transactions whose locks conflict with these';

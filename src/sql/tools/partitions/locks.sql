-- The locks of the jobs that create and drop partitions.

-- Attaching, detaching and dropping a partition also lock the default partition, and the tables at the other ends of
-- the foreign keys.  While there is a default partition, the parent is always locked: an insert that had chosen that
-- partition would otherwise fail, and a query that had chosen its partitions would miss the rows that move.
CREATE FUNCTION family_locks(parent regclass, dropped regclass[]) RETURNS lock[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	members CONSTANT oid[] := ARRAY(SELECT snowflake_private.table_tree(parent));
	owner CONSTANT regrole := (SELECT relowner FROM pg_class WHERE oid = parent);
	children CONSTANT regclass[] := dropped || ARRAY(
		SELECT partdefid::regclass FROM pg_partitioned_table WHERE partrelid = parent AND partdefid > 0);
BEGIN
	-- A role that may only write rows can take these locks, and would be refused only once it had stopped everyone.
	IF NOT pg_has_role(owner, 'USAGE') THEN
		RAISE 'must be owner of table %', parent USING
			ERRCODE = 'insufficient_privilege',
			DETAIL = 'The call would change its partitions.',
			HINT = format('Call it as %s.', owner);
	END IF;

	RETURN ARRAY(SELECT (parent, 'ACCESS EXCLUSIVE')::snowflake_private.lock WHERE children <> '{}')
		|| snowflake_private.lock_list(children, 'ACCESS EXCLUSIVE'::text)
		|| snowflake_private.lock_list(ARRAY(
			SELECT partner::regclass FROM pg_constraint, unnest(ARRAY[conrelid, confrelid]) AS partner
			WHERE contype = 'f' AND conparentid = 0 AND ARRAY[conrelid, confrelid] && members
			  AND partner <> ALL (members)
			ORDER BY partner), CASE dropped WHEN '{}' THEN 'SHARE ROW EXCLUSIVE' ELSE 'ACCESS EXCLUSIVE' END);
END $$;
COMMENT ON FUNCTION family_locks IS 'the locks for dropping these partitions, or with none for attaching some';

-- This lock holds up no reader or writer, and keeps the partitions as they are.
CREATE FUNCTION take_turn(INOUT wait lock_wait, parent regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	wait := snowflake_private.acquire_locks(
		wait, ARRAY[(parent, 'SHARE UPDATE EXCLUSIVE')::snowflake_private.lock], NULL::interval);
END $$;
COMMENT ON FUNCTION take_turn IS 'wait for any other job on this table';

-- The locks and the statements that carry out a change in one transaction.

-- An identity's sequence is altered or dropped with its column.
CREATE FUNCTION rewrite_locks(change change) RETURNS lock[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN snowflake_private.change_locks(
		ARRAY(SELECT relation FROM unnest(change.holders) WHERE is_narrow OR takes_default), change.dependents,
		ARRAY(SELECT snowflake_private.rebuilt_constraints(change.holders)),
		change.sequences || ARRAY(SELECT unnest(sequences) FROM unnest(change.holders) WHERE identity <> ''));
END $$;
COMMENT ON FUNCTION rewrite_locks IS 'the locks of a conversion, or of a widening under a lock';

-- This is for those who run a plan themselves.  A parent's lock covers its children.
CREATE FUNCTION lock_line(locks lock[]) RETURNS SETOF plan_line
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH locked AS (SELECT relation::oid FROM unnest(locks))
	SELECT 'statement', NULL,
		   format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE;',
				  string_agg(relation::regclass::text, ', ' ORDER BY relation)),
		   'Nobody can read or write these tables until the commit.', NULL
	FROM locked
	WHERE (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = relation)
	  AND has_table_privilege(relation, 'UPDATE, DELETE, TRUNCATE')
	  AND relation NOT IN (SELECT inhrelid FROM pg_inherits WHERE (inhparent IN (TABLE locked)) IS TRUE)
	HAVING count(*) > 0;
END $$;
COMMENT ON FUNCTION lock_line IS 'the statement that locks these tables';

CREATE FUNCTION rewrite_lines(change change) RETURNS plan_line[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(SELECT snowflake_private.statement_lines(change.holders, change.dependents, change.routines, ARRAY(
		SELECT ('statement', w.relation::text, removal, 'This gives up an unfinished online widening.', NULL)
			   ::snowflake_private.plan_line
		FROM snowflake_private.work_schemas() w, snowflake_private.work_removal(w.relation) AS removal
		WHERE w.relation IN (SELECT relation FROM unnest(change.holders) WHERE is_narrow)
		UNION ALL
		SELECT unnest(snowflake_private.unforced(
			ARRAY(SELECT unnest(ARRAY[conrelid, confrelid])::regclass FROM pg_constraint
				  WHERE contype = 'f' AND oid IN (SELECT snowflake_private.rebuilt_constraints(change.holders))),
			ARRAY(SELECT snowflake_private.table_lines(change.holders, change.sequences)))))));
END $$;
COMMENT ON FUNCTION rewrite_lines IS 'the statements that follow the one that locks';

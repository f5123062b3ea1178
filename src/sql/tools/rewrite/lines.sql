-- The statements that carry out a change in one transaction.

-- Tables are locked in the order of their OIDs, which is mostly the order in which applications fill them.  A parent's
-- lock covers its children.  One that the caller may not lock is left to ALTER TABLE.
CREATE FUNCTION lock_statement(tables oid[], earlier_locks text[]) RETURNS SETOF plan_line
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	lock CONSTANT text := 'LOCK TABLE %s IN ACCESS EXCLUSIVE MODE;';
BEGIN
	RETURN QUERY
	WITH touched (id) AS (SELECT DISTINCT unnest(tables)),
	root AS (
		SELECT id FROM touched
		WHERE (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = id)
		  AND has_table_privilege(id, 'UPDATE, DELETE, TRUNCATE')
		  AND id NOT IN (SELECT inhrelid FROM pg_inherits WHERE (inhparent IN (TABLE touched)) IS TRUE))
	SELECT 'statement', NULL, format(lock, string_agg(id::regclass::text, ', ' ORDER BY id)),
		   'Nobody can read or write these tables until the commit.',
		   earlier_locks || array_agg(format(lock, id::regclass) ORDER BY id)
	FROM root HAVING count(*) > 0;
END $$;
COMMENT ON FUNCTION lock_statement IS 'the statement that locks these tables';

CREATE FUNCTION sequence_locks(sequences regclass[]) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(SELECT snowflake_private.keep_owner(sequence) FROM unnest(sequences) AS sequence
				 WHERE snowflake_private.may_alter(sequence) GROUP BY sequence ORDER BY sequence);
END $$;
COMMENT ON FUNCTION sequence_locks IS 'the statements that lock those of these sequences that the caller may alter';

-- A query locks a view before its tables, and some applications draw on a sequence before they insert.  An identity's
-- sequence is altered or dropped with its column.
CREATE FUNCTION lock_line(holders holder[], dependents dependent[], sequences regclass[]) RETURNS SETOF plan_line
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT * FROM snowflake_private.lock_statement(
		ARRAY(SELECT relation::oid FROM unnest(holders) WHERE is_narrow OR takes_default
			  UNION ALL
			  SELECT relation::oid FROM unnest(dependents)
			  UNION ALL
			  SELECT unnest((SELECT ARRAY[conrelid, confrelid] FROM pg_constraint WHERE oid = rebuilt))
			  FROM snowflake_private.rebuilt_constraints(holders) AS rebuilt),
		ARRAY(SELECT snowflake_private.keep_owner(relation) FROM unnest(dependents) d
			  WHERE is_relation AND is_restorable ORDER BY depth DESC, d.id)
		|| snowflake_private.sequence_locks(
			sequences || ARRAY(SELECT unnest(h.sequences) FROM unnest(holders) h WHERE identity <> '')));
END $$;
COMMENT ON FUNCTION lock_line IS 'the statement that locks every table of a conversion or a widening';

CREATE FUNCTION rewrite_lines(change change) RETURNS plan_line[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF (change.request).task = 'revert' THEN
		RETURN snowflake_private.revert_lines(change.holders);
	END IF;
	RETURN ARRAY(SELECT snowflake_private.lock_line(change.holders, change.dependents, change.sequences))
		|| ARRAY(SELECT snowflake_private.statement_lines(change.holders, change.dependents, change.routines, ARRAY(
			SELECT ('statement', w.relation::text, removal, 'This gives up an unfinished online widening.', NULL)
				   ::snowflake_private.plan_line
			FROM snowflake_private.work_schemas() w, snowflake_private.work_removal(w.relation) AS removal
			WHERE w.relation IN (SELECT relation FROM unnest(change.holders) WHERE is_narrow)
			  AND NOT (change.request).is_online
			UNION ALL
			SELECT snowflake_private.table_lines(change.holders, change.sequences))));
END $$;
COMMENT ON FUNCTION rewrite_lines IS 'the statements of a change, in order';

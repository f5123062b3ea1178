-- What loose columns mean for a change.

-- A column that references a loose one is too narrow by itself only if that one is wide already.
CREATE FUNCTION loose_findings(change change) RETURNS SETOF finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	task CONSTANT text := (change.request).task;
BEGIN
	RETURN QUERY
	WITH narrow AS MATERIALIZED (SELECT * FROM unnest(change.loose) WHERE is_narrow),
	staying AS (
		SELECT * FROM narrow
		WHERE ((relation, column_number) IN (SELECT relation, column_number FROM unnest(change.holders))) IS NOT TRUE)
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number::integer,
		   ARRAY[type_name, evidence, CASE WHEN can_widen THEN 'Call snowflake_widen()' ELSE 'Change its type' END]
	FROM staying WHERE holds_ids AND task <> 'widen' OR cause = 'named_after_ignored'
	UNION ALL
	SELECT 'lookalike', 'pg_class'::regclass, relation::oid, column_number::integer,
		   ARRAY[column_type::text, origin, 'Call snowflake_widen()']
	FROM unnest(change.further)
	WHERE task = 'convert' AND is_narrow AND NOT is_inherited
	  AND (origin IN (SELECT format('%s.%I', relation, column_name) FROM narrow)) IS NOT TRUE
	UNION ALL
	SELECT cause, NULL, NULL, NULL, ARRAY[count(*)::text, min(format('%s.%I', relation, column_name) COLLATE "C")]
	FROM staying WHERE cause IN ('left_out', 'maybe_ids') GROUP BY cause;
END $$;
COMMENT ON FUNCTION loose_findings IS 'the loose columns that stay narrow, as risks or in a note';

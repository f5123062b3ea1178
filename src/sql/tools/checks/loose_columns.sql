-- What loose columns mean for a conversion.

CREATE FUNCTION loose_findings(loose loose_column[], converts boolean) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number::integer,
		   ARRAY[type_name, evidence, CASE WHEN can_widen THEN 'Call snowflake_widen()' ELSE 'Change its type' END]
	FROM unnest(loose) WHERE converts AND is_narrow AND cause NOT IN ('left_out', 'maybe_ids')
	UNION ALL
	SELECT cause, NULL, NULL, NULL, ARRAY[count(*)::text, min(format('%s.%I', relation, column_name) COLLATE "C")]
	FROM unnest(loose) WHERE cause IN ('left_out', 'maybe_ids') GROUP BY cause;
END $$;
COMMENT ON FUNCTION loose_findings IS 'loose columns as risks of a conversion, or counted in a note';

-- As a name is the only evidence, and the column itself is no risk once it is wide, these are notes.
CREATE FUNCTION guess_findings(change change, ids bigint[], others finding[]) RETURNS SETOF finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	names CONSTANT name[] := ARRAY(SELECT DISTINCT column_name FROM unnest(change.further));
BEGIN
	RETURN QUERY
	WITH suspected AS (
		SELECT * FROM snowflake_private.expression_findings(
			change.further, snowflake_private.holder_map(change.further), ids)
		WHERE cause IN ('refuses', 'may_refuse')
		UNION ALL
		SELECT * FROM snowflake_private.code_findings(change.holders || change.further, true, names)
		WHERE cause = 'overflow' AND names <> '{}')
	SELECT CASE cause WHEN 'overflow' THEN 'may_overflow' ELSE 'refuses_guess' END, catalog, id, part, details
	FROM suspected WHERE (catalog, id, part) NOT IN (
		SELECT catalog, id, part FROM unnest(others) WHERE id IS NOT NULL AND cause <> 'stale');
END $$;
COMMENT ON FUNCTION guess_findings IS 'the expressions and code, with no other finding, that loose columns take IDs to';

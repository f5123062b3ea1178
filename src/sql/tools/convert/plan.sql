-- The plan of a conversion or a widening, which differ in the new default and in the loose columns.  The graph of
-- columns is worked out once, each findings_*.sql adds its findings, and they are worded last.

-- Three IDs stand for the coming ones: two neighbours, and one with every low bit set.
CREATE FUNCTION id_findings(holders holder[], held jsonb, loose loose_column[], others finding[], may_run_code boolean)
RETURNS SETOF finding
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	generator record;
	next_id bigint;
	ids bigint[];
	serial_limit bigint;
	findings snowflake_private.finding[];
BEGIN
	SELECT s.problem, s.format_recorded OR EXISTS (
		SELECT FROM pg_settings WHERE name IN ('snowflake.epoch', 'snowflake.layout') AND source <> 'default')
		AS format_is_chosen
	INTO generator FROM @extschema@.snowflake_internal_status() s;
	IF generator.problem IS NOT NULL THEN
		RETURN NEXT ('no_generator'::text, NULL::regclass, NULL::oid, NULL::integer, ARRAY[generator.problem]);
	END IF;
	BEGIN
		next_id := snowflake_private.coming_id(interval '0');
	EXCEPTION WHEN object_not_in_prerequisite_state OR data_corrupted OR invalid_parameter_value THEN
		-- The format cannot be read.  The checks below may be left out only if the plan has that blocker.
		IF generator.problem IS NULL THEN
			RAISE;
		END IF;
		RETURN;
	END;
	ids := ARRAY[next_id, next_id | 1, snowflake_private.coming_id(interval '2s') - 1];
	serial_limit := snowflake_private.serial_limit();

	findings := ARRAY(
		SELECT snowflake_private.existing_id_findings(holders, next_id, serial_limit, generator.format_is_chosen,
													  may_run_code)
		UNION ALL
		SELECT snowflake_private.expression_findings(holders, held, ids)
		UNION ALL
		SELECT snowflake_private.partition_findings(h, held, ids) FROM unnest(holders) h
		WHERE NOT h.is_narrow AND NOT h.is_inherited AND (SELECT relkind = 'p' FROM pg_class WHERE oid = h.relation)
		UNION ALL
		SELECT snowflake_private.domain_findings(holders, ids)
		UNION ALL
		SELECT snowflake_private.timescale_findings(held, serial_limit));
	RETURN QUERY
	SELECT * FROM unnest(findings)
	UNION ALL
	SELECT * FROM snowflake_private.guess_findings(holders, loose, ids, others || findings);
END $$;
COMMENT ON FUNCTION id_findings IS 'the findings that depend on which IDs will come';

-- With nothing to run, the plan of the whole database still has its loose columns, which makes it an audit.
CREATE FUNCTION change_lines(request request, path name[], may_run_code boolean) RETURNS plan_line[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	converts CONSTANT boolean := request.task = 'convert';
	reached snowflake_private.holder[] :=
		ARRAY(SELECT snowflake_private.holders(request.tables, request.keys, true, converts));
	all_held CONSTANT jsonb := snowflake_private.holder_map(reached);
	loose CONSTANT snowflake_private.loose_column[] :=
		ARRAY(SELECT snowflake_private.loose_columns(reached, all_held, request.is_whole));
	findings snowflake_private.finding[] := ARRAY(SELECT snowflake_private.loose_findings(loose, converts));
	holders snowflake_private.holder[];
	held jsonb;
	sequences regclass[];
	routines oid[];
	dependents snowflake_private.dependent[];
	lines snowflake_private.plan_line[];
BEGIN
	IF NOT converts THEN
		reached := reached || ARRAY(SELECT snowflake_private.further_holders(request, loose, all_held));
	END IF;
	holders := ARRAY(SELECT h FROM unnest(reached) h WHERE is_due);
	sequences := ARRAY(SELECT snowflake_private.narrow_sequences(CASE WHEN converts THEN holders ELSE reached END));
	lines := ARRAY(SELECT snowflake_private.table_lines(holders, sequences));
	IF cardinality(lines) = 0 AND (converts OR cardinality(sequences) = 0) THEN
		RETURN ARRAY(SELECT l FROM snowflake_private.finding_lines(findings) l
					 WHERE kind = 'risk' AND request.is_whole);
	END IF;

	lines := ARRAY(
		SELECT ('statement', w.relation::text, removal, 'This gives up an unfinished online widening.', NULL)
			   ::snowflake_private.plan_line
		FROM snowflake_private.work_schemas() w, snowflake_private.work_removal(w.relation) AS removal
		WHERE NOT request.is_online AND w.relation IN (SELECT relation FROM unnest(holders) WHERE is_narrow)) || lines;
	held := snowflake_private.holder_map(holders);
	dependents := ARRAY(SELECT snowflake_private.dependents(holders));
	routines := ARRAY(SELECT snowflake_private.stale_routines(holders, dependents));
	findings := findings || ARRAY(
		SELECT snowflake_private.column_findings(holders)
		UNION ALL SELECT f FROM snowflake_private.dependent_findings(dependents, held, path) f
				  WHERE NOT (request.is_online AND f.cause = 'refreshed')
		UNION ALL SELECT snowflake_private.code_findings(holders, converts, '{}'::name[])
		UNION ALL SELECT snowflake_private.stale_findings(routines)
		UNION ALL SELECT snowflake_private.neighbour_findings(holders, held)
		UNION ALL SELECT snowflake_private.lock_findings(holders, dependents) WHERE NOT request.is_online);
	IF converts THEN
		findings := findings || ARRAY(
			SELECT snowflake_private.key_findings(holders, all_held)
			UNION ALL SELECT snowflake_private.sequence_findings(holders)
			UNION ALL SELECT snowflake_private.id_findings(holders, held, loose, findings, may_run_code));
		findings := findings || ARRAY(SELECT snowflake_private.mention_findings(holders, findings));
	ELSE
		findings := findings || ARRAY(
			SELECT snowflake_private.expression_findings(holders, held, '{}'::bigint[])
			UNION ALL SELECT snowflake_private.timescale_findings(held, NULL::bigint)
			UNION ALL SELECT snowflake_private.owner_findings(sequences)
			UNION ALL SELECT snowflake_private.widen_findings(holders, dependents, request.is_online));
	END IF;
	lines := ARRAY(SELECT snowflake_private.finding_lines(findings))
			 || ARRAY(SELECT snowflake_private.lock_line(holders, dependents, sequences))
			 || ARRAY(SELECT snowflake_private.statement_lines(holders, dependents, routines, lines));
	RETURN CASE WHEN request.is_online AND cardinality(holders) > 0
				THEN ARRAY(SELECT snowflake_private.online_lines(lines, holders, dependents, path)) ELSE lines END;
END $$;
COMMENT ON FUNCTION change_lines IS 'the rows of a plan that converts or widens';

-- The path is the caller's search path.  The settings make definitions print in a form that any connection reads back
-- alike, and keep every catalog lookup on an index, so that planning grows in step with the schema.
CREATE FUNCTION plan(request request, path name[], may_run_code boolean) RETURNS SETOF plan_line
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 1 SET standard_conforming_strings = on
SET quote_all_identifiers = off SET array_nulls = on SET transform_null_equals = off
SET enable_seqscan = off SET enable_mergejoin = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
	lines snowflake_private.plan_line[];
BEGIN
	lines := CASE request.task WHEN 'revert' THEN snowflake_private.revert_lines(request)
							   ELSE snowflake_private.change_lines(request, path, may_run_code) END;
	RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN QUERY SELECT * FROM unnest(lines);
END $$;
COMMENT ON FUNCTION plan IS 'the plan for a request, which is empty if there is nothing left to do';

-- Programs run this plan's statements one by one, and a bare LOCK TABLE would fail outside a transaction.
CREATE FUNCTION standalone(line plan_line) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE WHEN line.locks IS NULL THEN line.statement
		ELSE format('DO %L;', 'BEGIN ' || line.statement || ' END') END;
END $$;
COMMENT ON FUNCTION standalone IS 'a plan''s statement in a form that needs no transaction block';

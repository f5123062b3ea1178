-- All findings of a change, and the refusal that they may lead to.

-- Three IDs stand for the coming ones: two neighbours, and one with every low bit set.
CREATE FUNCTION id_findings(change change, held jsonb, others finding[]) RETURNS SETOF finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	holders CONSTANT snowflake_private.holder[] := change.holders;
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
													  (change.request).will_run)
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
	SELECT * FROM snowflake_private.guess_findings(change, ids, others || findings);
END $$;
COMMENT ON FUNCTION id_findings IS 'the findings that depend on which IDs will come';

CREATE FUNCTION findings(change change) RETURNS finding[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	request CONSTANT snowflake_private.request := change.request;
	converts CONSTANT boolean := request.task <> 'widen';
	holders CONSTANT snowflake_private.holder[] := change.holders;
	held CONSTANT jsonb := snowflake_private.holder_map(holders);
	findings snowflake_private.finding[];
BEGIN
	IF request.task = 'revert' THEN
		RETURN ARRAY(SELECT snowflake_private.revert_findings(holders));
	END IF;
	findings := ARRAY(SELECT snowflake_private.loose_findings(change.loose, converts));
	IF cardinality(holders) + cardinality(change.sequences) = 0 THEN
		RETURN ARRAY(SELECT f FROM unnest(findings) f WHERE id IS NOT NULL AND request.tables IS NULL);
	END IF;

	findings := findings || ARRAY(
		SELECT snowflake_private.column_findings(holders)
		UNION ALL SELECT f FROM snowflake_private.dependent_findings(change.dependents, held, request.path) f
				  WHERE NOT (request.is_online AND f.cause = 'refreshed')
		UNION ALL SELECT snowflake_private.code_findings(holders, converts, '{}'::name[])
		UNION ALL SELECT snowflake_private.stale_findings(change.routines)
		UNION ALL SELECT snowflake_private.neighbour_findings(holders, held)
		UNION ALL SELECT snowflake_private.lock_findings(holders, change.dependents) WHERE NOT request.is_online);
	IF converts THEN
		findings := findings || ARRAY(
			SELECT snowflake_private.key_findings(holders, snowflake_private.holder_map(change.reached))
			UNION ALL SELECT snowflake_private.sequence_findings(holders)
			UNION ALL SELECT snowflake_private.id_findings(change, held, findings));
		RETURN findings || ARRAY(SELECT snowflake_private.mention_findings(holders, findings));
	END IF;
	RETURN findings || ARRAY(
		SELECT snowflake_private.expression_findings(holders, held, '{}'::bigint[])
		UNION ALL SELECT snowflake_private.timescale_findings(held, NULL::bigint)
		UNION ALL SELECT snowflake_private.owner_findings(change.sequences)
		UNION ALL SELECT snowflake_private.widen_findings(holders, change.dependents, request.is_online));
END $$;
COMMENT ON FUNCTION findings IS 'what there is to say of a change, whichever way it is carried out';

-- A blocker that only an online widening meets has one more remedy.  It is left out if its object has another.
CREATE FUNCTION review(change change) RETURNS plan_line[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	narrow CONSTANT snowflake_private.holder[] :=
		ARRAY(SELECT h FROM unnest(change.holders) h WHERE is_narrow AND (change.request).is_online);
	lines snowflake_private.plan_line[] :=
		ARRAY(SELECT snowflake_private.finding_lines(snowflake_private.findings(change)));
BEGIN
	IF cardinality(narrow) > 0 THEN
		lines := lines || ARRAY(
			SELECT (kind, object, NULL, concat(message, CASE kind WHEN 'blocker' THEN ' Or pass online => false.' END),
					NULL)::snowflake_private.plan_line
			FROM snowflake_private.finding_lines(ARRAY(
				SELECT snowflake_private.swap_findings(narrow, (change.request).path)
				UNION ALL SELECT snowflake_private.interim_findings(narrow, change.dependents)
				UNION ALL SELECT snowflake_private.copy_findings(narrow)))
			WHERE kind <> 'blocker' OR object NOT IN (
				SELECT l.object FROM unnest(lines) l WHERE l.kind = 'blocker' AND l.object IS NOT NULL));
	END IF;
	RETURN ARRAY(SELECT l FROM unnest(lines) l WHERE kind = 'blocker')
		|| ARRAY(SELECT l FROM unnest(lines) l WHERE kind = 'risk')
		|| ARRAY(SELECT l FROM unnest(lines) l WHERE kind = 'note');
END $$;
COMMENT ON FUNCTION review IS 'the blockers, risks and notes of a change, in that order';

CREATE FUNCTION approve(change change) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	request CONSTANT snowflake_private.request := change.request;
	lines CONSTANT snowflake_private.plan_line[] := snowflake_private.review(change);
	tables CONSTANT regclass[] := ARRAY(
		SELECT DISTINCT relation FROM unnest(change.reached || change.holders)
		WHERE is_key OR cardinality(request.tables) = 0);
	shown CONSTANT integer := 20;
	objections CONSTANT text[] :=
		ARRAY(SELECT message FROM unnest(lines) WHERE kind = 'blocker' OR kind = 'risk' AND NOT request.force);
BEGIN
	IF cardinality(objections) > 0 THEN
		RAISE 'cannot % % yet', request.task,
			CASE cardinality(tables) WHEN 1 THEN 'table ' || tables[1] ELSE cardinality(tables) || ' tables' END USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = concat_ws(E'\n', array_to_string(objections[:shown], E'\n'),
							   'There are ' || nullif(greatest(cardinality(objections) - shown, 0), 0) || ' more.'),
			HINT = CASE WHEN request.is_online THEN '' ELSE 'Nothing was changed. ' END || CASE (lines[1]).kind
				WHEN 'blocker' THEN concat('Remove the blockers and try again.', CASE request.task WHEN 'widen' THEN
					' To leave out a column with no foreign key, put "@snowflake ignore" in its comment.' END)
				ELSE 'Remove each risk, or put "@snowflake ignore" in its object''s comment'
					 || CASE WHEN request.key IS NULL THEN ', or accept them all with force => true.' ELSE '.' END END
				|| CASE request.task WHEN 'convert' THEN ' snowflake_convert_tables_plan() shows the whole plan.'
									 WHEN 'widen' THEN ' snowflake_widen_plan() shows the whole plan.' ELSE '' END;
	END IF;
END $$;
COMMENT ON FUNCTION approve IS 'refuse a change that has a blocker, or without force a risk';

-- All findings of a change, and the refusal that they may lead to.

-- An old snapshot hides the newest rows from a revert.  It also shows the catalogs as they were, so an object would
-- come back without what others did to it since.
CREATE FUNCTION snapshot_findings(change change) RETURNS SETOF finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	cause CONSTANT text := CASE
		WHEN (change.request).task = 'revert' THEN 'old_snapshot'
		WHEN cardinality(change.dependents) + cardinality(change.routines) > 0 THEN 'old_catalogs' END;
BEGIN
	RETURN QUERY
	SELECT cause, NULL::regclass, NULL::oid, NULL::integer, ARRAY[upper(level)]
	FROM current_setting('transaction_isolation') AS level
	WHERE level NOT LIKE 'read%' AND (change.request).will_run AND cause IS NOT NULL;
END $$;
COMMENT ON FUNCTION snapshot_findings IS 'whether the isolation level hides something that a change has to see';

-- Three IDs stand for the coming ones: two neighbours, and one with every low bit set.  The others are the columns
-- whose IDs are only a guess, or are converted already, so what would refuse an ID there is a risk and no blocker.
CREATE FUNCTION id_findings(change change, due holder[], others holder[], held jsonb) RETURNS SETOF finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	all_held CONSTANT jsonb := CASE WHEN cardinality(others) > 0 THEN snowflake_private.holder_map(due || others) END;
	generator record;
	no_generator snowflake_private.finding;
	next_id bigint;
	ids bigint[];
	serial_limit bigint;
BEGIN
	SELECT s.problem, s.format_recorded OR EXISTS (
		SELECT FROM pg_settings WHERE name IN ('snowflake.epoch', 'snowflake.layout') AND source <> 'default')
		AS format_is_chosen
	INTO generator FROM @extschema@.snowflake_internal_status() s;
	no_generator := ('no_generator'::text, NULL::regclass, NULL::oid, NULL::integer, ARRAY[generator.problem]);
	BEGIN
		next_id := snowflake_private.coming_id(interval '0');
	EXCEPTION WHEN object_not_in_prerequisite_state OR data_corrupted OR invalid_parameter_value THEN
		-- The format cannot be read.  The checks below may be left out only if the plan has that blocker.
		IF generator.problem IS NULL THEN
			RAISE;
		END IF;
		RETURN NEXT no_generator;
		RETURN;
	END;
	ids := ARRAY[next_id, next_id | 1, snowflake_private.coming_id(interval '2s') - 1];
	serial_limit := snowflake_private.serial_limit();

	RETURN QUERY
	SELECT (no_generator).* WHERE generator.problem IS NOT NULL AND cardinality(due) > 0
	UNION ALL
	SELECT * FROM snowflake_private.existing_id_findings(
		due, next_id, serial_limit, generator.format_is_chosen, (change.request).will_run)
	UNION ALL SELECT * FROM snowflake_private.expression_findings(due, held, ids)
	UNION ALL SELECT * FROM snowflake_private.domain_findings(due, ids)
	UNION ALL SELECT * FROM snowflake_private.partition_findings(due, held, ids, 'no_partition'::text)
	UNION ALL SELECT * FROM snowflake_private.timescale_findings(held, serial_limit)
	UNION ALL
	-- Partitions run out as time passes, which must not fail the audit of a converted schema.
	SELECT * FROM snowflake_private.partition_findings(change.further, all_held, ids, 'may_lack_partition'::text)
	WHERE cardinality(due) > 0
	UNION ALL
	SELECT CASE cause WHEN 'refuses' THEN 'may_refuse' ELSE cause END, catalog, id, part, details
	FROM (SELECT * FROM snowflake_private.expression_findings(others, all_held, ids)
		  UNION ALL SELECT * FROM snowflake_private.domain_findings(others, ids)) AS suspected
	WHERE cause IN ('refuses', 'may_refuse', 'calls_code');
END $$;
COMMENT ON FUNCTION id_findings IS 'the findings that depend on which IDs will come';

-- The plan of the whole database checks converted keys too, which makes it an audit.
CREATE FUNCTION findings(change change) RETURNS finding[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	request CONSTANT snowflake_private.request := change.request;
	converts CONSTANT boolean := request.task <> 'widen';
	holders CONSTANT snowflake_private.holder[] := change.holders;
	held CONSTANT jsonb := snowflake_private.holder_map(holders);
	-- The columns that this change brings IDs to for certain, and all others that are taken to hold some.
	due CONSTANT snowflake_private.holder[] := ARRAY(SELECT h FROM unnest(change.reached) h WHERE is_due AND converts);
	others CONSTANT snowflake_private.holder[] :=
		change.further || ARRAY(SELECT h FROM unnest(change.reached) h WHERE NOT is_due AND request.tables IS NULL);
	findings snowflake_private.finding[];
BEGIN
	IF request.task = 'revert' THEN
		RETURN ARRAY(SELECT snowflake_private.revert_findings(holders)
					 UNION ALL SELECT snowflake_private.snapshot_findings(change));
	END IF;

	findings := ARRAY(
		SELECT snowflake_private.loose_findings(change)
		UNION ALL SELECT f FROM snowflake_private.column_findings(holders) f
				  WHERE NOT (request.is_online AND f.cause IN ('partition_key', 'several_parents', 'own_not_null'))
		UNION ALL SELECT f FROM snowflake_private.dependent_findings(change.dependents, held, request.path) f
				  WHERE NOT (request.is_online AND f.cause IN ('refreshed', 'filtered_refresh'))
		UNION ALL SELECT snowflake_private.code_findings(
					CASE WHEN converts THEN due || others ELSE holders END, converts)
		UNION ALL SELECT snowflake_private.stale_findings(change.routines)
		UNION ALL SELECT snowflake_private.neighbour_findings(holders, held)
		UNION ALL SELECT snowflake_private.snapshot_findings(change)
		UNION ALL SELECT snowflake_private.disk_findings(change)
		UNION ALL SELECT snowflake_private.lock_findings(holders, change.dependents) WHERE NOT request.is_online);
	IF request.task <> 'convert' THEN
		findings := findings || ARRAY(
			SELECT snowflake_private.expression_findings(
				ARRAY(SELECT h FROM unnest(holders) h WHERE is_narrow), held, '{}'::bigint[])
			UNION ALL SELECT snowflake_private.timescale_findings(held, NULL::bigint)
			UNION ALL SELECT snowflake_private.owner_findings(change.sequences)
			UNION ALL SELECT snowflake_private.array_findings(holders));
	END IF;
	IF converts AND cardinality(due || others) > 0 THEN
		findings := findings || ARRAY(
			SELECT snowflake_private.key_findings(due, change.reached_map, held)
			UNION ALL SELECT ('guessed_reference', catalog, id, part, details)::snowflake_private.finding
					  FROM snowflake_private.key_findings(
						change.further, snowflake_private.holder_map(change.further), held)
			UNION ALL SELECT snowflake_private.sequence_findings(due)
			UNION ALL SELECT snowflake_private.kept_sequence_findings(change.reached_map) WHERE request.tables IS NULL
			UNION ALL SELECT snowflake_private.id_findings(change, due, others, held)
			UNION ALL SELECT snowflake_private.mention_findings(due, findings));
	END IF;
	RETURN findings;
END $$;
COMMENT ON FUNCTION findings IS 'what there is to say of a change, whichever way it is carried out';

-- A blocker that only an online widening meets has one more remedy.  It is left out if its object has another.
CREATE FUNCTION review(change change) RETURNS plan_line[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	request CONSTANT snowflake_private.request := change.request;
	is_idle CONSTANT boolean := cardinality(change.holders) + coalesce(cardinality(change.sequences), 0) = 0;
	with_remedies CONSTANT boolean := request.task = 'adopt' AND NOT request.will_run;
	narrow CONSTANT snowflake_private.holder[] :=
		CASE WHEN request.is_online THEN snowflake_private.in_swap_order(change.holders) END;
	other_way CONSTANT text := CASE request.task WHEN 'widen' THEN ' Or pass online => false.'
												 ELSE ' Or widen it beforehand, with online => false.' END;
	lines snowflake_private.plan_line[];
BEGIN
	IF is_idle AND (request.tables IS NOT NULL OR request.task IN ('widen', 'revert')) THEN
		RETURN '{}'::snowflake_private.plan_line[];
	END IF;

	lines := ARRAY(SELECT snowflake_private.finding_lines(snowflake_private.findings(change), with_remedies));
	IF cardinality(narrow) > 0 THEN
		lines := lines || ARRAY(
			SELECT (kind, object, NULL, concat(message, CASE kind WHEN 'blocker' THEN other_way END), remedy)
				   ::snowflake_private.plan_line
			FROM snowflake_private.finding_lines(ARRAY(
				SELECT snowflake_private.swap_findings(narrow, request.path)
				UNION ALL SELECT snowflake_private.interim_findings(narrow, change.dependents)
				UNION ALL SELECT snowflake_private.copy_findings(narrow)), with_remedies)
			WHERE kind <> 'blocker' OR object NOT IN (
				SELECT l.object FROM unnest(lines) l WHERE l.kind = 'blocker' AND l.object IS NOT NULL));
	END IF;
	RETURN ARRAY(SELECT l FROM unnest(lines) l WHERE kind = 'blocker')
		|| ARRAY(SELECT l FROM unnest(lines) l WHERE kind = 'risk')
		|| ARRAY(SELECT l FROM unnest(lines) l WHERE kind = 'note' AND NOT is_idle);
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
				WHEN 'blocker' THEN concat('Remove the blockers and try again.',
					CASE WHEN request.task IN ('widen', 'adopt') THEN
					' To leave out a column with no foreign key, put "@snowflake ignore" in its comment.' END)
				ELSE 'Remove each risk, or put "@snowflake ignore" in its object''s comment'
					 || CASE WHEN request.key IS NULL THEN ', or accept them all with force => true.' ELSE '.' END END
				|| CASE request.task WHEN 'convert' THEN ' snowflake_convert_tables_plan() shows the whole plan.'
									 WHEN 'revert' THEN ''
									 ELSE format(' snowflake_%s_plan() shows the whole plan.', request.task) END;
	END IF;
END $$;
COMMENT ON FUNCTION approve IS 'refuse a change that has a blocker, or without force a risk';

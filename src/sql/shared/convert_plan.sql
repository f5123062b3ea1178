-- The plan of a conversion.  The graph of columns is worked out once, each convert_*.sql adds its findings, and
-- they are worded last.
--
-- snowflake_internal_plan fixes the search_path for all the helpers below it.  They set none of their own, which
-- would cost a fifth of the time.

-- Three IDs stand for the coming ones: two neighbours, and one with every low bit set.
CREATE OR REPLACE FUNCTION snowflake_internal_id_findings(holders snowflake_internal_holder[], held jsonb,
	may_run_code boolean)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
DECLARE
	generator record;
	next_id bigint;
	ids bigint[];
BEGIN
	SELECT * INTO generator FROM @extschema@.snowflake_internal_generator();
	IF generator.problem IS NOT NULL THEN
		RETURN NEXT ('no_generator'::text, NULL::regclass, NULL::oid, NULL::integer, ARRAY[generator.problem]);
	END IF;
	BEGIN
		next_id := @extschema@.snowflake_from_timestamp(coalesce(generator.next_at, clock_timestamp()));
	EXCEPTION WHEN OTHERS THEN
		RETURN;		-- the format itself is the problem
	END;
	ids := ARRAY[next_id, next_id | 1, @extschema@.snowflake_from_timestamp(generator.next_at + interval '2s') - 1];

	RETURN QUERY
	SELECT * FROM @extschema@.snowflake_internal_existing_id_findings(holders, next_id, generator.format_is_chosen,
																	  may_run_code)
	UNION ALL
	SELECT f.* FROM unnest(holders) h, @extschema@.snowflake_internal_condition_findings(h, held, ids) f
	WHERE (h.relation IN (SELECT @extschema@.snowflake_internal_tables_with_conditions())) IS TRUE
	  AND h.relation NOT IN (SELECT @extschema@.snowflake_internal_chunks())
	UNION ALL
	SELECT f.* FROM unnest(holders) h, @extschema@.snowflake_internal_partition_findings(h, held, ids) f
	WHERE NOT h.is_narrow AND NOT h.is_inherited AND (SELECT relkind = 'p' FROM pg_class WHERE oid = h.relation)
	UNION ALL
	SELECT * FROM @extschema@.snowflake_internal_domain_findings(holders, ids)
	UNION ALL
	SELECT *
	FROM @extschema@.snowflake_internal_timescale_findings(held, @extschema@.snowflake_internal_serial_limit());
END $$;
COMMENT ON FUNCTION snowflake_internal_id_findings(snowflake_internal_holder[], jsonb, boolean) IS
	'internal: the findings that depend on which IDs will come';

CREATE OR REPLACE FUNCTION snowflake_internal_findings(holders snowflake_internal_holder[],
	dependents snowflake_internal_dependent[], path name[], may_run_code boolean)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
DECLARE
	held CONSTANT jsonb := @extschema@.snowflake_internal_holder_map(holders);
BEGIN
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_key_findings(holders, held);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_widening_findings(holders);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_dependent_findings(dependents, path);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_trial_findings(dependents, held);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_id_findings(holders, held, may_run_code);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_code_findings(holders);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_lookalike_findings(holders, held);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_citus_findings(holders);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_client_findings(holders, held);
	RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_lock_findings(holders, dependents, held);
	RETURN QUERY
	SELECT cause, NULL::regclass, NULL::oid, NULL::integer, NULL::text[]
	FROM unnest('{drivers,prepared}'::text[]) AS cause
	WHERE cause = 'drivers' OR EXISTS (SELECT FROM unnest(holders) WHERE is_narrow);
END $$;
COMMENT ON FUNCTION snowflake_internal_findings(snowflake_internal_holder[], snowflake_internal_dependent[], name[],
	boolean) IS
	'internal: all that there is to say about a conversion';

-- The path is the caller's search path.  The settings make definitions print in a form that any connection reads back
-- alike, and keep every catalog lookup on an index, so that planning grows in step with the schema.
CREATE OR REPLACE FUNCTION snowflake_internal_plan(tables regclass[], keys name[], path name[], may_run_code boolean)
RETURNS SETOF snowflake_internal_line
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 1 SET standard_conforming_strings = on
SET quote_all_identifiers = off SET array_nulls = on SET transform_null_equals = off
SET enable_seqscan = off SET enable_mergejoin = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
	holders @extschema@.snowflake_internal_holder[];
	dependents @extschema@.snowflake_internal_dependent[];
	lines @extschema@.snowflake_internal_line[];
BEGIN
	BEGIN
		holders := ARRAY(SELECT @extschema@.snowflake_internal_holders(tables, keys));
		lines := ARRAY(SELECT @extschema@.snowflake_internal_table_lines(holders));
		IF cardinality(lines) > 0 THEN
			dependents := ARRAY(SELECT @extschema@.snowflake_internal_dependents(holders));
			lines := ARRAY(SELECT @extschema@.snowflake_internal_finding_lines(
						ARRAY(SELECT @extschema@.snowflake_internal_findings(holders, dependents, path, may_run_code))))
					 || ARRAY(SELECT @extschema@.snowflake_internal_statement_lines(holders, dependents, lines));
		END IF;
		RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
	EXCEPTION WHEN SQLSTATE 'SF000' THEN
		RETURN QUERY SELECT * FROM unnest(lines);
	END;
END $$;
COMMENT ON FUNCTION snowflake_internal_plan(regclass[], name[], name[], boolean) IS
	'internal: the plan for these keys, which is empty if they are converted already';

-- The public functions keep the caller's search_path, and so use no operator and no unqualified name.
CREATE OR REPLACE FUNCTION snowflake_convert_tables_plan(tables regclass[] DEFAULT NULL)
RETURNS TABLE (step integer, kind text, object text, statement text, message text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	RETURN QUERY
	SELECT p.ordinality::integer, p.kind, p.object, p.statement, p.message
	FROM @extschema@.snowflake_internal_table_keys(tables) k,
		 @extschema@.snowflake_internal_plan(k.relations, k.keys, pg_catalog.current_schemas(true), false)
			 WITH ORDINALITY p
	ORDER BY 1;
END $$;
COMMENT ON FUNCTION snowflake_convert_tables_plan(regclass[]) IS
	'what converting these tables, or the whole database, would run, and what it would break';

-- Programs run this plan's statements one by one, and a bare LOCK TABLE would fail outside a transaction.
CREATE OR REPLACE FUNCTION snowflake_internal_standalone(line snowflake_internal_line) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE WHEN line.locks IS NULL THEN line.statement
		ELSE format('DO %L;', 'BEGIN ' || line.statement || ' END') END;
END $$;
COMMENT ON FUNCTION snowflake_internal_standalone(snowflake_internal_line) IS
	'internal: a plan''s statement in a form that needs no transaction block';

CREATE OR REPLACE FUNCTION snowflake_convert_plan(tbl regclass, col name DEFAULT NULL)
RETURNS TABLE (step integer, statement text, blocker text, note text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	line @extschema@.snowflake_internal_line;
BEGIN
	step := 0;
	FOR line IN
		SELECT * FROM @extschema@.snowflake_internal_plan(
			ARRAY[tbl], ARRAY[@extschema@.snowflake_internal_key_name(tbl, col)],
			pg_catalog.current_schemas(true), false)
	LOOP
		step := step OPERATOR(pg_catalog.+) 1;
		statement := @extschema@.snowflake_internal_standalone(line);
		blocker := CASE WHEN line.kind OPERATOR(pg_catalog.=) 'blocker' THEN line.message END;
		note := CASE WHEN blocker IS NULL THEN line.message END;
		RETURN NEXT;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_convert_plan(regclass, name) IS
	'what converting a key to Snowflake IDs would run, and what stands in its way';

-- The end of an adoption: with all columns wide, each key's table takes its new default in a step of its own.

-- Converting a table changes no other, so one plan serves them all, unless someone else has changed one.
CREATE FUNCTION convert_step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tbl CONSTANT regclass := (run.keys[1]).family;
	members CONSTANT snowflake_private.holder[] := ARRAY(SELECT h FROM unnest(run.keys) h WHERE family = tbl);
BEGIN
	run := snowflake_private.lock_for_step(run, snowflake_private.lock_list(
		tbl || ARRAY(SELECT unnest(sequences) FROM unnest(members) WHERE identity <> ''), 'ACCESS EXCLUSIVE'::text));
	IF NOT (run.wait).is_granted THEN
		RETURN;
	ELSIF NOT run.versions @> snowflake_private.catalog_versions(ARRAY(SELECT relation::oid FROM unnest(members))) THEN
		run := snowflake_private.plan_again(run);
		RETURN;
	END IF;

	PERFORM snowflake_private.perform(
		run, ARRAY(SELECT statement FROM snowflake_private.table_lines(members, '{}'::regclass[])));
	RAISE NOTICE 'adopting %: converted', tbl;
	run.keys := ARRAY(SELECT h FROM unnest(run.keys) h WHERE family <> tbl);
END $$;
COMMENT ON FUNCTION convert_step IS 'convert the first table of a run that is left';

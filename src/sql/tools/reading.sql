-- All reading of the catalogs starts in one of these helpers.  The settings make definitions print in a form that any
-- connection reads back alike, and keep each lookup on an index, so that planning grows in step with the schema.
DO $$
DECLARE
	helper text;
BEGIN
	FOREACH helper IN ARRAY '{plan_lines, prepare_rewrite, catalog_versions, step, key_usage}'::text[] LOOP
		EXECUTE format($sql$ALTER FUNCTION snowflake_private.%I
			SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET extra_float_digits = 1 SET array_nulls = on
			SET standard_conforming_strings = on SET quote_all_identifiers = off SET transform_null_equals = off
			SET enable_seqscan = off SET enable_mergejoin = off SET jit = off SET plan_cache_mode = force_generic_plan
			$sql$, helper);
	END LOOP;
END $$;

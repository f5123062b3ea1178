SET LOCAL search_path = pg_catalog, pg_temp;

-- Whoever may call a tool must be able to call its helpers, whatever the default privileges are.
DO $$
DECLARE
	helper regprocedure;
BEGIN
	FOR helper IN
		SELECT oid FROM pg_proc
		WHERE pronamespace = 'snowflake_private'::regnamespace AND NOT has_function_privilege('public', oid, 'EXECUTE')
	LOOP
		EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO PUBLIC', helper);
	END LOOP;
END $$;

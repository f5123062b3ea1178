-- With --core, tools that are there stay as they are.  Those of another release would keep its faults.
IF EXISTS (SELECT FROM pg_proc WHERE pronamespace = '@extschema@'::regnamespace AND proname = ANY ('{@tools@}'))
	AND strpos(pg_get_functiondef(to_regprocedure('@extschema@.snowflake_version()')), quote_literal('@version@')) > 0
		IS NOT TRUE
THEN
	RAISE 'this database has the conversion and partition functions of another release' USING
		ERRCODE = 'object_not_in_prerequisite_state',
		DETAIL = 'With --core they would not be upgraded.',
		HINT = 'Run the installer without --core.';
END IF;

-- With --core, tools that it leaves out stay as they are.  Those of another release would keep its faults.
has_other_tools := EXISTS (
	SELECT FROM pg_proc WHERE pronamespace = '@extschema@'::regnamespace AND proname = ANY (tool_names)
						  AND NOT ('@partitions@' AND proname LIKE '%partitions'));
IF has_other_tools
	AND strpos(pg_get_functiondef(to_regprocedure('@extschema@.snowflake_version()')), quote_literal('@version@')) > 0
		IS NOT TRUE
THEN
	RAISE 'this database has conversion or partition functions of another release' USING
		ERRCODE = 'object_not_in_prerequisite_state',
		DETAIL = 'With these flags they would not be upgraded.',
		HINT = 'Run the installer without --core, or with --partitions too if it has only those.';
END IF;

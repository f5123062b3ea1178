-- The schemas of the helpers and of the node go too, unless something else is in them.
DECLARE
	empty name;
BEGIN
	FOR empty IN
		SELECT nspname FROM pg_namespace n
		WHERE nspname IN ('snowflake_private', 'snowflake_node') AND pg_has_role(nspowner, 'USAGE')
		  AND NOT EXISTS (SELECT FROM pg_depend WHERE (refclassid, refobjid) = (n.tableoid, n.oid))
	LOOP
		EXECUTE format('DROP SCHEMA %I', empty);
	END LOOP;
END;

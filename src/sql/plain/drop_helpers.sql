-- Empty snowflake_private of the tools' helpers and types, which nothing depends on.  Anything else in it stays, even
-- under a helper's name: scripts/sql-edition signs each body, and the types only ever come together.
DECLARE
	home CONSTANT oid :=
		(SELECT oid FROM pg_namespace WHERE nspname = 'snowflake_private' AND pg_has_role(nspowner, 'USAGE'));
	helper text;
BEGIN
	FOR helper IN
		SELECT 'ROUTINE ' || oid::regprocedure FROM pg_proc
		WHERE pronamespace = home AND starts_with(prosrc, '@signature@')
		UNION ALL
		SELECT 'TYPE ' || string_agg(oid::regtype::text, ', ') FROM pg_type
		WHERE typnamespace = home AND typname = ANY ('{@types@}')
		  AND EXISTS (SELECT FROM pg_type WHERE (typnamespace, typname) = (home, 'plan_line'))
		HAVING count(*) > 0
		ORDER BY 1
	LOOP
		EXECUTE 'DROP ' || helper;
	END LOOP;
END;

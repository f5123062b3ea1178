-- Owners and rights of the functions.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
	keeper CONSTANT oid := (SELECT proowner FROM pg_proc WHERE oid = '@extschema@.snowflake_nextval()'::regprocedure);
	old_functions CONSTANT oid[] := current_setting('snowflake_install.old_functions')::oid[];
	member record;
BEGIN
	FOR member IN
		SELECT p.oid::regprocedure AS signature, p.proname, p.proowner::regrole AS owner, r.rolsuper
		FROM pg_extension e
			 JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = (e.tableoid, e.oid, 'e')
			 JOIN pg_proc p ON (p.tableoid, p.oid) = (d.classid, d.objid)
			 JOIN pg_roles r ON r.oid = p.proowner
		WHERE e.extname = 'snowflake' AND starts_with(p.proname, 'snowflake_')
	LOOP
		-- The extension's owner can add a function of their own to it.  Had this script replaced one, it would still
		-- be theirs to change; and had it been given to a superuser, its body would run as one.
		IF NOT member.rolsuper AND member.owner <> keeper THEN
			RAISE 'function % of extension "snowflake" belongs to %', member.signature, member.owner USING
				ERRCODE = 'insufficient_privilege',
				DETAIL = 'That role could change what others run under the extension''s name.',
				HINT = 'Give it back to a superuser if it came with the extension. '
					   'Otherwise take it out with ALTER EXTENSION snowflake DROP FUNCTION.';
		END IF;

		-- Whoever may call a function must be able to call its helpers, whatever the default privileges are.
		IF starts_with(member.proname, 'snowflake_internal_') AND member.signature <> ALL (old_functions)
			AND NOT has_function_privilege('public', member.signature, 'EXECUTE')
		THEN
			EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', member.signature);
		END IF;
	END LOOP;
END $$;

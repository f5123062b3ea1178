-- A tool that an update brings may be called by those who may call all the tools that it stands beside, so that a
-- site's revokes still hold.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
	old_functions CONSTANT oid[] := current_setting('snowflake_install.old_functions')::oid[];
	beside CONSTANT jsonb := '{
		"setup": ["advance"],
		"id_at": ["nextval"],
		"keys": ["convert_tables_plan"],
		"adopt_plan": ["convert_tables_plan", "widen_plan"],
		"adopt": ["convert_tables", "widen"],
		"widen_plan": ["convert_tables_plan"],
		"widen_progress": ["convert_tables_plan"],
		"widen_status": ["convert_tables_plan", "widen_progress"],
		"widen": ["convert_tables"],
		"widen_abort": ["convert_tables"],
		"revert_tables": ["convert_tables"],
		"drop_partitions": ["create_partitions"]}';
	tool record;
	as_installed aclitem[];
BEGIN
	FOR tool IN
		WITH ours AS (
			SELECT oid, substr(proname, 11) AS name, proowner, oid = ANY (old_functions) AS is_old,
				   ARRAY(SELECT grantee FROM aclexplode(coalesce(proacl, acldefault('f', proowner)))) AS grantees
			FROM pg_proc
			WHERE pronamespace = '@extschema@'::regnamespace AND starts_with(proname, 'snowflake_'))
		SELECT new.oid::regprocedure AS signature,
			   (SELECT string_agg(snowflake_private.role_name(role), ', ') FROM unnest(new.grantees) AS role
				WHERE role <> new.proowner AND role <> ALL (allowed)) AS revoked,
			   (SELECT string_agg(snowflake_private.role_name(role), ', ') FROM unnest(allowed) AS role
				WHERE role <> ALL (new.grantees)) AS granted
		FROM ours new, LATERAL (
			SELECT array_agg(oid) FROM ours WHERE is_old AND beside -> new.name ? name) AS older (models), LATERAL (
			SELECT ARRAY(SELECT DISTINCT role FROM ours, unnest(grantees) AS role
						 WHERE oid = ANY (models) AND true = ALL (
							SELECT has_function_privilege(role, model, 'EXECUTE') FROM unnest(models) AS model))
			) AS common (allowed)
		WHERE NOT new.is_old AND models IS NOT NULL
	LOOP
		SELECT initprivs INTO as_installed FROM pg_init_privs
		WHERE (classoid, objoid) = ('pg_proc'::regclass, tool.signature);
		EXECUTE concat('REVOKE ALL ON ROUTINE ' || tool.signature || ' FROM ' || tool.revoked || ';',
					   'GRANT EXECUTE ON ROUTINE ' || tool.signature || ' TO ' || tool.granted || ';');

		-- In an extension's script these count as its own privileges, which dumps omit.  So that record is undone.
		CONTINUE WHEN NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'snowflake');
		DELETE FROM pg_init_privs
		WHERE (classoid, objoid) = ('pg_proc'::regclass, tool.signature) AND as_installed IS NULL;
		UPDATE pg_init_privs SET initprivs = as_installed
		WHERE (classoid, objoid) = ('pg_proc'::regclass, tool.signature);
		DELETE FROM pg_shdepend
		WHERE (classid, objid, deptype) = ('pg_proc'::regclass, tool.signature, 'i')
		  AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database());
	END LOOP;
END $$;

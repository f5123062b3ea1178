-- Rights, and the sequences.  This comes last, so that inserts are held up as briefly as can be.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
	old_functions CONSTANT oid[] := current_setting('snowflake_update.old_functions')::oid[];
	keeper CONSTANT regrole :=
		(SELECT proowner::regrole FROM pg_proc WHERE oid = '@extschema@.snowflake_nextval()'::regprocedure);
	member record;
BEGIN
	FOR member IN
		SELECT p.oid::regprocedure AS signature, p.proname, p.proowner, r.rolsuper
		FROM pg_extension e
			 JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = (e.tableoid, e.oid, 'e')
			 JOIN pg_proc p ON (p.tableoid, p.oid) = (d.classid, d.objid)
			 JOIN pg_roles r ON r.oid = p.proowner
		WHERE e.extname = 'snowflake' AND p.proname ~ '^snowflake_'
	LOOP
		-- The extension's owner may have added a function under a new one's name, and must not keep its body.
		IF NOT member.rolsuper AND member.proowner <> keeper THEN
			EXECUTE format('ALTER FUNCTION %s OWNER TO %s', member.signature, keeper);
		END IF;

		-- Whoever could call a function must be able to call its new helpers, whatever the default privileges are.
		IF member.proname ~ '^snowflake_internal_' AND member.signature <> ALL (old_functions)
			AND NOT has_function_privilege('public', member.signature, 'EXECUTE')
		THEN
			EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', member.signature);
		END IF;
	END LOOP;
END $$;

-- The role that installed the extension has to be able to restore a dump.
DO $$
DECLARE
	installer CONSTANT oid := (SELECT extowner FROM pg_extension WHERE extname = 'snowflake');
	this_database CONSTANT oid := (SELECT oid FROM pg_database WHERE datname = current_database());
	state regclass;
	as_installed aclitem[];
BEGIN
	FOREACH state IN ARRAY (SELECT extconfig FROM pg_extension WHERE extname = 'snowflake') LOOP
		CONTINUE WHEN has_sequence_privilege(installer, state, 'UPDATE');

		SELECT initprivs INTO as_installed FROM pg_init_privs WHERE (classoid, objoid) = ('pg_class'::regclass, state);
		EXECUTE format('GRANT UPDATE ON SEQUENCE %s TO %s', state, installer::regrole);

		-- A GRANT here declares all of the sequence's rights to be the extension's own, so dumps would omit the
		-- user's.  Before 17, dropping one of those roles would also break every later dump.  So that is undone.
		UPDATE pg_init_privs SET initprivs = as_installed WHERE (classoid, objoid) = ('pg_class'::regclass, state);
		DELETE FROM pg_shdepend
		WHERE (dbid, classid, objid, deptype) = (this_database, 'pg_class'::regclass, state, 'i');
	END LOOP;
END $$;

-- A database with no record gets NO_EPOCH, which src/storage/record.c explains.  ALTER keeps a first ID out meanwhile.
-- The error takes back the ALTER and its lock, and leaves the value.
DO $$
DECLARE
	no_record CONSTANT bigint := 1::bigint << 32;
	no_epoch CONSTANT bigint := 1::bigint << 48;
BEGIN
	IF (SELECT last_value FROM @extschema@.snowflake_state_layout) = no_record THEN
		ALTER SEQUENCE @extschema@.snowflake_state_epoch OWNER TO CURRENT_USER;
		PERFORM setval('@extschema@.snowflake_state_epoch', no_epoch)
		FROM @extschema@.snowflake_state_layout WHERE last_value = no_record;
		RAISE SQLSTATE 'SF000';
	END IF;
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	NULL;
END $$;

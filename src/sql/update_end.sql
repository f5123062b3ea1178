-- What the update changes in the sequences.  It comes last, so that inserts are held up as briefly as can be.
SET LOCAL search_path = pg_catalog, pg_temp;

-- The role that installed the extension has to be able to restore a dump.
DO $$
DECLARE
	installer CONSTANT oid := (SELECT extowner FROM pg_extension WHERE extname = 'snowflake');
	state regclass;
	as_installed aclitem[];
BEGIN
	FOREACH state IN ARRAY (SELECT extconfig FROM pg_extension WHERE extname = 'snowflake') LOOP
		CONTINUE WHEN has_sequence_privilege(installer, state, 'UPDATE');

		SELECT initprivs INTO as_installed FROM pg_init_privs WHERE (classoid, objoid) = ('pg_class'::regclass, state);
		EXECUTE format('GRANT UPDATE ON SEQUENCE %s TO %s', state, installer::regrole);

		-- Before 17, a role stays in pg_init_privs when it is dropped, and every later dump and pg_upgrade then fails.
		UPDATE pg_init_privs SET initprivs = as_installed
		WHERE (classoid, objoid) = ('pg_class'::regclass, state)
		  AND current_setting('server_version_num')::integer < 170000;
	END LOOP;
END $$;

-- A database with no record gets NO_EPOCH, which src/storage/record.c explains.  ALTER keeps a first ID out meanwhile.
DO $$
DECLARE
	no_record CONSTANT bigint := 1::bigint << 32;
	no_epoch CONSTANT bigint := 1::bigint << 48;
BEGIN
	IF (SELECT last_value FROM @extschema@.snowflake_state_layout) = no_record THEN
		ALTER SEQUENCE @extschema@.snowflake_state_epoch CACHE 1;
		PERFORM setval('@extschema@.snowflake_state_epoch', no_epoch)
		FROM @extschema@.snowflake_state_layout WHERE last_value = no_record;
	END IF;
END $$;

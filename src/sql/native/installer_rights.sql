-- The role that installed the extension has to be able to restore a dump, which sets the state.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
	installer CONSTANT regrole := (SELECT extowner FROM pg_extension WHERE extname = 'snowflake');
	this_database CONSTANT oid := (SELECT oid FROM pg_database WHERE datname = current_database());
	state regclass;
	as_installed aclitem[];
BEGIN
	FOREACH state IN ARRAY (SELECT extconfig FROM pg_extension WHERE extname = 'snowflake') LOOP
		CONTINUE WHEN has_sequence_privilege(installer, state, 'UPDATE');

		-- A GRANT here records all of the sequence's privileges as the extension's own, so dumps would omit the user's.
		-- Before 17, dropping one of those roles would also break every later dump.  So that record is undone.
		SELECT initprivs INTO as_installed FROM pg_init_privs WHERE (classoid, objoid) = ('pg_class'::regclass, state);
		EXECUTE format('GRANT UPDATE ON SEQUENCE %s TO %s', state, installer);
		UPDATE pg_init_privs SET initprivs = as_installed WHERE (classoid, objoid) = ('pg_class'::regclass, state);
		DELETE FROM pg_shdepend
		WHERE (dbid, classid, objid, deptype) = (this_database, 'pg_class'::regclass, state, 'i');
	END LOOP;
END $$;

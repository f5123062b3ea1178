-- The copy of the record that dumps leave out, which src/storage/record.c explains.  No earlier version has it.
SET LOCAL search_path = pg_catalog, pg_temp;

CREATE SEQUENCE @extschema@.snowflake_state_own_epoch MINVALUE 0;
CREATE SEQUENCE @extschema@.snowflake_state_own_layout MINVALUE 0;
COMMENT ON SEQUENCE @extschema@.snowflake_state_own_epoch IS
	'copy of snowflake_state_epoch that no dump replaces; do not change';
COMMENT ON SEQUENCE @extschema@.snowflake_state_own_layout IS
	'copy of snowflake_state_layout that no dump replaces; do not change';

-- A role whose script sets every sequence must not fail on these, so they get the grants that the record has.  As in
-- installer_rights.sql, only the first two count as the extension's own.
DO $$
DECLARE
	this_database CONSTANT oid := (SELECT oid FROM pg_database WHERE datname = current_database());
	state regclass;
	as_installed aclitem[];
	given text;
BEGIN
	FOREACH state IN ARRAY
		ARRAY['@extschema@.snowflake_state_own_epoch', '@extschema@.snowflake_state_own_layout']::regclass[]
	LOOP
		EXECUTE format('GRANT SELECT ON SEQUENCE %s TO PUBLIC', state);
		EXECUTE format('GRANT UPDATE ON SEQUENCE %s TO pg_database_owner', state);
		SELECT initprivs INTO as_installed FROM pg_init_privs WHERE (classoid, objoid) = ('pg_class'::regclass, state);
		FOR given IN
			SELECT format('GRANT %s ON SEQUENCE %s TO %s', privilege_type, state,
						  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
			FROM pg_class, aclexplode(relacl)
			WHERE oid = '@extschema@.snowflake_state_layout'::regclass AND grantee <> relowner
		LOOP
			EXECUTE given;
		END LOOP;
		UPDATE pg_init_privs SET initprivs = as_installed WHERE (classoid, objoid) = ('pg_class'::regclass, state);
		DELETE FROM pg_shdepend
		WHERE (dbid, classid, objid, deptype) = (this_database, 'pg_class'::regclass, state, 'i');
	END LOOP;
END $$;

-- What a new install makes and no update touches: the state, the view, and their first grants.
SET LOCAL search_path = @extschema@, pg_temp;

-- src/storage/record.c and mark.c explain the values.  DROP EXTENSION locks the newest relation first, so the mark
-- comes after the other sequences and before the view, which is the reverse of the order in which calls lock them.
CREATE SEQUENCE snowflake_state_epoch MINVALUE 0;
CREATE SEQUENCE snowflake_state_layout MINVALUE 0;
CREATE SEQUENCE snowflake_state_token MINVALUE 0;
CREATE SEQUENCE snowflake_state_mark MINVALUE -9223372036854775808 START -946684800000000;
CREATE VIEW snowflake_status AS SELECT * FROM snowflake_internal_status();

COMMENT ON SEQUENCE snowflake_state_epoch IS 'epoch of this database''s Snowflake IDs; do not change';
COMMENT ON SEQUENCE snowflake_state_layout IS
	'layout of this database''s Snowflake IDs, with a checksum; do not change';
COMMENT ON SEQUENCE snowflake_state_token IS 'generator that wrote the Snowflake mark; do not change';
COMMENT ON SEQUENCE snowflake_state_mark IS 'a time that all Snowflake IDs of this database lie before; do not change';
COMMENT ON VIEW snowflake_status IS
	'whether this database can issue Snowflake IDs now, in which format, and how many it has';

GRANT SELECT ON snowflake_status TO PUBLIC;

SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
	no_record CONSTANT bigint := 1::bigint << 32;
	no_epoch CONSTANT bigint := 1::bigint << 48;
	state regclass;
BEGIN
	PERFORM setval('@extschema@.snowflake_state_epoch', no_epoch);
	PERFORM setval('@extschema@.snowflake_state_layout', no_record);

	-- Without these grants, only a superuser could dump or restore the database.
	FOREACH state IN ARRAY ARRAY['@extschema@.snowflake_state_epoch', '@extschema@.snowflake_state_layout',
								 '@extschema@.snowflake_state_token', '@extschema@.snowflake_state_mark']::regclass[]
	LOOP
		PERFORM pg_extension_config_dump(state, '');
		EXECUTE format('GRANT SELECT ON SEQUENCE %s TO PUBLIC', state);
		EXECUTE format('GRANT UPDATE ON SEQUENCE %s TO pg_database_owner', state);
	END LOOP;
END $$;

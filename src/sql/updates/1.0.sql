-- What only the update from 1.0 does.
SET LOCAL search_path = pg_catalog, pg_temp;

-- A database with no record gets NO_EPOCH, which src/storage/record.c explains.  The lock of the ALTER keeps a first ID
-- out meanwhile.  The error then undoes the ALTER and releases its lock, but does not undo the setval.
DO $$
DECLARE
	no_record CONSTANT bigint := 1::bigint << 32;
	no_epoch CONSTANT bigint := 1::bigint << 48;
BEGIN
	IF pg_sequence_last_value('@extschema@.snowflake_state_layout') = no_record THEN
		ALTER SEQUENCE @extschema@.snowflake_state_epoch OWNER TO CURRENT_USER;
		PERFORM setval('@extschema@.snowflake_state_epoch', no_epoch)
		WHERE pg_sequence_last_value('@extschema@.snowflake_state_layout') = no_record;
		RAISE SQLSTATE 'SF000';
	END IF;
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	NULL;
END $$;

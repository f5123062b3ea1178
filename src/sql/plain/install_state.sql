-- What is made where it is missing, and never replaced.

-- A failover can leave an unlogged sequence unreadable.  Only helpers depend on these, and the mark covers their loss.
BEGIN
	PERFORM pg_sequence_last_value(to_regclass('@extschema@.snowflake_state_counter')),
			pg_sequence_last_value(to_regclass('@extschema@.snowflake_state_lease'));
EXCEPTION WHEN internal_error THEN
	DROP SEQUENCE IF EXISTS @extschema@.snowflake_state_counter, @extschema@.snowflake_state_lease CASCADE;
END;

-- Epoch, layout, token and mark are the extension's too, so that its dumps restore here.  A call locks the counter
-- first, so that is made first: a script that alters everything in the order of creation then waits for the call.
DECLARE
	has_record CONSTANT boolean := to_regclass('@extschema@.snowflake_state_epoch') IS NOT NULL
								   AND to_regclass('@extschema@.snowflake_state_layout') IS NOT NULL;
BEGIN
	CREATE UNLOGGED SEQUENCE IF NOT EXISTS @extschema@.snowflake_state_counter MINVALUE -9223372036854775808 START 0;
	CREATE SEQUENCE IF NOT EXISTS @extschema@.snowflake_state_epoch MINVALUE 0 START 281474976710656;
	CREATE SEQUENCE IF NOT EXISTS @extschema@.snowflake_state_layout MINVALUE 0;
	CREATE UNLOGGED SEQUENCE IF NOT EXISTS @extschema@.snowflake_state_lease MINVALUE -9223372036854775808 START 0;
	CREATE SEQUENCE IF NOT EXISTS @extschema@.snowflake_state_mark MINVALUE -9223372036854775808
		START -946684800000000;
	CREATE SEQUENCE IF NOT EXISTS @extschema@.snowflake_state_server MINVALUE -9223372036854775808 START 0;
	CREATE SEQUENCE IF NOT EXISTS @extschema@.snowflake_state_spare MINVALUE -9223372036854775808
		START -946684800000000;
	CREATE SEQUENCE IF NOT EXISTS @extschema@.snowflake_state_token MINVALUE 0;
	IF NOT has_record THEN
		PERFORM setval('@extschema@.snowflake_state_layout', 1::bigint << 32),
				setval('@extschema@.snowflake_state_epoch', 1::bigint << 48);
	END IF;
END;

IF to_regtype('@extschema@.snowflake_internal_format') IS NULL THEN
	CREATE TYPE @extschema@.snowflake_internal_format AS (
		epoch_ms bigint, time_bits integer, node_bits integer, low_bits integer, sequence_bits integer,
		node_last boolean, tick_ms integer);

	-- The other type may have lost its field of this one.
	DROP TYPE IF EXISTS @extschema@.snowflake_internal_node CASCADE;
END IF;

-- All that a call needs, worked out in advance.
IF to_regtype('@extschema@.snowflake_internal_node') IS NULL THEN
	CREATE TYPE @extschema@.snowflake_internal_node AS (
		token bigint, sealed_layout bigint, salt bigint, node_id integer, format @extschema@.snowflake_internal_format,
		epoch timestamptz, epoch_us bigint, tick interval, tick_us bigint, last_tick bigint, counts bigint,
		time_shift integer, sequence_shift integer, node_part bigint);
END IF;

-- format_in_force.sql explains it.
IF to_regproc('@extschema@.snowflake_internal_chosen') IS NULL THEN
	CREATE FUNCTION @extschema@.snowflake_internal_chosen() RETURNS bigint[]
	LANGUAGE sql STABLE PARALLEL SAFE RETURN NULL::bigint[];
END IF;
COMMENT ON FUNCTION @extschema@.snowflake_internal_chosen() IS
	'internal: the format that a call has chosen, as the record holds it, or NULL';

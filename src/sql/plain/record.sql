-- The record, as src/storage/record.c encodes it, and the token, which holds the node ID.
--
-- The readers that calls use are declared IMMUTABLE, so that the planner folds them to constants.  Whatever changes
-- the record or the token calls snowflake_internal_replan().

-- 31 bits of the CRC-32C of both numbers, above the layout's own.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_seal(epoch_ms bigint, layout_bits bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	bytes CONSTANT bytea := int8send(epoch_ms) || int8send(layout_bits);
	polynomial CONSTANT bigint := 2197175160;
	crc bigint := 4294967295;
BEGIN
	FOR place IN 0 .. 127 LOOP
		crc := (crc >> 1) # (((crc & 1) # get_bit(bytes, place)) * polynomial);
	END LOOP;
	RETURN ((crc # 4294967295) >> 1 << 32) | layout_bits;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_seal(bigint, bigint) IS
	'internal: a layout''s bits with the record''s checksum';

-- The state is none, present, wiped or damaged.  The layout is read first, since it is written last.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_record(OUT state text, OUT epoch_value bigint,
	OUT layout_value bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	layout_value := (SELECT last_value FROM @extschema@.snowflake_state_layout);
	epoch_value := (SELECT last_value FROM @extschema@.snowflake_state_epoch);

	-- A restore leaves the epoch at its start, which means none, while it loads rows.  RESTART also makes a new file.
	IF layout_value = 1::bigint << 32 THEN
		state := 'none';
	ELSIF epoch_value = 1::bigint << 48 THEN
		state := (SELECT CASE WHEN is_called OR pg_relation_filenode(tableoid) = tableoid THEN 'none' ELSE 'wiped' END
				  FROM @extschema@.snowflake_state_epoch);
	ELSIF layout_value = @extschema@.snowflake_internal_seal(epoch_value, layout_value & 4294967295) THEN
		state := 'present';
	ELSE
		state := CASE WHEN greatest(epoch_value, layout_value) <= 1 THEN 'wiped' ELSE 'damaged' END;
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_record() IS
	'internal: what this database has recorded';

-- A NULL format is forgotten.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_write_record(
	f @extschema@.snowflake_internal_format) RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	bits CONSTANT bigint := (f.time_bits::bigint << 26) | (f.node_bits << 21) | (f.low_bits << 16)
							| (f.sequence_bits << 11) | (f.node_last::integer << 10) | f.tick_ms;
BEGIN
	PERFORM setval('@extschema@.snowflake_state_layout', 1::bigint << 32);
	PERFORM setval('@extschema@.snowflake_state_epoch', coalesce(f.epoch_ms, 1::bigint << 48));
	PERFORM setval('@extschema@.snowflake_state_layout', @extschema@.snowflake_internal_seal(f.epoch_ms, bits));
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_write_record(@extschema@.snowflake_internal_format) IS
	'internal: record a format';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_read_format() RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored record;
	bits bigint;
BEGIN
	SELECT * INTO stored FROM @extschema@.snowflake_internal_record();
	IF stored.state IN ('wiped', 'damaged') THEN
		RAISE 'the record of this database''s ID format is damaged' USING
			ERRCODE = 'data_corrupted',
			DETAIL = format('The values %s and %s of "snowflake_state_epoch" and "snowflake_state_layout" fail their '
							'checksum, as after a script that resets every sequence.', stored.epoch_value,
								stored.layout_value),
			HINT = 'As the database''s owner, call snowflake_reset(forget_format => true), then snowflake_setup() with '
				   'the format of the stored IDs, and snowflake_advance() with the highest of them.';
	END IF;
	IF stored.state = 'none' THEN
		RETURN @extschema@.snowflake_internal_parse('twitter', '');
	END IF;

	bits := stored.layout_value & 4294967295;
	RETURN (stored.epoch_value, (bits >> 26)::integer, (bits >> 21 & 31)::integer, (bits >> 16 & 31)::integer,
			(bits >> 11 & 31)::integer, bits >> 10 & 1 = 1, (bits & 1023)::integer);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_read_format() IS
	'internal: the recorded format, or else the default one';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_planned_format() RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN @extschema@.snowflake_internal_read_format();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_format() IS
	'internal: the same, as it was when the caller was planned';

-- A restored dump and a copy of a template have other OIDs, and pg_upgrade and a standby the same.  snowflake_setup()
-- makes the lock anew, since two restores of one dump into new servers could give it the same OID.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_token_for(node_id bigint, layout_value bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	identity CONSTANT text := concat_ws(' ', (SELECT oid FROM pg_database WHERE datname = current_database()),
										to_regclass('@extschema@.snowflake_internal_lock')::oid, layout_value);
BEGIN
	RETURN (('x' || left(encode(sha256(identity::bytea), 'hex'), 8))::bit(32)::bigint << 31) | node_id;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_token_for(bigint, bigint) IS
	'internal: a node ID below 32 bits that tell this database from its copies';

-- The salt is explained in generate.sql.  Its highest bit is set, and its lowest 20 are not.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_read_node() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	node @extschema@.snowflake_internal_node;
	stored record;
	f @extschema@.snowflake_internal_format;
BEGIN
	SELECT * INTO stored FROM @extschema@.snowflake_internal_record();
	IF stored.state <> 'present' THEN
		RETURN NULL;
	END IF;

	f := @extschema@.snowflake_internal_read_format();
	node.token := (SELECT last_value FROM @extschema@.snowflake_state_token);
	node.node_id := (node.token & 2147483647)::integer;
	IF node.node_id > @extschema@.snowflake_internal_highest(f.node_bits)
		OR node.token <> @extschema@.snowflake_internal_token_for(node.node_id::bigint, stored.layout_value)
	THEN
		RETURN NULL;
	END IF;

	node.sealed_layout := stored.layout_value;
	node.salt :=
		(('x' || left(encode(sha256(int8send(node.token)), 'hex'), 11))::bit(44)::bigint << 20) | (1::bigint << 63);
	node.format := f;
	node.epoch := @extschema@.snowflake_internal_tick_start(f, 0::bigint);
	node.epoch_us := @extschema@.snowflake_internal_microseconds(node.epoch);
	node.tick := f.tick_ms * interval '1 millisecond';
	node.tick_us := f.tick_ms * 1000::bigint;
	node.last_tick := @extschema@.snowflake_internal_highest(least(f.time_bits, 43));
	node.counts := 1::bigint << least(f.sequence_bits, 18);
	node.time_shift := f.node_bits + f.sequence_bits;
	node.sequence_shift := CASE WHEN f.node_last THEN f.node_bits ELSE 0 END;
	node.node_part := node.node_id::bigint << CASE WHEN f.node_last THEN 0 ELSE f.sequence_bits END;
	RETURN node;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_read_node() IS
	'internal: what the generator works with, or NULL if this database is not set up';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_planned_node() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN @extschema@.snowflake_internal_read_node();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_node() IS
	'internal: the same, as it was when the caller was planned';

-- Altering a function, though to what it was, makes every connection plan its callers again after the commit.  Two
-- transactions cannot alter one at once, so they take turns at a lock that holds up nobody else.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_replan() RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	LOCK TABLE @extschema@.snowflake_status IN SHARE UPDATE EXCLUSIVE MODE;
	ALTER FUNCTION @extschema@.snowflake_internal_planned_node() IMMUTABLE;
	ALTER FUNCTION @extschema@.snowflake_internal_planned_format() IMMUTABLE;
	ALTER FUNCTION @extschema@.snowflake_to_timestamp(bigint) STABLE;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_replan() IS
	'internal: end the plans that hold the record or the token';

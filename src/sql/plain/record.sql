-- The record of the format, as src/storage/record.c encodes it.  It travels in dumps of both editions.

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

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_sealed_layout(f @extschema@.snowflake_internal_format)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN @extschema@.snowflake_internal_seal(
		f.epoch_ms, (f.time_bits::bigint << 26) | (f.node_bits << 21) | (f.low_bits << 16) | (f.sequence_bits << 11)
					| (f.node_last::integer << 10) | f.tick_ms);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_sealed_layout(@extschema@.snowflake_internal_format) IS
	'internal: what the record holds beside a format''s epoch';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_format_of(record_values bigint[])
RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	bits CONSTANT bigint := record_values[2] & 4294967295;
BEGIN
	RETURN (record_values[1], (bits >> 26)::integer, (bits >> 21 & 31)::integer, (bits >> 16 & 31)::integer,
			(bits >> 11 & 31)::integer, bits >> 10 & 1 = 1, (bits & 1023)::integer);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_format_of(bigint[]) IS
	'internal: the format that an epoch and a sealed layout stand for';

-- A script that alters everything starts with the oldest sequence, so this does too, lest they deadlock.  The
-- join locks that one, and does not read it.  A standby cannot plan a query on the counter, which is unlogged.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_recorded_layout() RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF '@extschema@.snowflake_state_epoch'::regclass::oid < '@extschema@.snowflake_state_counter'::regclass::oid
		OR pg_is_in_recovery()
	THEN
		RETURN layout.last_value FROM @extschema@.snowflake_state_epoch
			RIGHT JOIN @extschema@.snowflake_state_layout layout ON false;
	END IF;
	RETURN layout.last_value FROM @extschema@.snowflake_state_counter
		RIGHT JOIN @extschema@.snowflake_state_layout layout ON false;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_recorded_layout() IS
	'internal: the record''s sealed layout';

-- The state is none, present, wiped or damaged; or moved, if a script has added one number to both values of a record
-- that can be told by them.  They are then given as they were.  "own" has those of a format that is known anyway.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_record(own bigint[],
	OUT state text, OUT epoch_value bigint, OUT layout_value bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	no_epoch CONSTANT bigint := 1::bigint << 48;
	no_layout CONSTANT bigint := 1::bigint << 32;
	known record;
BEGIN
	-- The layout is written first and last, so a writer cannot pass unseen.  One that never rests looks like damage.
	FOR attempt IN 1 .. 100 LOOP
		layout_value := @extschema@.snowflake_internal_recorded_layout();
		epoch_value := (SELECT last_value FROM @extschema@.snowflake_state_epoch);
		IF (epoch_value, layout_value) = (own[1], own[2]) THEN
			state := 'present';
			RETURN;
		END IF;
		EXIT WHEN layout_value = (SELECT last_value FROM @extschema@.snowflake_state_layout);
	END LOOP;

	-- A restore leaves both at their starts while it loads rows.  So does RESTART, which also makes a new file.
	IF layout_value = no_layout THEN
		state := 'none';
	ELSIF epoch_value = no_epoch THEN
		state := (SELECT CASE WHEN is_called OR pg_relation_filenode(tableoid) = tableoid THEN 'none' ELSE 'wiped' END
				  FROM @extschema@.snowflake_state_epoch);
	ELSIF layout_value = @extschema@.snowflake_internal_seal(epoch_value, layout_value & 4294967295) THEN
		state := 'present';
	ELSIF greatest(nullif(epoch_value, own[1]), nullif(layout_value, own[2])) <= 1 THEN
		state := 'wiped';
	ELSE
		SELECT * INTO known
		FROM (VALUES ('moved', own[1], own[2]), ('none', no_epoch, no_layout),
					 ('none', no_epoch, 0), ('none', 0, no_layout), ('none', -1, no_layout)
			  UNION ALL
			  SELECT 'moved', (p.format).epoch_ms, @extschema@.snowflake_internal_sealed_layout(p.format)
			  FROM @extschema@.snowflake_internal_preset_formats() p) AS k (state, epoch, layout)
		WHERE epoch_value > k.epoch AND epoch_value::numeric - k.epoch = layout_value::numeric - k.layout LIMIT 1;

		state := coalesce(known.state, 'damaged');
		epoch_value := coalesce(known.epoch, epoch_value);
		layout_value := coalesce(known.layout, layout_value);
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_record(bigint[]) IS
	'internal: what this database has recorded';

-- A NULL format is forgotten.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_write_record(
	f @extschema@.snowflake_internal_format) RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	sealed CONSTANT bigint := @extschema@.snowflake_internal_sealed_layout(f);
BEGIN
	PERFORM setval('@extschema@.snowflake_state_layout', 1::bigint << 32),
			setval('@extschema@.snowflake_state_epoch', coalesce(f.epoch_ms, 1::bigint << 48)),
			setval('@extschema@.snowflake_state_layout', sealed);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_write_record(@extschema@.snowflake_internal_format) IS
	'internal: record a format';

-- The format in force.
--
-- It is kept in three places.  The record travels with the data.  snowflake_internal_chosen(), whose body is a
-- constant, travels with the schema.  The node's row in home.sql stays in its database.  Any of them stands in for
-- another that is empty or was reset.  If two name different formats, rows of both may be stored, and calls are refused
-- until snowflake_setup() names one.

-- "kept" is the format of the node's row.  Formats that differ only in how they split the node count as one.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_known_formats(kept @extschema@.snowflake_internal_format,
	OUT formats @extschema@.snowflake_internal_format[], OUT stored_state text)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	chosen CONSTANT bigint[] := @extschema@.snowflake_internal_chosen();
	stored CONSTANT record := @extschema@.snowflake_internal_record(
		CASE WHEN kept.epoch_ms IS NULL OR kept = @extschema@.snowflake_internal_format_of(chosen) THEN chosen
			 ELSE ARRAY[kept.epoch_ms, @extschema@.snowflake_internal_sealed_layout(kept)] END);
	recorded CONSTANT @extschema@.snowflake_internal_format := CASE WHEN stored.state IN ('present', 'moved')
		THEN @extschema@.snowflake_internal_format_of(ARRAY[stored.epoch_value, stored.layout_value]) END;
	f @extschema@.snowflake_internal_format;
BEGIN
	stored_state := stored.state;
	formats := '{}';
	FOREACH f IN ARRAY ARRAY[kept, @extschema@.snowflake_internal_format_of(chosen), recorded] LOOP
		IF f.epoch_ms IS NOT NULL AND NOT EXISTS (
			SELECT FROM unnest(formats) known
			WHERE (known.epoch_ms, known.time_bits, known.node_bits, known.sequence_bits, known.node_last,
				   known.tick_ms) = (f.epoch_ms, f.time_bits, f.node_bits, f.sequence_bits, f.node_last, f.tick_ms))
		THEN
			formats := formats || f;
		END IF;
	END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_known_formats(@extschema@.snowflake_internal_format) IS
	'internal: the formats that this database has, and the state of its record';

-- Here the settings are only placeholders, which any role can set.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_setting(name text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN nullif(current_setting('snowflake.' || name, true), '');
COMMENT ON FUNCTION @extschema@.snowflake_internal_setting(text) IS
	'internal: the text of one of snowflake''s settings, or NULL';

-- Damage is not mended unasked, since it may be the first half of a load.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_read_format(kept @extschema@.snowflake_internal_format)
RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	known CONSTANT record := @extschema@.snowflake_internal_known_formats(kept);
	formats CONSTANT @extschema@.snowflake_internal_format[] := known.formats;
	usual @extschema@.snowflake_internal_format;
	asked @extschema@.snowflake_internal_format;
BEGIN
	IF cardinality(formats) > 1 THEN
		RAISE 'this database has more than one ID format' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = format('They are %s. A dump or a schema of another database has brought one of them.',
				(SELECT string_agg(@extschema@.snowflake_internal_format_text(f), ', and ') FROM unnest(formats) f)),
			HINT = format('As snowflake''s owner, name the format that the stored IDs have: run %s.',
				(SELECT string_agg(format('SELECT %s.snowflake_setup(epoch => %L, layout => %L)', '@extschema@',
					@extschema@.snowflake_internal_utc(@extschema@.snowflake_internal_tick_start(f, 0::bigint)),
					@extschema@.snowflake_internal_layout_text(f)), ' or ') FROM unnest(formats) f));
	ELSIF known.stored_state = 'damaged' OR known.stored_state = 'wiped' AND cardinality(formats) = 0 THEN
		RAISE 'the record of this database''s ID format is damaged' USING
			ERRCODE = 'data_corrupted',
			DETAIL = format('The values %s and %s of "snowflake_state_epoch" and "snowflake_state_layout" fail their '
							'checksum, as after a script that sets every sequence.',
							(SELECT last_value FROM @extschema@.snowflake_state_epoch),
							(SELECT last_value FROM @extschema@.snowflake_state_layout)),
			HINT = CASE cardinality(formats)
				WHEN 1 THEN format('To record the format %s again, as snowflake''s owner, run SELECT '
								   '%s.snowflake_setup().', @extschema@.snowflake_internal_format_text(formats[1]),
								   '@extschema@')
				ELSE 'As snowflake''s owner, call snowflake_reset(forget_format => true), then snowflake_setup() '
					 'with the format of the stored IDs, and snowflake_advance() with the highest of them.' END;
	ELSIF cardinality(formats) = 1 THEN
		RETURN formats[1];
	END IF;

	-- A plan would keep the settings' format after they have changed, so only a setup takes it.
	usual := @extschema@.snowflake_internal_parse('twitter', '');
	asked := @extschema@.snowflake_internal_parse(coalesce(@extschema@.snowflake_internal_setting('epoch'), 'twitter'),
												   coalesce(@extschema@.snowflake_internal_setting('layout'), ''));
	IF @extschema@.snowflake_internal_format_text(asked) <> @extschema@.snowflake_internal_format_text(usual) THEN
		RAISE 'this database has not chosen the ID format that is set' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'In the SQL edition, "snowflake.epoch" and "snowflake.layout" take effect with a setup.',
			HINT = format('As snowflake''s owner, with those settings, run SELECT %s.snowflake_setup().',
						  '@extschema@');
	END IF;
	RETURN usual;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_read_format(@extschema@.snowflake_internal_format) IS
	'internal: the database''s format, or the default one if it has none';

-- For decoding.  The node's row is read only if the record is not that of the chosen format; its checksum covers the
-- epoch too.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_current_format() RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF @extschema@.snowflake_internal_recorded_layout() = (@extschema@.snowflake_internal_chosen())[2] THEN
		RETURN @extschema@.snowflake_internal_format_of(@extschema@.snowflake_internal_chosen());
	END IF;
	RETURN @extschema@.snowflake_internal_read_format((@extschema@.snowflake_internal_read_home()).format);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_current_format() IS
	'internal: the format in force';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_assumed_format() RETURNS @extschema@.snowflake_internal_format
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(@extschema@.snowflake_internal_format_of(@extschema@.snowflake_internal_chosen()),
				@extschema@.snowflake_internal_current_format());
COMMENT ON FUNCTION @extschema@.snowflake_internal_assumed_format() IS
	'internal: the same, but a chosen format is not compared with the record';

-- IMMUTABLE, so that the planner folds it to a constant.  Whatever changes it calls snowflake_internal_replan().
-- STRICT, or else the strict functions that call it would not be inlined.
--
-- A load sets the record with setval, which invalidates no plan.  Inlined code could only notice that by reading the
-- record for each row, which costs many times the decoding.  It would still miss the load's rows, which come first.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_planned_format() RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN @extschema@.snowflake_internal_current_format();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_format() IS
	'internal: the format in force, as it was when the caller was planned';

-- A NULL format is forgotten.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_write_chosen(f @extschema@.snowflake_internal_format)
RETURNS void LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_replan();
	EXECUTE pg_catalog.format(
		'CREATE OR REPLACE FUNCTION %s.snowflake_internal_chosen() RETURNS bigint[] '
		'LANGUAGE sql STABLE PARALLEL SAFE RETURN %L::bigint[]', '@extschema@',
		CASE WHEN f.epoch_ms IS NOT NULL THEN ARRAY[f.epoch_ms, @extschema@.snowflake_internal_sealed_layout(f)] END);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_write_chosen(@extschema@.snowflake_internal_format) IS
	'internal: make a format part of the schema';

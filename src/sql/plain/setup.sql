-- Giving a database its node ID and its format.  src/functions/setup.c follows the same rules.

-- A list of bits means time, node and sequence, in ticks of a millisecond.  Sonyflake publishes such a list, and means
-- another order and tick by it.  Where a text is NULL, the setting's is taken.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_new_format(epoch text, layout text)
RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	given CONSTANT text := coalesce(layout, @extschema@.snowflake_internal_setting('layout'), '');
	f CONSTANT @extschema@.snowflake_internal_format := @extschema@.snowflake_internal_parse(
		coalesce(epoch, @extschema@.snowflake_internal_setting('epoch'), 'twitter'), given);
	mistaken record;
BEGIN
	SELECT * INTO mistaken FROM @extschema@.snowflake_internal_preset_formats() p
	WHERE @extschema@.snowflake_internal_clean_text('layout', given) ~ '^[^a-z]' AND (p.format).node_last
	  AND (f.time_bits, f.node_bits + f.sequence_bits)
		  = ((p.format).time_bits, (p.format).node_bits + (p.format).sequence_bits)
	  AND (f.epoch_ms = (p.format).epoch_ms OR f.node_bits = (p.format).sequence_bits)
	ORDER BY f.epoch_ms <> (p.format).epoch_ms, p.name;
	IF FOUND THEN
		RAISE 'invalid layout "%"', given USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = format('A list means time, node and sequence in ticks of 1 ms, but the preset %s, which has these '
							'bits, is %s.', mistaken.name, @extschema@.snowflake_internal_layout_text(mistaken.format)),
			HINT = format('Give %L as the layout. If you do mean the list, name its fields: time=%s, node=%s, '
						  'sequence=%s.', mistaken.name, f.time_bits, f.node_bits, f.sequence_bits);
	END IF;
	PERFORM @extschema@.snowflake_internal_check_clock(f, clock_timestamp(), 0::bigint);
	RETURN f;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_new_format(text, text) IS
	'internal: the format for a database that has none';

-- The epoch and the layout are each compared only if they are given.  After a load, they have to fit exactly one of the
-- database's formats.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_pick_format(kept @extschema@.snowflake_internal_format,
	epoch text, layout text) RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	named CONSTANT @extschema@.snowflake_internal_format :=
		@extschema@.snowflake_internal_parse(coalesce(epoch, 'twitter'), coalesce(layout, ''));
	has_layout CONSTANT boolean := coalesce(@extschema@.snowflake_internal_clean_text('layout', layout) <> '', false);
	known CONSTANT record := @extschema@.snowflake_internal_known_formats(kept);
	fitting @extschema@.snowflake_internal_format[];
BEGIN
	IF cardinality(known.formats) = 0 THEN
		-- Stored IDs have a format that is no longer known, so none is guessed.
		IF known.stored_state = 'damaged' OR known.stored_state = 'wiped' AND epoch IS NULL THEN
			PERFORM @extschema@.snowflake_internal_read_format(kept);
		END IF;
		RETURN @extschema@.snowflake_internal_new_format(epoch, CASE WHEN has_layout THEN layout END);
	END IF;

	SELECT coalesce(array_agg(f) FILTER (WHERE epoch IS NOT NULL AND has_that_layout), array_agg(f)) INTO fitting
	FROM unnest(known.formats) f, LATERAL (
		SELECT (f.time_bits, f.node_bits, f.sequence_bits, f.node_last, f.tick_ms)
			   = (named.time_bits, named.node_bits, named.sequence_bits, named.node_last, named.tick_ms)
	) AS facts (has_that_layout)
	WHERE (epoch IS NULL OR f.epoch_ms = named.epoch_ms) AND (NOT has_layout OR has_that_layout);
	IF cardinality(fitting) = 1 THEN
		RETURN fitting[1];
	ELSIF cardinality(known.formats) > 1 THEN
		PERFORM @extschema@.snowflake_internal_read_format(kept);
	END IF;
	RAISE 'the format differs from the one that this database has recorded' USING
		ERRCODE = 'object_not_in_prerequisite_state',
		DETAIL = format('The database keeps its first format, %s.',
						@extschema@.snowflake_internal_format_text(known.formats[1])),
		HINT = 'Leave out the epoch and the layout. If no stored ID matters, call '
			   'snowflake_reset(forget_format => true) first.';
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_pick_format(@extschema@.snowflake_internal_format, text, text) IS
	'internal: the format that a setup with these arguments leaves the database with';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_record_setup(INOUT node_id integer, epoch text, layout text,
	OUT record_values bigint[], OUT changes_schema boolean, OUT changes_home boolean)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_stored_row();
	own_id CONSTANT integer :=
		CASE stored.token WHEN @extschema@.snowflake_internal_this_database() THEN stored.node_id END;
	f CONSTANT @extschema@.snowflake_internal_format :=
		@extschema@.snowflake_internal_pick_format(stored.format, epoch, layout);
	recorded record;
BEGIN
	IF node_id IS NULL THEN
		RAISE 'the node ID is NULL' USING
			ERRCODE = 'null_value_not_allowed',
			DETAIL = 'That usually comes from a variable that is not set.',
			HINT = 'Pass a number that no other database has, or leave the argument out to keep the node ID as it is.';
	END IF;
	node_id := coalesce(nullif(node_id, -1), own_id);
	PERFORM @extschema@.snowflake_internal_check_part('node ID', node_id::bigint, f.node_bits,
													  'Pass a node ID in that range.');

	record_values := ARRAY[f.epoch_ms, @extschema@.snowflake_internal_sealed_layout(f)];
	recorded := @extschema@.snowflake_internal_record(record_values);
	IF recorded.state <> 'present' OR recorded.layout_value <> record_values[2] THEN
		PERFORM @extschema@.snowflake_internal_write_record(f);
	END IF;
	changes_schema := @extschema@.snowflake_internal_chosen() IS DISTINCT FROM record_values;
	changes_home := node_id IS DISTINCT FROM own_id OR f IS DISTINCT FROM stored.format;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_record_setup(integer, text, text) IS
	'internal: check and record what snowflake_setup was given, and say what else has to be stored';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_setup(node_id integer DEFAULT -1, epoch text DEFAULT NULL,
	layout text DEFAULT '') RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	result record;
	f @extschema@.snowflake_internal_format;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_admin('set up the ID generator');
	PERFORM @extschema@.snowflake_internal_take_turn();
	PERFORM @extschema@.snowflake_internal_repair();
	PERFORM @extschema@.snowflake_internal_check_state();
	result := @extschema@.snowflake_internal_record_setup(node_id, epoch, layout);
	f := @extschema@.snowflake_internal_format_of(result.record_values);
	IF result.changes_schema THEN
		PERFORM @extschema@.snowflake_internal_write_chosen(f);
	END IF;
	IF result.changes_home THEN
		PERFORM @extschema@.snowflake_internal_write_home(result.node_id,
														  @extschema@.snowflake_internal_new_salt(), f);
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_setup(integer, text, text) IS
	'choose the format of this database''s Snowflake IDs, and give it its node ID';

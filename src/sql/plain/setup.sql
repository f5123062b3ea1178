-- Giving a database its node ID and its format.

-- As in the extension, the epoch and the layout are each compared with the record only if they are given.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_record_format(node_id integer, epoch text, layout text)
RETURNS boolean
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	state CONSTANT text := (@extschema@.snowflake_internal_record()).state;
	wanted @extschema@.snowflake_internal_format :=
		@extschema@.snowflake_internal_parse(coalesce(epoch, 'twitter'), coalesce(layout, ''));
	recorded @extschema@.snowflake_internal_format;
	node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_planned_node();
BEGIN
	IF epoch IS NOT NULL AND wanted = node.format THEN
		NULL;		-- it stays, whatever a dump has recorded since
	ELSIF state IN ('present', 'moved', 'damaged') OR epoch IS NULL AND state = 'wiped'
		OR epoch IS NULL AND (@extschema@.snowflake_internal_stored_node()).token IS NOT NULL
	THEN
		recorded := @extschema@.snowflake_internal_read_format();
		IF epoch IS NOT NULL AND wanted.epoch_ms <> recorded.epoch_ms
			OR @extschema@.snowflake_internal_clean_text('layout', layout) <> ''
			   AND (wanted.time_bits, wanted.node_bits, wanted.sequence_bits, wanted.node_last, wanted.tick_ms)
				<> (recorded.time_bits, recorded.node_bits, recorded.sequence_bits, recorded.node_last,
					recorded.tick_ms)
		THEN
			RAISE 'the format differs from the one that this database has recorded' USING
				ERRCODE = 'object_not_in_prerequisite_state',
				DETAIL = format('The database keeps its first format, %s.',
								@extschema@.snowflake_internal_format_text(recorded)),
				HINT = 'Pass the node ID alone. If no stored ID matters, call '
					   'snowflake_reset(forget_format => true) first.';
		END IF;
		wanted := recorded;
	END IF;

	IF node_id IS NULL THEN
		RAISE 'the node ID is NULL' USING
			ERRCODE = 'null_value_not_allowed',
			DETAIL = 'There is no default node ID.',
			HINT = 'Pass a number that no other database has.';
	END IF;
	PERFORM @extschema@.snowflake_internal_check_part('node ID', node_id::bigint, wanted.node_bits,
													  'Pass a node ID in that range.');
	PERFORM @extschema@.snowflake_internal_check_clock(wanted, clock_timestamp(), 0::bigint);

	IF (CASE state WHEN 'present' THEN @extschema@.snowflake_internal_read_format() END) IS DISTINCT FROM wanted THEN
		PERFORM @extschema@.snowflake_internal_write_record(wanted);
	END IF;
	RETURN ((node.node_id, node.format) = (node_id, wanted)) IS NOT TRUE;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_record_format(integer, text, text) IS
	'internal: check and record what snowflake_setup was given, and say whether the node has to be stored anew';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_setup(node_id integer, epoch text DEFAULT NULL, layout text DEFAULT '')
RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_admin('set up the ID generator');
	PERFORM @extschema@.snowflake_internal_replan();
	PERFORM @extschema@.snowflake_internal_repair();
	PERFORM @extschema@.snowflake_internal_check_state();
	IF NOT @extschema@.snowflake_internal_record_format(node_id, epoch, layout) THEN
		RETURN;
	END IF;

	IF (@extschema@.snowflake_internal_planned_node()).token IS NULL THEN
		DROP SEQUENCE @extschema@.snowflake_state_token;
		CREATE SEQUENCE @extschema@.snowflake_state_token MINVALUE 0;
		PERFORM @extschema@.snowflake_internal_repair();
	END IF;
	EXECUTE @extschema@.snowflake_internal_node_definition(
		node_id, pg_catalog.uuid_hash_extended(pg_catalog.gen_random_uuid(), 0::bigint));
	PERFORM @extschema@.snowflake_internal_replan();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_setup(integer, text, text) IS
	'give this database its node ID, and record its format';

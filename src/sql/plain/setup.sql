-- Giving a database its node ID and its format.

-- As in the extension, the epoch and the layout are each compared with the record only if they are given.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_wanted_format(node_id integer, epoch text, layout text)
RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	state CONSTANT text := (@extschema@.snowflake_internal_record()).state;
	wanted @extschema@.snowflake_internal_format :=
		@extschema@.snowflake_internal_parse(coalesce(epoch, 'twitter'), coalesce(layout, ''));
	recorded @extschema@.snowflake_internal_format;
BEGIN
	IF state IN ('present', 'damaged') OR state = 'wiped' AND epoch IS NULL THEN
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
	RETURN wanted;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_wanted_format(integer, text, text) IS
	'internal: the format that these arguments of snowflake_setup leave in force, or an error';

-- The counter is emptied before the token changes, since its salt goes with the token.  A generator that was running
-- goes on after its tick, so that IDs still ascend.  Any other waits for the mark, which is at least now.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_start_node(node_id integer, epoch text, layout text)
RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	f @extschema@.snowflake_internal_format;
	node @extschema@.snowflake_internal_node;
	reached bigint;
BEGIN
	LOCK TABLE @extschema@.snowflake_internal_lock IN SHARE UPDATE EXCLUSIVE MODE;
	f := @extschema@.snowflake_internal_wanted_format(node_id, epoch, layout);
	node := @extschema@.snowflake_internal_read_node();

	IF node.node_id IS DISTINCT FROM node_id THEN
		reached := (@extschema@.snowflake_internal_obstacle(node)).reached;
		PERFORM setval('@extschema@.snowflake_state_counter', 0);
		IF reached < 0 THEN
			PERFORM setval('@extschema@.snowflake_state_mark', greatest(@extschema@.snowflake_internal_mark(),
						   @extschema@.snowflake_internal_microseconds(clock_timestamp()) + 1));
		END IF;
		IF (@extschema@.snowflake_internal_record()).state <> 'present' THEN
			PERFORM @extschema@.snowflake_internal_write_record(f);
		END IF;

		PERFORM setval('@extschema@.snowflake_state_token', @extschema@.snowflake_internal_token_for(
			node_id::bigint, (@extschema@.snowflake_internal_record()).layout_value));
		IF reached >= 0 THEN
			PERFORM @extschema@.snowflake_internal_fill_tick(@extschema@.snowflake_internal_read_node(), reached);
		END IF;
	END IF;
	RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_start_node(integer, text, text) IS
	'internal: write the record and the token';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_fill_tick(node @extschema@.snowflake_internal_node,
	tick bigint) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM setval('@extschema@.snowflake_state_counter', ((least(tick, node.last_tick) << 20) | 262144) # node.salt);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_fill_tick(@extschema@.snowflake_internal_node, bigint) IS
	'internal: move the counter to a tick that has no ID left';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_setup(node_id integer, epoch text DEFAULT NULL, layout text DEFAULT '')
RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_admin('set up the ID generator');
	PERFORM @extschema@.snowflake_internal_replan();
	IF (@extschema@.snowflake_internal_read_node()).token IS NULL THEN
		DROP VIEW @extschema@.snowflake_internal_lock CASCADE;
		CREATE VIEW @extschema@.snowflake_internal_lock AS SELECT;
	END IF;
	PERFORM @extschema@.snowflake_internal_protect();
	PERFORM @extschema@.snowflake_internal_start_node(node_id, epoch, layout);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_setup(integer, text, text) IS
	'give this database its node ID, and record its format';

-- Issuing IDs.
--
-- Two unlogged sequences stand in for shared memory, and a crash or a failover empties them:
--
-- counter   the tick above 20 bits of count, XOR the token's salt.  It is empty while it is not negative.
-- lease     the mark that this generator wrote last.  Any other mark is a floor, which the clock has to reach.
--
-- A call takes the counter's next value, and if that is of the clock's tick, it is the ID.  Only the holder of the
-- lock moves the counter to another tick: forwards, and after the mark covers it.  A nextval that races with that gets
-- a value of the old tick, which nobody else has.  With the salt, a connection whose plan holds an old token finds no
-- tick in the counter, and so need not read the token for each ID.
--
-- The mark is not flushed.  It lies in the WAL before any row with an ID below it, so it survives if that row does.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_pack(counter bigint, node @extschema@.snowflake_internal_node)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ((counter # node.salt) >> 20 << node.time_shift) | ((counter & 1048575) << node.sequence_shift) | node.node_part;
COMMENT ON FUNCTION @extschema@.snowflake_internal_pack(bigint, @extschema@.snowflake_internal_node) IS
	'internal: the ID for a value of the counter';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_id_if_current(counter bigint,
	node @extschema@.snowflake_internal_node) RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN CASE
	WHEN counter < 0 AND counter & 1048575 < node.counts
		 AND pg_catalog.date_bin(node.tick, pg_catalog.clock_timestamp(), node.epoch)
			 = node.epoch + node.tick * ((counter # node.salt) >> 20)::float8
	THEN @extschema@.snowflake_internal_pack(counter, node) END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_id_if_current(bigint, @extschema@.snowflake_internal_node) IS
	'internal: the same, or NULL unless the value is of the clock''s tick and fits the layout';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_renew_mark(mark bigint) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_logged();
	PERFORM setval('@extschema@.snowflake_state_mark', mark);
	PERFORM setval('@extschema@.snowflake_state_lease', mark);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_renew_mark(bigint) IS
	'internal: write a mark that is this generator''s own';

-- The private error gives the lock back, and leaves the sequences as they are.  Only the view's owner can take that
-- lock, and nothing is sent to the client meanwhile.  Counts end at 2^18 and are set back from 2^19, so that calls
-- which are refused never carry into the tick.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_id_under_lock(
	node @extschema@.snowflake_internal_node) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET client_min_messages = error AS $$
DECLARE
	counter bigint;
	tick bigint;
	mark bigint;
	id bigint;
	waited_us bigint;
BEGIN
	LOOP
		BEGIN
			LOCK TABLE @extschema@.snowflake_internal_lock IN SHARE UPDATE EXCLUSIVE MODE;
			IF (node.token = pg_sequence_last_value('@extschema@.snowflake_state_token')
				AND node.sealed_layout = pg_sequence_last_value('@extschema@.snowflake_state_layout')) IS NOT TRUE
			THEN
				node := @extschema@.snowflake_internal_node_in_force();
			END IF;

			counter := nextval('@extschema@.snowflake_state_counter');
			tick := (date_part('epoch', date_bin(node.tick, clock_timestamp(), node.epoch) - node.epoch) * 1e6::float8
					 / node.tick_us::float8)::bigint;

			IF tick > (counter # node.salt) >> 20 AND tick BETWEEN 0 AND node.last_tick THEN
				mark := coalesce(pg_sequence_last_value('@extschema@.snowflake_state_mark'),
								 @extschema@.snowflake_internal_mark());
				IF mark <= node.epoch_us + tick * node.tick_us
					OR counter < 0 AND mark = pg_sequence_last_value('@extschema@.snowflake_state_lease')
				THEN
					IF mark < node.epoch_us + (tick + 1) * node.tick_us THEN
						PERFORM @extschema@.snowflake_internal_renew_mark(
							node.epoch_us + (tick + 1) * node.tick_us + 1000000);
					END IF;
					counter := setval('@extschema@.snowflake_state_counter', (tick << 20) # node.salt);
					id := @extschema@.snowflake_internal_pack(counter, node);
				END IF;
			ELSIF counter < 0 AND counter & 524288 <> 0 THEN
				PERFORM setval('@extschema@.snowflake_state_counter', (counter >> 20 << 20) | 262144);
			ELSIF counter < 0 AND tick = (counter # node.salt) >> 20 AND counter & 1048575 < node.counts THEN
				id := @extschema@.snowflake_internal_pack(counter, node);
			END IF;
			RAISE SQLSTATE 'SF000';
		EXCEPTION WHEN SQLSTATE 'SF000' THEN
			EXIT WHEN id IS NOT NULL;
		END;
		waited_us := @extschema@.snowflake_internal_wait(node, coalesce(waited_us, 0));
	END LOOP;
	RETURN id;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_id_under_lock(@extschema@.snowflake_internal_node) IS
	'internal: move the counter to the clock''s tick and issue an ID, waiting if need be';

-- This runs as its owner, since whoever may use the counter could stop everyone else.  A SET clause would double the
-- cost of a call, so it has no operator and no unqualified name.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_nextval() RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER AS $$
DECLARE
	counter bigint := pg_catalog.nextval('@extschema@.snowflake_state_counter');
BEGIN
	RETURN coalesce(
		@extschema@.snowflake_internal_id_if_current(counter, @extschema@.snowflake_internal_planned_node()),
					@extschema@.snowflake_internal_id_under_lock(@extschema@.snowflake_internal_planned_node()));
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_nextval() IS
	'the next Snowflake ID';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_id() RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN @extschema@.snowflake_nextval();
COMMENT ON FUNCTION @extschema@.snowflake_id() IS
	'the next Snowflake ID, under a name that frameworks do not take for a sequence';

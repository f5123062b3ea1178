-- IDs for past times, by the steps that src/functions/id_at.c explains.
--
-- A transaction keeps its latest call in one setting.  The calls before that are pairs of a tick and an ID that the
-- calls for it have reached.  They gather in another setting, and move to a temporary table in batches.  Any role can
-- set a setting, so none is run as code.  The node's salt keeps the calls from before a new format out of sight.

-- The table belongs to this function's owner.  So it serves every role of the transaction, and none of them can put a
-- view or a trigger in its place.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_last_given(wanted bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	pairs CONSTANT text := current_setting('snowflake_id_at.pairs', true);
BEGIN
	PERFORM FROM pg_class
	WHERE oid = to_regclass('pg_temp.snowflake_internal_calls') AND pg_get_userbyid(relowner) = current_user;
	IF NOT FOUND THEN
		CREATE TEMP TABLE snowflake_internal_calls (tick bigint, id bigint) ON COMMIT DROP;
		CREATE INDEX ON pg_temp.snowflake_internal_calls (tick, id);
	END IF;
	IF octet_length(pairs) > 1000 OR strpos(pairs, wanted || ':') > 0 THEN
		INSERT INTO pg_temp.snowflake_internal_calls
		SELECT split_part(pair, ':', 1)::bigint, split_part(pair, ':', 2)::bigint
		FROM string_to_table(rtrim(pairs), ' ') AS pair;
		PERFORM set_config('snowflake_id_at.pairs', '', true);
	END IF;
	RETURN (SELECT id FROM pg_temp.snowflake_internal_calls WHERE tick = wanted ORDER BY id DESC LIMIT 1);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_last_given(bigint) IS
	'internal: the highest ID that this transaction''s calls for a tick have reached';

-- Planning the table's query would cost more than all the rest, so it is prepared, once in each of the client's
-- statements.  In a SECURITY DEFINER function that is done for every call, since its caller could replace the query.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_id_at(tbl regclass, created_at timestamptz) RETURNS bigint
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
SET row_security = off SET enable_seqscan = off SET jit = off AS $$
DECLARE
	node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_planned_node();
	query CONSTANT text := 'snowflake_internal_' || tbl::oid;
	stamp CONSTANT text := concat(date_part('epoch', statement_timestamp()), tbl, current_user);
	setting CONSTANT text := 'snowflake_id_at.latest_' || to_hex(node.salt);
	saved text := current_setting(setting, true);
	-- The tick that was asked for and the ID that it got; the highest tick of any call, and that of a live ID.
	latest bigint[] := coalesce(nullif(saved, ''), '{-1,-1,-1,0}')::bigint[];
	reached CONSTANT bigint := latest[2] >> node.time_shift;
	step CONSTANT bigint := 1::bigint << node.sequence_shift;
	half CONSTANT bigint := step << ((node.format).sequence_bits - 1);
	asked bigint;
	tick bigint;
	lowest bigint;
	stored bigint;
	stride bigint;
	id bigint;
BEGIN
	IF created_at NOT BETWEEN node.epoch AND clock_timestamp() THEN
		RAISE 'time % is in the future or before the epoch', @extschema@.snowflake_internal_utc(created_at) USING
			ERRCODE = 'datetime_field_overflow',
			DETAIL = format('The epoch is %s, and the clock reads %s.', @extschema@.snowflake_internal_utc(node.epoch),
							@extschema@.snowflake_internal_utc(clock_timestamp())),
			HINT = 'Pass a time between those two.';
	ELSIF (current_setting('snowflake_id_at.' || query, true) = stamp) IS NOT TRUE
		OR current_user <> coalesce(nullif(current_setting('role'), 'none'), session_user)
	THEN
		EXECUTE concat((SELECT 'DEALLOCATE ' || query || ';' FROM pg_prepared_statements WHERE name = query),
					   'PREPARE ', query, ' (int8, int8) AS ', @extschema@.snowflake_internal_take_table(tbl));
		PERFORM set_config('snowflake_id_at.' || query, stamp, true);
	END IF;

	tick := (date_part('epoch', date_bin(node.tick, created_at, node.epoch) - node.epoch) * 1e6 / node.tick_us)::int8;
	asked := tick;
	LOOP
		IF tick BETWEEN latest[1] AND reached THEN
			asked := least(asked, latest[1]);
			tick := reached;
		END IF;
		id := CASE WHEN tick = reached THEN latest[2]
				   WHEN tick <= latest[3] OR octet_length(current_setting('snowflake_id_at.pairs', true)) > 1000
				   THEN @extschema@.snowflake_internal_last_given(tick # node.salt) END;
		IF id >> node.time_shift > tick THEN
			tick := id >> node.time_shift;
			CONTINUE;
		END IF;

		WHILE tick >= least(latest[4], @extschema@.snowflake_internal_clock_tick(node)) LOOP
			PERFORM @extschema@.snowflake_internal_sleep(least(node.tick_us, node.epoch_us + (tick + 1) * node.tick_us
				- @extschema@.snowflake_internal_microseconds(clock_timestamp())));
			latest[4] := @extschema@.snowflake_nextval() >> node.time_shift;
		END LOOP;

		lowest := (tick << node.time_shift) | node.node_part | half;
		EXECUTE format('EXECUTE %s(%s, %s)', query, greatest(lowest, id), lowest + half - step) INTO stored;
		id := lowest + (greatest(id, stored, lowest - step) - lowest + step) / step * step;
		EXIT WHEN id < lowest + half;

		-- Pass the ticks that the table has filled, in growing strides.
		stride := 1;
		WHILE stride > 0 LOOP
			EXECUTE format('EXECUTE %s(%s, %2$s)', query,
						   ((tick + stride) << node.time_shift) | node.node_part | (2 * half - step)) INTO stored;
			IF stored IS NOT NULL AND tick + stride < latest[4] THEN
				tick := tick + stride;
				stride := stride * 2;
			ELSE
				stride := stride / 2;
			END IF;
		END LOOP;
		tick := tick + 1;
	END LOOP;

	-- An assignment is quicker than PERFORM.
	IF (asked, tick) <> (latest[1], reached) THEN
		saved := set_config('snowflake_id_at.pairs', concat(current_setting('snowflake_id_at.pairs', true),
			reached # node.salt, ':', latest[2], ' ', nullif(latest[1], reached) # node.salt || ':' || latest[2] || ' '
			), true);
	END IF;
	saved := set_config(setting, ARRAY[asked, id, greatest(latest[3], tick), latest[4]]::text, true);
	RETURN id;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_id_at(regclass, timestamptz) IS
	'a Snowflake ID for a time in the past, which no row of this table has';

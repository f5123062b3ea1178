-- Issuing IDs.
--
-- An unlogged sequence, the counter, stands in for shared memory.  It holds a tick above 20 bits of count, XOR the
-- node's salt, and is empty while it is not negative.  A call takes its next value, and if that is of the clock's tick,
-- it is the ID.  Otherwise the counter has to be moved, as claim.sql explains.
-- Counts end at 2^18, and one of 2^19 or more marks a tick that was skipped.
--
-- A new node ID or format gets a new salt.  So a counter that came from another database, or a plan that holds an old
-- node ID, finds no tick, and a call need read nothing else.

-- The mask, 0x80000000000FFFFF, keeps the sign and the count, so the first comparison rules out an empty counter too.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_id_if_current(counter bigint,
	node @extschema@.snowflake_internal_node) RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN CASE
	WHEN counter & -9223372036853727233 < (-9223372036854775808) + node.counts
		 AND pg_catalog.date_bin(node.tick, pg_catalog.clock_timestamp(), node.epoch)
			 = node.epoch + node.tick * ((counter # node.salt) >> 20)::float8
	THEN ((counter # node.salt) >> 20 << node.time_shift) | node.node_part
		 | CASE node.sequence_shift WHEN 0 THEN counter & 1048575::bigint
									ELSE (counter & 1048575::bigint) << node.sequence_shift END END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_id_if_current(bigint, @extschema@.snowflake_internal_node) IS
	'internal: the ID for a value of the counter, or NULL unless it is of the clock''s tick and fits the layout';

-- Callers do not queue for the lock, since each would then hold up the rest in turn.  One that misses it tries the
-- counter again, at first at once and then after a sleep.  After some 100 ms it passes the holder by, or at once if
-- the spare has claimed the counter's tick.  The lock is taken and given back in one expression, so that PL/pgSQL's
-- work to prepare that is done outside it.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_id_under_lock(
	node @extschema@.snowflake_internal_node) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	claim bigint;		-- an ID, -1 for none, -2 without the lock, and NULL while the lock may be held
	misses integer;
	has_deadlocked boolean;
	tick bigint;
	counter bigint;
	id bigint;
	waited_us bigint;
BEGIN
	LOOP
		BEGIN
			tick := @extschema@.snowflake_internal_clock_tick(@extschema@.snowflake_internal_planned_node());
			claim := NULL;
			claim := CASE WHEN pg_try_advisory_lock(1936617335, 1718378859)
				THEN coalesce(@extschema@.snowflake_internal_claim_lease(
								  @extschema@.snowflake_internal_planned_node(), tick), '-1')
					 * pg_advisory_unlock(1936617335, 1718378859)::integer
				ELSE '-2' END;
			IF claim >= '0' THEN
				RETURN claim;
			ELSIF claim = '-1' THEN
				misses := NULL;
			ELSIF misses >= 103 OR misses = 3 AND pg_sequence_last_value('@extschema@.snowflake_state_spare')
												  > node.epoch_us + ((counter # node.salt) >> 20) * node.tick_us
			THEN
				id := @extschema@.snowflake_internal_claim_by_any_lock();
				misses := NULL;
			ELSE
				misses := coalesce(misses, 0) + 1;
				IF misses > 3 THEN
					PERFORM @extschema@.snowflake_internal_sleep(1000::bigint);
				END IF;
			END IF;
			EXIT WHEN id IS NOT NULL;

			node := @extschema@.snowflake_internal_planned_node();
			counter := nextval('@extschema@.snowflake_state_counter');
			id := @extschema@.snowflake_internal_id_if_current(counter, node);
			EXIT WHEN id IS NOT NULL;

			-- The first failure may only mean that the tick has ended or was skipped, so it is spared the long checks.
			IF misses IS NULL THEN
				IF waited_us IS NULL AND counter & '524288' <> '0' THEN
					PERFORM @extschema@.snowflake_internal_sleep(1000::bigint);
				END IF;
				waited_us := coalesce(@extschema@.snowflake_internal_await(waited_us), 0);
			END IF;
		EXCEPTION WHEN OTHERS OR query_canceled THEN
			IF claim IS NULL AND tick IS NOT NULL THEN
				claim := -pg_advisory_unlock(1936617335, 1718378859)::integer;
			END IF;

			-- The script that holds one sequence and waits for another is then the one to give way.
			IF SQLSTATE = '40P01' AND has_deadlocked IS NULL THEN
				has_deadlocked := true;
				CONTINUE;
			ELSIF SQLSTATE LIKE ANY ('{42%,22003,XX000}') THEN
				PERFORM @extschema@.snowflake_internal_check_state();
			END IF;
			RAISE;
		END;
	END LOOP;
	RETURN id;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_id_under_lock(@extschema@.snowflake_internal_node) IS
	'internal: move the counter to the clock''s tick and issue an ID, waiting if need be';

-- Reading the counter locks it, so that what follows is not about to change.  The caller's rights do not show that
-- snowflake_nextval() still has its owner's, since a statement that has begun keeps them.  From PostgreSQL 19 on, the
-- planner drops a call whose result cannot change a test for NULL, so the read stands in a comparison.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_is_ready(counter regclass) RETURNS boolean
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN has_sequence_privilege(counter, 'UPDATE') AND has_sequence_privilege(counter, 'SELECT')
	   AND num_nulls(pg_sequence_last_value(counter)) >= '0'
	   AND (pg_sequence_parameters(counter)).increment = '1' AND (pg_sequence_parameters(counter)).cache_size = '1'
	   AND strpos(pg_get_functiondef(to_regprocedure('@extschema@.snowflake_nextval()')), 'SECURITY DEFINER') > '0';
COMMENT ON FUNCTION @extschema@.snowflake_internal_is_ready(regclass) IS
	'internal: whether the counter can be used and counts one by one';

-- A plan holds the result, and so is made again, with these checks, whenever the counter or the chosen format is
-- altered.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_planned_counter(chosen bigint[]) RETURNS regclass
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	counter CONSTANT regclass := to_regclass('@extschema@.snowflake_state_counter');
BEGIN
	-- A plan that was made on a standby would outlive its promotion.
	IF pg_is_in_recovery() THEN
		RAISE 'cannot generate ID on a standby' USING
			ERRCODE = 'read_only_sql_transaction',
			DETAIL = 'A call writes the database''s counter.',
			HINT = 'Connect to the primary.';
	END IF;

	BEGIN
		IF @extschema@.snowflake_internal_is_ready(counter) THEN
			IF chosen[2] <> (@extschema@.snowflake_internal_planned_node()).sealed_layout THEN
				PERFORM @extschema@.snowflake_internal_node_in_force();
			END IF;

			-- After a crash or a failover it may have an older value, and every connection comes by here first.
			IF @extschema@.snowflake_internal_new_run() IS NOT NULL THEN
				PERFORM setval(counter, '0');
			END IF;
			RETURN counter;
		END IF;
	EXCEPTION WHEN internal_error OR undefined_table OR undefined_function
		OR insufficient_privilege OR numeric_value_out_of_range THEN
		NULL;
	END;
	PERFORM @extschema@.snowflake_internal_check_state();
	PERFORM @extschema@.snowflake_internal_node_in_force();
	RAISE 'the counter of snowflake_nextval() has just been altered' USING
		ERRCODE = 'object_not_in_prerequisite_state',
		DETAIL = 'The generator cannot rely on it, and this transaction is too old to see why.',
		HINT = 'Try again. If the cause is still there, the error will name it.';
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_counter(bigint[]) IS
	'internal: the counter, or an error that says why it cannot be used';

-- This runs as its owner, since whoever may use the counter could stop everyone else.  A SET clause would double the
-- cost of a call, so it has no operator and no unqualified name.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_nextval() RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER AS $$
DECLARE
	counter bigint := pg_catalog.nextval(
		@extschema@.snowflake_internal_planned_counter(@extschema@.snowflake_internal_chosen()));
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

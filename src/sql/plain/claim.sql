-- Moving the counter to the clock's tick.
--
-- No ID repeats so long as the counter is set to each tick only once, so a tick is claimed first.  There are two locks,
-- each with a sequence that only its holder writes, and that says until when ticks are claimed:
--
-- lease   goes with an advisory lock.  That is quick, but any role can take it, and a second cancel can leave it held.
-- spare   goes with the lock on snowflake_nextval's comment.  Only the owner can take it, but giving it back takes a
--         rollback, which is slow while many deferred triggers wait.  It serves when the other is not to be had.
--
-- A holder writes its own sequence and then reads the other, so at most one of the two gets a tick, and neither waits
-- for the other.  One that stalls and sets the counter late only spoils the rest of the current tick.
--
-- Times are microseconds since 2000.  A crash or a failover sets the lease back, so its holder keeps the mark up to a
-- second ahead of it; the spare is logged itself.  Neither is flushed.  They lie in the WAL before any row with an ID
-- that they cover, and so survive if that row does.
--
-- A script can set the claims back too, and then the clock's tick may have been used already.  So that tick is skipped,
-- unless all of this holds:
--
-- * The counter stands at the last tick that was claimed.
-- * The lease has is_called = false, as its holder leaves it.  That hides its value from pg_sequences, and a script's
--   plain setval or nextval changes it.
-- * That tick ended within the last 100 ms.  A dump keeps both of the above, and once it is loaded, nothing tells it
--   from a database that was idle.  So the first call after a pause waits for the next tick.
--
-- A claim is made in every tick, and for a connection's first ID.  So its expressions have bodies in SQL, which need no
-- parsing, and each kind of operator in them counts.  A write has an arm of its own, since AND goes on after a NULL.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_clock_tick(node @extschema@.snowflake_internal_node)
RETURNS bigint LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN (date_part('epoch', date_bin(node.tick, clock_timestamp(), node.epoch) - node.epoch)
		/ (node.tick_us::float8 / '1e6'))::bigint;
COMMENT ON FUNCTION @extschema@.snowflake_internal_clock_tick(@extschema@.snowflake_internal_node) IS
	'internal: the clock''s tick';

-- Only an unlogged sequence has an init fork.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_is_recorded(node @extschema@.snowflake_internal_node)
RETURNS boolean LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN pg_sequence_last_value('@extschema@.snowflake_state_epoch') = (node.format).epoch_ms
	   AND pg_sequence_last_value('@extschema@.snowflake_state_layout') = node.sealed_layout
	   AND pg_relation_size('@extschema@.snowflake_state_epoch', 'init')
		   + pg_relation_size('@extschema@.snowflake_state_layout', 'init')
		   + pg_relation_size('@extschema@.snowflake_state_mark', 'init')
		   + pg_relation_size('@extschema@.snowflake_state_spare', 'init') = '0';
COMMENT ON FUNCTION @extschema@.snowflake_internal_is_recorded(@extschema@.snowflake_internal_node) IS
	'internal: whether the record is that of the node''s format, and it, the mark and the spare would survive a crash';

-- The start time changes with a restart or a failover.  After a crash of one backend it stays, but PostgreSQL then
-- resets its statistics.  Those of the archiver are the ones that administrators least often reset themselves.
-- They come from the function behind pg_stat_archiver, since some sites revoke the view.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_new_run() RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN nullif(((date_part('epoch', pg_postmaster_start_time())
				+ coalesce(date_part('epoch', (pg_stat_get_archiver()).stats_reset), '0')) * '1e6')::bigint,
			  pg_sequence_last_value('@extschema@.snowflake_state_server'));
COMMENT ON FUNCTION @extschema@.snowflake_internal_new_run() IS
	'internal: a number for this run of the server, or NULL if snowflake_state_server has it already';

-- The lease's holder never puts the mark further ahead than this.  So the lease was set back, or the mark was loaded.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_far_mark(mark bigint, lease bigint, tick_us bigint)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN lease < greatest(mark, '0') - (tick_us + '1000000') THEN mark END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_far_mark(bigint, bigint, bigint) IS
	'internal: the mark if it lies too far above the lease, or else NULL';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_claimed_until(tick_us bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	is_new_run CONSTANT boolean := @extschema@.snowflake_internal_new_run() IS NOT NULL;
	lease CONSTANT bigint := (SELECT last_value FROM @extschema@.snowflake_state_lease);
	mark CONSTANT bigint := (SELECT last_value FROM @extschema@.snowflake_state_mark);
BEGIN
	RETURN greatest(lease, (SELECT last_value FROM @extschema@.snowflake_state_spare),
					CASE WHEN is_new_run THEN mark
						 ELSE @extschema@.snowflake_internal_far_mark(mark, lease, tick_us) END);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_claimed_until(bigint) IS
	'internal: the time until which ticks may have been claimed';

-- The caller has claimed the tick in its own sequence, and has then read the other.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_open_tick(node @extschema@.snowflake_internal_node,
	tick bigint, others_claim bigint) RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN CASE
	WHEN (node.epoch_us + tick * node.tick_us < others_claim) IS NOT TRUE
		 AND setval('@extschema@.snowflake_state_counter', (tick << 20) # node.salt) < '0'
	THEN (tick << node.time_shift) | node.node_part END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_open_tick(@extschema@.snowflake_internal_node, bigint, bigint) IS
	'internal: move the counter to a tick and issue its first ID, unless the other lock''s holder has claimed it';

-- The lease is brought up to the tick first, so that a cancel does not leave it far below the mark.  A busy generator
-- checks the record only when it moves the mark.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_cover_tick(node @extschema@.snowflake_internal_node,
	start bigint, lease bigint, mark bigint) RETURNS boolean
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN CASE
	WHEN (start + node.tick_us <= mark AND start <= lease + '20000'
		  OR @extschema@.snowflake_internal_is_recorded(node)) IS NOT TRUE THEN false
	WHEN start + node.tick_us <= mark THEN true
	ELSE setval('@extschema@.snowflake_state_lease', start, false)
		 < setval('@extschema@.snowflake_state_mark', start + (node.tick_us + '1000000')) END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_cover_tick(@extschema@.snowflake_internal_node, bigint, bigint,
	bigint) IS
	'internal: make the mark cover a tick, unless the record is amiss';

-- Skipped are the clock's tick, those before a time, and one in the next second to which a script has moved the
-- counter.  That is put at the last of them, with a count of 2^19, so that the tick after it can be claimed.  A new run
-- is recorded only once the claim has reached that time.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_skip_ticks(own regclass,
	node @extschema@.snowflake_internal_node, counter_tick bigint, new_run bigint, until bigint) RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tick bigint := @extschema@.snowflake_internal_clock_tick(node);
BEGIN
	IF tick BETWEEN '0' AND node.last_tick AND @extschema@.snowflake_internal_is_recorded(node) THEN
		until := least(greatest(until, node.epoch_us), node.epoch_us + (node.last_tick + '1') * node.tick_us);
		tick := greatest(tick, (until - node.epoch_us - '1') / node.tick_us,
						 CASE WHEN counter_tick <= tick + '1000000' / node.tick_us THEN counter_tick END);
		PERFORM setval(own, node.epoch_us + (tick + '1') * node.tick_us,
					   own::oid = '@extschema@.snowflake_state_spare'::regclass::oid),
				setval('@extschema@.snowflake_state_server', new_run),
				setval('@extschema@.snowflake_state_counter', ((tick << 20) | '524288') # node.salt);
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_skip_ticks(regclass, @extschema@.snowflake_internal_node, bigint,
	bigint, bigint) IS
	'internal: claim, and leave unused, every tick that may have been used before a crash, a script or a pause';

-- The caller holds the lock that goes with its own sequence.  The counter is read before the claims, which are written
-- before it.  pg_relation_size('-') locks OID 0 and returns NULL.  Taking a lock reads cache invalidations, so a long
-- transaction sees a newer setup.  The mark reads as NULL until it has been set.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_may_claim(own regclass, salt bigint, start bigint)
RETURNS boolean LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	counter_tick CONSTANT bigint := (salt # coalesce(
		pg_relation_size('-'::regclass, 'main'), pg_sequence_last_value('@extschema@.snowflake_state_counter'))) >> 20;
	node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_planned_node();
	spare CONSTANT bigint := pg_sequence_last_value('@extschema@.snowflake_state_spare');
	mark bigint := pg_sequence_last_value('@extschema@.snowflake_state_mark');
	lease bigint;
	was_called boolean;
	claimed_us bigint;
BEGIN
	SELECT last_value, is_called INTO lease, was_called FROM @extschema@.snowflake_state_lease;
	IF mark IS NULL THEN
		mark := (SELECT last_value FROM @extschema@.snowflake_state_mark);
	END IF;
	claimed_us := greatest(lease, spare);

	IF salt <> node.salt
		OR start < greatest(claimed_us, @extschema@.snowflake_internal_far_mark(mark, lease, node.tick_us))
	THEN
		RETURN false;
	ELSIF (claimed_us = node.epoch_us + (counter_tick + '1') * node.tick_us
		   AND (NOT was_called OR claimed_us = spare)) IS NOT TRUE
	THEN
		PERFORM @extschema@.snowflake_internal_skip_ticks(own, node, counter_tick,
			@extschema@.snowflake_internal_new_run(), @extschema@.snowflake_internal_claimed_until(node.tick_us));
	ELSIF claimed_us + '100000' < start THEN
		PERFORM @extschema@.snowflake_internal_skip_ticks(own, node, counter_tick, NULL::bigint, claimed_us);
	ELSIF own::oid = '@extschema@.snowflake_state_spare'::regclass::oid THEN
		RETURN @extschema@.snowflake_internal_is_recorded(node);
	ELSE
		RETURN @extschema@.snowflake_internal_cover_tick(@extschema@.snowflake_internal_planned_node(),
														 start, lease, mark);
	END IF;
	RETURN false;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_may_claim(regclass, bigint, bigint) IS
	'internal: whether the tick that starts then can be claimed in the lease, or in the spare';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_counter_tick(salt bigint) RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN (pg_sequence_last_value('@extschema@.snowflake_state_counter') # salt) >> 20;
COMMENT ON FUNCTION @extschema@.snowflake_internal_counter_tick(bigint) IS
	'internal: the tick at which the counter stands';

-- The caller holds the advisory lock.  Whatever is amiss gives NULL, and snowflake_internal_await() then says why.
--
-- Nothing else is checked while this database's own counter stands at one of the last 16 milliseconds, the lease ends
-- with that, and the mark lies less than 2^20 microseconds ahead.  With is_called = false, nextval gives the lease as
-- it is, which is quicker than a query.  The spare's holder may move the counter between its two readings.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_claim_lease(node @extschema@.snowflake_internal_node,
	tick bigint) RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN CASE
	WHEN (tick <= node.last_tick
		  AND (node.tick_us = '1000'
			   AND (tick - '1' - @extschema@.snowflake_internal_counter_tick(node.salt)) >> 4 = '0'
			   AND (greatest(pg_sequence_last_value('@extschema@.snowflake_state_mark'), '0')
					- (node.epoch_us + node.tick_us + tick * node.tick_us)) >> 20 = '0'
			   AND CASE WHEN pg_sequence_last_value('@extschema@.snowflake_state_lease') IS NULL
						THEN nextval('@extschema@.snowflake_state_lease') END
				   = node.epoch_us + least(@extschema@.snowflake_internal_counter_tick(node.salt) + '1', tick) * '1000'
			   OR @extschema@.snowflake_internal_may_claim('@extschema@.snowflake_state_lease', node.salt,
														   node.epoch_us + tick * node.tick_us)))
		 IS NOT TRUE THEN NULL
	WHEN setval('@extschema@.snowflake_state_lease', node.epoch_us + node.tick_us + tick * node.tick_us, false)
		 > node.epoch_us
	THEN @extschema@.snowflake_internal_open_tick(node, tick,
												  pg_sequence_last_value('@extschema@.snowflake_state_spare')) END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_claim_lease(@extschema@.snowflake_internal_node, bigint) IS
	'internal: move the counter to the clock''s tick and issue its first ID, if that can be done now';

-- The caller gives the lock back by rolling back a subtransaction.  The advisory key spells "snow" and "flak".
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_take_lock(tries integer) RETURNS regclass
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	waited_us bigint := 0;
BEGIN
	-- The sequences are locked first, so that the holder does not wait behind a script that waits for another caller.
	PERFORM pg_sequence_last_value(('@extschema@.snowflake_state_' || part)::regclass)
	FROM unnest('{counter,epoch,layout,lease,mark,server,spare}'::text[]) AS part;

	WHILE NOT pg_try_advisory_xact_lock(1936617335, 1718378859) LOOP
		tries := tries - 1;
		IF tries <= 0 THEN
			BEGIN
				COMMENT ON FUNCTION @extschema@.snowflake_nextval() IS NULL;
				RETURN '@extschema@.snowflake_state_spare'::regclass;
			EXCEPTION WHEN OTHERS THEN		-- an event trigger can raise any error
				IF waited_us > @extschema@.snowflake_internal_max_wait_us() THEN
					RAISE 'could not generate ID because another connection keeps the generator''s lock' USING
						ERRCODE = 'lock_not_available',
						DETAIL = format('Passing it by takes a COMMENT command, which failed: %s', SQLERRM),
						HINT = 'End the connection that pg_locks shows with the advisory lock 1936617335, 1718378859, '
							   'or let the event trigger allow COMMENT.';
				END IF;
				tries := 100;
				waited_us := waited_us + 100000;
			END;
		END IF;
		PERFORM @extschema@.snowflake_internal_sleep(1000::bigint);
	END LOOP;
	RETURN '@extschema@.snowflake_state_lease'::regclass;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_take_lock(integer) IS
	'internal: take either of the generator''s locks, and return the sequence that goes with it';

-- A client that stops reading must not be able to keep the lock, so nothing is sent to it.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_claim_by_any_lock() RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET client_min_messages = error AS $$
DECLARE
	id bigint;
BEGIN
	DECLARE
		own CONSTANT regclass := @extschema@.snowflake_internal_take_lock(1);
		node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_planned_node();
		tick CONSTANT bigint := @extschema@.snowflake_internal_clock_tick(node);
		start CONSTANT bigint := node.epoch_us + tick * node.tick_us;
	BEGIN
		IF own = '@extschema@.snowflake_state_lease'::regclass THEN
			id := @extschema@.snowflake_internal_claim_lease(node, tick);
		ELSIF tick <= node.last_tick AND @extschema@.snowflake_internal_may_claim(own, node.salt, start) THEN
			PERFORM setval(own, start + node.tick_us);
			id := @extschema@.snowflake_internal_open_tick(
				node, tick, (SELECT last_value FROM @extschema@.snowflake_state_lease));
		END IF;
	END;
	RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN id;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_claim_by_any_lock() IS
	'internal: claim the clock''s tick although another connection keeps the advisory lock';

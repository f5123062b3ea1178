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
-- Times are microseconds since 2000.  A crash or a failover empties the lease, so its holder keeps the mark up to a
-- second ahead of it; the spare is logged itself.  Neither is flushed.  They lie in the WAL before any row with an ID
-- that they cover, and so survive if that row does.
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

-- A crash, a failover or a restore sets the lease back, and then only the mark says what was claimed.  There are two
-- signs of that: the mark lies further ahead than the lease's holder puts it, or the lease has lost its stamp.  One can
-- be missing, since a crash leaves the lease as it was when it was last altered.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_is_set_back(lease bigint, mark bigint, tick_us bigint,
	is_stamped boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN NOT is_stamped OR lease < greatest(mark, '0') - (tick_us + '1000000');
COMMENT ON FUNCTION @extschema@.snowflake_internal_is_set_back(bigint, bigint, bigint, boolean) IS
	'internal: whether ticks up to the mark may have been claimed, whatever the lease says';

-- It ends with a nextval, which raises log_cnt: that is the stamp.  A script's setval, a restore, ALTER SEQUENCE and a
-- crash all leave it at 0.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_write_claim(own regclass, until bigint) RETURNS boolean
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN setval(own, until + '-1') < nextval(own);
COMMENT ON FUNCTION @extschema@.snowflake_internal_write_claim(regclass, bigint) IS
	'internal: write the lease or the spare, and say whether no script set it back meanwhile';

-- The tick has been claimed in the caller's own sequence.  A script may have moved the counter there by itself.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_open_tick(node @extschema@.snowflake_internal_node,
	tick bigint, other regclass) RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN CASE
	WHEN (node.epoch_us + tick * node.tick_us < pg_sequence_last_value(other)
		  OR (pg_sequence_last_value('@extschema@.snowflake_state_counter') # node.salt) >> 20 = tick) IS NOT TRUE
		 AND setval('@extschema@.snowflake_state_counter', (tick << 20) # node.salt) < '0'
	THEN (tick << node.time_shift) | node.node_part END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_open_tick(@extschema@.snowflake_internal_node, bigint, regclass) IS
	'internal: move the counter to a tick and issue its first ID, unless the other lock''s holder has claimed it';

-- The mark is written in one expression with the lease, so that a cancel cannot come between them.  A busy generator
-- checks the record only then.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_cover_tick(node @extschema@.snowflake_internal_node,
	salt bigint, start bigint, lease bigint, mark bigint) RETURNS boolean
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN CASE
	WHEN (salt = node.salt AND node.epoch_us <= start AND lease <= start
		  AND (mark <= start OR NOT @extschema@.snowflake_internal_is_set_back(lease, mark, node.tick_us, true))
		  AND (start + node.tick_us <= mark AND start <= lease + '20000'
			   OR @extschema@.snowflake_internal_is_recorded(node))) IS NOT TRUE THEN false
	WHEN start + node.tick_us <= mark THEN true
	WHEN @extschema@.snowflake_internal_write_claim('@extschema@.snowflake_state_lease', start)
	THEN setval('@extschema@.snowflake_state_mark', start + (node.tick_us + '1000000')) IS NOT NULL END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_cover_tick(@extschema@.snowflake_internal_node, bigint, bigint,
	bigint, bigint) IS
	'internal: whether a tick is free and the node still in force; if so, the mark then covers the tick';

-- What was claimed is not known.  It lay below the floor, or at least not past the current tick.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_restart_claim(own regclass, floor bigint) RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_stored_node();
	tick CONSTANT bigint := @extschema@.snowflake_internal_clock_tick(node);
BEGIN
	IF tick BETWEEN 0 AND node.last_tick THEN
		PERFORM @extschema@.snowflake_internal_write_claim(own,
			greatest(floor, node.epoch_us + (tick + 1) * node.tick_us));
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_restart_claim(regclass, bigint) IS
	'internal: claim all that may have been claimed before a crash or a script';

-- Taking a lock, even on no relation, brings a long transaction's view of the node up to date.  A mark reads as NULL
-- until it has been set.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_may_claim(salt bigint, start bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	mark bigint := coalesce(pg_relation_size('-'::regclass, 'main'),
							pg_sequence_last_value('@extschema@.snowflake_state_mark'));
	lease bigint;
	stamp bigint;
BEGIN
	SELECT last_value, log_cnt INTO lease, stamp FROM @extschema@.snowflake_state_lease;
	IF stamp = '0' OR mark IS NULL OR lease < (@extschema@.snowflake_internal_stored_node()).epoch_us THEN
		mark := coalesce(mark, setval('@extschema@.snowflake_state_mark',
									  (SELECT last_value FROM @extschema@.snowflake_state_mark)));
		PERFORM @extschema@.snowflake_internal_restart_claim('@extschema@.snowflake_state_lease'::regclass, mark);
		RETURN false;
	END IF;
	RETURN @extschema@.snowflake_internal_cover_tick(@extschema@.snowflake_internal_stored_node(),
													 salt, start, lease, mark);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_may_claim(bigint, bigint) IS
	'internal: whether the tick that starts then can be claimed in the lease';

-- The caller holds the advisory lock.  Whatever is amiss gives NULL, and snowflake_internal_await() then says why.
--
-- Nothing else is checked while the lease and this database's own counter stand at the last millisecond, and the mark
-- lies less than 2^20 microseconds ahead.  Only a script that read them within that time could have put them there.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_claim_lease(node @extschema@.snowflake_internal_node,
	tick bigint) RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL UNSAFE
RETURN CASE
	WHEN (tick <= node.last_tick
		  AND (node.tick_us = '1000'
			   AND pg_sequence_last_value('@extschema@.snowflake_state_lease') = node.epoch_us + tick * '1000'
			   AND (pg_sequence_last_value('@extschema@.snowflake_state_counter') # node.salt) >> 20 = tick - '1'
			   AND (greatest(pg_sequence_last_value('@extschema@.snowflake_state_mark'), '0')
					- (node.epoch_us + node.tick_us + tick * node.tick_us)) >> 20 = '0'
			   OR @extschema@.snowflake_internal_may_claim(node.salt, node.epoch_us + tick * node.tick_us)))
		 IS NOT TRUE THEN NULL
	WHEN @extschema@.snowflake_internal_write_claim('@extschema@.snowflake_state_lease',
													node.epoch_us + node.tick_us + tick * node.tick_us)
	THEN @extschema@.snowflake_internal_open_tick(node, tick, '@extschema@.snowflake_state_spare') END;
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
	FROM unnest('{counter,epoch,layout,lease,mark,spare}'::text[]) AS part;

	WHILE NOT pg_try_advisory_xact_lock(1936617335, 1718378859) LOOP
		tries := tries - 1;
		IF tries <= 0 THEN
			BEGIN
				COMMENT ON FUNCTION @extschema@.snowflake_nextval() IS NULL;
				RETURN '@extschema@.snowflake_state_spare'::regclass;
			EXCEPTION WHEN OTHERS THEN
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
		PERFORM pg_sleep(0.001::float8);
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
		node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_stored_node();
		tick CONSTANT bigint := @extschema@.snowflake_internal_clock_tick(node);
		start CONSTANT bigint := node.epoch_us + tick * node.tick_us;
		spare record;
	BEGIN
		SELECT last_value, log_cnt INTO spare FROM @extschema@.snowflake_state_spare;
		IF own = '@extschema@.snowflake_state_lease'::regclass THEN
			id := @extschema@.snowflake_internal_claim_lease(node, tick);
		ELSIF spare.log_cnt = 0 THEN
			PERFORM @extschema@.snowflake_internal_restart_claim(own, spare.last_value);
		ELSIF tick BETWEEN 0 AND node.last_tick AND spare.last_value <= start
			  AND (SELECT lease.last_value <= start
						  AND (mark.last_value <= start OR NOT @extschema@.snowflake_internal_is_set_back(
								   lease.last_value, mark.last_value, node.tick_us, lease.log_cnt > 0))
				   FROM @extschema@.snowflake_state_lease lease, @extschema@.snowflake_state_mark mark)
			  AND @extschema@.snowflake_internal_is_recorded(node)
			  AND @extschema@.snowflake_internal_write_claim(own, start + node.tick_us)
		THEN
			id := @extschema@.snowflake_internal_open_tick(node, tick, '@extschema@.snowflake_state_lease'::regclass);
		END IF;
	END;
	RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN id;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_claim_by_any_lock() IS
	'internal: claim the clock''s tick although another connection keeps the advisory lock';

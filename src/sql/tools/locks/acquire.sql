-- Taking locks from an application that does not stop.
--
-- Whoever waits for a lock holds up all who come after, and no order of locks avoids deadlocks with every application.
-- So a try is brief, gets all its locks or gives all back, and ends before any other transaction would look for a
-- deadlock.  Between tries nothing is held or asked for.  Every tool works like this:
--
--	LOOP
--		BEGIN
--			plan, with a short lock_timeout, since reading takes locks too;
--			wait := acquire_locks(wait, locks, NULL);
--			IF NOT wait.is_granted OR the plan is out of date THEN RAISE lock_not_available; END IF;
--			run the DDL, and EXIT;
--		EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
--			wait := give_way(wait);
--		END;
--	END LOOP;
--
-- The strongest mode is taken at once.  If a table were first locked against writers, a transaction that had read it
-- and then came to write would be failed for a deadlock without any wait.

CREATE FUNCTION new_lock_wait(search_path text, timeout_is_for_one_try boolean, OUT wait lock_wait)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	timeout CONSTANT interval := nullif(current_setting('lock_timeout')::interval, '0');
BEGIN
	wait.search_path := search_path;
	wait.lock_timeout := current_setting('lock_timeout');
	wait.longest_try := least(interval '200ms', current_setting('deadlock_timeout')::interval / 2, timeout);
	wait.time_limit := coalesce(CASE WHEN NOT timeout_is_for_one_try THEN timeout END, interval '1 minute');
	wait.tries := 0;
END $$;
COMMENT ON FUNCTION new_lock_wait IS 'a wait before its first try, with the limits that the caller''s settings give';

CREATE FUNCTION set_lock_timeout(timeout interval) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM set_config('lock_timeout', greatest(ceil(extract(epoch FROM timeout) * 1000), 1)::text, true);
END $$;
COMMENT ON FUNCTION set_lock_timeout IS 'bound each wait for a lock in the rest of the transaction';

CREATE FUNCTION note_miss(INOUT wait lock_wait, contested lock[], rest interval)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	wait.contested := contested;
	wait.holders := (SELECT array_agg(transaction) FROM snowflake_private.lock_holders(contested));
	PERFORM pg_sleep_for(rest);

	-- When both timeouts strike at once, PostgreSQL reports one, and forgets the other.
	IF clock_timestamp() - statement_timestamp() > nullif(current_setting('statement_timeout')::interval, '0') THEN
		RAISE 'canceling statement due to statement timeout' USING ERRCODE = 'query_canceled';
	END IF;
END $$;
COMMENT ON FUNCTION note_miss IS 'remember who holds the locks that did not come, and let the application catch up';

-- A short try costs little if it is in a deadlock, and a long one outlasts longer transactions, so their lengths take
-- turns.  What was missed goes first, so that the order comes to be the application's, if that has one.
--
-- If it has none, the first lock stops some transactions midway, and these keep the later locks.  So some tries are
-- bursts, which wait only for the first lock, and start over at once.  The transactions that were let go then end at
-- about the same time, which is the best chance of finding none midway.
CREATE FUNCTION try_locks(INOUT wait lock_wait)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	is_burst CONSTANT boolean := wait.tries > 3 AND random() < 0.75;
	patience CONSTANT interval :=
		wait.longest_try / CASE WHEN is_burst THEN 1 ELSE ('{8,4,2,1,16}'::integer[])[wait.tries % 5 + 1] END;
	deadlock_timeout CONSTANT interval := current_setting('deadlock_timeout')::interval;
	margin CONSTANT interval := least(interval '50ms', deadlock_timeout / 4);
	locks CONSTANT snowflake_private.lock[] := ARRAY(
		SELECT (relation, mode)::snowflake_private.lock FROM unnest(wait.locks) WITH ORDINALITY
		ORDER BY array_position(wait.missed, relation), ordinality);
	statements CONSTANT text[] := ARRAY(SELECT snowflake_private.lock_statement(l) FROM unnest(locks) l);
	began_at CONSTANT timestamptz := clock_timestamp();
	-- A transaction looks for a deadlock once, when it has waited for deadlock_timeout, and fails if it is in one.
	next_check CONSTANT timestamptz := (
		SELECT min(waitstart) + deadlock_timeout FROM pg_locks WHERE waitstart > began_at - deadlock_timeout - margin);
	deadline CONSTANT timestamptz := least(began_at + patience, next_check - margin, greatest(wait.ends_at, began_at));
	wanted snowflake_private.lock;
BEGIN
	IF next_check - margin <= began_at THEN
		PERFORM pg_sleep_until(next_check + margin);
		RETURN;
	END IF;

	LOOP
		BEGIN
			FOR place IN 1 .. cardinality(locks) LOOP
				wanted := locks[place];
				PERFORM snowflake_private.set_lock_timeout(
					CASE WHEN is_burst AND place > 1 THEN interval '0' ELSE deadline - clock_timestamp() END);
				PERFORM snowflake_private.run_statements(statements[place:place], wait.search_path);
			END LOOP;

			-- This is for the locks that the DDL takes by itself.
			PERFORM snowflake_private.set_lock_timeout(greatest(
				least(began_at + wait.longest_try, next_check - margin) - clock_timestamp(), wait.longest_try / 2));
			wait.is_granted := true;
			RETURN;
		EXCEPTION WHEN lock_not_available OR deadlock_detected OR undefined_table THEN
			EXIT WHEN NOT is_burst OR clock_timestamp() >= deadline;
		END;
	END LOOP;

	wait.tries := wait.tries + 1;
	wait.missed := wanted.relation || array_remove(wait.missed, wanted.relation);
	wait := snowflake_private.note_miss(wait, ARRAY[wanted],
		(clock_timestamp() - began_at) * random() * CASE WHEN is_burst THEN 0.1 ELSE 2 END);
END $$;
COMMENT ON FUNCTION try_locks IS 'take all the locks under one deadline, or none';

-- Autovacuum gives way only to a process that has waited for deadlock_timeout.  Waiting for its own mode of lock holds
-- up no reader or writer.
CREATE FUNCTION await_holders(INOUT wait lock_wait)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	processes integer[];
	vacuumed regclass;
BEGIN
	SELECT array_agg(transaction), array_agg(process),
		   min((held).relation::oid) FILTER (WHERE mode = 'ShareUpdateExclusiveLock')
	INTO wait.holders, processes, vacuumed
	FROM snowflake_private.lock_holders(wait.contested) WHERE transaction = ANY (wait.holders);

	-- One that waits for a lock from earlier in the caller's transaction would wait as long as this does.
	IF EXISTS (SELECT FROM unnest(processes) AS pid WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))) THEN
		wait.ends_at := clock_timestamp();
	ELSIF wait.holders IS NOT NULL THEN
		PERFORM snowflake_private.mark_as_waiting();
		PERFORM pg_sleep_for(interval '10ms');
		PERFORM snowflake_private.set_lock_timeout(
			least(2 * current_setting('deadlock_timeout')::interval, wait.ends_at - clock_timestamp()));
		PERFORM snowflake_private.run_statements(
			ARRAY[snowflake_private.lock_statement((vacuumed, 'SHARE UPDATE EXCLUSIVE')::snowflake_private.lock)],
			wait.search_path)
		FROM pg_class WHERE oid = vacuumed AND relkind IN ('r', 'p');
		RAISE lock_not_available;		-- gives back that lock, and the mark
	END IF;
EXCEPTION WHEN lock_not_available OR deadlock_detected OR undefined_table THEN
	RETURN;
END $$;
COMMENT ON FUNCTION await_holders IS 'sleep for a moment, if a transaction that failed the last try is still there';

-- With a period, it also returns once that has passed, for a caller that has work to do between tries.
CREATE FUNCTION acquire_locks(INOUT wait lock_wait, locks lock[], period interval)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	pause_at CONSTANT timestamptz := clock_timestamp() + period;
BEGIN
	wait.ends_at := coalesce(wait.ends_at, clock_timestamp() + wait.time_limit);
	wait.locks := locks;
	wait.holders := CASE WHEN wait.contested && locks THEN wait.holders END;
	wait.is_granted := false;
	LOOP
		IF wait.holders IS NOT NULL THEN
			wait := snowflake_private.await_holders(wait);
		END IF;
		IF wait.holders IS NULL THEN
			wait := snowflake_private.try_locks(wait);
		END IF;
		EXIT WHEN wait.is_granted OR clock_timestamp() >= least(wait.ends_at, pause_at);
	END LOOP;
END $$;
COMMENT ON FUNCTION acquire_locks IS 'try for these locks until they are granted, or the time is up';

-- Planning only reads, so if no lock of the list is held, the wait was for a relation that is closed even to readers.
CREATE FUNCTION give_up(wait lock_wait) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	relations text;
	processes text;
BEGIN
	WITH listed (relation, pid) AS MATERIALIZED (
		SELECT (held).relation::oid, process FROM snowflake_private.lock_holders(wait.contested)
		WHERE transaction = ANY (wait.holders)),
	closed AS (
		SELECT relation, pid FROM pg_locks JOIN pg_class c ON c.oid = relation
		WHERE mode = 'AccessExclusiveLock' AND pid IS DISTINCT FROM pg_backend_pid() AND relpersistence <> 't'
		  AND relkind NOT IN ('i', 't') AND NOT EXISTS (TABLE listed)
		  AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
	SELECT snowflake_private.first_of(array_agg(pg_describe_object('pg_class'::regclass, relation, 0))),
		   string_agg(DISTINCT coalesce('process ' || pid, 'a prepared transaction'), ', ')
	INTO relations, processes FROM (TABLE listed UNION ALL TABLE closed) AS obstacle;

	RAISE 'could not lock %', coalesce(relations,
		pg_describe_object('pg_class'::regclass, (wait.contested[1]).relation, 0), 'what the call needs') USING
		ERRCODE = 'lock_not_available',
		DETAIL = format('In the way: %s.', coalesce(processes, 'other transactions, at every try')),
		HINT = 'Nothing is lost. Make the call again when that has ended; pg_stat_activity shows what it does.';
END $$;
COMMENT ON FUNCTION give_up IS 'fail with 55P03, and name the processes in the way';

CREATE FUNCTION give_way(INOUT wait lock_wait)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	wait.ends_at := coalesce(wait.ends_at, clock_timestamp() + wait.time_limit);
	-- Unless a try has failed, it is not known which lock was missed.
	IF wait.is_granted IS NOT FALSE THEN
		wait.is_granted := false;
		wait := snowflake_private.note_miss(wait, wait.locks, wait.longest_try);
	END IF;
	PERFORM snowflake_private.give_up(wait) WHERE clock_timestamp() >= wait.ends_at;
END $$;
COMMENT ON FUNCTION give_way IS 'prepare for another try after all locks were given back, or fail if the time is up';

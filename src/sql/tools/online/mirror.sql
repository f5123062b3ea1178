-- How transactions that began before a swap come to see the right rows after it.
--
-- A replayed row carries the widening's transaction ID, so an older snapshot misses it.  Shortly before the swap, the
-- writers therefore mirror their changes into the copy themselves, as they commit.  From the last replay on, every
-- snapshot then sees the same rows in the table and in the copy.  A writer that cannot mirror commits all the same, and
-- leaves its changes pending.  The swap then needs another replay, and has to wait again for older snapshots.
--
-- The mirror works only while a call renews its lease, so it ends with that call, however that ends.

CREATE FUNCTION set_lease(homes name[], duration interval) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM setval(lease, floor(1000 * extract(epoch FROM clock_timestamp() + duration))::bigint)
	FROM unnest(homes) AS home, snowflake_private.work_relation(home, '_lease'::text) AS lease
	WHERE has_sequence_privilege(lease, 'UPDATE');
END $$;
COMMENT ON FUNCTION set_lease IS 'have the writers mirror for this long from now, even if the transaction fails';

-- The lease has to outlast the planning of a swap, which grows with the number of tables.
CREATE FUNCTION renew_lease(homes name[]) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM snowflake_private.set_lease(homes, interval '10s' + interval '100ms' * (cardinality(homes) - 1));
END $$;
COMMENT ON FUNCTION renew_lease IS 'have the writers mirror until the next step';

CREATE FUNCTION lease_condition(home name, moment text DEFAULT 'clock_timestamp()') RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format('(SELECT last_value > 1000 * date_part(''epoch'', %2$s) FROM %1$s.%1$s_lease)', home, moment);
END $$;
COMMENT ON FUNCTION lease_condition IS 'an expression that is true if the lease lasts beyond a moment';

-- The settings leave a writer no say in what the code means, or in how long it takes.
CREATE FUNCTION mirror_creation(tbl regclass, home name, path name[], insists boolean) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN NEXT format($sql$
		CREATE OR REPLACE FUNCTION %1$s.%1$s_mirror() RETURNS pg_catalog.trigger LANGUAGE plpgsql SECURITY DEFINER
			SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' SET row_security = off
			SET client_min_messages = error SET standard_conforming_strings = on SET transform_null_equals = off
			SET plan_cache_mode = force_generic_plan SET jit = off
			SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off
			SET enable_indexscan = on SET enable_tidscan = on SET enable_nestloop = on
			AS %2$L;$sql$, home, snowflake_private.mirror_body(tbl, home, path, insists));
	RETURN NEXT snowflake_private.trigger_function(home, snowflake_private.leased_logging(tbl, home));
	RETURN QUERY
	SELECT format($sql$
		CREATE CONSTRAINT TRIGGER %1$s AFTER INSERT ON %1$s.%1$s_pending INITIALLY DEFERRED
			FOR EACH ROW WHEN (NEW.xid IS NOT NULL) EXECUTE FUNCTION %1$s.%1$s_mirror();
		ALTER TABLE %1$s.%1$s_pending ENABLE ALWAYS TRIGGER %1$s;
		%2$s$sql$, home, snowflake_private.handing_over(tbl, home, ARRAY['FUNCTION %1$s.%1$s_mirror()']))
	WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = snowflake_private.work_relation(home, '_pending'::text));
END $$;
COMMENT ON FUNCTION mirror_creation IS 'the statements that have the writers mirror whenever there is a lease';

-- The node: all that a call needs, worked out in advance.  home.sql stores it, and plans hold it as a constant.

-- The name of the database's folder is its OID.  pg_upgrade and a standby keep that, and a copy of a template does not.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_this_database() RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN split_part(pg_relation_filepath('pg_class'), '/', -2)::bigint;
COMMENT ON FUNCTION @extschema@.snowflake_internal_this_database() IS
	'internal: this database''s OID';

-- The salt is explained in generate.sql.  Its highest bit is set, and its lowest 20 are not.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_new_salt() RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL SAFE
RETURN (uuid_hash_extended(gen_random_uuid(), 0) << 20) | (1::bigint << 63);
COMMENT ON FUNCTION @extschema@.snowflake_internal_new_salt() IS
	'internal: a random salt';

-- The numbers are the node ID, the salt, and the two of a record.  The token is the OID of the database that the node
-- ID belongs to, and NULL if there is no node ID.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_make_node(numbers bigint[])
RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	node_id CONSTANT integer := numbers[1]::integer;
	f CONSTANT @extschema@.snowflake_internal_format := @extschema@.snowflake_internal_format_of(numbers[3:4]);
	node @extschema@.snowflake_internal_node;
BEGIN
	node.token := CASE WHEN node_id IS NOT NULL THEN @extschema@.snowflake_internal_this_database() END;
	node.node_id := node_id;
	IF f.epoch_ms IS NOT NULL THEN
		node.sealed_layout := numbers[4];
		node.salt := numbers[2];
		node.format := f;
		node.epoch := @extschema@.snowflake_internal_tick_start(f, 0::bigint);
		node.epoch_us := @extschema@.snowflake_internal_microseconds(node.epoch);
		node.tick := f.tick_ms * interval '1 millisecond';
		node.tick_us := f.tick_ms * 1000::bigint;
		node.last_tick := @extschema@.snowflake_internal_highest(least(f.time_bits, 43));
		node.counts := 1::bigint << least(f.sequence_bits, 18);
		node.time_shift := f.node_bits + f.sequence_bits;
		node.sequence_shift := CASE WHEN f.node_last THEN f.node_bits ELSE 0 END;
		node.node_part := node_id::bigint << CASE WHEN f.node_last THEN 0 ELSE f.sequence_bits END;
	END IF;
	RETURN node;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_make_node(bigint[]) IS
	'internal: what the generator works with, for a node ID and a format';

-- It fails where there is no node, so that no plan ever holds that.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_fetch_node() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql IMMUTABLE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_stored_row();
BEGIN
	IF node.token = @extschema@.snowflake_internal_this_database() AND node.salt IS NOT NULL THEN
		RETURN node;
	END IF;
	PERFORM @extschema@.snowflake_internal_check_state();
	RETURN @extschema@.snowflake_internal_node_in_force();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_fetch_node() IS
	'internal: this database''s node, for the plan of snowflake_internal_planned_node';

-- Both are IMMUTABLE, so that the planner folds them to constants.  So a connection reads the view once, when it plans
-- this body, until snowflake_internal_replan() alters the function.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_planned_node() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql IMMUTABLE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN @extschema@.snowflake_internal_fetch_node();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_node() IS
	'internal: what the generator works with, or an error if this database is not set up';

-- The functions that run DDL keep the caller's search_path, which event triggers may rely on, and so use no operator
-- and no unqualified name.
--
-- Two transactions cannot alter one function at once, so they take turns at the lock of a comment, which holds up
-- nobody else.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_take_turn() RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_node() IS NULL;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_take_turn() IS
	'internal: wait for any other transaction that changes the node ID or the format';

-- Altering a function, though to what it was, makes every connection plan its callers again after the commit.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_replan() RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_take_turn();
	ALTER FUNCTION @extschema@.snowflake_internal_planned_node() IMMUTABLE;
	ALTER FUNCTION @extschema@.snowflake_internal_planned_counter(bigint[]) IMMUTABLE;
	ALTER FUNCTION @extschema@.snowflake_internal_planned_format() IMMUTABLE;
	ALTER FUNCTION @extschema@.snowflake_to_timestamp(bigint) STABLE;
	ALTER FUNCTION @extschema@.snowflake_from_timestamp(timestamptz) STABLE;
	ALTER FUNCTION @extschema@.snowflake_compose(timestamptz, bigint, bigint) STABLE;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_replan() IS
	'internal: end the plans that hold the format or the node ID';

-- What runs once on the SQL edition's way from 1.1, which kept the node ID in the token, beside a hash of the database.
SET LOCAL search_path = pg_catalog, pg_temp;

DECLARE
	lock CONSTANT oid := to_regclass('@extschema@.snowflake_internal_lock');
	has_token CONSTANT boolean := (SELECT relnatts = 0 FROM pg_class WHERE oid = lock);
	stored record;
	token bigint;
	identity text;
BEGIN
	-- 1.1 moves the counter and writes the token only with this view locked, so from here on it does neither.
	DROP VIEW IF EXISTS @extschema@.snowflake_internal_lock;

	stored := @extschema@.snowflake_internal_record(NULL);
	token := (SELECT last_value FROM @extschema@.snowflake_state_token);
	identity :=
		concat_ws(' ', (SELECT oid FROM pg_database WHERE datname = current_database()), lock, stored.layout_value);

	-- A script that added to the token's node ID has added to the record too.  The token is the seed of the same salt
	-- as before, so 1.1 can still read the counter if this transaction takes an ID and then rolls back.
	IF has_token AND stored.state = 'present'
		AND token >> 31 = ('x' || left(encode(sha256(identity::bytea), 'hex'), 8))::bit(32)::bigint
		AND token & 2147483647 <= @extschema@.snowflake_internal_highest((stored.layout_value >> 21 & 31)::integer)
	THEN
		PERFORM @extschema@.snowflake_internal_write_home((token & 2147483647)::integer,
			(('x' || left(encode(sha256(int8send(token)), 'hex'), 11))::bit(44)::bigint << 20) | (1::bigint << 63),
			@extschema@.snowflake_internal_format_of(ARRAY[stored.epoch_value, stored.layout_value]));
	END IF;
END;

-- What runs once on the SQL edition's way from 1.2, which kept the node ID and the format in a function's body.  The
-- node ID is this database's own if its token is made of the OIDs of the database and of two sequences.
SET LOCAL search_path = pg_catalog, pg_temp;

IF to_regproc('@extschema@.snowflake_internal_stored_node') IS NOT NULL THEN
	DECLARE
		node record;
		token CONSTANT bigint := (@extschema@.snowflake_internal_this_database() << 32)
								 # ('@extschema@.snowflake_state_spare'::regclass::bigint << 16)
								 # '@extschema@.snowflake_state_token'::regclass::bigint;
	BEGIN
		SELECT * INTO node FROM @extschema@.snowflake_internal_stored_node();
		IF node.token IS NOT NULL THEN
			PERFORM @extschema@.snowflake_internal_write_home(CASE node.token WHEN token THEN node.node_id END,
															  node.salt, node.format);
		END IF;
	END;
END IF;

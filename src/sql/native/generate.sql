-- Issuing IDs.

-- PARALLEL UNSAFE: a call may write the mark.
CREATE OR REPLACE FUNCTION snowflake_nextval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE
	SUPPORT snowflake_internal_nextval_support;
COMMENT ON FUNCTION snowflake_nextval() IS
	'the next Snowflake ID';

CREATE OR REPLACE FUNCTION snowflake_id() RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval' LANGUAGE C VOLATILE PARALLEL UNSAFE
	SUPPORT snowflake_internal_nextval_support;
COMMENT ON FUNCTION snowflake_id() IS
	'the next Snowflake ID, under a name that frameworks do not take for a sequence';

-- The settings are for its query on the table, whose plan must still suit when an empty table has grown.
CREATE OR REPLACE FUNCTION snowflake_id_at(tbl regclass, created_at timestamptz) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
	SET row_security = off SET enable_seqscan = off SET jit = off;
COMMENT ON FUNCTION snowflake_id_at(regclass, timestamptz) IS
	'a Snowflake ID for a time in the past, which no row of this table has';

-- PARALLEL RESTRICTED: only the leader knows the last ID.
CREATE OR REPLACE FUNCTION snowflake_lastval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_lastval() IS
	'the last Snowflake ID that this connection got';

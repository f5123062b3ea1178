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

-- PARALLEL RESTRICTED: only the leader knows the last ID.
CREATE OR REPLACE FUNCTION snowflake_lastval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_lastval() IS
	'the last Snowflake ID that this connection got';

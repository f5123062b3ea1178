-- For the planner only.  The files in src/planner/ explain them.

CREATE OR REPLACE FUNCTION snowflake_internal_nextval_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_nextval_support(internal) IS
	'internal: lets COPY keep its batches';

-- Not truly STABLE.  Its argument's type keeps SQL from calling it, and the
-- planner only ever uses it inside a volatile expression.
CREATE OR REPLACE FUNCTION snowflake_internal_nextval(internal) RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval' LANGUAGE C STABLE CALLED ON NULL INPUT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_internal_nextval(internal) IS
	'internal: snowflake_nextval as COPY calls it';

CREATE OR REPLACE FUNCTION snowflake_internal_decode_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_decode_support(internal) IS
	'internal: loads the library before a query is planned';

CREATE OR REPLACE FUNCTION snowflake_internal_min_id(bound timestamptz, inclusive boolean) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_min_id(timestamptz, boolean) IS
	'internal: the lowest ID after a time, or NULL';

CREATE OR REPLACE FUNCTION snowflake_internal_min_id(bound timestamptz, inclusive boolean, epoch text, layout text)
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_min_id(timestamptz, boolean, text, text) IS
	'internal: the lowest ID after a time, or NULL';

CREATE OR REPLACE FUNCTION snowflake_internal_max_id(bound timestamptz, inclusive boolean) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_max_id(timestamptz, boolean) IS
	'internal: the highest ID before a time, or NULL';

CREATE OR REPLACE FUNCTION snowflake_internal_max_id(bound timestamptz, inclusive boolean, epoch text, layout text)
	RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_max_id(timestamptz, boolean, text, text) IS
	'internal: the highest ID before a time, or NULL';

-- STABLE: they depend on TimeZone.
CREATE OR REPLACE FUNCTION snowflake_internal_bound(date) RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'snowflake_internal_date_bound' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_bound(date) IS
	'internal: a cast that gives infinity in place of an error';

CREATE OR REPLACE FUNCTION snowflake_internal_bound(timestamp) RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'snowflake_internal_timestamp_bound' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_bound(timestamp) IS
	'internal: a cast that gives infinity in place of an error';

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
	'internal: tells the planner hooks that a query may need them';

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

CREATE OR REPLACE FUNCTION snowflake_internal_midnight(date) RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_midnight(date) IS
	'internal: a cast that gives infinity in place of an error';

CREATE OR REPLACE FUNCTION snowflake_internal_instant(bound timestamp, upper boolean) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_instant(timestamp, boolean) IS
	'internal: a bound on an instant, from one on its local time';

CREATE OR REPLACE FUNCTION snowflake_internal_instant(bound timestamp, upper boolean, zone text) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_instant(timestamp, boolean, text) IS
	'internal: a bound on an instant, from one on its local time';

CREATE OR REPLACE FUNCTION snowflake_internal_instant(bound timestamp, upper boolean, zone interval) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_instant(timestamp, boolean, interval) IS
	'internal: a bound on an instant, from one on its local time';

CREATE OR REPLACE FUNCTION snowflake_internal_local(bound timestamptz, upper boolean) RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_local(timestamptz, boolean) IS
	'internal: a bound on a local time, from one on its instant';

CREATE OR REPLACE FUNCTION snowflake_internal_local(bound timestamptz, upper boolean, zone text) RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_local(timestamptz, boolean, text) IS
	'internal: a bound on a local time, from one on its instant';

CREATE OR REPLACE FUNCTION snowflake_internal_local(bound timestamptz, upper boolean, zone interval) RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_local(timestamptz, boolean, interval) IS
	'internal: a bound on a local time, from one on its instant';

CREATE OR REPLACE FUNCTION snowflake_internal_untruncate(bound timestamp, upper boolean, inclusive boolean, unit text)
	RETURNS timestamp
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_untruncate(timestamp, boolean, boolean, text) IS
	'internal: a bound on a local time, from one on its date_trunc';

CREATE OR REPLACE FUNCTION snowflake_internal_shift(start timestamptz, upper boolean, span interval, backwards boolean)
	RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_shift(timestamptz, boolean, interval, boolean) IS
	'internal: a bound on an instant, from one on its distance from another';

CREATE OR REPLACE FUNCTION snowflake_internal_child_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_child_support(internal) IS
	'internal: fits a condition to each child table';

CREATE OR REPLACE FUNCTION snowflake_internal_for_child(condition boolean, implied boolean) RETURNS boolean
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
	SUPPORT snowflake_internal_child_support;
COMMENT ON FUNCTION snowflake_internal_for_child(boolean, boolean) IS
	'internal: its first argument, until the planner fits that to a child table';

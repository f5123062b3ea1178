\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

-- The extension is trusted, so this runs as a superuser in a schema where
-- others may have created objects.  Every name outside the extension is
-- qualified, or resolved under a fixed search_path.

------------------------------------------------------------------------------
-- What the database remembers.  src/record.c explains the values.
------------------------------------------------------------------------------

CREATE SEQUENCE snowflake_state_epoch MINVALUE 0;
CREATE SEQUENCE snowflake_state_layout MINVALUE 0;
CREATE SEQUENCE snowflake_state_token MINVALUE 0;
-- Last, so that DROP EXTENSION locks it first, as writers do.
CREATE SEQUENCE snowflake_state_mark MINVALUE -9223372036854775808 START -946684800000000;

SELECT pg_catalog.setval('snowflake_state_layout'::regclass, 4294967296::bigint);

SELECT pg_catalog.pg_extension_config_dump('snowflake_state_epoch'::regclass, ''::text);
SELECT pg_catalog.pg_extension_config_dump('snowflake_state_layout'::regclass, ''::text);
SELECT pg_catalog.pg_extension_config_dump('snowflake_state_token'::regclass, ''::text);
SELECT pg_catalog.pg_extension_config_dump('snowflake_state_mark'::regclass, ''::text);

-- Without these, only a superuser could dump or restore the database.
GRANT SELECT ON SEQUENCE snowflake_state_epoch, snowflake_state_layout,
	snowflake_state_token, snowflake_state_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE snowflake_state_epoch, snowflake_state_layout,
	snowflake_state_token, snowflake_state_mark TO pg_database_owner;

COMMENT ON SEQUENCE snowflake_state_epoch IS 'epoch of this database''s Snowflake IDs; do not change';
COMMENT ON SEQUENCE snowflake_state_layout IS 'layout of this database''s Snowflake IDs, with a checksum; do not change';
COMMENT ON SEQUENCE snowflake_state_token IS 'generator that wrote the Snowflake mark; do not change';
COMMENT ON SEQUENCE snowflake_state_mark IS 'a time that all Snowflake IDs of this database lie before; do not change';

------------------------------------------------------------------------------
-- Generating
------------------------------------------------------------------------------

-- PARALLEL UNSAFE: a call may write the mark.
CREATE FUNCTION snowflake_nextval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_nextval() IS 'the next Snowflake ID';

CREATE FUNCTION snowflake_id() RETURNS bigint
	AS 'MODULE_PATHNAME', 'snowflake_nextval' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_id() IS 'the next Snowflake ID, under a name that frameworks do not take for a sequence';

-- PARALLEL RESTRICTED: only the leader knows the last ID.
CREATE FUNCTION snowflake_lastval() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_lastval() IS 'the last Snowflake ID that this connection got';

------------------------------------------------------------------------------
-- Decoding.  Without an epoch, a function is STABLE, not IMMUTABLE: its result
-- depends on the database's format.
------------------------------------------------------------------------------

CREATE FUNCTION snowflake_to_timestamp(id bigint) RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_to_timestamp(bigint) IS 'when this Snowflake ID was created';

CREATE FUNCTION snowflake_to_timestamp(id bigint, epoch text, layout text DEFAULT '') RETURNS timestamptz
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_to_timestamp(bigint, text, text) IS 'when this Snowflake ID of the given format was created';

CREATE FUNCTION snowflake_decode(id bigint,
	OUT created_at timestamptz, OUT node_id integer, OUT sequence integer, OUT node_parts integer[])
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_decode(bigint) IS 'time, node and sequence of this Snowflake ID';

CREATE FUNCTION snowflake_decode(id bigint, epoch text, layout text DEFAULT '',
	OUT created_at timestamptz, OUT node_id integer, OUT sequence integer, OUT node_parts integer[])
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_decode(bigint, text, text) IS 'time, node and sequence of this Snowflake ID of the given format';

CREATE FUNCTION snowflake_from_timestamp(created_at timestamptz) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_timestamp(timestamptz) IS 'the lowest Snowflake ID whose time is not before this one';

CREATE FUNCTION snowflake_from_timestamp(created_at timestamptz, epoch text, layout text DEFAULT '') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_timestamp(timestamptz, text, text) IS 'the lowest Snowflake ID of the given format whose time is not before this one';

CREATE FUNCTION snowflake_compose(created_at timestamptz, node_id bigint, sequence bigint) RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_compose(timestamptz, bigint, bigint) IS 'the Snowflake ID with these parts';

CREATE FUNCTION snowflake_compose(created_at timestamptz, node_id bigint, sequence bigint,
	epoch text, layout text DEFAULT '') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_compose(timestamptz, bigint, bigint, text, text) IS 'the Snowflake ID of the given format with these parts';

------------------------------------------------------------------------------
-- Operating.  The functions check their caller's rights themselves.
------------------------------------------------------------------------------

CREATE FUNCTION snowflake_advance(id bigint, force boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_advance(bigint, boolean) IS 'make this database issue only Snowflake IDs above this one';

CREATE FUNCTION snowflake_reset(forget_format boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_reset(boolean) IS 'issue Snowflake IDs again after the clock was wrongly ahead';

-- PARALLEL UNSAFE: it catches errors in subtransactions.
CREATE FUNCTION snowflake_internal_status(
	OUT problem text, OUT node_id integer,
	OUT epoch timestamptz, OUT layout text, OUT format text, OUT format_recorded boolean,
	OUT exhausted_at timestamptz, OUT ids_per_second bigint,
	OUT clock timestamptz, OUT clock_behind interval,
	OUT issued bigint, OUT sequence_waits bigint, OUT clock_waits bigint, OUT refusals bigint,
	OUT system_identifier bigint, OUT started_at timestamptz, OUT in_recovery boolean)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_internal_status() IS 'internal: the row of snowflake_status';

CREATE VIEW snowflake_status AS SELECT * FROM snowflake_internal_status();
GRANT SELECT ON snowflake_status TO PUBLIC;
COMMENT ON VIEW snowflake_status IS 'whether this database can issue Snowflake IDs now, in which format, and how many it has';

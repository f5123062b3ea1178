-- Operating.  The functions check their caller's rights themselves.

CREATE OR REPLACE FUNCTION snowflake_setup(node_id integer DEFAULT -1, epoch text DEFAULT NULL, layout text DEFAULT '')
	RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_setup(integer, text, text) IS
	'choose the format of this database''s Snowflake IDs, and check the server''s node ID';

CREATE OR REPLACE FUNCTION snowflake_advance(id bigint, force boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_advance(bigint, boolean) IS
	'make this database issue only Snowflake IDs above this one';

CREATE OR REPLACE FUNCTION snowflake_reset(forget_format boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_reset(boolean) IS
	'issue Snowflake IDs again after the clock was wrongly ahead';

-- PARALLEL UNSAFE: it catches errors in subtransactions.
CREATE OR REPLACE FUNCTION snowflake_internal_status(
	OUT problem text, OUT node_id integer,
	OUT epoch timestamptz, OUT layout text, OUT format text, OUT format_recorded boolean,
	OUT exhausted_at timestamptz, OUT ids_per_second bigint,
	OUT clock timestamptz, OUT clock_behind interval,
	OUT issued bigint, OUT sequence_waits bigint, OUT clock_waits bigint, OUT refusals bigint,
	OUT system_identifier bigint, OUT started_at timestamptz, OUT in_recovery boolean)
	AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_internal_status() IS
	'internal: the row of snowflake_status';

CREATE OR REPLACE FUNCTION snowflake_version() RETURNS text
	LANGUAGE sql STABLE PARALLEL SAFE RETURN '1.3';
COMMENT ON FUNCTION snowflake_version() IS
	'the release of snowflake''s SQL that this database has';

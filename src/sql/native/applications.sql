-- Public codes and JSON.

CREATE OR REPLACE FUNCTION snowflake_to_code(id bigint, key bytea, prefix text DEFAULT '') RETURNS text
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_to_code(bigint, bytea, text) IS
	'an opaque public code for this ID';

CREATE OR REPLACE FUNCTION snowflake_from_code(code text, key bytea, prefix text DEFAULT '') RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_code(text, bytea, text) IS
	'the ID of this public code, or NULL if it was not made with this key and prefix';

CREATE OR REPLACE FUNCTION snowflake_json_safe(doc jsonb, keys text[] DEFAULT '{}') RETURNS jsonb
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_json_safe(jsonb, text[]) IS
	'the document with integers that JavaScript would round, and those under these keys, as strings';

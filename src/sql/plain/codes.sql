-- Public codes, as src/functions/codes.c makes them.  No message may show the key or the prefix.

-- A block is an ID's 8 bytes, and 8 of the prefix's hash, which vouch for it.  With nothing given, this only checks the
-- key and the prefix.  pgcrypto may be in any schema, and need not be there until a code is.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_crypt(encrypts boolean, given bytea, key bytea, prefix text)
RETURNS bytea LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	mode CONSTANT text := 'aes-ecb/pad:none';
	home regnamespace;
	tag bytea;
	block bytea;
BEGIN
	IF length(key) NOT IN (16, 32) THEN
		RAISE 'invalid key for public codes' USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = format('The key has %s bytes, and must have 16 or 32.', length(key)),
			HINT = 'Use random bytes. Pass a key that is written in hex as decode(..., ''hex'').';
	ELSIF btrim(key, '0123456789abcdefABCDEF'::bytea) = '' THEN
		RAISE 'invalid key for public codes' USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = format('All %s bytes of the key are hex digits, so it looks undecoded.', length(key)),
			HINT = 'Pass it as decode(..., ''hex'').';
	ELSIF octet_length(prefix) > 32 OR btrim(prefix, 'abcdefghijklmnopqrstuvwxyz0123456789_') <> '' COLLATE "C" THEN
		RAISE 'invalid prefix for public codes' USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = CASE WHEN octet_length(prefix) > 32 THEN format('The prefix has %s bytes.', octet_length(prefix))
						  ELSE 'The prefix has a character other than a-z, 0-9 and "_".' END,
			HINT = 'Use up to 32 lower-case letters, digits and underscores.';
	ELSIF given IS NULL THEN
		RETURN NULL;
	END IF;

	home := (SELECT extnamespace FROM pg_extension WHERE extname = 'pgcrypto');
	IF home IS NULL THEN
		RAISE 'public codes need the extension "pgcrypto"' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'The SQL edition takes its AES from there.',
			HINT = 'Run CREATE EXTENSION pgcrypto, as the database''s owner.';
	END IF;

	tag := substr(sha256(prefix::bytea), 1, 8);
	IF encrypts THEN
		EXECUTE format('SELECT %s.encrypt($1, $2, $3)', home) INTO block USING given || tag, key, mode;
		RETURN block;
	END IF;
	EXECUTE format('SELECT %s.decrypt($1, $2, $3)', home) INTO block USING given, key, mode;
	RETURN CASE WHEN substr(block, 9) = tag AND get_byte(block, 0) < 128 THEN substr(block, 1, 8) END;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_crypt(boolean, bytea, bytea, text) IS
	'internal: the encrypted block of an ID, or the ID of a block that is sound, or an error for a bad key or prefix';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_to_code(id bigint, key bytea, prefix text DEFAULT '') RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	alphabet CONSTANT text := '0123456789abcdefghjkmnpqrstvwxyz';
	bits varbit;
	code text := CASE WHEN octet_length(prefix) = 0 THEN '' ELSE prefix || '_' END;
BEGIN
	IF id < 0 THEN
		PERFORM @extschema@.snowflake_internal_crypt(true, NULL::bytea, key, prefix);
		RAISE 'ID % is out of range', id USING
			ERRCODE = 'numeric_value_out_of_range',
			DETAIL = 'IDs lie between 0 and 9223372036854775807.',
			HINT = 'Check that the value is a Snowflake ID.';
	END IF;

	bits := B'00' || ('x' || encode(@extschema@.snowflake_internal_crypt(true, int8send(id), key, prefix),
									'hex'))::varbit;
	FOR place IN 0 .. 25 LOOP
		code := code || substr(alphabet, 1 + substring(bits FROM place * 5 + 1 FOR 5)::integer, 1);
	END LOOP;
	RETURN code;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_to_code(bigint, bytea, text) IS
	'an opaque public code for this ID';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_from_code(code text, key bytea, prefix text DEFAULT '') RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	alphabet CONSTANT text COLLATE "C" := '0123456789abcdefghjkmnpqrstvwxyz';
	clean text COLLATE "C";
	digits text COLLATE "C";
	bits varbit := B'';
	block bytea;
BEGIN
	PERFORM @extschema@.snowflake_internal_crypt(false, NULL::bytea, key, prefix);
	IF octet_length(code) > 256 THEN
		RETURN NULL;
	END IF;
	clean := lower(replace(btrim(code COLLATE "C", ' ' || chr(9) || chr(10) || chr(12) || chr(13)), '-', ''));
	digits := translate(right(clean, 26), 'oil', '011');
	IF left(clean, -26) <> (CASE WHEN octet_length(prefix) = 0 THEN '' ELSE prefix || '_' END COLLATE "C")
		OR digits !~ '^[0-7][0-9a-hjkmnp-tv-z]{25}$'
	THEN
		RETURN NULL;
	END IF;

	FOR place IN 1 .. 26 LOOP
		bits := bits || (strpos(alphabet, substr(digits, place, 1)) - 1)::bit(5);
	END LOOP;
	block := int8send(substring(bits FROM 3 FOR 64)::bigint) || int8send(substring(bits FROM 67)::bigint);
	RETURN ('x' || encode(@extschema@.snowflake_internal_crypt(false, block, key, prefix), 'hex'))::bit(64)::bigint;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_from_code(text, bytea, text) IS
	'the ID of this public code, or NULL if it was not made with this key and prefix';

-- Putting the integers that JavaScript would round into JSON strings, as src/functions/json.c does.
--
-- The document is read once, as text.  Taking it apart level by level would keep a copy of it for each level.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_json_safe(doc jsonb, keys text[] DEFAULT '{}') RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	max_keys CONSTANT integer := 1000000;
	max_growth CONSTANT integer := 16000000;
	every_number CONSTANT jsonpath := 'strict $.** ? (@.type() == "number")'::jsonpath;
	-- A string, with a colon if it is a key; a number; a bracket; or what lies between those.
	token_pattern CONSTANT text := $re$"(?:[^"\\]|\\.)*":?|[-.0-9]+|[][{}]|[^]["{}0-9-]+$re$;
	number numeric;
	growth bigint := 0;
	named jsonb;
	token text;
	tokens text[] := '{}'::text[];
	depth integer := 0;
	named_depth integer;		-- of the outermost named key whose value this token is part of
BEGIN
	IF cardinality(keys) > max_keys THEN
		RAISE 'too many keys for snowflake_json_safe' USING
			ERRCODE = 'program_limit_exceeded',
			DETAIL = format('The array has more than %s elements.', max_keys),
			HINT = 'Pass only the names of the keys that hold IDs.';
	END IF;

	-- 1e131071 takes a few bytes as a number, and 131,072 as text.  An ordinary number adds nothing to this sum.
	FOR number IN
		SELECT jsonb_array_elements(jsonb_path_query_array(doc, every_number))::numeric
	LOOP
		growth := growth + greatest(octet_length(number::text) - 4 * pg_column_size(number), 0);
		IF growth > max_growth THEN
			RAISE 'result of snowflake_json_safe is too large' USING
				ERRCODE = 'program_limit_exceeded',
				DETAIL = format('Written out, its numbers grow by more than %s bytes.', max_growth),
				HINT = 'Remove the numbers with huge exponents, or convert the document in parts.';
		END IF;
	END LOOP;

	-- An object finds each key at once.  They are spelled as their tokens are.
	SELECT jsonb_object_agg(to_jsonb(key)::text || ':', true) INTO named FROM unnest(keys) AS key WHERE key IS NOT NULL;

	FOR token IN SELECT (regexp_matches(doc::text COLLATE "C", token_pattern, 'g'))[1] LOOP
		IF token IN ('{', '[') THEN
			depth := depth + 1;
		ELSIF token IN ('}', ']') THEN
			named_depth := nullif(named_depth, depth);
			depth := depth - 1;
		ELSIF right(token, 1) = ':' THEN
			IF named_depth IS NULL OR named_depth = depth THEN
				named_depth := CASE WHEN named ? token THEN depth END;
			END IF;
		ELSIF ascii(token) BETWEEN ascii('-') AND ascii('9') THEN
			number := token::numeric;
			IF min_scale(number) = 0 AND (named_depth IS NOT NULL OR abs(number) > 9007199254740991) THEN
				token := '"' || trim_scale(number)::text || '"';
			END IF;
		END IF;
		tokens := array_append(tokens, token);
	END LOOP;
	RETURN array_to_string(tokens, '')::jsonb;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_json_safe(jsonb, text[]) IS
	'the document with integers that JavaScript would round, and those under these keys, as strings';

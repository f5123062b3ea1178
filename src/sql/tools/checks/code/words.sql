-- The text of a function or a view as words, with one space between them, which is all that meetings.sql reads.

-- A name that is not a plain word is spelled in hexadecimal, so that it cannot be taken for syntax.
CREATE FUNCTION word(given text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE WHEN given COLLATE "C" ~ '^(?!_hex_)[a-z_][a-z0-9_]*$' THEN given
				ELSE '_hex_' || encode(convert_to(given, getdatabaseencoding()), 'hex') END;
END $$;
COMMENT ON FUNCTION word IS 'a name as one plain word';

CREATE FUNCTION word_name(word text) RETURNS name
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF starts_with(word, '_hex_') AND word ~ '^_hex_([0-9a-f]{2})+$' THEN
		RETURN convert_from(decode(substr(word, 6), 'hex'), getdatabaseencoding())::name;
	END IF;
	RETURN word::name;
END $$;
COMMENT ON FUNCTION word_name IS 'the name that a word stands for';

-- Comments go.  A string that is a name, such as a sequence's, keeps a quote in front.  Where the code runs strings,
-- one that looks like SQL is read as code.  Any other becomes 0.  Elsewhere, || becomes &&&.
CREATE FUNCTION words(code text, runs_strings boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	token CONSTANT text := $re$(?x) --[^\n]* | /\*(?:[^*]|\*+[^*/])*\*+/ | \$\w*\$ | \$\d+
		| [eE]'(?:[^'\\]|\\.|'')*' | (?:'[^']*')+ | (?:"[^"]*")+
		| [^\x01-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x7f]+ | :: | := | ->>? | => | <> | != | <= | >= | \|\| | \S $re$;
	looks_like_sql CONSTANT text := $re$=|\m(select|insert|update|delete|values|where|from|into|create)\M$re$;
	is_name CONSTANT text := $re$^'(\w+|"[^"]+")(\.(\w+|"[^"]+"))?'\Z$re$;
BEGIN
	RETURN (
		WITH raw AS (SELECT m[1] COLLATE "C" AS text FROM regexp_matches(code, token, 'g') m),
		word AS (
			SELECT CASE
				WHEN ascii(text) NOT IN (34, 36, 39, 45, 47, 124) AND right(text, 1) <> '''' AND text NOT ILIKE '_hex%'
					AND text !~ $re$[^\x01-\x7f]$re$
					THEN lower(text)
				WHEN text = '||' AND NOT runs_strings THEN '&&&'
				WHEN text ~ $re$^(--|/\*|\$\w*\$|\|)$re$ THEN NULL
				WHEN text LIKE '"%"' THEN snowflake_private.word(replace(substr(left(text, -1), 2), '""', '"'))
				WHEN text ~ is_name THEN '''' || snowflake_private.words(btrim(text, ''''), false)
				WHEN text LIKE '%''' AND runs_strings AND text ~* looks_like_sql
					THEN snowflake_private.words(
						replace(substr(left(text, -1), strpos(text, '''') + 1), '''''', ''''), true)
				WHEN text LIKE '%''' THEN '0'
				WHEN text ~ '^[-$/"]' THEN text
				ELSE snowflake_private.word(lower(text)) END AS text
			FROM raw)
		SELECT replace(coalesce(string_agg(nullif(text, ''), ' '), ''), ' . ', '.') FROM word);
END $$;
COMMENT ON FUNCTION words IS 'code as lower-case words with one space between them';

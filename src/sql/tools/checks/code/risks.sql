-- Functions, triggers, views, rules, policies and defaults that would go wrong with the new IDs.  Their text is all
-- that there is to go by, so these are risks, not blockers.

-- An ID spreads through variables and aliases, until it meets something narrow.  While IDs stay small, that does harm
-- only where PostgreSQL will not cast a bigint by itself: in an argument, and in the rows of RETURN QUERY.
CREATE FUNCTION overflows(words text, scope jsonb, variables jsonb, held jsonb, ends_in_result boolean,
	ids_grow boolean)
RETURNS TABLE (holds text, narrow text)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	statements CONSTANT text[] := string_to_array(rtrim(replace(words || ';', ' ; end;', ''), ' ;'), ';');
	no_value CONSTANT text := $re$^([^a-z_$:]|(null|true|false|default|select|not|execute|array)\Z|\Z)$re$;
BEGIN
	RETURN QUERY
	WITH RECURSIVE statement AS MATERIALIZED (
		SELECT CASE WHEN text LIKE '%*%' THEN snowflake_private.without_stars(text, scope, held) ELSE text END AS text,
			   number, ARRAY(
			SELECT unnest((scope ->> word)::oid[])
			FROM string_to_table(
				CASE WHEN text LIKE '% returning %' THEN text ELSE replace(text, 'insert into ', '@') END, ' ') AS word
			WHERE scope ? word AND word <> '') || (scope ->> '*')::oid[] AS nearby
		FROM unnest(statements) WITH ORDINALITY AS s (text, number)),
	member AS MATERIALIZED (
		SELECT DISTINCT s.number, m.place, word, nearby
		FROM statement s,
			 unnest(snowflake_private.meetings(text, ends_in_result AND number = cardinality(statements)))
				WITH ORDINALITY AS m (meeting, place),
			 string_to_table(meeting, '|') AS word
		WHERE strpos(meeting, '|') > 0 AND word !~ no_value AND (ids_grow OR strpos(meeting, '|::') = 0)),
	meant AS MATERIALIZED (
		SELECT number, word, meaning.*, array_agg(place) AS places
		FROM member, snowflake_private.meaning(word, scope, nearby, variables, held) AS meaning
		GROUP BY number, word, meaning.holds, meaning.narrow),
	pair AS MATERIALIZED (
		SELECT a.word AS source, a.holds AS source_holds, b.word AS target, b.holds AS target_holds,
			   b.narrow AS target_narrow
		FROM meant a JOIN meant b ON a.number = b.number AND a.word <> b.word AND a.places && b.places),
	carrier (name, origin) AS (
		SELECT NULL COLLATE "default", NULL COLLATE "default"
		UNION
		SELECT split_part(p.target, '.', -1), coalesce(p.source_holds, c.origin)
		FROM carrier c
			 JOIN pair p ON c.name IS NULL AND p.source_holds IS NOT NULL OR split_part(p.source, '.', -1) = c.name
		WHERE p.target_holds IS NULL AND p.target_narrow IS NULL AND p.target !~ '[#:@]')
	SELECT min(coalesce(p.source_holds, c.origin)), p.target_narrow
	FROM pair p LEFT JOIN carrier c ON c.name = split_part(p.source, '.', -1)
	WHERE p.target_narrow IS NOT NULL AND coalesce(p.source_holds, c.origin) IS NOT NULL
	  AND (ids_grow OR p.target LIKE '%#_%' OR p.target LIKE 'return@%' AND words LIKE '% return query %')
	GROUP BY p.target_narrow;
END $$;
COMMENT ON FUNCTION overflows IS 'the narrow places that IDs reach in a piece of code';

-- The tables are those that NEW and OLD belong to.  The routine is 0 for code that is no function's.  The keys come
-- as {OID of a table or of its sequence: {label, word, is_sequence}}.
CREATE FUNCTION code_risks(code text, routine oid, home oid, tables oid[], held jsonb, keys jsonb, ids_grow boolean)
RETURNS TABLE (cause text, details text[])
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	language CONSTANT name :=
		(SELECT l.lanname FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang WHERE p.oid = routine);
	words CONSTANT text := snowflake_private.words(code,
		code ILIKE '%execute%' OR coalesce(language NOT IN ('sql', 'plpgsql'), false));
	scope jsonb := snowflake_private.scope(words, home);
	variables jsonb;
	used oid[];
BEGIN
	SELECT scope || coalesce(jsonb_object_agg(word, ARRAY[t.typrelid]::text), '{}') INTO scope
	FROM pg_proc p,
		 unnest(p.proargtypes::oid[], p.proargnames) WITH ORDINALITY AS a (type, name, place)
		 JOIN pg_type t ON t.oid = a.type AND t.typrelid <> 0,
		 unnest(ARRAY[snowflake_private.word(a.name), '$' || place]) AS word
	WHERE p.oid = routine AND word IS NOT NULL;
	IF tables <> '{}' THEN
		SELECT scope || jsonb_object_agg(snowflake_private.word(name::text), tables::text) INTO scope
		FROM (SELECT DISTINCT unnest(ARRAY[tgnewtable, tgoldtable]) FROM pg_trigger
			  WHERE tgrelid = ANY (tables) AND tgfoid = routine
			  UNION VALUES ('new'), ('old')) AS row_names (name)
		WHERE name IS NOT NULL;
	END IF;
	used := ARRAY(SELECT unnest(value::oid[]) FROM jsonb_each_text(scope) UNION SELECT unnest(tables));

	-- Where the code counts on a key's sequence.
	IF keys <> '{}' AND words ~ $re$\m(lastval|currval|nextval|setval|last_value|pg_get_serial_sequence)\M|\mnew\.$re$
	THEN
		RETURN QUERY
		WITH quoted AS (
			SELECT unnest(snowflake_private.relations_named(m[2], home)) AS relation
			FROM regexp_matches(
				words, $re$\m(currval|nextval|setval|pg_get_serial_sequence)(?: \()+ '([\w.]+)$re$, 'g') m),
		sequence_use (key) AS (
			SELECT keys -> relation::text FROM quoted
			UNION ALL
			SELECT keys -> relation::text FROM unnest(used) AS relation
			WHERE keys -> relation::text -> 'is_sequence' = 'true')
		SELECT 'old_sequence', ARRAY[snowflake_private.first_of(array_agg(key ->> 'label'))]
		FROM sequence_use WHERE key IS NOT NULL HAVING count(*) > 0
		UNION ALL
		-- Code that inserts, but not into a converted table, gets the ID that it means.
		SELECT 'lastval', NULL
		WHERE words ~ $re$\mlastval \($re$ AND (keys ?| used::text[] OR words !~ $re$\minsert into $re$)
		UNION ALL
		SELECT 'assigns_key', ARRAY[snowflake_private.first_of(array_agg(key ->> 'label'))]
		FROM unnest(tables) AS relation, jsonb_extract_path(keys, relation::text) AS key
		WHERE words ~ format($re$(;|\m(begin|then|else|loop)) new\.%1$s :?= |\minto (strict )?new\.%1$s\M$re$,
							 key ->> 'word')
		  AND key IS NOT NULL AND words !~ $re$\msnowflake_(id|nextval) $re$
		HAVING count(*) > 0;
	END IF;
	IF NOT held ?| used::text[] THEN
		RETURN;
	END IF;

	-- The entry "*" has the tables whose columns need no name in front.
	scope := jsonb_build_object('', used::text, '*', CASE WHEN routine = 0 THEN tables END::text) || scope;
	variables := snowflake_private.narrow_variables(routine, words);
	RETURN QUERY
	SELECT CASE WHEN ids_grow THEN 'overflow' ELSE 'mistyped' END,
		   ARRAY[snowflake_private.first_of(array_agg(format('%s meets %s', holds, narrow)))]
	FROM snowflake_private.overflows(words, scope, variables, held, coalesce(language = 'sql', false), ids_grow)
	HAVING count(*) > 0;
END $$;
COMMENT ON FUNCTION code_risks IS 'what would go wrong in one piece of code';

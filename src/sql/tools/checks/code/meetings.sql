-- Where values meet in a statement: in a comparison, an assignment, an insert, a call or a result.
--
-- This knows no catalog, and reads the words of words.sql.  A meeting is a list of these, joined by "|":
--
--   a, t.a, $1   a column, a variable or a parameter      ::integer    a cast, or ::_cut or ::_product
--   t@a, t@2     the column that an INSERT fills          return@2     a column of the function's result
--   f#           the result of a call                     f#2#3, f#a   the second of three arguments, or a named one
--
-- It is no parser.  What it cannot read gives no meeting, and so no finding.  PostgreSQL keeps 32 compiled patterns,
-- so LIKE stands wherever it can, and rare patterns behind a cheap test.

-- An item of a list has a value if it is one operand, with or without an alias.
CREATE FUNCTION list_values(list text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	head CONSTANT text := '^ *(?:all |distinct (?:on [^ ]+ )?)?';
	tail CONSTANT text := ' (?:from|where|union|except|intersect|into|loop|on|returning|order|group|limit|using) .*';
BEGIN
	RETURN ARRAY(
		SELECT CASE WHEN item ~ '^ *[^ ]+(?: (?:as )?[a-z_][a-z0-9_]*)? *$'
					THEN replace(replace(btrim(item), ' as ', '|'), ' ', '|') ELSE '0' END
		FROM string_to_table(regexp_replace(regexp_replace(list || ' ', tail, ''), head, ''), ',') AS item);
END $$;
COMMENT ON FUNCTION list_values IS 'the value of each item of a list without parentheses';

-- Takes out what passes a value on unchanged, or nearly so.
CREATE FUNCTION simplify(fragment text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	result text := replace(replace(fragment, ' is not distinct from ', ' = '), ' is distinct from ', ' = ');
BEGIN
	result := regexp_replace(result,
		$re$[^ ]+ ->>? '| [-+] [0-9]+(?= )| &&& (?:0|'[^ ]+)(?= (?!&&&))| (?:0|'[^ ]+) &&&$re$, '', 'g');
	IF result LIKE '% * %' THEN
		result := regexp_replace(result, ' [*] (?:[5-9]|[1-9][0-9]+)(?= )(?! [.])', ' :: _product', 'g');
	END IF;
	RETURN replace(replace(result, ' :: ', '|::'), ' not in ', ' in ');
END $$;
COMMENT ON FUNCTION simplify IS 'a fragment with casts joined to their operands';

CREATE FUNCTION list_meetings(fragment text, gives_result boolean) RETURNS SETOF text
LANGUAGE plpgsql IMMUTABLE STRICT ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	names CONSTANT text := '((?:[^ ]+ , )*[^ ]+)';
	insertion CONSTANT text[] := regexp_match(fragment, ' insert into ([^ ]+)(?: as [^ ]+)?(?: [{]([^ ]*)[}])?');
	rest CONSTANT text :=
		replace(replace(replace(fragment, ' insert into ', ' '), ' merge into ', ' '), ' strict ', ' ');
	variables CONSTANT text := substring(rest FROM ' (?:into|for|foreach) (?!select |update |execute )' || names);
	lists CONSTANT text := replace(rest, concat(' into ', variables, ' '), ' ');
	selected CONSTANT text[] := (string_to_array(lists, ' select '))[2:];
	returned CONSTANT text := nullif(split_part(lists, ' returning ', 2), '');
	yielded CONSTANT text[] :=
		CASE WHEN returned IS NOT NULL THEN ARRAY[returned] WHEN insertion IS NULL THEN selected END;
BEGIN
	RETURN QUERY
	WITH flow (lists, prefix, targets) AS (
		SELECT selected, insertion[1] || '@', string_to_array(insertion[2], ',') WHERE insertion IS NOT NULL
		UNION ALL
		SELECT yielded, '', string_to_array(variables, ' , ') WHERE variables IS NOT NULL
		UNION ALL
		SELECT yielded, 'return@', NULL WHERE gives_result OR fragment LIKE '% return query %'
		UNION ALL
		SELECT ARRAY[split_part(replace(fragment, ' next ', ' '), ' return ', 2)], 'return@', NULL
		WHERE fragment LIKE '% return %' AND fragment NOT LIKE '% return query %'
		UNION ALL
		SELECT ARRAY[split_part(fragment, ' using ', -1)], '$', NULL WHERE fragment LIKE '% execute % using %'
		UNION ALL
		SELECT yielded, 'cursor_', NULL WHERE fragment LIKE ANY ('{% cursor%,% open % for %}')
		UNION ALL
		SELECT ARRAY[variables], 'cursor_', NULL WHERE fragment LIKE '% fetch %' AND yielded = '{}'
		UNION ALL
		SELECT selected, NULL, NULL)
	SELECT concat_ws('|', value, prefix || CASE WHEN targets IS NULL THEN place::text ELSE targets[place] END)
	FROM flow, unnest(flow.lists) AS list,
		 unnest(snowflake_private.list_values(list)) WITH ORDINALITY AS item (value, place)
	WHERE value <> '0';
END $$;
COMMENT ON FUNCTION list_meetings IS 'the meetings between a fragment''s select lists and what they fill';

CREATE FUNCTION flat_meetings(fragment text, gives_result boolean) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	-- Arithmetic on either side makes it another value.
	pair CONSTANT text :=
		'(?<![-+*/%&>]) ([^ ]+) (?::=|=|<>|!=|<=?|>=?|in|between|default) ([^ ]+)(?= )(?! [-+*/%&] | >)';
	declared_type CONSTANT text := '(?<!begin|then|else|loop|set|where|and|or|on|if|when) '
		'(?:constant )?(?:int[248]?|integer|smallint|bigint|numeric|text|[^ ]+ % type)(?: not null)?( :?= | default )';
	meetings text[] := ARRAY(
		SELECT m[1] || '|' || m[2] FROM regexp_matches(regexp_replace(fragment, declared_type, $re$\1$re$), pair, 'g') m
		UNION ALL
		SELECT word FROM string_to_table(fragment, ' ') AS word WHERE strpos(word, '|') > 0);
BEGIN
	IF fragment LIKE '% &&& %' THEN
		meetings := meetings || ARRAY(
			SELECT m[1] || '|' || part
			FROM regexp_matches(fragment, '([^ ]+) :?= ((?:[^ ]+ &&& )+[^ ]+)', 'g') m,
				 string_to_table(m[2], ' &&& ') AS part);
	END IF;
	IF fragment ~ ' (select|returning|return|execute|fetch) ' THEN
		meetings := meetings || ARRAY(SELECT snowflake_private.list_meetings(fragment, gives_result));
	END IF;
	RETURN meetings;
END $$;
COMMENT ON FUNCTION flat_meetings IS 'the meetings in a fragment without parentheses';

-- Closes a parenthesis: the text before it goes on with what the parenthesis stands for.
CREATE FUNCTION fold(before text, inside text, OUT folded text, OUT meetings text[])
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	keywords CONSTANT text[] :=
		string_to_array(
		'in and or not on where having select return returning then else when if '
		'elsif while from join lateral as query next set by perform using distinct union between default execute', ' ');
	transparent CONSTANT text[] :=
		string_to_array(
			'coalesce nullif greatest least min max any all array array_agg array_append array_prepend array_cat '
			'unnest abs cast', ' ');
	ending CONSTANT text := right(before, 600);
	head CONSTANT text := split_part(ending, ' ', -2);
	without_head CONSTANT text := left(before, -length(head) - 1);
	fragment CONSTANT text := snowflake_private.simplify(
		CASE head WHEN 'cast' THEN replace(inside, ' as ', ' :: ') ELSE inside END);
	is_query CONSTANT boolean := fragment LIKE '% select %';
	items text[];
BEGIN
	IF head <> 'values' AND ending LIKE '% insert %' AND ending ~ ' insert(?: into [^ ]+(?: as [^ ]+)?)? $' THEN
		folded := before || CASE WHEN is_query THEN ltrim(inside) ELSE '{' || replace(inside, ' ', '') || '} ' END;
		RETURN;
	ELSIF head = 'values' THEN
		folded := without_head || 'select' || inside || 'from ';
		RETURN;
	ELSIF is_query AND (head = 'query' OR head LIKE '{%') THEN
		folded := before || ltrim(inside);
		RETURN;
	END IF;

	meetings := snowflake_private.flat_meetings(fragment, false);
	IF fragment LIKE ' case %' THEN
		items := ARRAY(SELECT m[1] FROM regexp_matches(fragment, ' (?:then|else) ([^ ]+)(?= when | else | $)', 'g') m);
	ELSIF is_query THEN
		items := (snowflake_private.list_values(split_part(fragment, ' select ', 2)))[:1];
	ELSIF fragment LIKE '% => %' THEN
		items := snowflake_private.list_values(regexp_replace(fragment, '([^ ]+) => ', $re$#\1|$re$, 'g'));
	ELSE
		items := snowflake_private.list_values(fragment);
	END IF;

	IF head IN ('lpad', 'rpad', 'left') AND items[2] = ANY (ARRAY(SELECT generate_series(1, 18)::text)) THEN
		meetings := meetings || (items[1] || '|::_cut');
	END IF;

	IF head ~ '^[a-z_][a-z0-9_.]*$' AND head <> ALL (keywords || transparent) AND fragment NOT LIKE ' case %' THEN
		folded := without_head || head || '# ';
		meetings := meetings || ARRAY(
			SELECT CASE WHEN item LIKE '#%' THEN head || item
						ELSE format('%s#%s#%s|%s', head, place, cardinality(items), item) END
			FROM unnest(items) WITH ORDINALITY AS argument (item, place) WHERE item <> '0');
	ELSE
		folded := CASE WHEN head = ANY (transparent) AND ending NOT LIKE '% union all ' THEN without_head
					   ELSE before END
				  || coalesce(nullif(array_to_string(items, '|'), ''), '0') || ' ';
	END IF;
END $$;
COMMENT ON FUNCTION fold IS 'a statement''s text up to a closing parenthesis, and the meetings inside it';

-- The last statement of an SQL function gives its result.
CREATE FUNCTION meetings(statement text, gives_result boolean) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	bracketed text := ' ' || btrim(statement) || ' ';
	open text[] := '{}'::text[];
	current text := '';
	piece text;
	inner_meetings text[];
	meetings text[] := '{}'::text[];
BEGIN
	IF bracketed LIKE '%[%' THEN
		bracketed := translate(regexp_replace(bracketed, $re$(?<! array) \[[^][]*\]$re$, '', 'g'), '[]', '()');
	END IF;
	-- Twice, since two in a row share a space.
	bracketed := replace(replace(replace(bracketed, ' case ', ' ( case '), ' end ', ' ) '), ' end ', ' ) ');

	FOR piece IN SELECT m[1] FROM regexp_matches(bracketed, '[()]|[^()]+', 'g') m LOOP
		IF piece = '(' THEN
			open := open || current;
			current := '';
		ELSIF piece <> ')' THEN
			current := current || CASE WHEN current = '' THEN piece ELSE ltrim(piece) END;
		ELSIF open <> '{}' THEN
			SELECT * INTO current, inner_meetings FROM snowflake_private.fold(open[cardinality(open)], current);
			open := trim_array(open, 1);
			meetings := meetings || inner_meetings;
		END IF;
	END LOOP;

	RETURN meetings || snowflake_private.flat_meetings(
		snowflake_private.simplify(array_to_string(open, '') || current), gives_result);
END $$;
COMMENT ON FUNCTION meetings IS 'the meetings in one statement';

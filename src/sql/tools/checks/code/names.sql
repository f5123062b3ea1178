-- What the names in a piece of code mean: which hold an ID, and which cannot.

-- The search path that code runs under is not known.  Its own schema is tried first, and then all others.
CREATE FUNCTION relations_named(word text, home oid) RETURNS oid[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	own_name CONSTANT name := snowflake_private.word_name(split_part(word, '.', -1));
	schema CONSTANT name := snowflake_private.word_name(nullif(split_part(word, '.', -2), ''));
BEGIN
	RETURN (
		SELECT coalesce(array_agg(c.oid) FILTER (WHERE c.relnamespace = home), array_agg(c.oid))
		FROM pg_class c
		WHERE c.relname = own_name AND c.relkind IN ('r', 'p', 'f', 'v', 'm', 'S')
		  AND (schema IS NULL OR schema = (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace)));
END $$;
COMMENT ON FUNCTION relations_named IS 'the relations that a word may name';

-- The words of a piece of code that name relations, with their OIDs.  Aliases are among them.
CREATE FUNCTION scope(words text, home oid) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	place CONSTANT text := $re$ (?:from|join|update|into|table|using|only|,)(?: \()* (?!only )([a-z_][\w.]*)$re$;
	other_name CONSTANT text := $re$(?: (?:as )?(?!join |using |from |into )([a-z_]\w*))?$re$;
BEGIN
	RETURN (
		WITH mention AS MATERIALIZED (
			SELECT m[1] AS word, m[2] AS alias, snowflake_private.relations_named(m[1], home) AS relations
			FROM regexp_matches(' ' || words || ' ', place || other_name, 'g') m),
		naming AS (
			SELECT name, array_agg(DISTINCT relation) AS relations
			FROM mention, unnest(ARRAY[word, split_part(word, '.', -1), alias]) AS name, unnest(relations) AS relation
			WHERE name <> ALL ('{where,set,on,left,inner,select,values,from,order,group}') GROUP BY name)
		SELECT coalesce(jsonb_object_agg(name, relations::text), '{}') FROM naming);
END $$;
COMMENT ON FUNCTION scope IS 'the relations that code reads or writes, by their names and aliases';

-- An overload that takes a bigint there makes the call safe.
CREATE FUNCTION narrow_call(call text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	own_name CONSTANT name := snowflake_private.word_name(split_part(split_part(call, '#', 1), '.', -1));
	argument CONSTANT text := split_part(call, '#', 2);
	argument_count CONSTANT integer := nullif(split_part(call, '#', 3), '')::integer;
BEGIN
	RETURN (
		WITH overload AS (
			SELECT p.oid::regprocedure AS signature, CASE
				WHEN argument = '' THEN CASE WHEN p.oid >= 16384 THEN p.prorettype END
				WHEN argument_count IS NULL THEN (
					SELECT a.type
					FROM unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames) AS a (type, name)
					WHERE a.name = snowflake_private.word_name(argument))
				WHEN p.provariadic <> 0 THEN p.proargtypes[least(argument::integer, p.pronargs) - 1]
				WHEN p.prokind = 'p' OR argument_count BETWEEN p.pronargs - p.pronargdefaults AND p.pronargs
					THEN p.proargtypes[argument::integer - 1] END AS type
			FROM pg_proc p WHERE p.proname = own_name)
		SELECT format('%s of function %s', CASE argument WHEN '' THEN 'the result' ELSE 'an argument' END,
					  min(signature::text))
		FROM overload WHERE type IS NOT NULL
		HAVING bool_and(type <> 'float8'::regtype AND snowflake_private.is_narrow(type::regtype, -1)));
END $$;
COMMENT ON FUNCTION narrow_call IS 'a call''s argument or result, if it is too narrow for an ID';

-- The variables, parameters and result columns that are too narrow, each with how a message calls it.
CREATE FUNCTION narrow_variables(routine oid, words text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH argument AS (
			SELECT a.type, nullif(a.name, '') AS name, coalesce(a.mode, 'i') AS mode, a.place
			FROM pg_proc p,
				 unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames, p.proargmodes)
					WITH ORDINALITY AS a (type, name, mode, place)
			WHERE p.oid = routine),
		result (type, place) AS (
			SELECT type, row_number() OVER (ORDER BY place) FROM argument WHERE mode IN ('o', 'b', 't')
			UNION ALL
			SELECT coalesce(a.atttypid, p.prorettype), row_number() OVER (ORDER BY a.attnum)
			FROM pg_proc p JOIN pg_type t ON t.oid = p.prorettype
				 LEFT JOIN pg_attribute a ON a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped
			WHERE p.oid = routine AND NOT EXISTS (SELECT FROM pg_class WHERE oid = t.typrelid AND relkind <> 'c')),
		typed (name, label, type) AS (
			SELECT word, 'parameter ' || coalesce(quote_ident(name), '$' || place), type
			FROM argument, unnest(ARRAY[snowflake_private.word(name), '$' || place]) AS word
			WHERE word NOT LIKE '$%' OR word IS NOT NULL AND mode IN ('i', 'b', 'v')
			UNION ALL
			SELECT 'return@' || place, 'its result', type FROM result),
		narrow (name, label) AS (
			SELECT m[1], format('%I, which it declares as %s', snowflake_private.word_name(m[1]), m[2])
			FROM regexp_matches(words, $re$\m([a-z_]\w*) (?:constant )?(integer|int[24]?|smallint|serial)\M$re$, 'g') m
			WHERE m[1] <> 'as'
			UNION ALL
			SELECT name, format('%s, of type %s', label, type::regtype) FROM typed
			WHERE type <> 'float8'::regtype AND snowflake_private.is_narrow(type::regtype, -1))
		SELECT coalesce(jsonb_object_agg(name, label), '{}') FROM narrow);
END $$;
COMMENT ON FUNCTION narrow_variables IS 'the names in a function that cannot hold an ID';

-- A column either holds IDs, or is too narrow for them, or neither.  A view's columns follow those of its tables.
CREATE FUNCTION column_meaning(relations oid[], word text, held jsonb, OUT is_column boolean, OUT holds text,
	OUT narrow text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	own_name CONSTANT name := snowflake_private.word_name(word);
	relation oid;
	found_column record;
BEGIN
	is_column := false;
	FOREACH relation IN ARRAY relations LOOP
		SELECT attname, atttypid, atttypmod INTO found_column FROM pg_attribute
		WHERE (attrelid, attname) = (relation, own_name);
		IF NOT FOUND AND ascii(word) < ascii('A') AND word ~ '^[1-9][0-9]{0,3}$' THEN
			SELECT attname, atttypid, atttypmod INTO found_column FROM pg_attribute
			WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped
			ORDER BY attnum OFFSET word::integer - 1 LIMIT 1;
		END IF;
		CONTINUE WHEN NOT FOUND;

		is_column := true;
		IF held -> relation::text ? found_column.attname THEN
			holds := format('%s.%I', relation::regclass, found_column.attname);
			narrow := NULL;
			RETURN;
		ELSIF snowflake_private.is_narrow(found_column.atttypid::regtype, found_column.atttypmod) THEN
			narrow := format('column %s.%I, of type %s', relation::regclass, found_column.attname,
							 format_type(found_column.atttypid, found_column.atttypmod));
		END IF;
	END LOOP;
END $$;
COMMENT ON FUNCTION column_meaning IS
	'what a column of one of these relations, by name or by place, has to do with IDs';

-- The scope's entry "" has every relation that the code uses, for the fields of records.
CREATE FUNCTION meaning(word text, scope jsonb, nearby oid[], variables jsonb, held jsonb, OUT holds text,
	OUT narrow text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	parts CONSTANT text[] := regexp_match(word, '^(?:(.*)[.@])?([^.@]*)$');
	relations oid[] := nearby;
	is_column boolean;
BEGIN
	IF word = '::_cut' THEN
		narrow := 'a function that cuts it to fewer than 19 digits';
	ELSIF word = '::_product' THEN
		narrow := 'a multiplication that overflows';
	ELSIF word LIKE '::%' THEN
		SELECT 'a cast to ' || min(format_type(oid, NULL)) INTO narrow FROM pg_type
		WHERE typname = CASE WHEN word IN ('::integer', '::int') THEN 'int4' WHEN word = '::smallint' THEN 'int2'
							 ELSE snowflake_private.word_name(split_part(substr(word, 3), '.', -1)) END
		HAVING bool_and(typname <> 'float8' AND snowflake_private.is_narrow(oid::regtype, -1));
	ELSIF word LIKE '%#%' THEN
		narrow := snowflake_private.narrow_call(word);
	ELSIF word LIKE 'return@%' THEN
		narrow := variables ->> word;
	ELSE
		IF parts[1] IS NOT NULL THEN
			relations := coalesce(scope ->> parts[1], CASE WHEN word LIKE '%@%' THEN '{}' ELSE scope ->> '' END)::oid[];
		END IF;
		SELECT * INTO is_column, holds, narrow FROM snowflake_private.column_meaning(relations, parts[2], held);

		IF parts[1] IS NULL THEN
			narrow := coalesce(variables ->> word, narrow);
		ELSIF NOT scope ? parts[1] THEN
			narrow := CASE WHEN NOT is_column THEN variables ->> parts[2] END;
		END IF;
	END IF;
END $$;
COMMENT ON FUNCTION meaning IS 'the column whose IDs a name holds, and what makes it too narrow for one';

-- With its stars written out, a row's columns can be matched by their places.  A bare star stands for the table that it
-- selects from, or else for the statement's first one that holds IDs.
CREATE FUNCTION without_stars(statement text, scope jsonb, held jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	star CONSTANT text := $re$(?:([^ ]+)\.|(?<=select |returning ))\*(?: from ([^ ]+))?$re$;
	result text := statement;
	used record;
BEGIN
	FOR used IN SELECT m[1] AS qualifier, m[2] AS source FROM regexp_matches(statement, star, 'g') m LOOP
		result := regexp_replace(result, star, concat(coalesce((
			SELECT (SELECT string_agg(name || '.' || snowflake_private.word(attname::text), ' , ' ORDER BY attnum)
					FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped)
			FROM unnest(CASE WHEN used.qualifier IS NOT NULL THEN ARRAY[used.qualifier]
							 WHEN scope ? used.source THEN ARRAY[used.source]
							 ELSE string_to_array(statement, ' ') END) AS name,
				 unnest((scope ->> name)::oid[]) AS relation
			WHERE name NOT IN ('', '*') AND (held ? relation::text OR name IN (used.qualifier, used.source))
			LIMIT 1), '0'), ' from ' || used.source));
	END LOOP;
	RETURN result;
END $$;
COMMENT ON FUNCTION without_stars IS 'a statement with columns in place of each star';

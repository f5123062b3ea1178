-- Loose columns: narrow ones that seem to hold a key's values, though no foreign key says so.  Only their names tell.
-- Wide ones are found in the same way, since their expressions and code have to take IDs too.

-- "AlbumCovers" and album_covers both become album_cover.
CREATE FUNCTION stem(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	snake CONSTANT text :=
		translate(lower(regexp_replace(given, '([a-z0-9])([A-Z])', $re$\1_\2$re$, 'g') COLLATE "C"), ' -', '__');
BEGIN
	RETURN regexp_replace(regexp_replace(snake, '(ies|ie)$', 'y'), '[es]+$', '');
END $$;
COMMENT ON FUNCTION stem IS 'a name in lower case, and alike in the singular and the plural';

-- For main_album_id these are main_album and album.  A name without "id" has to be a table's whole name, and in the
-- singular, since a plural counts, unless it is an array's.
CREATE FUNCTION referents(col name, is_array boolean) RETURNS SETOF text
LANGUAGE plpgsql IMMUTABLE STRICT ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	whole CONSTANT text := snowflake_private.stem(col::text);
	bare CONSTANT text := regexp_replace(whole, '^(?:id|fk)_|_?id$|_(?:fk|ref)$', '', 'g');
	words CONSTANT text[] := string_to_array(snowflake_private.stem(bare), '_');
BEGIN
	IF bare <> whole OR is_array OR col !~ '[^su]s$' THEN
		RETURN NEXT whole;
	END IF;
	IF bare <> whole THEN
		RETURN QUERY SELECT array_to_string(words[first:], '_') FROM generate_subscripts(words, 1) AS first;
	END IF;
END $$;
COMMENT ON FUNCTION referents IS 'the stems of the tables that a column may be named after, the likeliest first';

-- A column counts if it has a sequence of its own.  That makes it a key, unless it is in no unique index.
CREATE FUNCTION unfed_columns(held jsonb, key_sequences regclass[])
RETURNS TABLE (relation regclass, column_number smallint, column_name name, home oid, type_name text,
			   is_narrow boolean, can_widen boolean, is_array boolean, ends_in_id boolean, counts boolean)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wide CONSTANT regtype[] := '{int8,int8[]}'::regtype[] || ARRAY(
		SELECT oid::regtype FROM pg_type
		WHERE oid >= 16384 AND typtype = 'd' AND snowflake_private.base_type(oid::regtype) = 'bigint'::regtype);
BEGIN
	RETURN QUERY
	WITH candidate AS MATERIALIZED (
		SELECT c.oid::regclass AS tbl, c.relnamespace, c.relname, c.relkind, a.attnum, a.attname, a.atttypid,
			   a.atttypmod, a.attgenerated, a.atthasdef OR a.attidentity <> '' AS has_source
		FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'f', 'c') AND c.relpersistence <> 't'
		  AND (c.relkind <> 'c' OR NOT snowflake_private.is_ours(c.relnamespace, c.relname))
		  AND c.relnamespace NOT IN (SELECT w.id FROM snowflake_private.work_namespaces() w)
		  AND a.attnum > 0 AND a.attinhcount = 0 AND NOT a.attisdropped
		  AND (held -> c.oid::text ? a.attname) IS NOT TRUE
		  AND (c.oid, a.attnum) NOT IN (SELECT conrelid, unnest(conkey) FROM pg_constraint WHERE contype = 'f')
		  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE (refclassid, deptype) = ('pg_extension'::regclass, 'e'))),
	dismissed AS (SELECT id, part FROM snowflake_private.dismissed() WHERE catalog = 'pg_class'::regclass),
	narrow_type AS MATERIALIZED (
		SELECT * FROM (SELECT DISTINCT atttypid, atttypmod FROM candidate OFFSET 0) AS used
		WHERE snowflake_private.is_narrow(atttypid::regtype, atttypmod)),
	numeral AS MATERIALIZED (
		SELECT *, (SELECT typcategory = 'A' FROM pg_type WHERE oid = atttypid) AS is_list
		FROM candidate WHERE (atttypid = ANY (wide) OR (atttypid, atttypmod) IN (TABLE narrow_type)) IS TRUE)
	-- A generated column's expression would stay narrow.
	SELECT tbl, attnum, attname, relnamespace, format_type(atttypid, atttypmod), atttypid <> ALL (wide),
		   atttypid = ANY ('{int2,int4,int2[],int4[]}'::regtype[]) AND relkind <> 'c' AND attgenerated = '',
		   is_list, attname ~ '(_[iI][dD]|[^A-Z]I[dD]|Id)[sS]?$' AND attname !~* '^ids?$', own_sequence
	FROM numeral, LATERAL (
		SELECT has_source AND (snowflake_private.source(tbl, attname)).source = 'sequence'
			   AND NOT snowflake_private.sequences(tbl, attnum) && key_sequences OFFSET 0) AS fed (own_sequence)
	-- A string or an amount needs "id" in its name: country char(2) is a code.
	WHERE (atttypmod < 0 AND atttypid <> ALL ('{float4,float8}'::regtype[]) OR attname ~ '(_id|Id|ID)s?$')
	  AND (attname <> relname OR is_list)
	  AND NOT (own_sequence AND EXISTS (
			SELECT FROM pg_index WHERE indrelid = tbl AND indisunique AND attnum = ANY (indkey)))
	  AND (tbl::oid, attnum::integer) NOT IN (TABLE dismissed)
	  AND (relkind <> 'f' OR (tbl::oid, 0) NOT IN (TABLE dismissed));
END $$;
COMMENT ON FUNCTION unfed_columns IS
	'the narrow and bigint columns of users'' tables that are no key, have no foreign key, and are not dismissed';

-- By stem, and by schema and stem: a key, null for a table that is not converted, or "" for one that is left out.
CREATE FUNCTION name_meanings(holders holder[], left_out oid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH holder AS MATERIALIZED (
			SELECT h.*, c.relname, c.relnamespace, format('%s.%I', h.relation, h.column_name) AS label
			FROM unnest(holders) h JOIN pg_class c ON c.oid = h.relation WHERE NOT h.is_inherited),
		meaning (rank, home, name, key) AS (
			SELECT 1, relnamespace, relname::text, label FROM holder WHERE is_key
			UNION ALL
			SELECT 2, relnamespace, relname::text, CASE WHEN oid = ANY (left_out) THEN '' END
			FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p')
			  AND oid NOT IN (SELECT relation FROM holder WHERE is_key)
			UNION ALL
			SELECT 3, relnamespace, column_name::text, origin FROM holder
			WHERE column_name ~ '.(_id|Id|ID|_by)$' AND column_name !~* '^(parent|object|entity|ref)_?id$'
			UNION ALL
			-- Django and others put an application's name before the table's.
			SELECT 4, relnamespace, split_part(relname, '_', 2) || '_id', label FROM holder
			WHERE is_key AND relname ~ '^[^_]+_[^_]+$'),
		stemmed AS MATERIALIZED (
			SELECT rank, home, snowflake_private.stem(name) AS stem, mode() WITHIN GROUP (ORDER BY key) AS key
			FROM meaning GROUP BY rank, home, name)
		SELECT jsonb_object_agg(entry, key ORDER BY rank DESC, key DESC)
		FROM stemmed, unnest(ARRAY[stem, home || '.' || stem]) AS entry);
END $$;
COMMENT ON FUNCTION name_meanings IS 'the key that each name of a table or of a referencing column stands for';

CREATE FUNCTION loose_columns(holders holder[], held jsonb, is_whole boolean) RETURNS SETOF loose_column
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	left_out CONSTANT oid[] := ARRAY(SELECT snowflake_private.dismissed_tables() WHERE is_whole);
	keys CONSTANT jsonb := (
		SELECT jsonb_object_agg(relation::oid, format('%s.%I', relation, column_name))
		FROM unnest(holders) WHERE is_key);
	by_name CONSTANT jsonb := (
		SELECT jsonb_object_agg(column_name, label)
		FROM (SELECT column_name, format('%s.%I', min(relation::oid)::regclass, column_name) AS label
			  FROM unnest(holders) WHERE is_whole AND NOT is_inherited GROUP BY column_name) AS named);
	suspicions CONSTANT text[] := '{lookalike, polymorphic, same_name, named_like_id}'::text[];
BEGIN
	RETURN QUERY
	WITH unfed AS MATERIALIZED (
		SELECT *, format('%s.%s.%s', home, is_array, column_name) AS entry
		FROM snowflake_private.unfed_columns(held, ARRAY(SELECT unnest(sequences) FROM unnest(holders) WHERE is_key))
		WHERE keys IS NOT NULL),
	known (meanings) AS MATERIALIZED (SELECT snowflake_private.name_meanings(holders, left_out)),
	-- A converted table of that very name is better evidence than another column of that name.
	named AS MATERIALIZED (
		SELECT jsonb_object_agg(entry, (
			SELECT meaning
			FROM snowflake_private.referents(column_name, is_array) WITH ORDINALITY AS r (stem, place),
				 coalesce((TABLE known) -> (home || '.' || stem), (TABLE known) -> stem) AS meaning
			WHERE meaning IS NOT NULL ORDER BY place = 2 AND meaning NOT IN ('null', '""') DESC, place LIMIT 1))
		FROM (SELECT DISTINCT entry, column_name, is_array, home FROM unfed) AS names),
	clued AS MATERIALIZED (
		SELECT *, (TABLE named) ->> entry AS namesake,
			   CASE WHEN column_name ~* '^parent_?ids?$' THEN keys ->> relation::oid::text END AS own_key,
			   -- A table's whole primary key holds IDs of its own, and a foreign table's could be one.
			   CASE WHEN by_name ? column_name THEN (
					SELECT by_name ->> column_name FROM pg_class
					WHERE oid = relation AND relkind <> 'f' AND ARRAY[column_number] IS DISTINCT FROM (
						SELECT conkey FROM pg_constraint WHERE (conrelid, contype) = (relation, 'p'))) END AS twin,
			   -- A polymorphic reference has a neighbour that says which table it means.
			   CASE WHEN column_name ~ '(_id|Id)$' THEN (
					SELECT min(quote_ident(a.attname)) FROM pg_attribute a
					WHERE a.attrelid = relation AND NOT a.attisdropped
					  AND (a.attname::text IN (left(column_name, -2) || 'type', left(column_name, -2) || 'Type')
						   OR column_name ~ '^(object|row|record|entity)_id$'
							  AND a.attname IN ('content_type_id', 'table_name'))) END AS neighbour
		FROM unfed),
	judged AS (
		SELECT *, CASE WHEN relation = ANY (left_out)
							THEN CASE WHEN namesake <> '' OR twin IS NOT NULL AND NOT counts THEN 'left_out' END
					   WHEN namesake <> '' THEN 'lookalike'
					   WHEN counts THEN NULL
					   WHEN neighbour IS NOT NULL THEN 'polymorphic'
					   WHEN own_key IS NOT NULL THEN 'lookalike'
					   WHEN twin IS NOT NULL THEN 'same_name'
					   WHEN namesake = '' THEN 'named_after_ignored'
					   WHEN ends_in_id AND namesake IS NULL
							THEN CASE WHEN is_whole THEN 'named_like_id' ELSE 'maybe_ids' END END AS cause
		FROM clued)
	SELECT relation, column_number, column_name, type_name, is_narrow, cause = ANY (suspicions), can_widen, cause,
		   coalesce(nullif(namesake, ''), neighbour, own_key, twin)
	FROM judged WHERE cause IS NOT NULL;
END $$;
COMMENT ON FUNCTION loose_columns IS 'the columns whose names say that they hold IDs';

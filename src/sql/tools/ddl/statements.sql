-- The DDL of a conversion or a widening, in order, each statement with what to know before running it.

CREATE FUNCTION table_lines(holders holder[], sequences regclass[]) RETURNS SETOF plan_line
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH holder AS MATERIALIZED (
		SELECT *, format('ALTER TABLE %s ALTER COLUMN %I', relation, column_name) AS alter_column FROM unnest(holders)),
	line (phase, is_key, relation, statement, message) AS (
		SELECT 1, true, relation, alter_column || ' DROP IDENTITY;', 'This drops the identity''s sequence.'
		FROM holder h WHERE takes_default AND identity <> '' AND h.sequences <> '{}'
		UNION ALL
		-- One statement for each table, so that it is rewritten once.  It recurses to the columns that are inherited.
		SELECT 2, bool_or(is_key), relation,
			   format('ALTER TABLE %s %s;', relation, string_agg(
					format('ALTER COLUMN %I TYPE %s', column_name, snowflake_private.wide_type(column_type)), ', '
					ORDER BY column_number)),
			   format('This rewrites %s and its indexes (about %s of rows) under an ACCESS EXCLUSIVE lock.', relation,
					  pg_size_pretty(CASE WHEN relation IN (SELECT inhparent FROM pg_inherits) THEN (
						SELECT sum(pg_relation_size(member)) FROM snowflake_private.table_tree(relation) AS member)
						ELSE max(bytes) END))
		FROM holder WHERE is_narrow AND NOT is_inherited GROUP BY relation
		UNION ALL
		SELECT 3, true, relation, alter_column || ' SET DEFAULT @extschema@.snowflake_id();',
			   'The default was ' || old_default || '.'
		FROM holder WHERE is_key AND takes_default
		UNION ALL
		-- A converted key's sequence is widened too, since frameworks set it to max(id).
		SELECT 4, true, sequence, (
			SELECT format('ALTER SEQUENCE %s AS bigint%s;', sequence,
						  CASE WHEN seqmax IN (32767, 2147483647) THEN ' NO MAXVALUE' END)
			FROM pg_sequence WHERE seqrelid = sequence), NULL
		FROM unnest(table_lines.sequences) AS sequence
		WHERE snowflake_private.may_alter(sequence)
		UNION ALL
		-- A revert goes on with the key's own sequence, so that has to be past what any other has given the key.
		SELECT 5, true, own,
			   format('SELECT pg_catalog.setval(%L, other.last_value) FROM %1$s own, %2$s other '
					  'WHERE other.is_called AND other.last_value OPERATOR(pg_catalog.>=) own.last_value;', own, other),
			   NULL
		FROM (SELECT * FROM holder s WHERE cardinality(s.sequences) > 1 OFFSET 0) h,
			 unnest(h.sequences) AS own, unnest(h.sequences) AS other
		WHERE is_key AND takes_default AND identity = '' AND other <> own AND snowflake_private.may_alter(own)
		  AND has_sequence_privilege(other, 'SELECT')
		  AND has_schema_privilege((SELECT relnamespace FROM pg_class WHERE oid = other), 'USAGE')
		  AND (relation, column_number) NOT IN (
				SELECT d.relation, d.column_number FROM snowflake_private.drawing_columns(own) d))
	SELECT 'statement', relation::text, statement, message, NULL
	FROM line ORDER BY phase, NOT is_key, relation::text COLLATE "C", statement COLLATE "C";
END $$;
COMMENT ON FUNCTION table_lines IS 'the statements that widen columns and sequences, and set defaults';

-- Rules, triggers and policies go first and come back last, since they may use any view.  Indexes, statistics and
-- defaults go with their views.  A materialized view is filled when its tables have statistics again.
--
-- With parkings, which are schemas by the names of others, old views and routines move there instead of being dropped.
CREATE FUNCTION statement_lines(holders holder[], dependents dependent[], routines oid[], table_lines plan_line[],
	parkings jsonb DEFAULT '{}')
RETURNS SETOF plan_line
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH restored AS MATERIALIZED (
		SELECT d AS object, d.catalog, d.id, d.relation, d.depth, snowflake_private.is_dropped(d), o.*,
			   parkings ->> (pg_identify_object(d.catalog, d.id, 0)).schema AS parking
		FROM unnest(dependents) d, snowflake_private.identify(d.catalog, d.id, 0) o
		-- Another role's object is a blocker.  Its definition may hold a secret, and the caller may be an API's guest.
		WHERE d.is_restorable AND pg_has_role(snowflake_private.owner_of(d), 'USAGE')),
	line (phase, rank, identity, place, statement, message) AS (
		SELECT 0, 0, NULL, 0::bigint, 'SET LOCAL check_function_bodies = off;', NULL
		WHERE EXISTS (SELECT FROM restored WHERE catalog = 'pg_proc'::regclass)
		UNION ALL
		SELECT 1, 0, identity, 0, snowflake_private.unbinding(id), NULL
		FROM restored WHERE catalog = 'pg_proc'::regclass AND NOT is_dropped
		UNION ALL
		SELECT CASE WHEN is_dropped THEN 2 ELSE 1 END, -depth, identity, 0,
			   format(CASE WHEN is_dropped AND parking IS NOT NULL THEN 'ALTER %s %s SET SCHEMA %s;'
						   ELSE 'DROP %s %s;' END, upper(noun COLLATE "C"), identity, parking), NULL
		FROM restored
		WHERE is_dropped OR catalog = ANY ('{pg_rewrite,pg_trigger,pg_policy}'::regclass[])
		   OR catalog = 'pg_statistic_ext'::regclass AND parkings <> '{}'
		UNION ALL
		SELECT 3, ordinality, object, 0, statement, message FROM unnest(table_lines) WITH ORDINALITY
		UNION ALL
		SELECT CASE WHEN is_dropped THEN 4 ELSE 5 END, depth, identity, place, statement, NULL
		FROM restored, unnest(snowflake_private.definition(object) || ARRAY(
				SELECT snowflake_private.attributes(object) WHERE is_dropped OR catalog <> 'pg_proc'::regclass))
				WITH ORDINALITY AS s (statement, place)
		UNION ALL
		SELECT 5, 0, identity, place, statement, NULL
		FROM snowflake_private.rebuilt_settings(holders),
			 unnest(statements) WITH ORDINALITY AS s (statement, place)
		UNION ALL
		SELECT 6, 0, id::regprocedure::text, 0, statement,
			   'This changes nothing, but has open connections read the routine again, with the wide types.'
		FROM unnest(routines) AS id, snowflake_private.restating(id) AS statement WHERE statement IS NOT NULL
		UNION ALL
		-- A partitioned table's ANALYZE covers its partitions, and a hypertable's its chunks.
		SELECT DISTINCT 7, 0, relation::text, 0, format('ANALYZE %s;', relation), NULL
		FROM unnest(holders)
		WHERE is_narrow AND (SELECT NOT (relispartition OR relkind = 'f') FROM pg_class WHERE oid = relation)
		  AND relation NOT IN (SELECT snowflake_private.chunks())
		UNION ALL
		SELECT 8, depth, identity, place, format(command, identity), NULL
		FROM restored,
			 unnest(ARRAY['REFRESH MATERIALIZED VIEW %s;', 'ANALYZE %s;']) WITH ORDINALITY AS s (command, place)
		WHERE is_dropped AND (SELECT relkind = 'm' AND relispopulated FROM pg_class WHERE oid = relation))
	SELECT 'statement', identity, statement, message, NULL
	FROM line ORDER BY phase, rank, identity COLLATE "C", place;
END $$;
COMMENT ON FUNCTION statement_lines IS 'every statement of a plan after the one that locks';

CREATE FUNCTION restating(routine oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT format('ALTER ROUTINE %s SECURITY %s;', oid::regprocedure,
						  CASE WHEN prosecdef THEN 'DEFINER' ELSE 'INVOKER' END)
			FROM pg_proc
			WHERE oid = routine AND pg_has_role(proowner, 'USAGE') AND has_schema_privilege(pronamespace, 'USAGE')
			  AND NOT EXISTS (SELECT FROM pg_type t
							  WHERE t.oid = ANY (proargtypes) AND NOT has_schema_privilege(typnamespace, 'USAGE')));
END $$;
COMMENT ON FUNCTION restating IS 'a statement that alters a routine to what it is, or NULL if the caller may not';

-- A table's new owner can drop the trigger, but not the schema.
CREATE FUNCTION work_removal(tbl regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT unnest(ARRAY[format('DROP TRIGGER %s ON %s;', home, tbl)]
				  || CASE WHEN pg_has_role(owner, 'USAGE') THEN ARRAY[format('DROP SCHEMA %s CASCADE;', home)] END)
	FROM snowflake_private.homes(tbl);
END $$;
COMMENT ON FUNCTION work_removal IS 'the statements that remove a table''s unfinished work';

CREATE FUNCTION widening_call(holders holder[], options text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format('CALL %s.snowflake_widen(tables => ''{}'', columns => ARRAY[%s]%s);', '@extschema@', (
		SELECT string_agg(quote_literal(format('%s.%I', relation, column_name)), ', ') FROM unnest(holders)
		WHERE NOT is_inherited), options);
END $$;
COMMENT ON FUNCTION widening_call IS 'the call that widens these columns';

-- PostgreSQL's checks of foreign keys do not see the rows that a policy hides from the caller.  So row-level security
-- is not forced on either end meanwhile.  Those tables are locked, so nobody else notices.
CREATE FUNCTION unforced(tables regclass[], statements plan_line[]) RETURNS plan_line[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	before snowflake_private.plan_line[];
	after snowflake_private.plan_line[];
BEGIN
	SELECT array_agg(('statement', tbl::text, format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY;', tbl),
					  'This lets the check of a foreign key see all rows.', NULL)::snowflake_private.plan_line),
		   array_agg(('statement', tbl::text, format('ALTER TABLE %s FORCE ROW LEVEL SECURITY;', tbl), NULL, NULL)
					 ::snowflake_private.plan_line)
	INTO before, after
	FROM (SELECT DISTINCT unnest(tables) ORDER BY 1) AS given (tbl)
	WHERE row_security_active(tbl) AND snowflake_private.may_alter(tbl);
	RETURN before || statements || after;
END $$;
COMMENT ON FUNCTION unforced IS 'these statements, between those that lift forced row-level security and put it back';

CREATE FUNCTION unforced_ddl(tables regclass[], statements text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(SELECT statement FROM unnest(snowflake_private.unforced(tables, ARRAY(
		SELECT (NULL, NULL, given, NULL, NULL)::snowflake_private.plan_line FROM unnest(statements) AS given))));
END $$;
COMMENT ON FUNCTION unforced_ddl IS 'the same, for statements that no plan shows';

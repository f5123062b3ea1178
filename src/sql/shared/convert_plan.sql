-- The plan of a conversion, and running it.

-- The DDL, in order, each statement with what to know before running it.
CREATE OR REPLACE FUNCTION snowflake_internal_convert_steps(tbl regclass, col name) RETURNS TABLE (statement text, note text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	alter_key CONSTANT text := format('ALTER TABLE %s ALTER COLUMN %I', tbl, col);
	key record;
BEGIN
	SELECT a.attnum, a.attidentity, pg_get_expr(d.adbin, d.adrelid) AS old_default INTO key
	FROM pg_attribute a LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
	WHERE (a.attrelid, a.attname) = (tbl, col);

	IF key.attidentity <> '' THEN
		RETURN QUERY SELECT alter_key || ' DROP IDENTITY;', 'This drops the identity''s sequence, and GENERATED ALWAYS no longer refuses explicit IDs.';
	END IF;

	-- One statement for each table, so that it is rewritten once.
	RETURN QUERY
	SELECT format('ALTER TABLE %s %s;', k.relation,
				  string_agg(format('ALTER COLUMN %I TYPE bigint', k.column_name), ', ' ORDER BY k.column_number)),
		   format('This rewrites %s and its indexes (about %s of rows) under an ACCESS EXCLUSIVE lock: nobody can read or write it, or the tables that this key links it to, until the commit.',
				  k.relation,
				  (WITH RECURSIVE part (relid) AS (SELECT k.relation::oid UNION SELECT inhrelid FROM pg_inherits JOIN part ON inhparent = relid)
				   SELECT pg_size_pretty(sum(pg_relation_size(relid))) FROM part))
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k
	WHERE k.is_narrow AND NOT k.is_inherited
	GROUP BY k.relation
	ORDER BY k.relation <> tbl, k.relation::text;

	IF key.old_default IN ('@extschema@.snowflake_id()'::regprocedure::text, '@extschema@.snowflake_nextval()'::regprocedure::text) THEN
		RETURN;
	END IF;
	RETURN QUERY SELECT alter_key || ' SET DEFAULT @extschema@.snowflake_id();', 'The default was ' || key.old_default || '.';

	-- Frameworks set an owned sequence to max(id), which would now overflow it.
	RETURN QUERY
	SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', s.oid::regclass), 'The sequence stays, for other tables that use it and for the way back.'
	FROM pg_depend d JOIN pg_class s ON (d.classid, d.objid) = ('pg_class'::regclass, s.oid)
	WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, tbl, key.attnum) AND d.deptype = 'a' AND s.relkind = 'S';
END $$;
COMMENT ON FUNCTION snowflake_internal_convert_steps(regclass, name) IS 'internal: the statements that convert a key';

CREATE OR REPLACE FUNCTION snowflake_convert_plan(tbl regclass, col name DEFAULT NULL)
RETURNS TABLE (step integer, statement text, blocker text, note text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	key CONSTANT name := @extschema@.snowflake_internal_key_name(tbl, col);
	highest_id bigint;
BEGIN
	IF NOT EXISTS (SELECT FROM @extschema@.snowflake_internal_convert_steps(tbl, key)) THEN
		RETURN;
	END IF;

	IF has_column_privilege(tbl, key, 'SELECT') AND NOT row_security_active(tbl) AND EXISTS (
		SELECT FROM @extschema@.snowflake_internal_key_columns(tbl, key) k
		WHERE k.relation = tbl AND k.column_name = key AND (NOT k.is_narrow OR k.column_type IN ('smallint'::regtype, 'integer'::regtype)))
	THEN
		EXECUTE format('SELECT max(%I) FROM %s', key, tbl) INTO highest_id;
	END IF;

	RETURN QUERY
	SELECT (row_number() OVER (ORDER BY part, n))::integer, lines.statement, lines.blocker, lines.note
	FROM (
		SELECT 1, n, NULL, b, NULL FROM @extschema@.snowflake_internal_key_blockers(tbl, key, highest_id) WITH ORDINALITY AS found (b, n)
		UNION ALL
		SELECT 2, n, NULL, b, NULL FROM @extschema@.snowflake_internal_widening_blockers(tbl, key) WITH ORDINALITY AS found (b, n)
		UNION ALL
		SELECT 3, n, NULL, NULL, w FROM @extschema@.snowflake_internal_convert_notes(tbl, key, highest_id) WITH ORDINALITY AS found (w, n)
		UNION ALL
		SELECT 4, s.ordinality, s.statement, NULL, s.note FROM @extschema@.snowflake_internal_convert_steps(tbl, key) WITH ORDINALITY s
	) AS lines (part, n, statement, blocker, note)
	ORDER BY 1;
END $$;
COMMENT ON FUNCTION snowflake_convert_plan(regclass, name) IS 'what converting a key to Snowflake IDs would run, and what stands in its way';

CREATE OR REPLACE FUNCTION snowflake_internal_convert_ddl(tbl regclass, col name) RETURNS text[]
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	statements text[];
	blockers text;
BEGIN
	SELECT coalesce(array_agg(statement ORDER BY step) FILTER (WHERE statement IS NOT NULL), '{}'), string_agg(blocker, E'\n' ORDER BY step)
	INTO statements, blockers
	FROM @extschema@.snowflake_convert_plan(tbl, col);

	IF blockers IS NOT NULL THEN
		RAISE 'cannot convert table % yet', tbl USING
			ERRCODE = 'object_not_in_prerequisite_state', DETAIL = blockers,
			HINT = 'Nothing was changed. Remove these blockers and try again; snowflake_convert_plan() shows the whole plan.';
	END IF;
	RETURN statements;
END $$;
COMMENT ON FUNCTION snowflake_internal_convert_ddl(regclass, name) IS 'internal: the statements of a plan, or an error if it is blocked';

-- This keeps the caller's search_path, which constraints, indexes and event
-- triggers may rely on, and so uses no operator and no unqualified name.
CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name DEFAULT NULL) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	next_statement pg_catalog.text;
BEGIN
	FOREACH next_statement IN ARRAY @extschema@.snowflake_internal_convert_ddl(tbl, col) LOOP
		EXECUTE next_statement;
		RETURN NEXT next_statement;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_convert(regclass, name) IS 'convert a key, and all that references it, to Snowflake IDs';

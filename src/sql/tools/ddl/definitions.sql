-- The statements that create a dependent object again.  attributes.sql has those that follow them.

-- A varchar's IN list prints with a cast, which would be read back as one on each element.  Strings and quoted names
-- are matched only to be passed over.
CREATE FUNCTION as_written(printed text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	list CONSTANT text := $re$ARRAY\[(?:(?:'[^']*')+::character varying(?:, )?)+\]$re$;
BEGIN
	RETURN regexp_replace(printed, format($re$('[^']*'|"[^"]*")|( (?:= ANY|<> ALL) \()\((%s)\)::text\[\]$re$, list),
						  $re$\1\2\3$re$, 'g');
END $$;
COMMENT ON FUNCTION as_written IS 'a printed definition, in the form that would print the same again';

CREATE FUNCTION relation_options(relation regclass) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT nullif(concat_ws(', ', snowflake_private.option_list(c.reloptions, ''),
									snowflake_private.option_list(toast.reloptions, 'toast.')), '')
			FROM pg_class c LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid WHERE c.oid = relation);
END $$;
COMMENT ON FUNCTION relation_options IS 'a relation''s options and its TOAST table''s, or NULL';

-- Column lists and row filters are new in PostgreSQL 15.
CREATE FUNCTION publishing(membership oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	clauses text;
BEGIN
	IF current_setting('server_version_num')::integer >= 150000 THEN
		SELECT concat((SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')' FROM pg_attribute
					   WHERE attrelid = prrelid AND attnum = ANY (prattrs::smallint[])),
					  ' WHERE (' || pg_get_expr(prqual, prrelid) || ')')
		INTO clauses FROM pg_publication_rel WHERE oid = membership;
	END IF;
	RETURN (SELECT format('ALTER PUBLICATION %I ADD TABLE ONLY %s%s;', p.pubname, r.prrelid::regclass, clauses)
			FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid WHERE r.oid = membership);
END $$;
COMMENT ON FUNCTION publishing IS 'the statement that adds a table to a publication';

-- A materialized view is filled later, by its owner and once all that it reads is back.
CREATE FUNCTION definition(object dependent) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	printed text;
BEGIN
	CASE object.catalog
	WHEN 'pg_rewrite'::regclass THEN printed := pg_get_ruledef(object.id);
	WHEN 'pg_trigger'::regclass THEN printed := pg_get_triggerdef(object.id) || ';';
	WHEN 'pg_statistic_ext'::regclass THEN printed := pg_get_statisticsobjdef(object.id) || ';';
	WHEN 'pg_proc'::regclass THEN
		printed := rtrim(pg_get_functiondef(object.id), E'\n') || ';';
		IF pg_get_function_sqlbody(object.id) IS NULL THEN
			RETURN printed;
		END IF;
	WHEN 'pg_publication_rel'::regclass THEN printed := snowflake_private.publishing(object.id);
	WHEN 'pg_constraint'::regclass THEN printed := (
		SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s;', object.relation, conname, pg_get_constraintdef(oid))
		FROM pg_constraint WHERE oid = object.id);
	WHEN 'pg_policy'::regclass THEN printed := (
		SELECT format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s;', polname, polrelid::regclass,
			CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
			CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE'
						ELSE 'ALL' END,
			(SELECT string_agg(snowflake_private.role_name(role), ', ') FROM unnest(polroles) AS role),
			' USING (' || pg_get_expr(polqual, polrelid) || ')',
			' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
		FROM pg_policy WHERE oid = object.id);
	WHEN 'pg_attrdef'::regclass THEN printed := (
		SELECT format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s;',
					  object.relation, a.attname, pg_get_expr(d.adbin, d.adrelid))
		FROM pg_attrdef d JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.adrelid, d.adnum) WHERE d.oid = object.id);
	ELSE printed := coalesce(pg_get_indexdef(object.id) || ';', (
		SELECT format(CASE c.relkind WHEN 'v' THEN 'CREATE VIEW %1$s%3$s AS%5$s;'
									 ELSE 'CREATE MATERIALIZED VIEW %s USING %I%s%s AS%s WITH NO DATA;' END,
			(pg_identify_object(c.tableoid, c.oid, 0)).identity,
			(SELECT amname FROM pg_am WHERE oid = c.relam),
			' WITH (' || snowflake_private.relation_options(object.relation) || ')',
			(SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace),
			rtrim(pg_get_viewdef(c.oid), ';'))
		FROM pg_class c WHERE c.oid = object.relation AND c.relkind IN ('v', 'm')));
	END CASE;
	RETURN snowflake_private.as_written(printed);
END $$;
COMMENT ON FUNCTION definition IS 'the statement that creates a dependent object';

CREATE FUNCTION with_body(routine oid, body text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN left(pg_get_functiondef(routine), -length(pg_get_function_sqlbody(routine)) - 1) || body || ';';
END $$;
COMMENT ON FUNCTION with_body IS 'the statement that gives a routine another body in place of its standard one';

-- A body in a string is bound to no table.  The routine keeps its OID, so what uses it can stay.
CREATE FUNCTION unbinding(routine oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	body CONSTANT text := pg_get_function_sqlbody(routine);
BEGIN
	RETURN snowflake_private.with_body(routine, format('AS %L', CASE WHEN body LIKE 'RETURN %'
		THEN 'SELECT' || substr(body, length('RETURN') + 1)
		ELSE left(substr(body, length('BEGIN ATOMIC') + 1), -length('END')) END));
END $$;
COMMENT ON FUNCTION unbinding IS 'the statement that turns a routine''s standard body into a string';

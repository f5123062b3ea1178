-- Whether a definition is still valid once its columns are wider.
--
-- Nothing is altered to find out.  The definition goes into a WITH query that nothing reads, which PostgreSQL parses
-- and never plans, behind other WITH queries that stand in for the widened tables and the views between.

-- Literals become NULL, since reading one can run a domain's constraints.  A stand-in has no primary key, so a query
-- that groups by one can be regrouped by all that it reads of that table.
CREATE FUNCTION with_stand_ins(query text, stand_ins jsonb, regroup boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	token CONSTANT text := $re$(?:'[^']*')+|(?:"[^"]*"|[\w.])+\(?|[^'"\w.]+$re$;
	result text := (
		SELECT string_agg(CASE WHEN m[1] LIKE '''%' THEN 'NULL' ELSE coalesce(stand_ins ->> m[1], m[1]) END, '')
		FROM regexp_matches(query, token, 'g') m);
	clause text;
BEGIN
	FOR clause IN SELECT DISTINCT m[1] FROM regexp_matches(result, $re$GROUP BY [^\n]*$re$, 'g') m WHERE regroup LOOP
		result := replace(result, clause, concat('GROUP BY ', (
			SELECT string_agg(DISTINCT m[1] || m[2] || ', ', '')
			FROM regexp_matches(result, $re$((?:\w+|"[^"]+")\.)(\w+|"[^"]+")$re$, 'g') m
			WHERE strpos(clause, ' ' || m[1]) > 0), substr(clause, 10)));
	END LOOP;
	RETURN result;
END $$;
COMMENT ON FUNCTION with_stand_ins IS 'a deparsed query with other names for some relations';

-- Other errors come from what a stand-in lacks, such as system columns.
CREATE FUNCTION parse_error(query text, relations regclass[], held jsonb, regroup boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stand_ins CONSTANT jsonb := (
		SELECT jsonb_object_agg(oid::regclass::text, quote_ident(concat(nullif(namesake, 1), relname)))
		FROM (SELECT oid, relname, row_number() OVER (PARTITION BY relname ORDER BY oid) AS namesake
			  FROM pg_class WHERE oid = ANY (relations)) AS named);
	prelude text := '';
	relation regclass;
	body text;
BEGIN
	FOREACH relation IN ARRAY relations LOOP
		body := snowflake_private.with_stand_ins(rtrim(pg_get_viewdef(relation), ';'), stand_ins, regroup);
		IF body IS NULL THEN
			SELECT format('SELECT %s FROM %s', string_agg(
					CASE WHEN held -> attrelid::text -> attname::text = 'true'
						 THEN format('NULL::%s AS ', snowflake_private.wide_type(atttypid::regtype)) ELSE '' END
					|| quote_ident(attname), ', ' ORDER BY attnum), relation)
			INTO body
			FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped;
		END IF;
		prelude := prelude || format('%s AS (%s), ', stand_ins ->> relation::text, body);
	END LOOP;

	EXECUTE format('WITH %s snowflake_trial AS (%s) SELECT',
				   prelude, snowflake_private.with_stand_ins(query, coalesce(stand_ins, '{}'), regroup));
	RAISE SQLSTATE 'SF000';		-- gives back the locks
EXCEPTION
	WHEN undefined_function OR ambiguous_function OR datatype_mismatch THEN
		RETURN SQLERRM;
	WHEN grouping_error THEN
		RETURN snowflake_private.parse_error(query, relations, held, nullif(true, regroup));
	WHEN cannot_coerce THEN
		-- A stand-in's whole row is wider than its table's row type, which will not be so.
		RETURN CASE WHEN strpos(prelude || query, '.*') = 0 THEN SQLERRM END;
	WHEN syntax_error_or_access_rule_violation OR feature_not_supported OR SQLSTATE 'SF000' THEN
		RETURN NULL;
END $$;
COMMENT ON FUNCTION parse_error IS 'the error of types that a query would have if the narrow holders were bigint';

CREATE FUNCTION trial(query text, used regclass[], held jsonb, depths jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	relations regclass[];
	complaint text;
BEGIN
	WITH RECURSIVE below (id) AS (
		SELECT unnest(used)::oid
		UNION
		SELECT further::oid
		FROM below, snowflake_private.relations_used('pg_class'::regclass, id) AS further
		WHERE depths ? id::text)
	SELECT array_agg(id::regclass ORDER BY depths -> id::text NULLS FIRST) INTO relations
	FROM below WHERE depths ? id::text OR held ? id::text;

	complaint := snowflake_private.parse_error(query, relations, held, false);
	IF complaint IS NULL OR snowflake_private.parse_error(query, relations, '{}'::jsonb, false) IS NOT NULL THEN
		RETURN NULL;
	END IF;
	RETURN complaint;
END $$;
COMMENT ON FUNCTION trial IS 'the error that widening, and nothing else, would cause in a query';

-- A parameter is printed by its number, or by its name with the routine's before it.  Only queries can be tried.
CREATE FUNCTION body_as_query(routine oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored CONSTANT pg_proc := (SELECT p FROM pg_proc p WHERE oid = routine);
	parameters text;
	body text := regexp_replace(
		snowflake_private.with_stand_ins(pg_get_function_sqlbody(routine), '{}'::jsonb, false),
		$re$^RETURN$re$, ' SELECT');
BEGIN
	SELECT string_agg(format('NULL::%1$s AS "%2$s", NULL::%1$s AS %3$I', type::regtype, number,
							 coalesce(nullif(name, ''), '$' || number)), ', ')
	INTO parameters
	FROM unnest(coalesce(stored.proallargtypes, stored.proargtypes), stored.proargnames)
		 WITH ORDINALITY AS parameter (type, name, number);
	body := regexp_replace(body, $re$[$](\d+)$re$, $re$"\1"$re$, 'g');
	RETURN (
		SELECT format('SELECT FROM (SELECT %s) AS %I', parameters, stored.proname)
			   || string_agg(format(', LATERAL (%s) AS statement_%s', m[1], place), '')
		FROM regexp_matches(body, $re$(?:^|ATOMIC\n|;\n) ((?:SELECT| ?WITH)(?:"[^"]*"|[^;"])*)$re$, 'g')
			 WITH ORDINALITY AS found (m, place));
END $$;
COMMENT ON FUNCTION body_as_query IS 'a query with those of a routine''s standard body, or NULL';

CREATE FUNCTION as_query(object dependent) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE object.catalog
		WHEN 'pg_policy'::regclass THEN (
			SELECT format('SELECT %s FROM %s',
						  concat_ws(', ', pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)),
						  object.relation)
			FROM pg_policy WHERE oid = object.id)
		WHEN 'pg_trigger'::regclass THEN (
			SELECT format('SELECT %s FROM %s AS old, %2$s AS new',
						  substring(pg_get_triggerdef(oid) FROM ' FOR EACH ROW WHEN (.*) EXECUTE FUNCTION '),
						  object.relation)
			FROM pg_trigger WHERE oid = object.id AND tgqual IS NOT NULL)
		WHEN 'pg_proc'::regclass THEN snowflake_private.body_as_query(object.id)
		WHEN 'pg_class'::regclass THEN coalesce(rtrim(pg_get_viewdef(object.id), ';'), (
			-- An operator class that was named takes only its own type, as do these arrays.
			SELECT format('SELECT %s FROM %s', concat_ws(', ', pg_get_expr(indexprs, indrelid),
				pg_get_expr(indpred, indrelid), (
				SELECT string_agg(format('ARRAY[%s] = ARRAY[NULL::%s]',
										 pg_get_indexdef(indexrelid, place::integer, true), opcintype::regtype), ', ')
				FROM unnest(indclass::oid[]) WITH ORDINALITY AS used (class, place) JOIN pg_opclass o ON o.oid = class
				WHERE NOT opcdefault AND opcintype = ANY ('{int2,int4}'::regtype[]))), object.relation)
			FROM pg_index JOIN pg_class c ON (c.oid, c.relkind) = (indrelid, 'm') WHERE indexrelid = object.id))
	END;
END $$;
COMMENT ON FUNCTION as_query IS
	'a query with the expressions of a view, its index, a policy, a trigger or a routine';

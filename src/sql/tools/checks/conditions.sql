-- The constraints, indexes, generated columns, policies and partitions that a new ID has to pass.

-- Each comes as a condition that is false, or raises an error, for an ID that it does not take.  Only PostgreSQL 18
-- and later have the column conenforced.
CREATE FUNCTION conditions(tbl regclass, column_number smallint)
RETURNS TABLE (catalog regclass, id oid, part integer, condition text, code text, is_alone boolean, is_enforced boolean)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH stored (home, object, object_part, expression, tree, has_one_column) AS (
		SELECT c.tableoid::regclass, c.oid, 0, pg_get_expr(c.conbin, tbl), c.conbin::text, cardinality(c.conkey) = 1
		FROM pg_constraint c WHERE (c.conrelid, c.contype, c.coninhcount) = (tbl, 'c', 0)
		UNION ALL
		SELECT 'pg_class'::regclass, i.indexrelid, 0,
			   format('CASE WHEN %s THEN num_nulls(%s) >= 0 END', coalesce(pg_get_expr(i.indpred, tbl), 'true'),
					  coalesce(pg_get_expr(i.indexprs, tbl), '0')),
			   nullif(concat(i.indexprs, i.indpred), ''), false
		FROM pg_index i WHERE i.indrelid = tbl AND (SELECT NOT relispartition FROM pg_class WHERE oid = i.indexrelid)
		UNION ALL
		SELECT s.tableoid::regclass, s.oid, 0, format('num_nulls(%s) >= 0', pg_get_expr(s.stxexprs, tbl)),
			   s.stxexprs::text, false
		FROM pg_statistic_ext s WHERE s.stxrelid = tbl
		UNION ALL
		-- A cast cuts a string short where an assignment refuses it.
		SELECT 'pg_class'::regclass, tbl::oid, a.attnum::integer,
			   CASE WHEN a.atttypid = ANY ('{varchar,bpchar}'::regtype[]) AND a.atttypmod > 0
					THEN format('length((%s)::text) <= %s', pg_get_expr(d.adbin, tbl), a.atttypmod - 4)
					ELSE format('num_nulls((%s)::%s) >= 0', pg_get_expr(d.adbin, tbl),
								format_type(a.atttypid, a.atttypmod)) END,
			   d.adbin::text, false
		FROM pg_attrdef d JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.adrelid, d.adnum)
		WHERE d.adrelid = tbl AND a.attinhcount = 0 AND a.attgenerated <> ''
		UNION ALL
		SELECT p.tableoid::regclass, p.oid, 0, pg_get_expr(e.node, tbl), e.node::text, false
		FROM pg_policy p, LATERAL (VALUES (p.polqual), (p.polwithcheck)) AS e (node) WHERE p.polrelid = tbl)
	SELECT home, object, object_part, expression, user_code, has_one_column,
		   (SELECT to_jsonb(c) ->> 'conenforced' FROM pg_constraint c
			WHERE (c.tableoid, c.oid) = (home, object)) IS DISTINCT FROM 'false'
	FROM stored, snowflake_private.expression_uses(tree)
	WHERE columns && ARRAY[column_number, 0::smallint] AND NOT has_subquery;
END $$;
COMMENT ON FUNCTION conditions IS 'the expressions of a table that use this column';

-- A hash cannot be tried with a wider type than its key has, so there it is taken to hold.
CREATE FUNCTION bound_condition(partition regclass, is_narrow boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN replace(pg_get_partition_constraintdef(partition),
				   CASE WHEN is_narrow THEN 'satisfies_hash_partition(' ELSE '' END, '0 <= num_nulls(');
END $$;
COMMENT ON FUNCTION bound_condition IS 'the condition that a partition''s rows meet';

-- Where rows are spread over children by ID, only the child that new IDs go to has to take them.  Under
-- plain inheritance it is looked for among the newest.
CREATE FUNCTION goes_elsewhere(holder holder, held jsonb, ids bigint[]) RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF (SELECT relispartition FROM pg_class WHERE oid = holder.relation) THEN
		RETURN snowflake_private.partitioning_code(holder.relation) IS NULL
		   AND (snowflake_private.verdict(snowflake_private.bound_condition(holder.relation, holder.is_narrow),
					holder.relation, holder.column_name, held, ids)).verdict IS NOT DISTINCT FROM 'refuses';
	END IF;

	RETURN EXISTS (
		WITH sibling_check AS MATERIALIZED (
			SELECT c.conrelid::regclass AS tbl, c.conbin
			FROM pg_inherits own
				 JOIN pg_inherits sibling ON sibling.inhparent = own.inhparent AND sibling.inhrelid <> own.inhrelid
				 JOIN pg_attribute a ON (a.attrelid, a.attname) = (sibling.inhrelid, holder.column_name)
				 JOIN pg_constraint c
					 ON (c.conrelid, c.contype, c.coninhcount, c.conkey) = (a.attrelid, 'c', 0, ARRAY[a.attnum])
			WHERE own.inhrelid = holder.relation
			ORDER BY c.conrelid DESC LIMIT 20)
		SELECT FROM sibling_check, snowflake_private.expression_uses(conbin::text)
		WHERE (snowflake_private.verdict(CASE WHEN user_code IS NULL THEN pg_get_expr(conbin, tbl) END,
										 tbl, holder.column_name, held, ids)).verdict = 'accepts');
END $$;
COMMENT ON FUNCTION goes_elsewhere IS 'whether new IDs belong in another child of this table''s parent';

-- With no IDs to come, or no enforcement, an expression only has to be valid for the wider type.
CREATE FUNCTION condition_findings(holder holder, held jsonb, ids bigint[]) RETURNS SETOF finding
LANGUAGE plpgsql STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	column_label CONSTANT text := format('%s.%I', holder.relation, holder.column_name);
	only_compute CONSTANT regclass[] := '{pg_class,pg_statistic_ext}'::regclass[];
	given record;
	verdict text;
	complaint text;
	cause text;
BEGIN
	FOR given IN SELECT * FROM snowflake_private.conditions(holder.relation, holder.column_number) LOOP
		IF given.part <> 0 AND holder.is_narrow THEN
			cause := 'generated_column';
		ELSIF given.code IS NOT NULL OR ids = '{}' OR NOT given.is_enforced THEN
			CONTINUE WHEN given.catalog = 'pg_policy'::regclass;
			complaint := snowflake_private.trial(format('SELECT %s FROM %s', given.condition, holder.relation),
												 ARRAY[holder.relation], held, '{}'::jsonb);
			CONTINUE WHEN complaint IS NULL AND (ids = '{}' OR NOT given.is_enforced);
			cause := CASE WHEN complaint IS NULL THEN 'calls_code' ELSE 'needs_integer' END;
		ELSE
			SELECT * INTO verdict, complaint
			FROM snowflake_private.verdict(given.condition, holder.relation, holder.column_name, held, ids);

			CONTINUE WHEN verdict = 'accepts' OR verdict = 'depends' AND given.catalog = ANY (only_compute);
			-- One that leaves a serial ID to the other columns too is no worse for a Snowflake ID.
			CONTINUE WHEN verdict = 'depends' AND NOT given.is_alone AND NOT EXISTS (
				SELECT FROM unnest('{1,1000}'::bigint[]) AS serial
				WHERE (snowflake_private.verdict(
					given.condition, holder.relation, holder.column_name, held, ARRAY[serial])).verdict = 'accepts');
			CONTINUE WHEN verdict <> 'mistyped' AND holder.is_inherited AND given.catalog = 'pg_constraint'::regclass
				AND snowflake_private.goes_elsewhere(holder, held, ids);

			-- The planner also folds the arms that a row would not reach.
			cause := CASE
				WHEN verdict = 'mistyped' THEN 'needs_integer'
				WHEN verdict = 'depends' OR given.catalog = 'pg_policy'::regclass THEN 'may_refuse'
				WHEN verdict = 'fails' AND given.condition ~ ' OR |WHEN (?!true )' THEN 'may_refuse'
				ELSE 'refuses' END;
		END IF;

		RETURN NEXT (cause, given.catalog, given.id, given.part, CASE cause
			WHEN 'needs_integer' THEN ARRAY[complaint]
			WHEN 'calls_code' THEN ARRAY[column_label, given.code]
			ELSE ARRAY[column_label] END);
	END LOOP;
END $$;
COMMENT ON FUNCTION condition_findings IS 'the expressions on a column that would refuse these IDs, or might';

-- Most tables have no expression, and need no closer look.
CREATE FUNCTION expression_findings(holders holder[], held jsonb, ids bigint[]) RETURNS SETOF finding
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH has_expression (id) AS (
		SELECT conrelid FROM pg_constraint WHERE contype = 'c'
		UNION SELECT indrelid FROM pg_index WHERE indexprs IS NOT NULL OR indpred IS NOT NULL
		UNION SELECT stxrelid FROM pg_statistic_ext
		UNION SELECT adrelid FROM pg_attrdef
			  WHERE (SELECT attgenerated <> '' FROM pg_attribute WHERE (attrelid, attnum) = (adrelid, adnum))
		UNION SELECT polrelid FROM pg_policy)
	SELECT f.* FROM unnest(holders) h, snowflake_private.condition_findings(h, held, ids) f
	WHERE (h.relation IN (TABLE has_expression)) IS TRUE AND h.relation NOT IN (SELECT snowflake_private.chunks());
END $$;
COMMENT ON FUNCTION expression_findings IS 'the same for all these columns';

CREATE FUNCTION domain_findings(holders holder[], ids bigint[]) RETURNS SETOF finding
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE domain (id, label) AS (
		SELECT column_type::oid, min(format('%s.%I', relation, column_name))
		FROM unnest(holders) WHERE NOT is_narrow GROUP BY column_type
		UNION
		SELECT t.typbasetype, label FROM domain JOIN pg_type t ON (t.oid, t.typtype) = (id, 'd')),
	domain_check AS MATERIALIZED (
		SELECT c.oid AS id, label, pg_get_expr(c.conbin, 0) AS condition,
			   (snowflake_private.expression_uses(c.conbin::text)).user_code AS code
		FROM domain JOIN pg_constraint c ON (c.contypid, c.contype) = (id, 'c'))
	SELECT 'calls_code', 'pg_constraint'::regclass, id, 0, ARRAY[label, code] FROM domain_check WHERE code IS NOT NULL
	UNION ALL
	SELECT CASE verdict WHEN 'depends' THEN 'may_refuse' ELSE 'refuses' END,
		   'pg_constraint'::regclass, id, 0, ARRAY[label]
	FROM domain_check, snowflake_private.verdict(CASE WHEN code IS NULL THEN condition END, 0::regclass, 'value'::name,
												 '{}'::jsonb, ids)
	WHERE verdict <> 'accepts';
END $$;
COMMENT ON FUNCTION domain_findings IS 'the constraints of domains that would refuse these IDs, or might';

-- This is for the root of a tree, whose leaves' constraints cover every level.
CREATE FUNCTION bound_findings(holder holder, held jsonb, ids bigint[], refusal text) RETURNS SETOF finding
LANGUAGE plpgsql STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	column_label CONSTANT text := format('%s.%I', holder.relation, holder.column_name);
	members CONSTANT oid[] := ARRAY(SELECT snowflake_private.table_tree(holder.relation));
	code CONSTANT text := snowflake_private.partitioning_code(holder.relation);
	removal CONSTANT text := snowflake_private.partman_removal(holder.relation, holder.column_name);
	any_leaf text;
	any_range text;
BEGIN
	IF NOT EXISTS (
		SELECT FROM pg_attribute WHERE attrelid = ANY (members) AND attname = holder.column_name
		   AND snowflake_private.partitions_by(attrelid::regclass, attnum))
	THEN
		RETURN;
	ELSIF removal IS NOT NULL THEN
		RETURN NEXT ('partman_table'::text, 'pg_class'::regclass, holder.relation::oid, 0,
					 ARRAY[column_label, removal]);
		RETURN;
	ELSIF code IS NOT NULL THEN
		RETURN NEXT ('calls_code'::text, 'pg_class'::regclass, holder.relation::oid, holder.column_number::integer,
					 ARRAY[column_label, code]);
		RETURN;
	END IF;

	-- A default partition beside ranges of the column takes every ID, and then grows for good.
	WITH overflow AS (
		SELECT member::oid
		FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attname) = (p.partrelid, holder.column_name),
			 snowflake_private.table_tree(nullif(p.partdefid, 0)::regclass) AS member
		WHERE p.partrelid = ANY (members) AND p.partstrat = 'r'
		  AND snowflake_private.partitions_by(a.attrelid::regclass, a.attnum)
		  AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = p.partrelid AND inhrelid <> p.partdefid)),
	leaf AS (
		SELECT coalesce(snowflake_private.bound_condition(oid::regclass, holder.is_narrow), 'true') AS bound,
			   oid IN (TABLE overflow) AS is_overflow
		FROM pg_class WHERE oid = ANY (members) AND relkind <> 'p')
	SELECT string_agg(bound, ' OR '),
		   CASE WHEN bool_or(is_overflow) THEN string_agg(bound, ' OR ') FILTER (WHERE NOT is_overflow) END
	INTO any_leaf, any_range FROM leaf;

	RETURN QUERY
	SELECT CASE WHEN holder.is_narrow AND cause = 'no_partition' THEN 'narrow_bounds' ELSE cause END,
		   'pg_class'::regclass, holder.relation::oid, part, ARRAY[column_label]
	FROM (VALUES (1, refusal, CASE refusal WHEN 'no_partition' THEN 0 ELSE holder.column_number END, any_leaf),
				 (2, 'default_partition', holder.column_number, any_range)) AS place (rank, cause, part, bounds),
		 snowflake_private.verdict(bounds, holder.relation, holder.column_name, held, ids)
	WHERE verdict IN ('refuses', 'fails') ORDER BY rank LIMIT 1;

	-- Where only branches of the tree are split by the column, each may get new rows.
	RETURN QUERY
	WITH split AS MATERIALIZED (
		SELECT attrelid, attnum FROM pg_attribute WHERE attrelid = ANY (members) AND attname = holder.column_name
		   AND NOT FOUND AND snowflake_private.partitions_by(attrelid::regclass, attnum))
	SELECT 'may_lack_partition', 'pg_class'::regclass, attrelid, attnum::integer, ARRAY[column_label]
	FROM split, snowflake_private.verdict((
		SELECT string_agg(snowflake_private.bound_condition(relid, holder.is_narrow), ' OR ')
		FROM pg_partition_tree(attrelid) WHERE isleaf), holder.relation, holder.column_name, held, ids)
	WHERE verdict IN ('refuses', 'fails') AND NOT EXISTS (
		SELECT FROM pg_partition_ancestors(split.attrelid) JOIN split above ON above.attrelid = relid
		WHERE relid <> split.attrelid);
END $$;
COMMENT ON FUNCTION bound_findings IS 'whether a partitioned table lacks a partition for these IDs';

CREATE FUNCTION partition_findings(holders holder[], held jsonb, ids bigint[], refusal text) RETURNS SETOF finding
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT f.* FROM unnest(holders) h, snowflake_private.bound_findings(h, held, ids, refusal) f
	WHERE NOT h.is_inherited
	  AND (h.relation IN (SELECT partrelid FROM pg_partitioned_table)) IS TRUE;
END $$;
COMMENT ON FUNCTION partition_findings IS 'the same for all these columns, with this cause if IDs would be refused';

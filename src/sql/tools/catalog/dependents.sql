-- The views, policies, triggers and other objects that have to make way for a wider column.

-- Widening a column rebuilds its foreign keys, which locks the tables at their other ends.
CREATE FUNCTION rebuilt_constraints(holders holder[]) RETURNS SETOF oid
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT objid FROM pg_depend
	WHERE (classid, refclassid) = ('pg_constraint'::regclass, 'pg_class'::regclass)
	  AND ((refobjid, refobjsubid) IN (
			SELECT relation::oid, column_number::integer FROM unnest(holders) WHERE is_narrow)) IS TRUE;
END $$;
COMMENT ON FUNCTION rebuilt_constraints IS 'the constraints on the columns to widen';

-- A view stands for its own query and columns.  A partition's copy of a trigger goes with the original.
CREATE FUNCTION dependent_at(home regclass, id oid) RETURNS SETOF dependent
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	CASE home
	WHEN 'pg_rewrite'::regclass THEN
		RETURN QUERY
		SELECT CASE r.rulename WHEN '_RETURN' THEN 'pg_class'::regclass ELSE home END,
			   CASE r.rulename WHEN '_RETURN' THEN r.ev_class ELSE id END, r.ev_class::regclass,
			   r.rulename = '_RETURN', 0, true
		FROM pg_rewrite r WHERE r.oid = id;
	WHEN 'pg_trigger'::regclass THEN
		RETURN QUERY
		SELECT home, id, t.tgrelid::regclass, false, 0, true
		FROM pg_trigger t WHERE t.oid = id AND t.tgparentid = 0 AND NOT t.tgisinternal;
	WHEN 'pg_policy'::regclass THEN
		RETURN QUERY SELECT home, id, p.polrelid::regclass, false, 0, true FROM pg_policy p WHERE p.oid = id;
	WHEN 'pg_statistic_ext'::regclass THEN
		RETURN QUERY
		SELECT home, id, c.oid::regclass, false, 0, c.relkind = 'm'
		FROM pg_statistic_ext s JOIN pg_class c ON c.oid = s.stxrelid WHERE s.oid = id;
	WHEN 'pg_attrdef'::regclass THEN
		RETURN QUERY
		SELECT home, id, c.oid::regclass, false, 0, c.relkind = 'v'
		FROM pg_attrdef d JOIN pg_class c ON c.oid = d.adrelid WHERE d.oid = id;
	WHEN 'pg_class'::regclass THEN
		RETURN QUERY
		SELECT home, id, c.oid::regclass, c.oid = id, 0, c.relkind IN ('v', 'm')
		FROM pg_class c WHERE c.oid = coalesce((SELECT i.indrelid FROM pg_index i WHERE i.indexrelid = id), id);
	WHEN 'pg_proc'::regclass THEN
		-- Beside named parameters, PostgreSQL prints one that has no name as "", which it cannot read back.  Nor
		-- can it create a routine whose standard body calls itself.
		RETURN QUERY
		SELECT home, id, NULL::regclass, false, 0, p.prokind IN ('f', 'p')
			   AND ('' = ANY (p.proargnames) AND pg_get_function_sqlbody(id) LIKE '%""%') IS NOT TRUE
			   AND NOT EXISTS (
					SELECT FROM pg_depend WHERE (classid, objid, refclassid, refobjid) = (home, id, home, id)
					   AND snowflake_private.is_dropped((home, id, NULL, false, 0, true)::snowflake_private.dependent))
		FROM pg_proc p WHERE p.oid = id;
	ELSE
		RETURN NEXT (home, id, NULL::regclass, false, 0, false);
	END CASE;
END $$;
COMMENT ON FUNCTION dependent_at IS 'what has to be dropped for this object to go, and whether it can be created again';

-- CREATE OR REPLACE can give a routine a new body, but no new types.  Its defaults count as part of its signature.
CREATE FUNCTION is_dropped(object dependent) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN object.is_relation OR EXISTS (
		SELECT FROM pg_proc p
		WHERE (p.tableoid, p.oid) = (object.catalog, object.id) AND (
			prosqlbody IS NULL OR pg_get_function_arguments(p.oid) LIKE '%::regclass%'
			OR (snowflake_private.expression_uses(proargdefaults::text)).user_code IS NOT NULL
			OR EXISTS (SELECT FROM pg_type given JOIN pg_type t ON t.oid IN (given.oid, given.typelem)
									JOIN pg_class c ON c.oid = t.typrelid AND c.relkind <> 'c'
					   WHERE given.oid = ANY (coalesce(proallargtypes, proargtypes) || prorettype))));
END $$;
COMMENT ON FUNCTION is_dropped IS
	'whether an object is a view or a routine that has to be dropped, with all that uses it';

-- An online swap leaves a filled materialized view as it is, on the old tables, and builds it again afterwards.
CREATE FUNCTION is_kept(object dependent) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN EXISTS (SELECT FROM pg_class WHERE (tableoid, oid, relkind) = (object.catalog, object.id, 'm')
										  AND relispopulated)
		OR EXISTS (SELECT FROM snowflake_private.parkings()
				   WHERE home = (pg_identify_object(object.catalog, object.id, 0)).schema);
END $$;
COMMENT ON FUNCTION is_kept IS 'whether an object is such a view, or is already parked for one';

CREATE FUNCTION users_of(object dependent) RETURNS SETOF dependent
LANGUAGE plpgsql STABLE STRICT ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	row_types CONSTANT oid[] := (
		SELECT ARRAY[t.oid, t.typarray] FROM pg_class c JOIN pg_type t ON t.oid = c.reltype
		WHERE c.oid = object.relation);
BEGIN
	RETURN QUERY
	WITH direct AS (
		SELECT classid, objid FROM pg_depend
		WHERE (refclassid, refobjid) = (object.catalog, object.id) AND deptype <> 'i'
		UNION
		SELECT classid, objid FROM pg_depend
		WHERE refclassid = 'pg_type'::regclass AND refobjid = ANY (row_types) AND deptype <> 'i')
	SELECT dependent.*
	FROM direct, snowflake_private.dependent_at(classid::regclass, objid) AS dependent
	WHERE (dependent.catalog, dependent.id) <> (object.catalog, object.id);
END $$;
COMMENT ON FUNCTION users_of IS 'the objects that go with a view or a routine, or keep it from being dropped';

-- Objects that use each other in a circle reach the greatest depth, and cannot be restored.
CREATE FUNCTION with_dependents(objects dependent[], passes_kept boolean) RETURNS SETOF dependent
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	greatest_depth CONSTANT integer := 200;
BEGIN
	RETURN QUERY
	WITH RECURSIVE in_the_way AS (
		SELECT o AS object FROM unnest(objects) o
		UNION
		SELECT (d.catalog, d.id, d.relation, d.is_relation, (object).depth + 1, d.is_restorable)
			   ::snowflake_private.dependent
		FROM in_the_way, snowflake_private.users_of(object) d
		WHERE (object).is_restorable AND (object).depth < greatest_depth AND snowflake_private.is_dropped(object)
		  AND (passes_kept OR NOT snowflake_private.is_kept(object)))
	SELECT catalog, id, relation, is_relation, max(depth), is_restorable AND max(depth) < greatest_depth
	FROM (SELECT (object).* FROM in_the_way) AS found GROUP BY catalog, id, relation, is_relation, is_restorable;
END $$;
COMMENT ON FUNCTION with_dependents IS 'these objects, and all that has to be dropped before them';

-- PostgreSQL rebuilds a column's constraints by itself, but not what relies on those in turn.
CREATE FUNCTION dependents(holders holder[]) RETURNS SETOF dependent
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH narrow AS (SELECT relation::oid, column_number::integer FROM unnest(holders) WHERE is_narrow),
	direct AS (
		SELECT DISTINCT classid, objid FROM pg_depend
		WHERE classid = ANY ('{pg_rewrite,pg_policy,pg_trigger,pg_proc,pg_publication_rel}'::regclass[])
		  AND (refclassid = 'pg_class'::regclass AND (refobjid, refobjsubid) IN (TABLE narrow)
			   OR (refclassid, deptype) = ('pg_constraint'::regclass, 'n')
				  AND refobjid IN (SELECT snowflake_private.rebuilt_constraints(holders))))
	SELECT * FROM snowflake_private.with_dependents(
		ARRAY(SELECT d FROM direct, snowflake_private.dependent_at(classid::regclass, objid) d), true);
END $$;
COMMENT ON FUNCTION dependents IS 'all that has to be dropped before these columns are widened';

-- The object, and what PostgreSQL creates along with it: a view's row type and rule, a trigger's copies in partitions.
CREATE FUNCTION parts(object dependent) RETURNS TABLE (catalog regclass, id oid)
LANGUAGE plpgsql STABLE STRICT ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE part (classid, objid) AS (
		SELECT object.catalog::oid, object.id
		UNION
		SELECT inner_part.* FROM part p, LATERAL (
			SELECT d.classid, d.objid FROM pg_depend d
			WHERE (d.refclassid, d.refobjid) = (p.classid, p.objid) AND d.deptype IN ('i', 'P') OFFSET 0) AS inner_part)
	SELECT classid::regclass, objid FROM part;
END $$;
COMMENT ON FUNCTION parts IS 'an object, and those that are created with it';

CREATE FUNCTION owner_of(object dependent) RETURNS regrole
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN coalesce((SELECT relowner FROM pg_class WHERE oid = object.relation),
					(SELECT proowner FROM pg_proc WHERE (tableoid, oid) = (object.catalog, object.id)));
END $$;
COMMENT ON FUNCTION owner_of IS 'the role that may drop an object';

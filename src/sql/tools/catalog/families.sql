-- Tables that are swapped together, since a parent and its partitions or heirs must have the same types.

-- Parents come before their children.  A default partition comes last, since each that is attached after it scans it.
CREATE FUNCTION members(tops regclass[]) RETURNS regclass[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		WITH RECURSIVE member (id, defaults, depth) AS (
			SELECT oid, 0, 0 FROM pg_class WHERE oid = ANY (tops)
			UNION
			SELECT child, defaults + (child = fallback IS TRUE)::integer, depth + 1
			FROM member LEFT JOIN pg_partitioned_table ON partrelid = id, LATERAL (
				SELECT inhrelid, partdefid FROM pg_inherits WHERE inhparent = id OFFSET 0) AS below (child, fallback))
		SELECT id::regclass FROM member GROUP BY id ORDER BY max(defaults), max(depth), id);
END $$;
COMMENT ON FUNCTION members IS 'these tables with all their partitions and heirs, in the order in which to copy them';

CREATE FUNCTION layout(members regclass[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT concat_ws(' ', count(*), sum(xmin::text::bigint), sum(inhrelid::bigint)) FROM pg_inherits
		WHERE inhparent = ANY (members) OR inhrelid = ANY (members));
END $$;
COMMENT ON FUNCTION layout IS 'a text that changes when one of these tables gains or loses a parent or a child';

CREATE FUNCTION outer_parents(members regclass[]) RETURNS TABLE (child regclass, parent regclass)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT inhrelid::regclass, inhparent::regclass FROM pg_inherits
	WHERE inhrelid = ANY (members) AND inhparent <> ALL (members);
END $$;
COMMENT ON FUNCTION outer_parents IS 'the other tables that these inherit from';

-- Partitions come and go during a run, so they are looked up anew from these columns, of which none is inherited.
CREATE FUNCTION as_unit(holders holder[], OUT unit unit)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	unit.holders := ARRAY(
		SELECT DISTINCT ON (member, h.column_name) jsonb_populate_record(h, jsonb_build_object(
			'relation', member::oid, 'column_number', attnum, 'is_inherited', member <> h.relation))
		FROM unnest(holders) h, snowflake_private.table_tree(h.relation) AS member
			 JOIN pg_attribute ON attrelid = member
		WHERE attname = h.column_name
		ORDER BY member, h.column_name);
	unit.members := snowflake_private.members(ARRAY(SELECT relation FROM unnest(holders)));
	unit.layout := snowflake_private.layout(unit.members);
END $$;
COMMENT ON FUNCTION as_unit IS 'the tables of these columns, with the partitions and heirs that they have now';

CREATE FUNCTION widened_columns(holders holder[], tbl regclass) RETURNS name[]
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(SELECT column_name FROM unnest(holders) WHERE relation = tbl ORDER BY 1);
END $$;
COMMENT ON FUNCTION widened_columns IS 'those of these columns that are one table''s';

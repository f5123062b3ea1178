-- What keeps a column from being widened, or a key from taking a new default.

-- The stored columns that contain a type, at any depth of arrays, domains and rows.
CREATE FUNCTION stored_uses(given regtype) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	used record;
BEGIN
	-- An index's column has no dependency on its type.
	RETURN QUERY
	SELECT format('%s.%I', indexrelid::regclass, attname) FROM pg_index JOIN pg_attribute ON attrelid = indexrelid
	WHERE indexprs IS NOT NULL AND atttypid = given;

	FOR used IN
		SELECT d.classid, d.objid, d.objsubid FROM pg_depend d
		WHERE (d.refclassid, d.refobjid) = ('pg_type'::regclass, given)
		  AND (d.classid = 'pg_type'::regclass OR d.classid = 'pg_class'::regclass AND d.objsubid > 0)
	LOOP
		IF used.objsubid = 0 THEN
			RETURN QUERY SELECT * FROM snowflake_private.stored_uses(used.objid::regtype);
		ELSIF (SELECT relkind IN ('r', 'p', 'm') FROM pg_class WHERE oid = used.objid) THEN
			RETURN NEXT (pg_identify_object(used.classid, used.objid, used.objsubid)).identity;
		ELSE
			RETURN QUERY
			SELECT use FROM pg_class c, snowflake_private.stored_uses(c.reltype::regtype) AS use
			WHERE c.oid = used.objid AND c.reltype <> 0;
		END IF;
	END LOOP;
END $$;
COMMENT ON FUNCTION stored_uses IS 'the columns on disk that contain values of this type';

CREATE FUNCTION owner_findings(relations regclass[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT 'not_owner', tableoid::regclass, oid, 0, ARRAY[relowner::regrole::text]
	FROM pg_class WHERE oid = ANY (relations) AND NOT pg_has_role(relowner, 'USAGE')
	UNION ALL
	SELECT 'closed_schema', tableoid::regclass, oid, 0, NULL
	FROM pg_class WHERE oid = ANY (relations) AND NOT has_schema_privilege(relnamespace, 'USAGE');
END $$;
COMMENT ON FUNCTION owner_findings IS 'those of these relations that the caller may not alter';

CREATE FUNCTION column_findings(holders holder[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH narrow AS MATERIALIZED (
		SELECT h.*, c.reltype, c.reloftype, c.relkind, c.relnamespace
		FROM unnest(holders) h JOIN pg_class c ON c.oid = h.relation WHERE h.is_narrow),
	-- PostgreSQL keeps an operator class that was named, and otherwise takes the default one for bigint.
	integer_index AS (
		SELECT n.relation, n.column_number, i.indexrelid, o.opcname
		FROM narrow n
			 JOIN pg_index i ON i.indrelid = n.relation
			 JOIN pg_opclass o ON o.oid = i.indclass[array_position(i.indkey::smallint[], n.column_number)]
		WHERE NOT o.opcdefault OR o.opcintype <> 'anyarray'::regtype
		  AND (o.opcmethod, snowflake_private.wide_type(n.column_type)) NOT IN (
				SELECT opcmethod, opcintype::regtype FROM pg_opclass WHERE opcdefault)),
	used_type AS (
		SELECT unnest((SELECT ARRAY[t.oid, t.typelem] FROM pg_type t WHERE t.oid = refobjid))
		FROM pg_depend WHERE (refclassid, deptype) = ('pg_type'::regclass, 'n') AND classid <> 'pg_proc'::regclass
		UNION ALL
		SELECT unnest((SELECT ARRAY[t.oid, t.typelem] FROM pg_type t WHERE t.oid = atttypid))
		FROM pg_index JOIN pg_attribute ON attrelid = indexrelid WHERE indexprs IS NOT NULL),
	obstacle (cause, relation, column_number, details) AS (
		SELECT 'wrong_type', relation, column_number, ARRAY[column_type::text]
		FROM narrow
		WHERE column_type <> ALL (CASE WHEN is_key THEN '{int2,int4}' ELSE '{int2,int4,int2[],int4[]}' END::regtype[])
		  AND NOT is_inherited
		UNION ALL
		SELECT 'several_parents', n.relation, n.column_number, NULL
		FROM narrow n JOIN pg_attribute a ON (a.attrelid, a.attnum) = (n.relation, n.column_number)
		WHERE n.is_inherited AND a.attinhcount > 1
		UNION ALL
		-- PostgreSQL 18 rebuilds the parent's NOT NULL under its name, and then refuses the child's under another.
		SELECT 'own_not_null', n.relation, n.column_number, ARRAY[quote_ident(own.conname), quote_ident(above.conname)]
		FROM narrow n
			 JOIN pg_constraint own
				 ON (own.conrelid, own.contype, own.conkey) = (n.relation, 'n', ARRAY[n.column_number])
			 JOIN pg_inherits i ON i.inhrelid = n.relation
			 JOIN pg_attribute a ON (a.attrelid, a.attname) = (i.inhparent, n.column_name)
			 JOIN pg_constraint above
				 ON (above.conrelid, above.contype, above.conkey) = (a.attrelid, 'n', ARRAY[a.attnum])
		WHERE n.is_inherited AND own.conislocal AND own.coninhcount > 0 AND own.conname <> above.conname
		UNION ALL
		SELECT 'typed_table', relation, column_number, ARRAY[reloftype::regtype::text] FROM narrow WHERE reloftype <> 0
		UNION ALL
		SELECT 'stored_rows', relation, column_number, ARRAY[use]
		FROM narrow, snowflake_private.stored_uses(reltype::regtype) AS use
		WHERE (reltype IN (TABLE used_type)) IS TRUE
		UNION ALL
		SELECT 'partition_key', relation, column_number, NULL
		FROM narrow WHERE relkind = 'p' AND snowflake_private.partitions_by(relation, column_number)
		UNION ALL
		SELECT 'operator_class', relation, column_number, ARRAY[indexrelid::regclass::text, opcname::text]
		FROM integer_index
		UNION ALL
		SELECT 'foreign_table', relation, column_number, NULL FROM narrow WHERE relkind = 'f'
		UNION ALL
		SELECT 'others_temporary', relation, 0, NULL FROM narrow WHERE pg_is_other_temp_schema(relnamespace))
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number, details FROM obstacle
	UNION ALL
	SELECT * FROM snowflake_private.owner_findings(
		ARRAY(SELECT relation FROM unnest(holders) WHERE is_narrow OR takes_default));
END $$;
COMMENT ON FUNCTION column_findings IS 'what would make ALTER COLUMN ... TYPE fail';

CREATE FUNCTION key_findings(holders holder[], reached jsonb, widened jsonb) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH holder AS MATERIALIZED (SELECT * FROM unnest(holders)),
	reference AS MATERIALIZED (
		SELECT h.relation, h.column_number, h.is_key AND h.takes_default AS is_key, a.attrelid, a.attname,
			   a.atttypid, coalesce(reached -> a.attrelid::text ? a.attname, false) AS is_reached
		FROM holder h
			 JOIN pg_constraint c ON (c.conrelid, c.contype, c.conparentid) = (h.relation, 'f', 0)
			 JOIN pg_attribute a
				ON (a.attrelid, a.attnum) = (c.confrelid, c.confkey[array_position(c.conkey, h.column_number)])),
	fed AS (SELECT *, bool_or(is_reached) OVER (PARTITION BY relation, column_number) AS is_fed FROM reference),
	obstacle (cause, relation, column_number, details) AS (
		SELECT 'generated_key', h.relation, h.column_number, NULL::text[]
		FROM holder h JOIN pg_attribute a ON (a.attrelid, a.attnum) = (h.relation, h.column_number)
		WHERE h.is_key AND h.takes_default AND a.attgenerated <> ''
		UNION ALL
		SELECT 'inherited_key', h.relation, h.column_number, ARRAY[i.inhparent::regclass::text]
		FROM holder h JOIN pg_inherits i ON i.inhrelid = h.relation
		WHERE h.is_key AND h.takes_default AND h.is_inherited
		UNION ALL
		SELECT 'referencing_key', relation, column_number, ARRAY[attrelid::regclass::text]
		FROM fed WHERE is_key AND NOT is_reached
		UNION ALL
		SELECT 'second_reference', relation, column_number, ARRAY[format('%s.%I', attrelid::regclass, attname)]
		FROM fed
		WHERE is_fed AND NOT is_key AND NOT is_reached AND snowflake_private.is_narrow(atttypid::regtype, -1)
		  AND (widened -> attrelid::text ? attname) IS NOT TRUE)
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number::integer, details FROM obstacle;
END $$;
COMMENT ON FUNCTION key_findings IS 'what keeps keys from taking Snowflake IDs, or passing them on';

CREATE FUNCTION array_findings(holders holder[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH widened AS (SELECT * FROM unnest(holders) WHERE column_type = ANY ('{int2[],int4[]}'::regtype[]))
	SELECT 'wide_array', 'pg_class'::regclass, relation::oid, column_number::integer, ARRAY[column_type::text]
	FROM widened WHERE NOT is_inherited
	UNION ALL
	SELECT 'array_code', 'pg_proc'::regclass, routine, 0, ARRAY[snowflake_private.first_of(mentioned)]
	FROM snowflake_private.mentions(nullif(ARRAY(SELECT column_name FROM widened), '{}'));
END $$;
COMMENT ON FUNCTION array_findings IS 'the arrays that a widening changes, and the routines that use them';

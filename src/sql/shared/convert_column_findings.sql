-- What keeps a column from being widened, or a key from taking a new default.

-- The stored columns that contain a type, at any depth of arrays, domains and rows.
CREATE OR REPLACE FUNCTION snowflake_internal_stored_uses(given regtype) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
DECLARE
	used record;
BEGIN
	FOR used IN
		SELECT d.classid, d.objid, d.objsubid FROM pg_depend d
		WHERE (d.refclassid, d.refobjid) = ('pg_type'::regclass, given)
		  AND (d.classid = 'pg_type'::regclass OR d.classid = 'pg_class'::regclass AND d.objsubid > 0)
	LOOP
		IF used.objsubid = 0 THEN
			RETURN QUERY SELECT * FROM @extschema@.snowflake_internal_stored_uses(used.objid::regtype);
		ELSIF (SELECT relkind IN ('r', 'p', 'm') FROM pg_class WHERE oid = used.objid) THEN
			RETURN NEXT (pg_identify_object(used.classid, used.objid, used.objsubid)).identity;
		ELSE
			RETURN QUERY
			SELECT use FROM pg_class c, @extschema@.snowflake_internal_stored_uses(c.reltype::regtype) AS use
			WHERE c.oid = used.objid AND c.reltype <> 0;
		END IF;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_stored_uses(regtype) IS
	'internal: the columns on disk that contain values of this type';

CREATE OR REPLACE FUNCTION snowflake_internal_widening_findings(holders snowflake_internal_holder[])
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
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
		WHERE NOT o.opcdefault OR o.opcmethod NOT IN (
			SELECT opcmethod FROM pg_opclass WHERE opcdefault AND opcintype = 'bigint'::regtype)),
	used_type AS (
		SELECT unnest((SELECT ARRAY[t.oid, t.typelem] FROM pg_type t WHERE t.oid = refobjid))
		FROM pg_depend WHERE (refclassid, deptype) = ('pg_type'::regclass, 'n')),
	obstacle (cause, relation, column_number, details) AS (
		SELECT 'wrong_type', relation, column_number, ARRAY[column_type::text]
		FROM narrow WHERE column_type <> ALL ('{int2,int4}'::regtype[]) AND NOT is_inherited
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
		FROM narrow, @extschema@.snowflake_internal_stored_uses(reltype::regtype) AS use
		WHERE (reltype IN (TABLE used_type)) IS TRUE
		UNION ALL
		SELECT 'partition_key', relation, column_number, NULL
		FROM narrow WHERE relkind = 'p' AND @extschema@.snowflake_internal_partitions_by(relation, column_number)
		UNION ALL
		SELECT 'operator_class', relation, column_number, ARRAY[indexrelid::regclass::text, opcname::text]
		FROM integer_index
		UNION ALL
		SELECT 'foreign_table', relation, column_number, NULL FROM narrow WHERE relkind = 'f'
		UNION ALL
		SELECT 'others_temporary', relation, 0, NULL FROM narrow WHERE pg_is_other_temp_schema(relnamespace))
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number, details FROM obstacle;
END $$;
COMMENT ON FUNCTION snowflake_internal_widening_findings(snowflake_internal_holder[]) IS
	'internal: what would make ALTER COLUMN ... TYPE fail';

-- A column's dependency on its own table is how a partition key is recorded.
CREATE OR REPLACE FUNCTION snowflake_internal_partitions_by(tbl regclass, column_number smallint) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN EXISTS (
		SELECT FROM pg_depend
		WHERE (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, tbl, column_number, tbl, 'i'));
END $$;
COMMENT ON FUNCTION snowflake_internal_partitions_by(regclass, smallint) IS
	'internal: whether a table''s partition key uses this column';

CREATE OR REPLACE FUNCTION snowflake_internal_key_findings(holders snowflake_internal_holder[], held jsonb)
RETURNS SETOF snowflake_internal_finding
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH holder AS MATERIALIZED (SELECT * FROM unnest(holders)),
	reference AS MATERIALIZED (
		SELECT h.relation, h.column_number, h.is_key, a.attrelid, a.attname, a.atttypid,
			   coalesce(held -> a.attrelid::text ? a.attname, false) AS is_reached
		FROM holder h
			 JOIN pg_constraint c ON (c.conrelid, c.contype, c.conparentid) = (h.relation, 'f', 0)
			 JOIN pg_attribute a
				ON (a.attrelid, a.attnum) = (c.confrelid, c.confkey[array_position(c.conkey, h.column_number)])),
	fed AS (SELECT *, bool_or(is_reached) OVER (PARTITION BY relation, column_number) AS is_fed FROM reference),
	obstacle (cause, relation, column_number, details) AS (
		SELECT 'generated_key', h.relation, h.column_number, NULL::text[]
		FROM holder h JOIN pg_attribute a ON (a.attrelid, a.attnum) = (h.relation, h.column_number)
		WHERE h.is_key AND a.attgenerated <> ''
		UNION ALL
		SELECT 'inherited_key', h.relation, h.column_number, ARRAY[i.inhparent::regclass::text]
		FROM holder h JOIN pg_inherits i ON i.inhrelid = h.relation
		WHERE h.is_key AND h.is_inherited
		UNION ALL
		SELECT 'referencing_key', relation, column_number, ARRAY[attrelid::regclass::text]
		FROM fed WHERE is_key AND NOT is_reached
		UNION ALL
		SELECT 'second_reference', relation, column_number, ARRAY[format('%s.%I', attrelid::regclass, attname)]
		FROM fed
		WHERE is_fed AND NOT is_key AND NOT is_reached
		  AND @extschema@.snowflake_internal_is_narrow(atttypid::regtype, -1)
		UNION ALL
		SELECT 'identity_in_use', h.relation, h.column_number, ARRAY[pg_describe_object(d.classid, d.objid, 0)]
		FROM holder h,
			 @extschema@.snowflake_internal_owned_sequences(h.relation, h.column_number) s
			 JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, s.sequence, 'n')
		WHERE h.takes_default AND s.is_identity)
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number::integer, details FROM obstacle
	UNION ALL
	SELECT 'not_owner', c.tableoid::regclass, c.oid, 0, ARRAY[c.relowner::regrole::text]
	FROM holder h JOIN pg_class c ON c.oid = h.relation
	WHERE (h.is_narrow OR h.takes_default) AND NOT pg_has_role(c.relowner, 'USAGE');
END $$;
COMMENT ON FUNCTION snowflake_internal_key_findings(snowflake_internal_holder[], jsonb) IS
	'internal: what keeps keys from taking Snowflake IDs, or passing them on';

CREATE OR REPLACE FUNCTION snowflake_internal_owned_sequences(tbl regclass, column_number smallint)
RETURNS TABLE (sequence regclass, is_identity boolean)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
BEGIN
	RETURN QUERY
	SELECT d.objid::regclass, d.deptype = 'i' FROM pg_depend d
	WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, tbl, column_number)
	  AND d.classid = 'pg_class'::regclass AND (SELECT true FROM pg_sequence WHERE seqrelid = d.objid);
END $$;
COMMENT ON FUNCTION snowflake_internal_owned_sequences(regclass, smallint) IS
	'internal: the sequences that belong to a column';

-- The modifier of a string is its length plus 4.  That of a numeric has its precision and scale above and below bit 16.
CREATE OR REPLACE FUNCTION snowflake_internal_is_narrow(given regtype, modifier integer) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	digits CONSTANT integer := 19;
	declared record;
BEGIN
	SELECT t.typname, t.typbasetype, t.typtypmod, t.typelem, t.typcategory INTO declared
	FROM pg_type t WHERE t.oid = given;

	RETURN CASE
		WHEN declared.typbasetype <> 0
			THEN @extschema@.snowflake_internal_is_narrow(declared.typbasetype::regtype, declared.typtypmod)
		WHEN declared.typcategory = 'A'
			THEN @extschema@.snowflake_internal_is_narrow(declared.typelem::regtype, modifier)
		WHEN declared.typname IN ('varchar', 'bpchar') THEN modifier - 4 BETWEEN 0 AND digits - 1
		WHEN declared.typname = 'numeric' THEN modifier > 0 AND (modifier - 4 >> 16) - (modifier - 4 & 1023) < digits
		ELSE declared.typname IN ('int2', 'int4', 'float4', 'float8') END;
END $$;
COMMENT ON FUNCTION snowflake_internal_is_narrow(regtype, integer) IS
	'internal: whether a type, or its element, holds serial IDs but no Snowflake ID';

-- What stands in the way of a conversion, and what to know before it.

-- What would make ALTER TYPE fail on the columns that need widening.
CREATE OR REPLACE FUNCTION snowflake_internal_widening_blockers(tbl regclass, col name) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT format('Column %s.%I cannot be widened: %s', k.relation, k.column_name, obstacle)
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k JOIN pg_class c ON c.oid = k.relation, LATERAL (
		SELECT format('it has type %s. Make it a plain integer column first, or add a new bigint column and convert that.', k.column_type)
		WHERE k.column_type NOT IN ('smallint'::regtype, 'integer'::regtype)
		UNION ALL
		SELECT 'it is inherited from several tables. Leave it one parent with NO INHERIT first.'
		FROM pg_attribute a WHERE (a.attrelid, a.attnum) = (c.oid, k.column_number) AND a.attinhcount > 1
		UNION ALL
		SELECT format('the table is of type %s. Alter that type with CASCADE first.', c.reloftype::regtype) WHERE c.reloftype <> 0
		UNION ALL
		SELECT format('column %s.%I stores whole rows of the table. Drop that column or change its type first.', a.attrelid::regclass, a.attname)
		FROM pg_type t JOIN pg_attribute a ON a.atttypid IN (t.oid, t.typarray) JOIN pg_class s ON s.oid = a.attrelid
		WHERE t.oid = c.reltype AND s.relkind IN ('r', 'p', 'm')
		UNION ALL
		-- A table's dependency on its own column is how a partition key is recorded.
		SELECT 'it is part of the partition key. Create a table with a bigint key, and copy the rows into it.'
		FROM pg_depend d
		WHERE (d.classid, d.objid, d.objsubid) = ('pg_class'::regclass, c.oid, k.column_number) AND d.refobjid = c.oid AND d.deptype = 'i'
		UNION ALL
		SELECT format('%s depends on it. Drop that, convert, and create it again.', dependent)
		FROM pg_depend d
			 LEFT JOIN pg_rewrite r ON (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid) AND r.rulename = '_RETURN'
			 LEFT JOIN pg_attrdef f ON (d.classid, d.objid) = ('pg_attrdef'::regclass, f.oid),
			 LATERAL (SELECT CASE
				WHEN r.oid IS NOT NULL THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
				WHEN f.adnum <> k.column_number THEN 'generated ' || pg_describe_object('pg_class'::regclass, f.adrelid, f.adnum)
				-- Before 15, the generated column itself holds the dependency.
				WHEN d.classid = 'pg_class'::regclass AND d.objsubid > 0 THEN 'generated ' || pg_describe_object(d.classid, d.objid, d.objsubid)
				WHEN d.classid = ANY ('{pg_rewrite,pg_policy,pg_trigger,pg_proc,pg_publication_rel}'::regclass[])
					THEN pg_describe_object(d.classid, d.objid, 0) END AS dependent) AS described
		WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, c.oid, k.column_number) AND dependent IS NOT NULL
	) AS obstacles (obstacle)
	WHERE k.is_narrow;
END $$;
COMMENT ON FUNCTION snowflake_internal_widening_blockers(regclass, name) IS 'internal: what keeps a key from being widened';

-- What else stands in the way.  highest_id is NULL if there are no rows to see.
CREATE OR REPLACE FUNCTION snowflake_internal_key_blockers(tbl regclass, col name, highest_id bigint) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	status record;
BEGIN
	RETURN QUERY
	SELECT DISTINCT format('Table %s belongs to %s. Convert as that role, or as a superuser.', k.relation, c.relowner::regrole)
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k JOIN pg_class c ON c.oid = k.relation
	WHERE (k.is_narrow OR tbl IN (k.relation, pg_partition_root(k.relation))) AND NOT pg_has_role(c.relowner, 'USAGE');

	RETURN QUERY
	SELECT format('Column %s.%I %s', tbl, col, obstacle)
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k, LATERAL (
		SELECT 'is generated. Drop its expression first.' WHERE k.is_generated
		UNION
		SELECT format('is inherited from %s. Convert that table instead.', i.inhparent::regclass)
		FROM pg_inherits i WHERE i.inhrelid = tbl AND k.is_inherited
		UNION
		SELECT format('takes its values from %s. Convert that table instead.', c.confrelid::regclass)
		FROM pg_constraint c, unnest(c.conkey, c.confkey) AS pair (referencing, referenced)
		WHERE c.conrelid = tbl AND c.contype = 'f' AND c.conparentid = 0 AND pair.referencing = k.column_number
		  -- Unless that column in turn gets them from this one.
		  AND (c.confrelid, pair.referenced) NOT IN (
			SELECT h.relation::oid, h.column_number FROM @extschema@.snowflake_internal_key_columns(tbl, col) h)
	) AS obstacles (obstacle)
	WHERE (k.relation, k.column_name) = (tbl, col);

	SELECT * INTO status FROM @extschema@.snowflake_status;
	IF status.problem IS NOT NULL THEN
		RETURN NEXT format('Every insert would fail: %s. Call snowflake_id() to see the remedy.', status.problem);
	ELSIF highest_id >= @extschema@.snowflake_from_timestamp(status.clock + status.clock_behind) THEN
		RETURN NEXT format('The highest existing ID, %s, lies above the next Snowflake ID. Set snowflake.epoch and snowflake.layout '
						   'to the format that made it, or call snowflake_advance(%1$s) if the clock will soon pass it.', highest_id);
	END IF;
END $$;
COMMENT ON FUNCTION snowflake_internal_key_blockers(regclass, name, bigint) IS 'internal: what keeps a key from taking Snowflake IDs';

-- What the plan cannot judge, and the DBA should.
CREATE OR REPLACE FUNCTION snowflake_internal_convert_notes(tbl regclass, col name, highest_id bigint) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF row_security_active(tbl) THEN
		RETURN NEXT 'Row-level security hides rows from you, so no ID was checked against the next Snowflake ID.';
	END IF;
	IF row_security_active(tbl) OR highest_id IS NOT NULL THEN
		RETURN NEXT format('The rows in %s keep their IDs. Serial IDs decode to the epoch, so retention by creation time would delete those rows. '
						   'IDs of another generator decode right only if snowflake.epoch and snowflake.layout are its own.', tbl);
	END IF;

	RETURN QUERY
	SELECT remark
	FROM @extschema@.snowflake_internal_key_columns(tbl, col) k, LATERAL (
		SELECT format('Make sure that %s, %s, accepts IDs of 19 digits.', pg_describe_object(c.tableoid, c.oid, 0), pg_get_constraintdef(c.oid))
		FROM pg_constraint c
		WHERE c.contype = 'c' AND c.coninhcount = 0
		  AND (c.contypid = k.column_type OR c.conrelid = k.relation AND k.column_number = ANY (c.conkey))
		UNION ALL
		SELECT format('Make sure that the expressions of index %s also work on bigint.', i.indexrelid::regclass)
		FROM pg_depend d JOIN pg_index i ON (d.classid, d.objid) = ('pg_class'::regclass, i.indexrelid)
		WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, k.relation, k.column_number)
		  AND k.is_narrow AND NOT k.is_inherited AND i.indexprs IS NOT NULL
	) AS remarks (remark)
	UNION
	-- The three lowest bits mean FOR EACH ROW, BEFORE and INSERT.
	SELECT format('Make sure that %s does not assign the ID itself.', pg_describe_object(t.tableoid, t.oid, 0))
	FROM pg_trigger t WHERE t.tgrelid = tbl AND t.tgtype & 7 = 7;
END $$;
COMMENT ON FUNCTION snowflake_internal_convert_notes(regclass, name, bigint) IS 'internal: what to know before converting a key';

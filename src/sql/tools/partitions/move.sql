-- Moving rows out of a default partition, where they landed because their own partition was missing.

CREATE FUNCTION has_rows(partition regclass, condition text) RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
	result boolean;
BEGIN
	EXECUTE format('SELECT EXISTS (SELECT 1 FROM %s AS kept WHERE %s)', partition, condition) INTO result;
	RAISE SQLSTATE 'SF000';		-- gives back the lock
EXCEPTION
	WHEN SQLSTATE 'SF000' THEN
		RETURN result;
	WHEN insufficient_privilege THEN
		RETURN NULL;
END $$;
COMMENT ON FUNCTION has_rows IS 'whether a partition has such rows, or NULL if the caller cannot see them all';

CREATE FUNCTION id_condition(parent regclass, ids numrange) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT concat_ws(' AND ', format('kept.%I OPERATOR(pg_catalog.>=) ', a.attname) || lower(ids),
						 format('kept.%I OPERATOR(pg_catalog.<) ', a.attname) || upper(ids))
		FROM pg_partitioned_table p JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
		WHERE p.partrelid = parent);
END $$;
COMMENT ON FUNCTION id_condition IS 'the condition that a row, called "kept", has its ID in this range';

-- A move is a DELETE and an INSERT, which nothing else may notice.  Triggers can be switched off; these cannot.
CREATE FUNCTION move_obstacle(fallback regclass, condition text) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	members CONSTANT oid[] := ARRAY(SELECT snowflake_private.table_tree(fallback));
	ancestors CONSTANT oid[] := ARRAY(SELECT relid FROM pg_partition_ancestors(fallback));
BEGIN
	RETURN (
		WITH reference AS MATERIALIZED (
			SELECT c.conrelid::regclass AS source, c.confrelid::regclass AS target, (
				SELECT string_agg(format('kept.%I OPERATOR(%s.%s) other.%I',
										 k.attname, o.oprnamespace::regnamespace, o.oprname, f.attname), ' AND ')
				FROM unnest(c.conkey, c.confkey, c.conpfeqop) AS pair (referencing, referenced, equality)
					 JOIN pg_operator o ON o.oid = equality
					 JOIN pg_attribute f ON (f.attrelid, f.attnum) = (c.conrelid, referencing)
					 JOIN pg_attribute k ON (k.attrelid, k.attnum) = (c.confrelid, referenced)) AS link
			FROM pg_constraint c WHERE c.contype = 'f' AND c.confrelid = ANY (members))
		SELECT format('Rows of %s may reference them.', source) FROM reference
		WHERE snowflake_private.has_rows(target,
				format('%s AND EXISTS (SELECT 1 FROM %s AS other WHERE %s)', condition, source, link)) IS NOT FALSE
		UNION ALL
		SELECT format('Publication %I would tell its subscribers to delete them.', p.pubname)
		FROM pg_publication p, pg_get_publication_tables(p.pubname::text) t WHERE t.relid = ANY (members || ancestors)
		UNION ALL
		SELECT format('Table %s has a rule.', ev_class::regclass) FROM pg_rewrite WHERE ev_class = fallback
		UNION ALL
		SELECT format('Table %s is foreign.', ftrelid::regclass) FROM pg_foreign_table WHERE ftrelid = ANY (members)
		LIMIT 1);
END $$;
COMMENT ON FUNCTION move_obstacle IS 'why these rows of a default partition cannot move';

-- The new table is not attached yet, so it has no triggers.  Bit 3 of a trigger's type means DELETE.  An online
-- widening has to see the rows go.
CREATE FUNCTION move_ddl(fallback regclass, child text, condition text) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	columns CONSTANT text := (
		SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
		WHERE attrelid = fallback AND attnum > 0 AND NOT attisdropped AND attgenerated = '');
	switch CONSTANT text := 'ALTER TABLE ONLY %s %s TRIGGER %I';
	switch_off text[];
	switch_on text[];
BEGIN
	SELECT array_agg(format(switch, member, 'DISABLE', t.tgname)),
		   array_agg(format(switch, member, snowflake_private.firing_clause(t.tgenabled), t.tgname))
	INTO switch_off, switch_on
	FROM snowflake_private.table_tree(fallback) AS member JOIN pg_trigger t ON t.tgrelid = member
	WHERE t.tgtype & 8 <> 0 AND t.tgenabled <> 'D' AND NOT snowflake_private.is_work_name(t.tgname)
	  AND NOT EXISTS (SELECT FROM pg_constraint c WHERE (c.oid, c.contype) = (t.tgconstraint, 'f'));

	RETURN switch_off
		|| format('WITH moved AS (DELETE FROM %s AS kept WHERE %s RETURNING %s) INSERT INTO %s (%3$s) TABLE moved',
				  fallback, condition, columns, child)
		|| switch_on;
END $$;
COMMENT ON FUNCTION move_ddl IS 'the statements that move rows from a default partition to a new table';

-- An older snapshot would look for a moved row in its new partition, and not see it there.  Others may be taken while
-- this waits, so it goes on until all that were open a second ago have ended.
CREATE FUNCTION outlast_snapshots(deadline timestamptz) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	began_at timestamptz;
	older text[];
BEGIN
	PERFORM snowflake_private.mark_as_waiting();
	LOOP
		began_at := clock_timestamp();
		older := snowflake_private.open_snapshots(NULL::text[]);
		WHILE older <> '{}' AND clock_timestamp() < deadline LOOP
			PERFORM pg_sleep_for(interval '10ms');
			older := snowflake_private.open_snapshots(older);
		END LOOP;
		EXIT WHEN older <> '{}' OR clock_timestamp() - began_at < interval '1s';
	END LOOP;
	RAISE SQLSTATE 'SF000';		-- gives back the mark
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN older = '{}';
END $$;
COMMENT ON FUNCTION outlast_snapshots IS 'wait for the snapshots that are open, and say whether they ended in time';

-- Attaching a partition checks its rows against these tables, and a policy would make valid rows look like orphans.
CREATE FUNCTION forced_targets(parent regclass) RETURNS regclass[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		SELECT confrelid::regclass FROM pg_constraint
		WHERE (contype, conrelid) = ('f', parent) AND row_security_active(confrelid)
		  AND snowflake_private.may_alter(confrelid::regclass));
END $$;
COMMENT ON FUNCTION forced_targets IS 'the referenced tables whose forced row-level security a move has to lift';

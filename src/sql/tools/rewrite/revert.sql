-- The sequences that feed keys again, and where they go on.

-- Release 1.1 took the sequence from its column, so one that nobody owns is known by its name.  It is of no use if it
-- counts down, or if another column draws on it that is narrow or would jump with it.
CREATE FUNCTION kept_sequence(tbl regclass, col name, serial_limit bigint, newest_id bigint) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH candidate (id, rank) AS (
			SELECT unnest(snowflake_private.sequences(tbl, attnum)), 1
			FROM pg_attribute WHERE (attrelid, attname) = (tbl, col)
			UNION ALL
			SELECT s.oid, 2
			FROM pg_class t JOIN pg_class s ON (s.relnamespace, s.relowner) = (t.relnamespace, t.relowner)
			WHERE t.oid = tbl AND s.relname = format('%s_%s_seq', t.relname, col)::name
			  AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (s.tableoid, s.oid) AND deptype <> 'n'))
		SELECT id FROM candidate JOIN pg_sequence ON seqrelid = id
		WHERE seqincrement > 0 AND NOT EXISTS (
			SELECT FROM snowflake_private.drawing_columns(id)
			WHERE snowflake_private.is_narrow(column_type, -1)
			   OR snowflake_private.restart_clause(
					id, snowflake_private.highest_given(tbl, col, id, serial_limit, newest_id)) IS NOT NULL)
		ORDER BY rank, id LIMIT 1);
END $$;
COMMENT ON FUNCTION kept_sequence IS 'the sequence that fed a key before its conversion, if it can go on';

-- It keeps its step and its place in the step, as shards that count in turns need it to.  Some applications take the
-- values below the one that they draw, so it goes on a whole step above the highest ID.
CREATE FUNCTION restart_clause(sequence regclass, highest bigint) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	step CONSTANT numeric := (SELECT seqincrement FROM pg_sequence WHERE seqrelid = sequence);
	next_value CONSTANT numeric := snowflake_private.next_value(sequence);
BEGIN
	RETURN CASE WHEN next_value < highest + step
				THEN ' RESTART WITH ' || next_value + step * div(highest - next_value + 2 * step - 1, step) END;
END $$;
COMMENT ON FUNCTION restart_clause IS 'what moves a sequence above an ID, or NULL if it is there';

-- Whoever may insert, through a view or a rule too, needed no right on a sequence so far.
CREATE FUNCTION sequence_grant(tbl regclass, sequence text) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE writable (id) AS (
		SELECT member::oid FROM snowflake_private.table_tree(tbl) AS member
		UNION
		SELECT r.ev_class
		FROM writable JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_class'::regclass, id)
			 JOIN pg_rewrite r ON (r.tableoid, r.oid) = (d.classid, d.objid)),
	list (acl) AS (
		SELECT relacl FROM pg_class WHERE oid IN (TABLE writable)
		UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid IN (TABLE writable))
	SELECT format('GRANT USAGE ON SEQUENCE %s TO %s;', sequence,
				  string_agg(DISTINCT snowflake_private.role_name(e.grantee), ', '))
	FROM list, aclexplode(nullif(acl, '{}')) e
	WHERE e.privilege_type = 'INSERT' AND e.grantee <> (SELECT relowner FROM pg_class WHERE oid = tbl)
	  AND has_sequence_privilege(e.grantee, to_regclass(sequence), 'USAGE, UPDATE') IS NOT TRUE
	HAVING count(*) > 0;
END $$;
COMMENT ON FUNCTION sequence_grant IS 'the statement that lets those who insert into a table use its sequence';

-- No key may come again, not even a deleted row's.  A sequence that gave serial IDs, and is past every row, can just go
-- on.  For any other key it is not known what was given, so it goes on above every Snowflake ID so far.
CREATE FUNCTION highest_given(tbl regclass, col name, sequence regclass, serial_limit bigint, newest_id bigint)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	highest CONSTANT bigint := (snowflake_private.id_span(tbl, col)).highest;
	next_value CONSTANT numeric := snowflake_private.next_value(sequence);
BEGIN
	RETURN CASE WHEN next_value <= serial_limit AND (next_value > highest OR highest IS NULL)
				THEN highest ELSE greatest(highest, newest_id) END;
END $$;
COMMENT ON FUNCTION highest_given IS 'the ID above which a key has to go on, with this sequence or with a new one';

-- An identity takes only a plain bigint that is NOT NULL, and does not reach every kind of child.  Other keys get a
-- sequence of their own.
CREATE FUNCTION reversals(keys holder[], OUT reversals reversal[])
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	serial_limit CONSTANT bigint := snowflake_private.serial_limit();
	newest_id CONSTANT bigint := snowflake_private.newest_id();
	key record;
	chosen text;
	stem text;
	number integer;
BEGIN
	FOR key IN
		SELECT relation, column_name, c.relname, c.relnamespace::regnamespace AS home,
			   snowflake_private.kept_sequence(relation, column_name, serial_limit, newest_id) AS kept,
			   a.attnotnull AND a.atttypid = 'bigint'::regtype AND c.relkind = 'r'
			   AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid OR inhparent = c.oid) AS takes_identity
		FROM unnest(keys) JOIN pg_class c ON c.oid = relation
			 JOIN pg_attribute a ON (a.attrelid, a.attnum) = (relation, column_number)
		ORDER BY relation, column_name
	LOOP
		chosen := key.kept::text;
		stem := key.relname || '_' || key.column_name;
		number := 0;
		WHILE octet_length(stem) > 55 LOOP
			stem := left(stem, -1);
		END LOOP;
		WHILE key.kept IS NULL AND NOT key.takes_identity LOOP
			chosen := format('%s.%I', key.home, concat(stem, '_seq', nullif(number, 0)));
			EXIT WHEN to_regclass(chosen) IS NULL
				  AND NOT EXISTS (SELECT FROM unnest(reversals) WHERE sequence = chosen);
			number := number + 1;
		END LOOP;
		reversals := reversals || (key.relation, key.column_name, key.kept, chosen,
			ARRAY(SELECT snowflake_private.sequence_grant(key.relation, chosen)))::snowflake_private.reversal;
	END LOOP;
END $$;
COMMENT ON FUNCTION reversals IS 'the sequence that each of these keys goes back to';

-- The tables are locked.  A sequence that others draw on was kept only since it did not have to jump.
CREATE FUNCTION revert_statements(reversals reversal[]) RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	serial_limit CONSTANT bigint := snowflake_private.serial_limit();
	newest_id CONSTANT bigint := snowflake_private.newest_id();
	key snowflake_private.reversal;
	alter_column text;
	highest bigint;
	restart text;
BEGIN
	FOREACH key IN ARRAY reversals LOOP
		alter_column := format('ALTER TABLE %s ALTER COLUMN %I', key.relation, key.column_name);
		highest := snowflake_private.highest_given(key.relation, key.column_name, key.kept, serial_limit, newest_id);
		restart := snowflake_private.restart_clause(key.kept, highest);
		IF restart IS NOT NULL AND EXISTS (SELECT FROM snowflake_private.drawing_columns(key.kept)) THEN
			RAISE lock_not_available;
		ELSIF key.kept IS NOT NULL THEN
			RETURN NEXT format('ALTER SEQUENCE %s AS bigint NO MAXVALUE%s OWNED BY %s.%I;',
							   key.kept, restart, key.relation, key.column_name);
		ELSIF key.sequence IS NOT NULL THEN
			RETURN NEXT format('CREATE SEQUENCE %s START WITH %s;', key.sequence, greatest(highest, 0)::numeric + 1);
			RETURN NEXT format('ALTER SEQUENCE %s OWNER TO %s;', key.sequence,
							   (SELECT relowner::regrole FROM pg_class WHERE oid = key.relation));
			RETURN NEXT format('ALTER SEQUENCE %s OWNED BY %s.%I;', key.sequence, key.relation, key.column_name);
		ELSE
			RETURN NEXT alter_column || ' DROP DEFAULT;';
			RETURN NEXT format('%s ADD GENERATED BY DEFAULT AS IDENTITY (START WITH %s);',
							   alter_column, greatest(highest, 0)::numeric + 1);
			CONTINUE;
		END IF;
		RETURN QUERY
		SELECT unnest(key.grants || format('%s SET DEFAULT pg_catalog.nextval(%L);', alter_column, key.sequence));
	END LOOP;
END $$;
COMMENT ON FUNCTION revert_statements IS 'the statements that revert these keys, above their highest IDs';

CREATE FUNCTION warn_of_leftovers(named regclass[]) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	leftovers CONSTANT text := (
		SELECT snowflake_private.first_of(array_agg(pg_describe_object(classid, objid, 0))) FROM pg_depend
		WHERE refclassid = 'pg_proc'::regclass AND refobjid = ANY (snowflake_private.generators())
		  AND classid IN ('pg_attrdef'::regclass, 'pg_type'::regclass)
		  AND (named IS NULL
			   OR (classid, objid) IN (SELECT tableoid, oid FROM pg_attrdef WHERE adrelid = ANY (named))));
BEGIN
	IF leftovers IS NOT NULL THEN
		RAISE WARNING 'Snowflake IDs are still issued by %', leftovers USING
			DETAIL = 'Only a table''s bigint or numeric column is reverted, if its default is the generator alone.',
			HINT = 'Change such defaults yourself, and name any table that has "@snowflake ignore" in its comment.';
	END IF;
END $$;
COMMENT ON FUNCTION warn_of_leftovers IS 'say which defaults of these tables, or of the database, are not reverted';

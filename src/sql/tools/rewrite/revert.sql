-- The sequence that feeds one key again, and where it goes on.

-- Release 1.1 took the sequence from its column, so one that nobody owns is known by its name.  It is of no use if it
-- counts down, or if another column draws on it that is narrow or would jump with it.
CREATE FUNCTION kept_sequence(tbl regclass, col name) RETURNS regclass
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
			   OR snowflake_private.restart_clause(id, snowflake_private.highest_given(tbl, col, id)) IS NOT NULL)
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
CREATE FUNCTION highest_given(tbl regclass, col name, sequence regclass) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	highest CONSTANT bigint := (snowflake_private.id_span(tbl, col)).highest;
	issued CONSTANT bigint := least(snowflake_private.coming_id(interval '1us') - 1,
									@extschema@.snowflake_internal_max_id('infinity'::timestamptz, true));
	next_value CONSTANT numeric := snowflake_private.next_value(sequence);
BEGIN
	RETURN CASE WHEN next_value <= snowflake_private.serial_limit() AND (next_value > highest OR highest IS NULL)
				THEN highest ELSE greatest(highest, issued) END;
END $$;
COMMENT ON FUNCTION highest_given IS 'the ID above which a key has to go on, with this sequence or with a new one';

-- An identity takes only a plain bigint that is NOT NULL, and does not reach every kind of child.  Other keys get a
-- sequence of their own.
CREATE FUNCTION revert_statements(tbl regclass, col name, taken text[], OUT statements text[], OUT sequence text)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	alter_column CONSTANT text := format('ALTER TABLE %s ALTER COLUMN %I', tbl, col);
	kept CONSTANT regclass := snowflake_private.kept_sequence(tbl, col);
	highest CONSTANT bigint := snowflake_private.highest_given(tbl, col, kept);
	start CONSTANT numeric := greatest(highest, 0)::numeric + 1;
	key record;
	stem text;
	number integer := 0;
BEGIN
	SELECT c.relname, c.relnamespace::regnamespace AS home, c.relowner::regrole AS owner,
		   a.attnotnull AND a.atttypid = 'bigint'::regtype AND c.relkind = 'r'
		   AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = tbl OR inhparent = tbl) AS takes_identity
	INTO key FROM pg_class c JOIN pg_attribute a ON (a.attrelid, a.attname) = (c.oid, col) WHERE c.oid = tbl;

	IF kept IS NOT NULL THEN
		sequence := kept::text;
		statements := ARRAY[format('ALTER SEQUENCE %s AS bigint NO MAXVALUE%s OWNED BY %s.%I;',
								   kept, snowflake_private.restart_clause(kept, highest), tbl, col)];
	ELSIF key.takes_identity THEN
		statements := ARRAY[alter_column || ' DROP DEFAULT;',
							format('%s ADD GENERATED BY DEFAULT AS IDENTITY (START WITH %s);', alter_column, start)];
		RETURN;
	ELSE
		stem := key.relname || '_' || col;
		WHILE octet_length(stem) > 55 LOOP
			stem := left(stem, -1);
		END LOOP;
		LOOP
			sequence := format('%s.%I', key.home, concat(stem, '_seq', nullif(number, 0)));
			EXIT WHEN to_regclass(sequence) IS NULL AND sequence <> ALL (taken);
			number := number + 1;
		END LOOP;
		statements := ARRAY[format('CREATE SEQUENCE %s START WITH %s;', sequence, start),
							format('ALTER SEQUENCE %s OWNER TO %s;', sequence, key.owner),
							format('ALTER SEQUENCE %s OWNED BY %s.%I;', sequence, tbl, col)];
	END IF;
	statements := statements || ARRAY(SELECT snowflake_private.sequence_grant(tbl, sequence))
				  || format('%s SET DEFAULT pg_catalog.nextval(%L);', alter_column, sequence);
END $$;
COMMENT ON FUNCTION revert_statements IS 'the statements that revert one key, and the name of its sequence';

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

CREATE FUNCTION revert_lines(keys holder[]) RETURNS plan_line[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	lines snowflake_private.plan_line[];
	taken text[] := '{}'::text[];
	key snowflake_private.holder;
	own record;
BEGIN
	FOREACH key IN ARRAY keys LOOP
		own := snowflake_private.revert_statements(key.relation, key.column_name, taken);
		taken := taken || array_remove(ARRAY[own.sequence], NULL);
		lines := lines || ARRAY(
			SELECT ('statement', key.relation::text, statement, NULL, NULL)::snowflake_private.plan_line
			FROM unnest(own.statements) AS statement);
	END LOOP;
	RETURN ARRAY(SELECT snowflake_private.lock_statement(ARRAY(SELECT relation::oid FROM unnest(keys)),
		snowflake_private.sequence_locks(ARRAY(SELECT to_regclass(unnest(taken)))))) || lines;
END $$;
COMMENT ON FUNCTION revert_lines IS 'the statements that revert these keys';

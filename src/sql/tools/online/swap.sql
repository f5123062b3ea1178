-- Putting a copy in its table's place.

-- An identity's sequence cannot change tables, so a new one is made.  ALTER COLUMN ... TYPE would alter it to bigint
-- just so.
CREATE FUNCTION identity_creation(tbl regclass, col name, sequence regclass, widened name[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT unnest(ARRAY[
		format('ALTER TABLE %s ALTER COLUMN %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s);', tbl, a.attname,
			   CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, sequence),
		CASE WHEN c.relpersistence <> t.relpersistence AND current_setting('server_version_num')::integer >= 150000
			 THEN format('ALTER SEQUENCE %s SET %sLOGGED;', sequence, CASE c.relpersistence WHEN 'u' THEN 'UN' END) END,
		format('ALTER SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s RESTART CACHE %s %sCYCLE;',
			   sequence, seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart, seqcache,
			   CASE WHEN NOT seqcycle THEN 'NO ' END),
		CASE WHEN a.attname = ANY (widened) THEN format('ALTER SEQUENCE %s AS bigint;', sequence) END])
	FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid
		 JOIN pg_attribute a ON (a.attrelid, a.attname) = (tbl, col)
		 JOIN pg_class t ON t.oid = tbl
	WHERE seqrelid = sequence;
END $$;
COMMENT ON FUNCTION identity_creation IS 'the statements that give a copy an identity of its table';

-- Nothing here reads a row.  All that CASCADE finds to drop is the foreign keys.  They come back in their old order,
-- which is that of their triggers, and are enforced at once, though not yet validated.  A key's sequence is widened
-- when all its tables are.
CREATE FUNCTION exchange(tbl regclass, home name, holders holder[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copy CONSTANT text := format('%1$s.%1$s', home);
	stored CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
	own CONSTANT snowflake_private.dependent[] := ARRAY(SELECT b FROM snowflake_private.belongings(tbl) b);
	widened CONSTANT name[] := ARRAY(SELECT column_name FROM unnest(holders));
BEGIN
	RETURN QUERY
	WITH part AS MATERIALIZED (
		SELECT o AS object, o.*, k.conname, k.contype, k.convalidated
		FROM unnest(own) o LEFT JOIN pg_constraint k ON (k.tableoid, k.oid) = (o.catalog, o.id)
			 LEFT JOIN snowflake_private.unvalidated_keys() u ON u.id = k.oid
		ORDER BY coalesce(u.age, o.id::bigint)),
	owned AS MATERIALIZED (SELECT * FROM snowflake_private.owned_sequences(tbl))
	SELECT unnest(
		ARRAY(SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', sequence) FROM owned WHERE NOT is_identity)
		|| ARRAY[
			format('DROP TABLE %s CASCADE;', tbl),
			format('ALTER TABLE %s DROP COLUMN %s, %s ROW LEVEL SECURITY;', copy, home,
				   CASE WHEN stored.relrowsecurity THEN 'ENABLE' ELSE 'DISABLE' END),
			(SELECT 'ALTER TABLE ' || copy || ' RESET (' || string_agg(prefix || quote_ident(option_name), ', ') || ');'
			 FROM pg_class c JOIN pg_class o ON o.oid IN (c.oid, c.reltoastrelid), pg_options_to_table(o.reloptions),
				  concat(CASE o.relkind WHEN 't' THEN 'toast.' END) AS prefix
			 WHERE c.oid = snowflake_private.work_relation(home, ''::text)),
			'ALTER TABLE ' || copy || ' SET (' || snowflake_private.relation_options(tbl) || ');',
			format('ALTER TABLE %s SET SCHEMA %s; ALTER TABLE %2$s.%s RENAME TO %I;',
				   copy, stored.relnamespace::regnamespace, home, stored.relname),
			format('ALTER TABLE %s REPLICA IDENTITY %s;', tbl, CASE stored.relreplident
				WHEN 'f' THEN 'FULL' WHEN 'd' THEN 'DEFAULT' ELSE coalesce((
					SELECT 'USING INDEX ' || quote_ident(relname) FROM pg_index JOIN pg_class c ON c.oid = indexrelid
					WHERE indrelid = tbl AND indisreplident), 'NOTHING') END)]
		|| ARRAY(SELECT format('ALTER SEQUENCE %s OWNED BY %s.%I;', sequence, tbl, column_name)
				 FROM owned WHERE NOT is_identity)
		|| ARRAY(SELECT snowflake_private.identity_creation(tbl, column_name, sequence, widened)
				 FROM owned WHERE is_identity)
		|| ARRAY(SELECT statement FROM snowflake_private.table_lines('{}'::snowflake_private.holder[], ARRAY(
			SELECT snowflake_private.narrow_sequences(ARRAY(SELECT h FROM unnest(holders) h WHERE NOT is_key)))))
		|| ARRAY(SELECT CASE WHEN contype = 'f' AND convalidated
							 THEN left(snowflake_private.definition(object), -1) || ' NOT VALID;'
							 ELSE snowflake_private.definition(object) END
				 FROM part WHERE catalog <> 'pg_class'::regclass AND (contype <> 'f' AND convalidated) IS NOT TRUE)
		|| ARRAY(SELECT snowflake_private.attributes(object) FROM part)
		|| ARRAY(SELECT format('COMMENT ON CONSTRAINT %I ON %s IS %L;', conname, relation,
							   concat(format(snowflake_private.validation_mark(), id),
									  obj_description(id, 'pg_constraint')))
				 FROM part WHERE contype = 'f' AND convalidated));
END $$;
COMMENT ON FUNCTION exchange IS 'the statements that put a copy in the place of a table on which nothing else depends';

-- A foreign key's text names the table at its other end, and that table's columns.
CREATE FUNCTION swap_version(tbl regclass, objects oid[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN concat(snowflake_private.catalog_versions(objects), ARRAY(
		SELECT concat(xmin, conrelid::regclass, pg_get_constraintdef(oid)) FROM pg_constraint
		WHERE contype = 'f' AND oid = ANY (ARRAY(
			SELECT objid FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, tbl)))
		ORDER BY oid));
END $$;
COMMENT ON FUNCTION swap_version IS 'a text that changes when the statements of a table''s swap would';

-- The copy is locked too, which ends its autovacuum.
CREATE FUNCTION plan_swap(tbl regclass, home name, holders holder[], OUT plan swap_plan)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	own CONSTANT snowflake_private.dependent[] := ARRAY(SELECT snowflake_private.belongings(tbl));
	dependents CONSTANT snowflake_private.dependent[] := ARRAY(SELECT snowflake_private.table_dependents(tbl));
	sequences CONSTANT regclass[] := ARRAY(SELECT sequence FROM snowflake_private.owned_sequences(tbl));
	routines CONSTANT oid[] := ARRAY(SELECT snowflake_private.stale_routines(holders, dependents));
BEGIN
	plan.objects := routines || (tbl || sequences || ARRAY(SELECT relation FROM unnest(dependents)))::oid[];
	plan.version := snowflake_private.swap_version(tbl, plan.objects);
	plan.dropped := ARRAY(SELECT relation FROM unnest(own || dependents) WHERE is_relation);

	plan.locks := snowflake_private.change_locks(ARRAY[tbl], dependents,
		ARRAY(SELECT id FROM unnest(own) WHERE catalog = 'pg_constraint'::regclass),
		sequences || snowflake_private.work_relation(home, ''::text));
	plan.widened := ARRAY(SELECT column_name FROM unnest(holders));
	plan.description := snowflake_private.describe_table(tbl, plan.widened);
	plan.statements := ARRAY(
		SELECT statement FROM snowflake_private.statement_lines(
			'{}'::snowflake_private.holder[], dependents, routines,
			ARRAY(SELECT (NULL, NULL, s, NULL, NULL)::snowflake_private.plan_line
				  FROM snowflake_private.exchange(tbl, home, holders) AS s)));
END $$;
COMMENT ON FUNCTION plan_swap IS 'what a table''s swap has to lock and run';

-- The locks are held.  The comparison is the last line of defence: an error undoes the swap, and keeps the work.
CREATE FUNCTION swap(tbl regclass, run run, plan swap_plan, had_serializable_readers boolean) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copy CONSTANT regclass := snowflake_private.work_relation(run.home, ''::text);
	statements text[] := plan.statements;
	identity regclass;
	setting text;
	differences text;
BEGIN
	FOR identity IN SELECT sequence FROM snowflake_private.owned_sequences(tbl) WHERE is_identity LOOP
		EXECUTE format('SELECT format($1, $2, last_value, is_called) FROM %s', identity)
		INTO setting USING 'SELECT pg_catalog.setval(%L, %L, %L);'::text, identity;
		statements := statements || setting;
	END LOOP;
	PERFORM snowflake_private.perform(run, statements);
	PERFORM snowflake_private.perform(run, ARRAY[coalesce(
		format('DROP TABLE %1$s.%1$s_log, %1$s.%1$s_pending, %1$s.%1$s_job; '
			   'DROP FUNCTION IF EXISTS %1$s.%1$s_mirror;', run.home)
		|| snowflake_private.guard_creation(copy, run.home, had_serializable_readers),
		format('DROP SCHEMA %s CASCADE;', run.home))]);

	differences := snowflake_private.differences(
		plan.description, snowflake_private.describe_table(copy, plan.widened));
	IF differences IS NOT NULL THEN
		RAISE 'cannot widen table % online, since its copy would differ from it', copy USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = left(differences, 4000),
			HINT = 'The table is as it was. Remove what differs and call again, or pass online => false.';
	END IF;
	RETURN copy;
END $$;
COMMENT ON FUNCTION swap IS 'replace a table with its copy, and return that';

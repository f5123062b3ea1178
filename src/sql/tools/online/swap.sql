-- Putting a copy in its table's place.

-- An identity's sequence cannot change tables, so a new one goes on where it stands.  ALTER COLUMN ... TYPE would
-- alter it to bigint just so.
CREATE FUNCTION identity_creation(tbl regclass, col name, sequence regclass, widened name[]) RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	last_value bigint;
	is_called boolean;
BEGIN
	EXECUTE format('SELECT last_value, is_called FROM %s', sequence) INTO last_value, is_called;
	RETURN QUERY
	SELECT unnest(ARRAY[
		format('ALTER TABLE %s ALTER COLUMN %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s);', tbl, a.attname,
			   CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, sequence),
		CASE WHEN c.relpersistence <> t.relpersistence AND current_setting('server_version_num')::integer >= 150000
			 THEN format('ALTER SEQUENCE %s SET %sLOGGED;', sequence, CASE c.relpersistence WHEN 'u' THEN 'UN' END) END,
		format('ALTER SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s RESTART CACHE %s %sCYCLE;',
			   sequence, seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart, seqcache,
			   CASE WHEN NOT seqcycle THEN 'NO ' END),
		CASE WHEN a.attname = ANY (widened) THEN format('ALTER SEQUENCE %s AS bigint;', sequence) END,
		format('SELECT pg_catalog.setval(%L, %L, %L);', sequence, last_value, is_called)])
	FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid
		 JOIN pg_attribute a ON (a.attrelid, a.attname) = (tbl, col)
		 JOIN pg_class t ON t.oid = tbl
	WHERE seqrelid = sequence;
END $$;
COMMENT ON FUNCTION identity_creation IS 'the statements that give a copy an identity of its table';

-- Nothing here reads a row but the replay.  Foreign keys come back in their old order, which is that of their
-- triggers, and are enforced at once, though not yet validated.  A key's sequence is widened when all its tables are.
CREATE FUNCTION exchange(tbl regclass, home name, holders holder[]) RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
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
		ARRAY(SELECT format('ALTER TABLE %s DROP CONSTRAINT %I;', relation, conname) FROM part WHERE contype = 'f')
		|| ARRAY(SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', sequence) FROM owned WHERE NOT is_identity)
		|| ARRAY[
			format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE; %s DROP TABLE %1$s;',
				   tbl, snowflake_private.replay(tbl, home)),
			format('ALTER TABLE %s DROP COLUMN %s, RESET (autovacuum_enabled), %s ROW LEVEL SECURITY;', copy, home,
				   CASE WHEN stored.relrowsecurity THEN 'ENABLE' ELSE 'DISABLE' END),
			(SELECT 'ALTER TABLE ' || copy || ' RESET (' || string_agg(prefix || quote_ident(option_name), ', ') || ');'
			 FROM pg_class c JOIN pg_class o ON o.oid IN (c.oid, c.reltoastrelid), pg_options_to_table(o.reloptions),
				  concat(CASE o.relkind WHEN 't' THEN 'toast.' END) AS prefix
			 WHERE c.oid = snowflake_private.work_relation(home, ''::text)),
			'ALTER TABLE ' || copy || ' SET (' || snowflake_private.relation_options(tbl) || ');',
			format('ALTER TABLE %s SET SCHEMA %s; ALTER TABLE %2$s.%s RENAME TO %I; DROP SCHEMA %3$s CASCADE;',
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

-- The locks are held.  The comparison is the last line of defence: an error undoes the swap, and keeps the work.
CREATE FUNCTION swap(tbl regclass, run run, holders holder[], routines oid[]) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	copy CONSTANT regclass := snowflake_private.work_relation(run.home, ''::text);
	widened CONSTANT name[] := ARRAY(SELECT column_name FROM unnest(holders));
	before CONSTANT text[] := ARRAY(SELECT snowflake_private.describe_table(tbl, widened));
	differences text;
BEGIN
	PERFORM snowflake_private.perform(run, ARRAY(
		SELECT statement FROM snowflake_private.statement_lines(
			'{}'::snowflake_private.holder[], ARRAY(SELECT snowflake_private.table_dependents(tbl)), routines,
			ARRAY(SELECT (NULL, NULL, s, NULL, NULL)::snowflake_private.plan_line
				  FROM snowflake_private.exchange(tbl, run.home, holders) AS s))));

	SELECT string_agg(coalesce('Before: ' || old, 'After: ' || new), E'\n' ORDER BY coalesce(old, new)) INTO differences
	FROM unnest(before) AS old FULL JOIN snowflake_private.describe_table(copy, widened) AS new ON old = new
	WHERE old IS NULL OR new IS NULL;
	IF differences IS NOT NULL THEN
		RAISE 'cannot widen table % online, since its copy would differ from it', copy USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = left(differences, 4000),
			HINT = 'The table is as it was. Remove what differs and call again, or pass online => false.';
	END IF;
	RETURN copy;
END $$;
COMMENT ON FUNCTION swap IS 'replace a table with its copy, and return that';

-- This asks pg_depend what there is, and compares every field of the catalogs that is not left out here, so that it
-- notices what the code above does not know of.  Left out are OIDs, column numbers and versions, expressions, which
-- are full of those, what vacuum keeps, and what follows from the wider types.
CREATE FUNCTION describe_table(tbl regclass, widened name[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	left_out CONSTANT text[] := '{
		oid, reltype, relfilenode, reltoastrelid, relnatts, relpages, reltuples, relallvisible,
		relallfrozen, relfrozenxid, relminmxid, relhasindex, relhasrules, relhastriggers, relhassubclass, relacl,
		attrelid, attnum, attndims, atthasmissing, attmissingval, attversion, indexrelid, indrelid, indkey, indclass,
		indexprs, indpred, indcheckxmin, conrelid, confrelid, conindid, conkey, confkey, confdelsetcols, conpfeqop,
		conppeqop, conffeqop, conexclop, conbin, adrelid, adnum, adbin, tgrelid, tgconstrrelid, tgconstraint, tgattr,
		tgqual, polrelid, polqual, polwithcheck, ev_class, ev_qual, ev_action, stxrelid, stxkeys, stxexprs, prrelid,
		prattrs, prqual, typrelid, typarray, typacl, seqrelid, seqtypid, seqmin, seqmax}'::text[];
	of_type CONSTANT text[] := '{atttypid, attlen, attbyval, attalign}'::text[];
	mark CONSTANT text := '^' || format(snowflake_private.validation_mark(), '[0-9]+');
	object record;
	fields jsonb;
	label text;
BEGIN
	FOR object IN
		WITH RECURSIVE tied (classid, objid, goes_with_it) AS (
			SELECT 'pg_class'::regclass::oid, tbl::oid, true
			UNION
			SELECT next.* FROM tied t, LATERAL (
				SELECT d.classid, d.objid, d.deptype <> 'n' FROM pg_depend d
				WHERE (d.refclassid, d.refobjid) = (t.classid, t.objid) OFFSET 0) AS next
			WHERE t.goes_with_it)
		SELECT DISTINCT classid::regclass AS catalog, objid AS id FROM tied
	LOOP
		EXECUTE format('SELECT to_jsonb(stored) FROM %s stored WHERE oid = $1', object.catalog)
		INTO fields USING object.id;
		-- PostgreSQL makes and names these by itself.
		CONTINUE WHEN fields ->> 'relnamespace' = 'pg_toast'::regnamespace::oid::text OR fields ->> 'typelem' <> '0'
			OR fields ->> 'conparentid' <> '0' OR snowflake_private.is_work_name((fields ->> 'tgname')::name)
			OR fields @> '{"tgisinternal": true, "tgenabled": "O"}' AND fields ->> 'tgconstraint' <> '0';

		IF object.catalog = 'pg_class'::regclass THEN
			fields := fields || coalesce((SELECT to_jsonb(i) FROM pg_index i WHERE indexrelid = object.id),
										 (SELECT to_jsonb(s) FROM pg_sequence s WHERE seqrelid = object.id), '{}')
				|| (SELECT jsonb_build_object('privileges', coalesce(relacl,
						acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)))
					FROM pg_class WHERE oid = object.id);
		ELSIF fields ->> 'contype' = 'f' AND obj_description(object.id, 'pg_constraint') ~ mark THEN
			fields := fields || '{"convalidated": true}';
		END IF;
		fields := fields || (
			SELECT jsonb_build_object('comments', string_agg(
				nullif(regexp_replace(description, mark, ''), ''), ' ' ORDER BY objsubid))
			FROM pg_description WHERE (objoid, classoid) = (object.id, object.catalog));
		label := pg_describe_object(object.catalog, object.id, 0);
		RETURN QUERY SELECT format('%s has %s %s', label, key, value) FROM jsonb_each(fields - left_out);
	END LOOP;

	RETURN QUERY
	SELECT format('column %s has %s %s', place, key, value)
	FROM (SELECT row_number() OVER (ORDER BY attnum) AS place,
				 to_jsonb(a) - left_out - CASE WHEN attname = ANY (widened) THEN of_type ELSE '{}' END
				 || jsonb_build_object('attoptions', snowflake_private.option_list(attoptions, '')) AS kept
		  FROM pg_attribute a WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped) AS c, jsonb_each(kept)
	UNION ALL
	SELECT 'a tie to ' || pg_describe_object(refclassid, refobjid, 0) FROM pg_depend
	WHERE (classid, objid, objsubid) = ('pg_class'::regclass, tbl, 0)
	UNION ALL
	SELECT 'a subscription' FROM pg_subscription_rel WHERE srrelid = tbl;
END $$;
COMMENT ON FUNCTION describe_table IS 'what the catalogs say of a table and all about it, which a swap must not change';

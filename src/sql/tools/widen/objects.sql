-- What a table takes with it when it is dropped, and so has to be carried over to its copy.

CREATE FUNCTION owned_sequences(tbl regclass) RETURNS TABLE (sequence regclass, column_name name, is_identity boolean)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT objid::regclass, attname, deptype = 'i'
	FROM pg_depend JOIN pg_sequence ON seqrelid = objid JOIN pg_attribute ON (attrelid, attnum) = (tbl, refobjsubid)
	WHERE (classid, refclassid, refobjid) = ('pg_class'::regclass, 'pg_class'::regclass, tbl);
END $$;
COMMENT ON FUNCTION owned_sequences IS 'the sequences that would be dropped with a table';

-- A foreign key belongs to both its tables.  A generated column's expression is part of the column.
CREATE FUNCTION belongings(tbl regclass) RETURNS SETOF dependent
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH tied AS MATERIALIZED (
		SELECT DISTINCT classid, objid FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, tbl)),
	own (catalog, id, relation) AS (
		SELECT 'pg_class'::regclass::oid, tbl::oid, tbl::oid
		UNION SELECT 'pg_class'::regclass, indexrelid, tbl FROM pg_index WHERE indrelid = tbl
		UNION SELECT tableoid, oid, tbl FROM pg_statistic_ext WHERE stxrelid = tbl
		UNION SELECT classid, objid, tbl FROM tied WHERE classid = 'pg_publication_rel'::regclass
		UNION SELECT 'pg_class'::regclass, sequence, sequence FROM snowflake_private.owned_sequences(tbl)
			  WHERE is_identity
		UNION SELECT d.tableoid, d.oid, tbl FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
			  WHERE adrelid = tbl AND attgenerated = ''
		UNION SELECT k.tableoid, k.oid, conrelid
			  FROM tied JOIN pg_constraint k ON (k.tableoid, k.oid) = (classid, objid)
			  WHERE tbl IN (conrelid, confrelid) AND contype <> 't' AND conparentid = 0)
	SELECT catalog::regclass, id, relation::regclass, 0, true FROM own;
END $$;
COMMENT ON FUNCTION belongings IS 'a table, and what is part of it: indexes, constraints, defaults and the like';

-- A serial column's sequence is handed on, and a constraint trigger's constraint comes back with the trigger.
CREATE FUNCTION table_dependents(tbl regclass) RETURNS SETOF dependent
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH own AS MATERIALIZED (SELECT p.* FROM snowflake_private.belongings(tbl) b, snowflake_private.parts(b) p),
	direct AS MATERIALIZED (
		SELECT DISTINCT classid, objid FROM own JOIN pg_depend ON (refclassid, refobjid) = (catalog, id)
		WHERE (classid, objid) NOT IN (SELECT catalog::oid, id FROM own)
		  AND CASE classid::regclass
				WHEN 'pg_class'::regclass
					THEN deptype <> 'a' AND objid NOT IN (SELECT inhrelid FROM pg_inherits WHERE inhparent = tbl)
				WHEN 'pg_attrdef'::regclass THEN deptype = 'n' AND NOT (refobjid = tbl AND refobjsubid > 0)
				WHEN 'pg_constraint'::regclass THEN (SELECT contype <> 't' FROM pg_constraint WHERE oid = objid)
				WHEN 'pg_trigger'::regclass
					THEN NOT snowflake_private.is_work_name((SELECT tgname FROM pg_trigger WHERE oid = objid))
				ELSE true END)
	SELECT * FROM snowflake_private.with_dependents(
		ARRAY(SELECT d FROM direct, snowflake_private.dependent_at(classid::regclass, objid) d));
END $$;
COMMENT ON FUNCTION table_dependents IS 'all else that has to be dropped with a table';

-- This asks pg_depend what there is, and compares every field of the catalogs that is not left out here, so that it
-- notices what the code above does not know of.  Left out are OIDs, column numbers and versions, expressions, which
-- are full of those, what vacuum keeps, and what follows from the wider types.
CREATE FUNCTION portrait(tbl regclass, widened name[]) RETURNS SETOF text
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
COMMENT ON FUNCTION portrait IS 'what the catalogs say of a table and all about it, which a swap must not change';

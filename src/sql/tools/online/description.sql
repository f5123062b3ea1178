-- What the catalogs say of a table, to check that a swap has changed nothing but the types.

-- This asks pg_depend what there is, and takes every field of the catalogs that is not left out here, so that it
-- notices what the swap does not know of.  Left out are OIDs, column numbers and versions, expressions, which are full
-- of those, what vacuum keeps, and what follows from the wider types.
CREATE FUNCTION describe_table(tbl regclass, widened name[]) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	left_out CONSTANT text[] := '{
		oid, reltype, relfilenode, reltoastrelid, relnatts, relpages, reltuples, relallvisible,
		relallfrozen, relfrozenxid, relminmxid, relhasindex, relhasrules, relhastriggers, relhassubclass, relacl,
		attrelid, attnum, attndims, atthasmissing, attmissingval, attversion, indexrelid, indrelid, indkey, indclass,
		indexprs, indpred, indcheckxmin, conrelid, confrelid, conindid, conkey, confkey, confdelsetcols, conpfeqop,
		conppeqop, conffeqop, conexclop, conbin, adrelid, adnum, adbin, tgrelid, tgconstrrelid, tgconstraint, tgattr,
		tgqual, polrelid, polqual, polwithcheck, ev_class, ev_qual, ev_action, stxrelid, stxkeys, stxexprs, prrelid,
		prattrs, prqual, typrelid, typarray, typacl, seqrelid, seqtypid, seqmin, seqmax, relpartbound, tgparentid,
		prorettype, provariadic, proargtypes, proallargtypes, proargdefaults, prosqlbody, proacl}'::text[];
	of_type CONSTANT text[] := '{atttypid, attlen, attbyval, attalign}'::text[];
	mark CONSTANT text := '^' || format(snowflake_private.validation_mark(), '[0-9]+');
	catalog regclass;
	ids oid[];
	objects jsonb[];
	result jsonb;
BEGIN
	SELECT jsonb_object_agg('column ' || place, fields) INTO result
	FROM (SELECT row_number() OVER (ORDER BY attnum) AS place,
				 to_jsonb(a) - left_out - CASE WHEN attname = ANY (widened) THEN of_type ELSE '{}' END
				 || jsonb_build_object('attoptions', snowflake_private.option_list(attoptions, '')) AS fields
		  FROM pg_attribute a WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped) AS c;

	FOR catalog, ids IN
		WITH RECURSIVE tied (classid, objid, goes_with_it) AS (
			SELECT 'pg_class'::regclass::oid, tbl::oid, true
			UNION
			SELECT next.* FROM tied t, LATERAL (
				SELECT d.classid, d.objid, d.deptype <> 'n' FROM pg_depend d
				WHERE (d.refclassid, d.refobjid) = (t.classid, t.objid) AND d.deptype <> 'P'
				  AND (d.classid, d.objid) NOT IN (
						SELECT 'pg_class'::regclass::oid, inhrelid FROM pg_inherits WHERE inhparent = tbl)
				OFFSET 0) AS next
			WHERE t.goes_with_it)
		SELECT classid::regclass, array_agg(DISTINCT objid) FROM tied GROUP BY classid
	LOOP
		EXECUTE format('SELECT array_agg(to_jsonb(stored)) FROM %s stored WHERE oid = ANY ($1)', catalog)
		INTO objects USING ids;

		SELECT result || coalesce(jsonb_object_agg(
			label,
			(fields || CASE WHEN catalog = 'pg_class'::regclass THEN snowflake_private.relation_fields(id)
							WHEN catalog = 'pg_proc'::regclass THEN (
								SELECT jsonb_build_object('privileges', coalesce(proacl, acldefault('f', proowner)))
								FROM pg_proc WHERE oid = id)
							WHEN fields ->> 'contype' = 'f' AND comments ~ mark
								THEN '{"convalidated": true, "connoinherit": null}'
							WHEN fields ->> 'contype' IN ('f', 'p', 'u', 'x') THEN '{"connoinherit": null}'
							ELSE '{}' END) - left_out
			|| jsonb_build_object('comments', nullif(regexp_replace(comments, mark, ''), ''))), '{}')
		INTO result
		FROM unnest(objects) AS fields, CAST(fields ->> 'oid' AS oid) AS id,
			 coalesce(pg_describe_object(catalog, id, 0), 'an object that was dropped just now') AS label, LATERAL (
			SELECT string_agg(description, ' ' ORDER BY objsubid) FROM pg_description
			WHERE (objoid, classoid) = (id, catalog)) AS remarks (comments)
		-- PostgreSQL makes and names the first of these by itself.  A materialized view comes back after the swap.
		WHERE (fields ->> 'relnamespace' = 'pg_toast'::regnamespace::oid::text OR fields ->> 'typelem' <> '0'
			   OR fields ->> 'conparentid' <> '0' OR label ~ 'snowflake_widen_[0-9a-f]{12}'
			   OR fields @> '{"tgisinternal": true, "tgenabled": "O"}' AND fields ->> 'tgconstraint' <> '0'
			   OR EXISTS (SELECT FROM pg_class WHERE (oid, relkind) = ((fields ->> 'ev_class')::oid, 'm'))
			  ) IS NOT TRUE;
	END LOOP;

	RETURN result || jsonb_build_object('the table', jsonb_build_object(
		'ties to', ARRAY(SELECT pg_describe_object(refclassid, refobjid, 0) FROM pg_depend
						 WHERE (classid, objid, objsubid) = ('pg_class'::regclass, tbl, 0) ORDER BY 1),
		'subscriptions', (SELECT count(*) FROM pg_subscription_rel WHERE srrelid = tbl)));
END $$;
COMMENT ON FUNCTION describe_table IS 'the fields of a table and all about it, by the names of those objects';

CREATE FUNCTION relation_fields(id oid) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN coalesce((SELECT to_jsonb(i) FROM pg_index i WHERE indexrelid = id),
					(SELECT to_jsonb(s) FROM pg_sequence s WHERE seqrelid = id), '{}')
		|| (SELECT jsonb_build_object(
				'privileges', coalesce(
					relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)),
				'parents', ARRAY(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = id ORDER BY inhseqno))
			FROM pg_class WHERE oid = id);
END $$;
COMMENT ON FUNCTION relation_fields IS 'what there is to say of a relation beside its row in pg_class';

-- The comparison takes place under the locks, so of partitions that differ only in names, one stands for all.  A
-- materialized view's columns may get any other types.
CREATE FUNCTION describe_unit(unit unit) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	names CONSTANT text[] := '{relname, conname, typname, tgname, polname, stxname, parents, ties to}'::text[];
BEGIN
	RETURN (
		SELECT coalesce(jsonb_object_agg(place, description), '{}') FROM (
			SELECT DISTINCT ON (kind) place, description
			FROM unnest(unit.members) WITH ORDINALITY AS m (tbl, place) JOIN pg_class ON oid = tbl AND relkind <> 'm',
				 snowflake_private.widened_columns(unit.holders, tbl) AS widened,
				 snowflake_private.describe_table(tbl, widened) AS description, LATERAL (
				SELECT CASE WHEN relispartition THEN ARRAY(SELECT value - names FROM jsonb_each(description) ORDER BY 1)
							ELSE ARRAY[description] END) AS k (kind)
			ORDER BY kind, place) AS sample);
END $$;
COMMENT ON FUNCTION describe_unit IS
	'the descriptions that a swap is checked against, by their tables'' places in a unit';

CREATE FUNCTION differences(before jsonb, after jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT string_agg(format('%s: %s has %s %s', moment, object.key, field.key, field.value), E'\n'
						  ORDER BY object.key, field.key, moment DESC)
		FROM (VALUES ('Before', before, after), ('After', after, before)) AS side (moment, own, other),
			 jsonb_each(own) AS object, jsonb_each(object.value) AS field
		WHERE before <> after AND field.value IS DISTINCT FROM other -> object.key -> field.key);
END $$;
COMMENT ON FUNCTION differences IS 'where two such descriptions differ, or NULL';

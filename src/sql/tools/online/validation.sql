-- The steps that make the foreign keys valid again, as keys.sql describes.

CREATE FUNCTION validate(run run, key oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM snowflake_private.perform(run, ARRAY[
		'SET LOCAL enable_seqscan = on; SET LOCAL enable_mergejoin = on; SET LOCAL enable_hashjoin = on;',
		format('ALTER TABLE %s VALIDATE CONSTRAINT %I;', conrelid::regclass, conname)])
	FROM pg_constraint WHERE oid = key;
END $$;
COMMENT ON FUNCTION validate IS 'check the old rows of a foreign key';

CREATE FUNCTION unmark(run run, key oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM snowflake_private.perform(
		run, ARRAY[format('COMMENT ON CONSTRAINT %I ON %s IS %L;', key_name, relation, own_comment)])
	FROM snowflake_private.unvalidated_keys() WHERE id = key;
END $$;
COMMENT ON FUNCTION unmark IS 'give a foreign key its own comment back';

-- Partitions are taken one at a time, so that others can be made and dropped in between.  Rows that were loaded with
-- triggers off may break a key that counted as valid.
CREATE FUNCTION validation_step(run run, key oid, tbl regclass, key_name name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	parts CONSTANT oid[] := ARRAY(
		SELECT id FROM snowflake_private.partition_keys(key) AS id JOIN pg_constraint ON oid = id
		WHERE NOT convalidated);
	detail text;
BEGIN
	IF parts = '{}' THEN
		RAISE NOTICE 'widening %: validating %', tbl, quote_ident(key_name);
		PERFORM snowflake_private.unmark(run, key);
	END IF;
	PERFORM snowflake_private.validate(run, coalesce(parts[1], key));
EXCEPTION WHEN foreign_key_violation THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	PERFORM snowflake_private.unmark(run, key);
	RAISE WARNING 'foreign key % of table % stays NOT VALID, since old rows break it', quote_ident(key_name), tbl USING
		ERRCODE = 'foreign_key_violation',
		DETAIL = detail,
		HINT = format('Mend those rows, and run ALTER TABLE %s VALIDATE CONSTRAINT %I;', tbl, key_name);
END $$;
COMMENT ON FUNCTION validation_step IS 'validate a marked foreign key, or that of one more of its table''s partitions';

CREATE FUNCTION unready_partition(tbl regclass, model oid, OUT partition regclass, OUT key oid)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wanted CONSTANT text := pg_get_constraintdef(model);
BEGIN
	SELECT member, own.oid INTO partition, key
	FROM snowflake_private.table_tree(tbl) AS member JOIN pg_class c ON (c.oid, c.relkind) = (member, 'r')
		 LEFT JOIN LATERAL (
		SELECT oid, convalidated FROM pg_constraint
		WHERE (conrelid, contype, conparentid) = (member, 'f', 0)
		  AND pg_get_constraintdef(oid) IN (wanted, wanted || ' NOT VALID')
		ORDER BY convalidated DESC, oid LIMIT 1) AS own ON true
	WHERE own.convalidated IS NOT TRUE ORDER BY own.oid NULLS FIRST LIMIT 1;
END $$;
COMMENT ON FUNCTION unready_partition IS
	'a partition that lacks a key like this, or else one whose key is not valid yet';

CREATE FUNCTION stand_in_step(INOUT run run, home name, tbl regclass, model oid)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	key CONSTANT pg_constraint := (SELECT k FROM pg_constraint k WHERE oid = model);
	unready CONSTANT record := snowflake_private.unready_partition(tbl, model);
	detail text;
BEGIN
	IF unready.key IS NOT NULL THEN
		PERFORM snowflake_private.unmark(run, unready.key);
		PERFORM snowflake_private.validate(run, unready.key);
	ELSIF unready.partition IS NOT NULL THEN
		run := snowflake_private.lock_for_step(run, snowflake_private.lock_list(
			ARRAY[unready.partition, key.confrelid::regclass], 'SHARE ROW EXCLUSIVE'::text));
		PERFORM snowflake_private.perform(run, ARRAY[snowflake_private.key_catching_up(unready.partition, model)])
		WHERE (run.wait).is_granted;
	ELSE
		run := snowflake_private.await_dumps(run);
		IF run.awaited = '{}' THEN
			run := snowflake_private.lock_for_step(run, snowflake_private.change_locks(
				ARRAY[tbl], '{}'::snowflake_private.dependent[], ARRAY[model], '{}'::regclass[]));
		END IF;
		IF (run.wait).is_granted AND (snowflake_private.unready_partition(tbl, model)).partition IS NULL THEN
			PERFORM snowflake_private.perform(run, ARRAY[
				snowflake_private.key_addition(tbl, key.conname, model, true),
				format('COMMENT ON CONSTRAINT %I ON %s IS %L;',
					   key.conname, tbl, obj_description(model, 'pg_constraint')),
				format('DROP SCHEMA %s CASCADE;', home)]);
			IF key.condeferrable AND NOT key.condeferred THEN
				run := snowflake_private.post_guard(run, snowflake_private.members(ARRAY[tbl]), false);
			END IF;
			RAISE NOTICE 'widening %: validated %', tbl, quote_ident(key.conname);
		END IF;
	END IF;
EXCEPTION WHEN foreign_key_violation THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	RAISE 'cannot give table % its foreign key % back, since old rows break it', tbl, quote_ident(key.conname) USING
		ERRCODE = 'object_not_in_prerequisite_state',
		DETAIL = format('%s That row is in %s. The key is enforced meanwhile.', detail, unready.partition),
		HINT = 'Mend those rows, and make the call again.';
END $$;
COMMENT ON FUNCTION stand_in_step IS 'do the next step towards giving a partitioned table its foreign key back';

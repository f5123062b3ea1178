-- Foreign keys, which a swap adds again.  They are enforced at once, and validated later with no lock that matters.
--
-- That does not work for two kinds.  Before 18, a partitioned table's key cannot be NOT VALID, and keys on each of its
-- partitions would leave out those that are made meanwhile.  And policies that bind the caller would fail the
-- validation.  Such a key was valid before, for the same rows, so it is added as valid with nothing to check: for that
-- moment its tables have forced row-level security and no policy, which hides all their rows from PostgreSQL's query.

CREATE FUNCTION key_addition(key oid, is_validated boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s%s;', conrelid::regclass, conname,
						  pg_get_constraintdef(oid), CASE WHEN convalidated AND NOT is_validated THEN ' NOT VALID' END)
			FROM pg_constraint WHERE oid = key);
END $$;
COMMENT ON FUNCTION key_addition IS 'the statement that adds a foreign key';

-- No policy binds a superuser, so it makes a role with the owners' rights, which no other transaction ever sees.
CREATE FUNCTION as_bound_role(key oid, statements text[]) RETURNS text[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	role name := snowflake_private.bound_role(key);
	creation text;
BEGIN
	IF (SELECT rolsuper FROM pg_roles WHERE rolname = role) THEN
		role := snowflake_private.new_home();
		SELECT format('CREATE ROLE %s IN ROLE pg_read_all_data, %s;', role,
					  string_agg(DISTINCT relowner::regrole::text, ', '))
		INTO creation FROM pg_constraint k JOIN pg_class c
			ON c.oid = ANY (snowflake_private.referencing_tables(key) || confrelid::regclass)
		WHERE k.oid = key;
	END IF;
	RETURN ARRAY[creation, format('SET LOCAL ROLE %I;', role)] || statements
		|| format('SELECT pg_catalog.set_config(''role'', %L, true);', current_setting('role'))
		|| CASE WHEN creation IS NOT NULL THEN format('DROP ROLE %s;', role) END;
END $$;
COMMENT ON FUNCTION as_bound_role IS
	'these statements, run by a role from which the rows of a key''s tables can be hidden';

-- A partition's key is added before its parent's, which takes it over, if it has a name of its own.
CREATE FUNCTION key_creation(object dependent) RETURNS text[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	key CONSTANT pg_constraint := (SELECT k FROM pg_constraint k WHERE oid = object.id);
	stays_valid CONSTANT boolean := snowflake_private.hidden_tables(key.oid) IS NOT NULL;
	additions CONSTANT text[] := ARRAY(
		SELECT snowflake_private.key_addition(id, stays_valid)
		FROM snowflake_private.partition_keys(key.oid) AS id JOIN pg_constraint ON oid = id
		WHERE conname <> key.conname)
		|| snowflake_private.key_addition(key.oid, stays_valid);
BEGIN
	RETURN CASE WHEN stays_valid THEN snowflake_private.as_bound_role(key.oid, additions) ELSE additions END
		|| ARRAY(SELECT snowflake_private.attributes(object))
		|| CASE WHEN key.convalidated AND NOT stays_valid THEN format(
			'COMMENT ON CONSTRAINT %I ON %s IS %L;', key.conname, object.relation,
			concat(format(snowflake_private.validation_mark(), key.oid),
				   obj_description(key.oid, 'pg_constraint'))) END;
END $$;
COMMENT ON FUNCTION key_creation IS 'the statements with which a swap adds a foreign key again';

CREATE FUNCTION key_creations(keys dependent[]) RETURNS text[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH hidden AS MATERIALIZED (
			SELECT oid::regclass AS tbl, relrowsecurity, relforcerowsecurity FROM pg_class
			WHERE oid IN (SELECT unnest(snowflake_private.hidden_tables(id)) FROM unnest(keys)))
		SELECT ARRAY(SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;', tbl)
					 FROM hidden)
			|| ARRAY(SELECT unnest(snowflake_private.key_creation(key)) FROM unnest(keys) AS key)
			|| ARRAY(SELECT format('ALTER TABLE %s %s ROW LEVEL SECURITY, %sFORCE ROW LEVEL SECURITY;', tbl,
								   CASE WHEN relrowsecurity THEN 'ENABLE' ELSE 'DISABLE' END,
								   CASE WHEN NOT relforcerowsecurity THEN 'NO ' END)
					 FROM hidden));
END $$;
COMMENT ON FUNCTION key_creations IS 'the same for all these keys, once their tables'' policies are out of the way';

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
	PERFORM snowflake_private.perform(run, ARRAY[
		'SET LOCAL enable_seqscan = on; SET LOCAL enable_mergejoin = on; SET LOCAL enable_hashjoin = on;',
		format('ALTER TABLE %s VALIDATE CONSTRAINT %I;', conrelid::regclass, conname)])
	FROM pg_constraint WHERE oid = coalesce(parts[1], key);
EXCEPTION WHEN foreign_key_violation THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	PERFORM snowflake_private.unmark(run, key);
	RAISE WARNING 'foreign key % of table % stays NOT VALID, since old rows break it', quote_ident(key_name), tbl USING
		ERRCODE = 'foreign_key_violation',
		DETAIL = detail,
		HINT = format('Mend those rows, and run ALTER TABLE %s VALIDATE CONSTRAINT %I;', tbl, key_name);
END $$;
COMMENT ON FUNCTION validation_step IS 'validate a marked foreign key, or that of one more of its table''s partitions';

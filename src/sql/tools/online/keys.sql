-- Foreign keys, which a swap adds again.  They are enforced at once, and validated later with no lock that matters.
-- Until then a mark stands in each one's comment.  If a user replaces that comment, the key stays NOT VALID.
--
-- That does not work for two kinds.  Before 18, a partitioned table's key cannot be NOT VALID, and keys on each of its
-- partitions would leave out those that are made meanwhile.  And policies that bind the caller would fail the
-- validation.  Such a key was valid before, for the same rows, so it is added as valid with nothing to check.  For that
-- moment its tables have forced row-level security, and one policy that leads PostgreSQL's query to a place where no
-- row can be.  No policy binds a superuser, who marks the partitions' keys as valid in the catalog instead.

CREATE FUNCTION key_addition(key oid, is_validated boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s%s;', conrelid::regclass, conname,
						  pg_get_constraintdef(oid), CASE WHEN convalidated AND NOT is_validated THEN ' NOT VALID' END)
			FROM pg_constraint WHERE oid = key);
END $$;
COMMENT ON FUNCTION key_addition IS 'the statement that adds a foreign key';

-- A partition's key is added before its parent's, which takes it over, if it has a name of its own or has to be marked.
CREATE FUNCTION key_additions(key oid, stays_valid boolean) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	is_vouched_for CONSTANT boolean := snowflake_private.is_vouched_for(key);
	vouching CONSTANT text := ' UPDATE pg_catalog.pg_constraint SET convalidated = true WHERE (conrelid, conname) '
							  'OPERATOR(pg_catalog.=) (%L::pg_catalog.regclass, %L::pg_catalog.name);';
BEGIN
	RETURN ARRAY(
		SELECT snowflake_private.key_addition(id, stays_valid AND NOT is_marked)
			   || CASE WHEN is_marked THEN format(vouching, own.conrelid::regclass, own.conname) ELSE '' END
		FROM snowflake_private.partition_keys(key) WITH ORDINALITY AS part (id, place)
			 JOIN pg_constraint own ON own.oid = id JOIN pg_constraint above ON above.oid = own.conparentid
			 JOIN pg_class c ON c.oid = own.conrelid, bool(is_vouched_for AND relkind = 'r') AS is_marked
		WHERE is_marked OR own.conname <> above.conname ORDER BY place)
		|| snowflake_private.key_addition(key, stays_valid);
END $$;
COMMENT ON FUNCTION key_additions IS 'the same for a key, with those of its table''s partitions';

CREATE FUNCTION key_creation(object dependent) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	key CONSTANT pg_constraint := (SELECT k FROM pg_constraint k WHERE oid = object.id);
	role CONSTANT name :=
		CASE WHEN snowflake_private.hidden_tables(key.oid) IS NOT NULL THEN snowflake_private.bound_role(key.oid) END;
	stays_valid CONSTANT boolean := role IS NOT NULL OR snowflake_private.is_vouched_for(key.oid);
	becoming CONSTANT text := 'SELECT pg_catalog.set_config(''role'', %L, true);';
BEGIN
	RETURN CASE WHEN role <> current_user THEN format(becoming, role) END
		|| snowflake_private.key_additions(key.oid, stays_valid)
		|| CASE WHEN role <> current_user THEN format(becoming, current_setting('role')) END
		|| ARRAY(SELECT snowflake_private.attributes(object))
		|| CASE WHEN key.convalidated AND NOT stays_valid THEN format(
			'COMMENT ON CONSTRAINT %I ON %s IS %L;', key.conname, object.relation,
			concat(format(snowflake_private.validation_mark(), key.oid),
				   obj_description(key.oid, 'pg_constraint'))) END;
END $$;
COMMENT ON FUNCTION key_creation IS 'the statements with which a swap adds a foreign key again';

-- The policies of the referenced tables are not forced meanwhile, since even planning them may fail.
CREATE FUNCTION key_creations(keys dependent[]) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH used AS (
			SELECT snowflake_private.hidden_tables(id) AS tables, confrelid
			FROM unnest(keys) JOIN pg_constraint ON oid = id),
		altered AS MATERIALIZED (
			SELECT oid::regclass AS tbl, relrowsecurity, relforcerowsecurity,
				   oid IN (SELECT unnest(tables) FROM used) AS is_hidden
			FROM pg_class
			WHERE oid IN (SELECT unnest(tables) FROM used
						  UNION SELECT c.oid FROM used JOIN pg_class c ON c.oid = confrelid
						  WHERE tables IS NOT NULL AND c.relrowsecurity AND c.relforcerowsecurity))
		SELECT ARRAY(
			SELECT format(CASE WHEN is_hidden
				THEN 'SET LOCAL enable_tidscan = on; '
					 'ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; '
					 'CREATE POLICY snowflake_widen ON %1$s USING (ctid OPERATOR(pg_catalog.=) ''(0,0)'');'
				ELSE 'ALTER TABLE %s NO FORCE ROW LEVEL SECURITY;' END, tbl) FROM altered)
			|| ARRAY(SELECT unnest(snowflake_private.key_creation(key)) FROM unnest(keys) AS key)
			|| ARRAY(
			SELECT format('ALTER TABLE %1$s %s ROW LEVEL SECURITY, %sFORCE ROW LEVEL SECURITY;', tbl,
						  CASE WHEN relrowsecurity THEN 'ENABLE' ELSE 'DISABLE' END,
						  CASE WHEN NOT relforcerowsecurity THEN 'NO ' END)
				   || CASE WHEN is_hidden THEN format(' DROP POLICY snowflake_widen ON %s;', tbl) ELSE '' END
			FROM altered));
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
		SELECT id FROM snowflake_private.partition_keys(key) AS id
		WHERE (SELECT NOT convalidated FROM pg_constraint WHERE oid = id));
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

-- Foreign keys, which a swap adds again.  They are enforced at once, and validated later with no lock that matters.
--
-- A table whose policies bind the caller would hide rows from that validation, or fail it.  So the swap drops those
-- policies for a moment, which hides all rows, and adds the key as valid.  It was valid before, for the same rows.
--
-- Before 18, a partitioned table's key cannot be NOT VALID.  Each partition gets the key by itself, and the table gets
-- it once those are valid.  A partition that is made in between has none, so a work schema has a stand-in:
--
-- NAME_pins  a table with the key itself, and a row for each row that was written to such a partition
-- NAME_pin   the function that keeps those rows in step, and passes on what the key's actions do to them

CREATE FUNCTION key_addition(tbl regclass, key_name name, model oid, is_validated boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s%s;', tbl, key_name, pg_get_constraintdef(oid),
						  CASE WHEN convalidated AND NOT is_validated THEN ' NOT VALID' END)
			FROM pg_constraint WHERE oid = model);
END $$;
COMMENT ON FUNCTION key_addition IS 'the statement that gives a table a foreign key like this one';

CREATE FUNCTION key_marking(tbl regclass, key_name name, model oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format('COMMENT ON CONSTRAINT %I ON %s IS %L;', key_name, tbl,
				  concat(format(snowflake_private.validation_mark(), model), obj_description(model, 'pg_constraint')));
END $$;
COMMENT ON FUNCTION key_marking IS 'the statement that marks such a key as one to validate';

-- A row is known by its partition and its ctid, and is touched only if it still has its pin's values.  The table's own
-- triggers may rely on the call's search_path.
CREATE FUNCTION pin_function(key pg_constraint, home name, path name[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	columns CONSTANT text[] := ARRAY(
		SELECT '"' || replace(attname, '"', '""') || '"' FROM pg_attribute
		WHERE attrelid = key.conrelid AND attnum = ANY (key.conkey));
BEGIN
	RETURN format('CREATE FUNCTION %1$s.%1$s_pin() RETURNS pg_catalog.trigger LANGUAGE plpgsql SECURITY DEFINER '
				  'SET search_path = %2$s AS %3$L;', home, snowflake_private.safe_path(path), format($sql$
	BEGIN
		IF TG_RELID OPERATOR(pg_catalog.=) ANY (%3$L::pg_catalog.oid[]) THEN
			NULL;
		ELSIF TG_NARGS OPERATOR(pg_catalog.=) 0 THEN
			%8$s
			DELETE FROM %1$s.%1$s_pins
			WHERE snowflake_widen_table OPERATOR(pg_catalog.=) TG_RELID
			  AND snowflake_widen_place OPERATOR(pg_catalog.=) OLD.ctid;
			INSERT INTO %1$s.%1$s_pins (snowflake_widen_table, snowflake_widen_place, %4$s)
			SELECT t.tableoid, t.ctid, t.%5$s FROM %2$s t
			WHERE t.tableoid OPERATOR(pg_catalog.=) TG_RELID AND t.ctid OPERATOR(pg_catalog.=) NEW.ctid;
		ELSIF TG_OP OPERATOR(pg_catalog.=) 'DELETE' THEN
			DELETE FROM %2$s t WHERE %7$s;
		ELSE
			UPDATE %2$s t SET (%4$s) = ROW(NEW.%6$s) WHERE %7$s;
		END IF;
		RETURN NULL;
	END$sql$, home, key.conrelid::regclass,
		ARRAY(SELECT conrelid FROM snowflake_private.partition_keys(key.oid) AS id JOIN pg_constraint ON oid = id),
		array_to_string(columns, ', '), array_to_string(columns, ', t.'), array_to_string(columns, ', NEW.'),
		format('t.tableoid OPERATOR(pg_catalog.=) OLD.snowflake_widen_table '
			   'AND t.ctid OPERATOR(pg_catalog.=) OLD.snowflake_widen_place '
			   'AND pg_catalog.record_image_eq(ROW(t.%s), ROW(OLD.%s))',
			   array_to_string(columns, ', t.'), array_to_string(columns, ', OLD.')),
		CASE WHEN key.condeferrable THEN format('SET CONSTRAINTS %s.%I DEFERRED;', home, key.conname) END));
END $$;
COMMENT ON FUNCTION pin_function IS 'the statement that makes a stand-in''s function';

CREATE FUNCTION stand_in_creation(key pg_constraint, path name[]) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tbl CONSTANT regclass := key.conrelid;
	home CONSTANT name := snowflake_private.new_home();
BEGIN
	RETURN (
		SELECT format($sql$
		%3$s
		%4$s %1$s.%1$s_pins (snowflake_widen_table pg_catalog.oid, snowflake_widen_place pg_catalog.tid,
							 LIKE %2$s INCLUDING DEFAULTS) USING heap;
		ALTER TABLE %1$s.%1$s_pins %5$s REPLICA IDENTITY FULL, ADD CONSTRAINT %6$I %7$s;
		COMMENT ON CONSTRAINT %6$I ON %1$s.%1$s_pins IS %8$L;
		CREATE INDEX %1$s_by_place ON %1$s.%1$s_pins (snowflake_widen_place);
		CREATE INDEX %1$s_by_key ON %1$s.%1$s_pins (%9$s);
		%10$s
		CREATE TRIGGER %1$s AFTER INSERT OR UPDATE OR DELETE ON %2$s FOR EACH ROW EXECUTE FUNCTION %1$s.%1$s_pin();
		CREATE TRIGGER %1$s AFTER UPDATE OR DELETE ON %1$s.%1$s_pins FOR EACH ROW
			EXECUTE FUNCTION %1$s.%1$s_pin(passes, on);
		%11$s$sql$, home, tbl, snowflake_private.home_creation(tbl, home),
			(snowflake_private.work_commands(tbl)).create_table,
			string_agg(format('DROP COLUMN %I, ', attname), '') FILTER (WHERE attnum <> ALL (key.conkey)),
			key.conname, pg_get_constraintdef(key.oid), obj_description(key.oid, 'pg_constraint'),
			string_agg(quote_ident(attname), ', ') FILTER (WHERE attnum = ANY (key.conkey)),
			snowflake_private.pin_function(key, home, path),
			snowflake_private.handing_over(tbl, home, ARRAY['TABLE %1$s.%1$s_pins', 'FUNCTION %1$s.%1$s_pin()']))
		FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped);
END $$;
COMMENT ON FUNCTION stand_in_creation IS 'the statements that make the stand-in for a partitioned table''s foreign key';

-- A partition's key is added before its parent's, which takes it over, if it has a name of its own.
CREATE FUNCTION key_creation(object dependent, path name[]) RETURNS SETOF text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	key CONSTANT pg_constraint := (SELECT k FROM pg_constraint k WHERE oid = object.id);
	has_stand_in CONSTANT boolean := snowflake_private.needs_stand_in(key.oid);
	stays_valid CONSTANT boolean := snowflake_private.is_checked_under_policies(key.oid);
BEGIN
	RETURN QUERY
	SELECT concat(snowflake_private.key_addition(conrelid::regclass, conname, id, false),
				  CASE WHEN has_stand_in THEN snowflake_private.key_marking(conrelid::regclass, conname, id) END)
	FROM snowflake_private.partition_keys(key.oid) AS id JOIN pg_constraint ON oid = id
	WHERE has_stand_in OR conname <> key.conname;

	IF has_stand_in THEN
		RETURN NEXT snowflake_private.stand_in_creation(key, path);
	ELSE
		RETURN NEXT snowflake_private.key_addition(object.relation, key.conname, key.oid, stays_valid);
		RETURN QUERY
		SELECT snowflake_private.attributes(object)
		UNION ALL
		SELECT snowflake_private.key_marking(object.relation, key.conname, key.oid)
		WHERE key.convalidated AND NOT stays_valid;
	END IF;
END $$;
COMMENT ON FUNCTION key_creation IS 'the statements with which a swap adds a foreign key again';

CREATE FUNCTION key_catching_up(partition regclass, model oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT snowflake_private.key_addition(partition, conname, model, false)
				   || snowflake_private.key_marking(partition, conname, partition::oid)
			FROM pg_constraint WHERE oid = model);
END $$;
COMMENT ON FUNCTION key_catching_up IS 'the statements that give a new partition the key of a stand-in';

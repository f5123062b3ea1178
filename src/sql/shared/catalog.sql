-- Questions to the catalogs that both partitions and conversion ask.

CREATE OR REPLACE FUNCTION snowflake_internal_base_type(given regtype) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	below CONSTANT regtype := (SELECT t.typbasetype FROM pg_type t WHERE t.oid = given AND t.typtype = 'd');
BEGIN
	RETURN coalesce(@extschema@.snowflake_internal_base_type(below), given);
END $$;
COMMENT ON FUNCTION snowflake_internal_base_type(regtype) IS
	'internal: the type below any domains';

-- ALTER TABLE's words for a state of pg_trigger.tgenabled or pg_rewrite.ev_enabled.
CREATE OR REPLACE FUNCTION snowflake_internal_firing_clause(state "char") RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE state WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS'
					  ELSE 'ENABLE' END;
END $$;
COMMENT ON FUNCTION snowflake_internal_firing_clause("char") IS
	'internal: the clause that puts a trigger or a rule in this state';

-- Unlike pg_partition_tree, this follows plain inheritance too, and takes no lock.
CREATE OR REPLACE FUNCTION snowflake_internal_table_tree(root regclass) RETURNS SETOF regclass
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
BEGIN
	IF NOT (SELECT relhassubclass FROM pg_class WHERE oid = root) THEN
		RETURN NEXT root;
		RETURN;
	END IF;

	RETURN QUERY
	WITH RECURSIVE member (id) AS (
		SELECT root::oid
		UNION
		SELECT unnest(ARRAY(SELECT i.inhrelid FROM pg_inherits i WHERE i.inhparent = m.id)) FROM member m)
	SELECT id::regclass FROM member;
END $$;
COMMENT ON FUNCTION snowflake_internal_table_tree(regclass) IS
	'internal: a table, and all its partitions and heirs';

-- Serial IDs decode to the first day of the epoch, which a sequence does not count past.
CREATE OR REPLACE FUNCTION snowflake_internal_serial_limit() RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	RETURN @extschema@.snowflake_from_timestamp((@extschema@.snowflake_internal_format_span()).epoch + interval '24h');
END $$;
COMMENT ON FUNCTION snowflake_internal_serial_limit() IS
	'internal: the ID below which IDs are taken to come from a sequence';

CREATE OR REPLACE FUNCTION snowflake_internal_is_ours(home oid, own_name name) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN home = '@extschema@'::regnamespace AND starts_with(own_name, 'snowflake_');
END $$;
COMMENT ON FUNCTION snowflake_internal_is_ours(oid, name) IS
	'internal: whether a function or a type is one of these';

-- The tables that Citus, TimescaleDB and pg_partman manage.

CREATE FUNCTION citus_relations() RETURNS SETOF regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
		RETURN QUERY EXECUTE format(
			'SELECT logicalrelid FROM %I UNION SELECT objid::regclass FROM %I WHERE classid = $1',
			'pg_dist_partition', 'pg_dist_object') USING 'pg_class'::regclass;
	END IF;
END $$;
COMMENT ON FUNCTION citus_relations IS 'the tables and sequences that Citus has passed on to its workers';

CREATE FUNCTION hypertables()
RETURNS TABLE (relation regclass, column_name name, chunk_ids bigint, is_compressed boolean, has_aggregates boolean)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'timescaledb') THEN
		RETURN;
	END IF;

	FOR relation, column_name, chunk_ids, is_compressed, has_aggregates IN
		EXECUTE format($query$
			SELECT c.oid::regclass, d.column_name, d.integer_interval,
				   (hypertable_schema, hypertable_name) IN (
						SELECT k.hypertable_schema, k.hypertable_name FROM %1$I.chunks k WHERE k.is_compressed),
				   (hypertable_schema, hypertable_name) IN (
						SELECT a.hypertable_schema, a.hypertable_name FROM %1$I.continuous_aggregates a)
			FROM %1$I.dimensions d
				 JOIN pg_namespace n ON n.nspname = hypertable_schema
				 JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, hypertable_name)
			$query$, 'timescaledb_information')
	LOOP
		RETURN NEXT;
	END LOOP;
END $$;
COMMENT ON FUNCTION hypertables IS 'each dimension of each hypertable';

-- TimescaleDB alters and bounds its chunks by itself.
CREATE FUNCTION chunks() RETURNS SETOF regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT i.inhrelid::regclass FROM snowflake_private.hypertables() h JOIN pg_inherits i ON i.inhparent = h.relation;
END $$;
COMMENT ON FUNCTION chunks IS 'the chunks of all hypertables';

-- A caller that may not read pg_partman's configuration can still see the template table that it makes by default.
CREATE FUNCTION partman_removal(tbl regclass, col name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	config record;
	parent text;
	is_kept boolean;
BEGIN
	SELECT c.oid::regclass AS id, c.relnamespace INTO config
	FROM pg_extension JOIN pg_class c ON (c.relname, c.relnamespace, c.relkind) = ('part_config', extnamespace, 'r')
	WHERE extname = 'pg_partman';
	SELECT nspname || '.' || relname, EXISTS (
		SELECT FROM pg_class t
		WHERE (t.relname, t.relnamespace) = (format('template_%s_%s', nspname, c.relname)::name, config.relnamespace))
	INTO parent, is_kept FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = tbl;

	IF has_schema_privilege(config.relnamespace, 'USAGE') AND has_table_privilege(config.id, 'SELECT')
		AND NOT row_security_active(config.id)
	THEN
		EXECUTE format('SELECT true FROM %s WHERE parent_table = $1 AND control = $2', config.id)
		INTO is_kept USING parent, col::text;
	END IF;
	RETURN CASE WHEN is_kept THEN format('DELETE FROM %s WHERE parent_table = %L;', config.id, parent) END;
END $$;
COMMENT ON FUNCTION partman_removal IS 'the statement that takes a table out of pg_partman, if that splits it by this';

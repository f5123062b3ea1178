-- A request becomes a change: which columns and sequences are altered, and what has to make way for that.

-- An identity's sequence follows its column.  Citus refuses to alter its own.  One that cycles has to go on doing so
-- for the columns that stay narrow.
CREATE FUNCTION narrow_sequences(holders holder[]) RETURNS SETOF regclass
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT sequence FROM unnest(holders), unnest(sequences) AS sequence
	WHERE (identity = '' OR NOT is_due) AND sequence NOT IN (SELECT snowflake_private.citus_relations())
	  AND (SELECT (seqtypid <> 'bigint'::regtype OR seqmax IN (32767, 2147483647)) AND NOT (seqcycle AND EXISTS (
				SELECT FROM snowflake_private.drawing_columns(sequence) d
				WHERE snowflake_private.is_narrow(d.column_type, -1)
				  AND (d.relation, d.column_number) NOT IN (SELECT relation, column_number FROM unnest(holders))))
		   FROM pg_sequence WHERE seqrelid = sequence);
END $$;
COMMENT ON FUNCTION narrow_sequences IS 'the sequences of these columns that end where a narrow type does';

-- Narrow tables that inheritance links make one unit.  A unit comes before those that it references, so that no column
-- is too narrow for an ID that it has to reference.
CREATE FUNCTION in_swap_order(holders holder[]) RETURNS holder[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	greatest_height CONSTANT integer := 20;
BEGIN
	RETURN ARRAY(
		WITH RECURSIVE narrow AS MATERIALIZED (SELECT DISTINCT relation::oid FROM unnest(holders) WHERE is_narrow),
		link AS MATERIALIZED (SELECT inhrelid, inhparent FROM narrow JOIN pg_inherits ON inhparent = relation),
		related (top, id) AS (
			SELECT relation, relation FROM narrow WHERE relation NOT IN (SELECT inhrelid FROM link)
			UNION
			SELECT top, there
			FROM related JOIN (TABLE link UNION ALL SELECT inhparent, inhrelid FROM link) AS l (here, there)
				 ON here = id),
		above (id, height) AS (
			SELECT relation::oid, is_key::integer FROM unnest(holders) WHERE is_narrow
			UNION
			SELECT parent, height + 1
			FROM above,
				 unnest(ARRAY(SELECT confrelid FROM pg_constraint WHERE (conrelid, contype) = (id, 'f'))) AS parent
			WHERE parent <> id AND height < greatest_height),
		placed AS (SELECT id, min(top) AS top, max(height) AS height FROM related JOIN above USING (id) GROUP BY id)
		SELECT jsonb_populate_record(h, jsonb_build_object('unit', top))
		FROM unnest(holders) h JOIN placed ON id = relation WHERE is_narrow
		ORDER BY max(height) OVER (PARTITION BY top), top DESC, id, column_number);
END $$;
COMMENT ON FUNCTION in_swap_order IS 'the columns to widen, with their units, in the order of those';

CREATE FUNCTION units(queue holder[]) RETURNS TABLE (top regclass, holders holder[], members regclass[], last integer)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT unit, array_agg(queue[ordinality] ORDER BY ordinality), array_agg(DISTINCT relation),
		   max(ordinality)::integer
	FROM unnest(queue) WITH ORDINALITY GROUP BY unit ORDER BY 4;
END $$;
COMMENT ON FUNCTION units IS 'such a list by its units, each with the place of its last column';

-- Being STABLE, this reads the catalogs under one snapshot.
CREATE FUNCTION resolve(request request, OUT change change)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tables regclass[] := request.tables;
	names name[];
BEGIN
	change.request := request;
	IF request.task = 'revert' THEN
		SELECT * INTO tables, names FROM snowflake_private.generated_keys(request.tables);
		change.holders := ARRAY(SELECT h FROM snowflake_private.holders(tables, names, true, false) h WHERE is_key);
		change.versions := snowflake_private.catalog_versions(tables::oid[]);
		RETURN;
	ELSIF request.tables IS NULL THEN
		SELECT * INTO tables, names FROM snowflake_private.database_keys();
	ELSE
		SELECT array_agg(tbl), array_agg(snowflake_private.key_name(
			tbl, coalesce(request.key, snowflake_private.counting_column(tbl)), request.task))
		INTO tables, names FROM unnest(request.tables) AS tbl;
	END IF;
	change.reached := ARRAY(SELECT snowflake_private.holders(tables, names, true, request.task <> 'widen'));

	change.reached_map := snowflake_private.holder_map(change.reached);
	change.loose := ARRAY(
		SELECT snowflake_private.loose_columns(change.reached, change.reached_map, request.tables IS NULL));
	SELECT array_agg(relation), array_agg(column_name) INTO tables, names
	FROM (SELECT relation, column_name FROM unnest(change.loose) WHERE holds_ids AND (can_widen OR NOT is_narrow)
		  UNION ALL
		  SELECT c.* FROM unnest(request.columns) AS given, snowflake_private.named_column(given, request.path) c) AS c;
	change.further := ARRAY(
		SELECT h FROM snowflake_private.holders(tables, names, false, false) h
		WHERE (change.reached_map -> relation::oid::text ? column_name) IS NOT TRUE);

	-- A conversion leaves loose columns to a widening, and the sequences of keys that it has converted before.
	change.holders := CASE request.task WHEN 'convert' THEN ARRAY(SELECT h FROM unnest(change.reached) h WHERE is_due)
										ELSE change.reached || change.further END;
	change.sequences := ARRAY(SELECT snowflake_private.narrow_sequences(change.holders));
	change.holders := ARRAY(SELECT h FROM unnest(change.holders) h WHERE is_due);
	change.dependents := ARRAY(SELECT snowflake_private.dependents(change.holders));
	change.routines := ARRAY(SELECT snowflake_private.stale_routines(change.holders, change.dependents));
	IF request.will_run THEN
		change.versions := snowflake_private.catalog_versions(change.routines || change.sequences::oid[] || ARRAY(
			SELECT relation::oid FROM unnest(change.holders)
			UNION SELECT coalesce(relation::oid, id) FROM unnest(change.dependents)));
	END IF;
END $$;
COMMENT ON FUNCTION resolve IS 'what a request has to change';

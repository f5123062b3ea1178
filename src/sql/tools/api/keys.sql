-- How full each key is.

-- A sequence counts from zero, or from its other end if that lies beyond zero.  One that has given nothing since it was
-- made or restarted has no last value, but a position.  An unlogged one cannot be read on a standby.
CREATE FUNCTION sequence_usage(sequence regclass, OUT last_value bigint, OUT reached numeric, OUT origin numeric,
	OUT room numeric, OUT direction integer)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms' AS $$
DECLARE
	stored record;
BEGIN
	SELECT s.*, c.relnamespace, c.relpersistence INTO stored
	FROM pg_sequence s JOIN pg_class c ON c.oid = seqrelid WHERE seqrelid = sequence;
	direction := sign(stored.seqincrement::numeric);
	origin := CASE direction WHEN 1 THEN least(stored.seqmin, 0) ELSE greatest(stored.seqmax, 0) END;
	room := direction * CASE direction WHEN 1 THEN stored.seqmax ELSE stored.seqmin END::numeric;

	IF has_sequence_privilege(sequence, 'SELECT, USAGE') AND (stored.relpersistence = 'p' OR NOT pg_is_in_recovery())
	THEN
		last_value := pg_sequence_last_value(sequence);
		reached := last_value;
		IF last_value IS NULL AND has_sequence_privilege(sequence, 'SELECT')
			AND has_schema_privilege(stored.relnamespace, 'USAGE')
		THEN
			reached := snowflake_private.next_value(sequence) - direction;
		END IF;
	END IF;
-- It is being altered, or was just dropped, which PostgreSQL reports as an internal error here.
EXCEPTION WHEN lock_not_available OR internal_error THEN
	RETURN;
END $$;
COMMENT ON FUNCTION sequence_usage IS 'how far a sequence has counted, from where, and how far it can';

-- Monitoring must not queue behind a migration.
CREATE FUNCTION tree_size(tbl regclass) RETURNS bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms' AS $$
BEGIN
	RETURN (SELECT sum(pg_total_relation_size(member)) FROM snowflake_private.table_tree(tbl) AS member)::bigint;
EXCEPTION WHEN lock_not_available THEN
	RETURN NULL;
END $$;
COMMENT ON FUNCTION tree_size IS 'the bytes of a table and its children, or NULL while one is closed to readers';

CREATE FUNCTION key_usage()
RETURNS TABLE (relation regclass, column_name name, source text, last_value bigint, max_value bigint, used real,
			   limited_by text, bytes bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	present_id bigint;
	last_id bigint;
BEGIN
	BEGIN
		present_id := snowflake_private.newest_id();
		last_id := @extschema@.snowflake_internal_max_id('infinity'::timestamptz, true);
	EXCEPTION WHEN insufficient_privilege OR object_not_in_prerequisite_state OR data_corrupted
				OR invalid_parameter_value THEN
		last_id := 9223372036854775807;
	END;

	RETURN QUERY
	WITH fed AS MATERIALIZED (
		SELECT row_number() OVER () AS place, f.*, (
			SELECT id FROM unnest(snowflake_private.sequences(f.relation, f.column_number)) AS id
			WHERE f.source = 'sequence' ORDER BY strpos(f.expression, quote_literal(id::text)) DESC LIMIT 1) AS sequence
		FROM snowflake_private.fed_columns('{}'::jsonb) f),
	-- Of equal limits, the key's own is named.
	narrowest AS (
		SELECT DISTINCT ON (place) place, r.relation, r.column_name, largest
		FROM snowflake_private.reach(ARRAY(SELECT f.relation FROM fed f ORDER BY place),
									 ARRAY(SELECT f.column_name FROM fed f ORDER BY place)) WITH ORDINALITY r,
			 LATERAL (SELECT snowflake_private.largest_value(atttypid::regtype, atttypmod) FROM pg_attribute
					  WHERE (attrelid, attname) = (r.relation, r.column_name) LIMIT 1) AS a (largest)
		ORDER BY place, largest, ordinality)
	SELECT f.relation, f.column_name, f.source, CASE f.source WHEN 'snowflake' THEN present_id ELSE s.last_value END,
		   bound::bigint,
		   ((CASE f.source WHEN 'snowflake' THEN present_id ELSE s.reached END - coalesce(s.origin, 0))
			/ nullif(bound - coalesce(s.origin, 0), 0))::real, tightest.name,
		   snowflake_private.tree_size(f.relation)
	FROM fed f JOIN narrowest n USING (place), snowflake_private.sequence_usage(f.sequence) s, LATERAL (
		SELECT coalesce(s.direction, 1) * size, name
		FROM (VALUES (n.largest + (s.direction IS NOT DISTINCT FROM -1)::integer, 1,
					  format('%s.%I', n.relation, n.column_name)),
					 (coalesce(s.room, CASE f.source WHEN 'snowflake' THEN last_id END, 9223372036854775807), 2,
					  CASE f.source WHEN 'snowflake' THEN 'format' ELSE f.sequence::text END)) AS l (size, rank, name)
		ORDER BY size, rank LIMIT 1) AS tightest (bound, name)
	ORDER BY 6 DESC NULLS LAST, f.relation::text COLLATE "C", f.column_name;
END $$;
COMMENT ON FUNCTION key_usage IS 'the rows of snowflake_keys()';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_keys()
RETURNS TABLE (relation regclass, column_name name, source text, last_value bigint, max_value bigint, used real,
			   limited_by text, bytes bigint)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY SELECT * FROM snowflake_private.key_usage();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_keys() IS
	'the columns that a sequence or the generator feeds, the fullest first';

-- Whether the IDs that a table has go together with those that it will get.

-- Those that date it to the last 30 days, or else all that date it to the past.
CREATE FUNCTION fitting_presets(id bigint) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
BEGIN
	RETURN (
		WITH dated AS (
			SELECT preset, @extschema@.snowflake_to_timestamp(id, preset) AS created_at
			FROM unnest(@extschema@.snowflake_internal_presets()) AS preset
			WHERE id < @extschema@.snowflake_from_timestamp(clock_timestamp() + interval '1 day', preset)),
		ranked AS (
			SELECT *, rank() OVER (ORDER BY created_at < clock_timestamp() - interval '30 days') AS place FROM dated)
		SELECT coalesce(string_agg(format('%s (%s)', preset, to_char(created_at, 'YYYY-MM-DD')), ', '
								   ORDER BY created_at DESC, preset), 'none')
		FROM ranked WHERE place = 1);
END $$;
COMMENT ON FUNCTION fitting_presets IS 'the presets that could have made this ID, with its date in each';

CREATE FUNCTION existing_id_findings(holders holder[], next_id bigint, serial_limit bigint, format_is_chosen boolean,
	may_run_code boolean)
RETURNS SETOF finding
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	recent CONSTANT bigint := @extschema@.snowflake_from_timestamp(clock_timestamp() - interval '720 hours');
BEGIN
	RETURN QUERY
	WITH key AS MATERIALIZED (
		SELECT h.*, CASE WHEN NOT has_column_privilege(relation, column_name, 'SELECT') THEN 'unreadable_ids'
						 WHEN row_security_active(relation) THEN 'hidden_ids'
						 WHEN may_run_code THEN NULL
						 WHEN relation IN (SELECT snowflake_private.tables_with_code()) THEN 'unread_ids' END AS unseen
		FROM unnest(holders) h
		WHERE is_key AND takes_default AND (NOT is_narrow OR column_type = ANY ('{int2,int4}'::regtype[]))),
	measured AS MATERIALIZED (
		SELECT * FROM key, snowflake_private.id_span(CASE WHEN unseen IS NULL THEN relation END, column_name)),
	judged AS (
		SELECT *, CASE WHEN unseen IS NOT NULL AND NOT (is_narrow AND next_id > 2 ^ 31) THEN unseen
					   WHEN highest >= next_id THEN 'ids_ahead'
					   WHEN highest < serial_limit OR highest >= recent OR highest IS NULL THEN NULL
					   WHEN format_is_chosen THEN 'ids_maybe_foreign'
					   ELSE 'ids_foreign' END AS cause
		FROM measured)
	SELECT cause, 'pg_class'::regclass, relation::oid, column_number::integer,
		   ARRAY[highest::text, snowflake_private.fitting_presets(greatest(highest, 0))]
	FROM judged WHERE cause IS NOT NULL
	UNION ALL
	SELECT 'negative_ids', 'pg_class'::regclass, relation::oid, column_number::integer, ARRAY[lowest::text]
	FROM measured WHERE lowest < 0
	UNION ALL
	SELECT 'old_rows', NULL, NULL, NULL, NULL
	WHERE EXISTS (SELECT FROM measured WHERE highest IS NOT NULL OR unseen IS NOT NULL);
END $$;
COMMENT ON FUNCTION existing_id_findings IS
	'the keys whose IDs lie ahead, are negative, look like another generator''s, or could not be read';

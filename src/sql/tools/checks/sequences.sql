-- What becomes of those who relied on the keys' sequences.

CREATE FUNCTION sequence_findings(holders holder[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH fed AS MATERIALIZED (SELECT * FROM unnest(holders), unnest(sequences) AS sequence WHERE takes_default),
	-- A sequence that one default uses has nobody else to look for.
	shared AS (
		SELECT refobjid FROM pg_depend
		WHERE (classid, refclassid, deptype, refobjsubid) = ('pg_attrdef'::regclass, 'pg_class'::regclass, 'n', 0)
		  AND objid NOT IN (SELECT oid FROM pg_attrdef
							WHERE ((adrelid, adnum) IN (SELECT relation::oid, column_number FROM fed)) IS TRUE))
	SELECT 'identity_in_use', 'pg_class'::regclass, relation::oid, column_number::integer,
		   ARRAY[pg_describe_object(d.classid, d.objid, 0)]
	FROM fed JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, sequence, 'n')
	WHERE identity <> ''
	UNION ALL
	SELECT 'always_identity', 'pg_class'::regclass, relation::oid, column_number, NULL
	FROM fed WHERE is_key AND identity = 'a'
	UNION ALL
	SELECT 'shared_sequence', 'pg_class'::regclass, other.relation::oid, other.column_number, ARRAY[origin]
	FROM (SELECT * FROM fed WHERE is_key AND identity = '' AND (sequence IN (TABLE shared)) IS TRUE OFFSET 0) AS key,
		 snowflake_private.drawing_columns(sequence) AS other
	WHERE (other.relation, other.column_number) NOT IN (SELECT relation, column_number FROM fed)
	  AND other.relation NOT IN (SELECT snowflake_private.dismissed_tables())
	  AND NOT EXISTS (SELECT FROM snowflake_private.drawing_columns(sequence) AS above JOIN pg_inherits
					  ON (inhparent, inhrelid, above.column_name) = (above.relation, other.relation, other.column_name))
	UNION ALL
	SELECT 'own_nextval', NULL, NULL, NULL, ARRAY[min(sequence::text COLLATE "C") COLLATE "default"]
	FROM fed WHERE identity = '' HAVING count(*) > 0;
END $$;
COMMENT ON FUNCTION sequence_findings IS 'the defaults and applications that count on the keys'' sequences';

CREATE FUNCTION kept_sequence_findings(reached jsonb) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT 'keeps_sequence', 'pg_class'::regclass, relation::oid, column_number::integer, NULL::text[]
	FROM snowflake_private.fed_columns(reached)
	WHERE source = 'sequence' AND relation NOT IN (SELECT snowflake_private.dismissed_tables())
	  AND relation NOT IN (SELECT objid FROM pg_depend WHERE (refclassid, deptype) = ('pg_extension'::regclass, 'e'));
END $$;
COMMENT ON FUNCTION kept_sequence_findings IS 'the columns that a call for the whole database leaves with a sequence';

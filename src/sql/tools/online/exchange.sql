-- The statements that put copies in the places of their tables.  None of them reads a row.

-- An identity's sequence cannot change tables, so a new one is made.  ALTER COLUMN ... TYPE would alter it to bigint
-- just so.
CREATE FUNCTION identity_creation(tbl regclass, col name, sequence regclass, widened name[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT unnest(ARRAY[
		format('ALTER TABLE %s ALTER COLUMN %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s);', tbl, a.attname,
			   CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, sequence),
		CASE WHEN c.relpersistence <> t.relpersistence AND current_setting('server_version_num')::integer >= 150000
			 THEN format('ALTER SEQUENCE %s SET %sLOGGED;', sequence, CASE c.relpersistence WHEN 'u' THEN 'UN' END) END,
		format('ALTER SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s RESTART CACHE %s %sCYCLE;',
			   sequence, seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart, seqcache,
			   CASE WHEN NOT seqcycle THEN 'NO ' END),
		CASE WHEN a.attname = ANY (widened) THEN format('ALTER SEQUENCE %s AS bigint;', sequence) END])
	FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid
		 JOIN pg_attribute a ON (a.attrelid, a.attname) = (tbl, col)
		 JOIN pg_class t ON t.oid = tbl
	WHERE seqrelid = sequence;
END $$;
COMMENT ON FUNCTION identity_creation IS 'the statements that give a copy an identity of its table';

-- What a table takes along in silence has to go by name if the table is parked.
CREATE FUNCTION retirement(members regclass[], own dependent[], parkings jsonb) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', sequence)
	FROM unnest(members) AS member, snowflake_private.owned_sequences(member) WHERE NOT is_identity
	UNION ALL
	SELECT format('ALTER TABLE %s DROP CONSTRAINT %I;', relation, conname)
	FROM unnest(own) JOIN pg_constraint k ON (k.tableoid, k.oid, contype) = (catalog, id, 'f')
	WHERE relation <> ALL (members) OR parkings <> '{}'
	UNION ALL
	SELECT snowflake_private.parking(members, own, parkings) WHERE parkings <> '{}'
	UNION ALL
	SELECT format('DROP %s %s;', upper((snowflake_private.identify('pg_class'::regclass, members[1]::oid, 0)).noun
									   COLLATE "C"), array_to_string(members, ', '))
	WHERE parkings = '{}';
END $$;
COMMENT ON FUNCTION retirement IS
	'the statements that take old tables out of the way, once nothing else depends on them';

-- A partition loses the last column with its parent.
CREATE FUNCTION installation(tbl regclass, home name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
	copy CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = snowflake_private.work_relation(home, ''::text));
BEGIN
	RETURN concat(
		format('ALTER TABLE %1$s.%1$s ', home) || nullif(concat_ws(', ',
			CASE WHEN stored.relkind <> 'm' AND NOT stored.relispartition THEN 'DROP COLUMN snowflake_widen_place' END,
			CASE WHEN stored.relrowsecurity > copy.relrowsecurity THEN 'ENABLE ROW LEVEL SECURITY'
				 WHEN stored.relrowsecurity < copy.relrowsecurity THEN 'DISABLE ROW LEVEL SECURITY' END,
			CASE WHEN stored.relforcerowsecurity THEN 'FORCE ROW LEVEL SECURITY' END,
			(SELECT 'RESET (' || string_agg(prefix || quote_ident(option_name), ', ') || ')'
			 FROM pg_class o, pg_options_to_table(o.reloptions),
				  concat(CASE o.relkind WHEN 't' THEN 'toast.' END) AS prefix
			 WHERE o.oid IN (copy.oid, copy.reltoastrelid)),
			'SET (' || snowflake_private.relation_options(tbl) || ')',
			'REPLICA IDENTITY ' || CASE stored.relreplident WHEN 'd' THEN NULL WHEN 'f' THEN 'FULL' ELSE coalesce((
				SELECT 'USING INDEX ' || quote_ident(relname) FROM pg_index JOIN pg_class c ON c.oid = indexrelid
				WHERE indrelid = tbl AND indisreplident), 'NOTHING') END), '') || '; ',
		format('ALTER TABLE %1$s.%1$s SET SCHEMA %2$s; ALTER TABLE %2$s.%1$s RENAME TO %3$I;',
			   home, stored.relnamespace::regnamespace, stored.relname));
END $$;
COMMENT ON FUNCTION installation IS 'the statements that give a copy the settings and the name of its table';

-- A copy lacks the constraints that are NOT VALID.  A partition gets those from its parent, and an heir from its shape,
-- before it has its parents again.
CREATE FUNCTION linking(unit unit) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH member AS MATERIALIZED (
		SELECT tbl, place, snowflake_private.work_relation(home, '_shape'::text) AS shape
		FROM unnest(unit.members, unit.homes) WITH ORDINALITY AS m (tbl, home, place))
	(SELECT snowflake_private.definition((k.tableoid::regclass, k.oid, CASE WHEN conislocal THEN tbl ELSE shape END,
										  false, 0, true)::snowflake_private.dependent)
	 FROM member JOIN pg_constraint k ON conrelid = tbl
	 WHERE contype IN ('c', 'n') AND NOT convalidated AND (coninhcount = 0 OR shape IS NOT NULL) ORDER BY place, k.oid)
	UNION ALL
	(SELECT format('ALTER TABLE %s %s, NO INHERIT %s;', tbl,
				   string_agg('INHERIT ' || inhparent::regclass, ', ' ORDER BY inhseqno), shape)
	 FROM member JOIN pg_inherits ON inhrelid = tbl WHERE shape IS NOT NULL GROUP BY tbl, shape, place ORDER BY place);
END $$;
COMMENT ON FUNCTION linking IS 'the statements that give the new tables their other constraints, and their parents';

-- Foreign keys come back in their old order, which is that of their triggers.  A key's sequence is widened when all its
-- tables are.  A copy has its table's owner from the start.
CREATE FUNCTION exchange(unit unit, own dependent[], parkings jsonb) RETURNS text[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH part AS MATERIALIZED (
			SELECT o AS object, o.*, contype IS NOT DISTINCT FROM 'f' AS is_key
			FROM unnest(own) o LEFT JOIN pg_constraint k ON (k.tableoid, k.oid) = (o.catalog, o.id)
				 LEFT JOIN snowflake_private.unvalidated_keys() u ON u.id = k.oid
			ORDER BY coalesce(u.age, o.id::bigint))
		SELECT ARRAY(SELECT snowflake_private.retirement(unit.members, own, parkings))
			|| ARRAY(SELECT snowflake_private.installation(tbl, home)
					 FROM unnest(unit.members, unit.homes) m (tbl, home))
			|| ARRAY(SELECT snowflake_private.linking(unit))
			|| ARRAY(SELECT unnest(CASE WHEN is_identity
						THEN ARRAY(SELECT snowflake_private.identity_creation(
							tbl, column_name, sequence, snowflake_private.widened_columns(unit.holders, tbl)))
						ELSE ARRAY[format('ALTER SEQUENCE %s OWNED BY %s.%I;', sequence, tbl, column_name)] END)
					 FROM unnest(unit.members) AS tbl, snowflake_private.owned_sequences(tbl))
			|| ARRAY(SELECT statement FROM snowflake_private.table_lines('{}'::snowflake_private.holder[], ARRAY(
				SELECT snowflake_private.narrow_sequences(
					ARRAY(SELECT h FROM unnest(unit.holders) h WHERE NOT is_key)))))
			|| ARRAY(SELECT snowflake_private.definition(object) FROM part
					 WHERE catalog <> ALL ('{pg_class,pg_constraint}'::regclass[]))
			|| snowflake_private.key_creations(ARRAY(SELECT object FROM part WHERE is_key))
			|| ARRAY(SELECT statement FROM part, snowflake_private.attributes(object) AS statement
					 WHERE NOT is_key
					   AND NOT (id = ANY (unit.members) AND statement = snowflake_private.keep_owner(relation))));
END $$;
COMMENT ON FUNCTION exchange IS 'the statements that put copies in the place of tables on which nothing else depends';

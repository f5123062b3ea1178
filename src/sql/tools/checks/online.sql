-- What keeps a table from being replaced by a copy, though it could be rewritten in place.

CREATE FUNCTION copy_obstacles(tbl regclass, widened name[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
BEGIN
	RETURN QUERY
	WITH key AS MATERIALIZED (
		SELECT k.* FROM snowflake_private.belongings(tbl) b
			 JOIN pg_constraint k ON (k.tableoid, k.oid) = (b.catalog, b.id)
		WHERE contype = 'f')
	SELECT 'it is partitioned, is a partition, or takes part in inheritance'
	WHERE stored.relkind = 'p' OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = tbl)
	   OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = tbl)
	   OR tbl IN (SELECT relation FROM snowflake_private.hypertables())
	UNION SELECT 'it is temporary or foreign, or not stored as a heap'
	WHERE stored.relkind <> 'p'
	  AND (stored.relpersistence = 't' OR stored.relam <> (SELECT oid FROM pg_am WHERE amname = 'heap'))
	UNION SELECT 'it has forced row-level security' WHERE stored.relforcerowsecurity
	UNION SELECT 'a subscription fills it' FROM pg_subscription_rel WHERE srrelid = tbl
	UNION SELECT format('a subscription sets %s', sequence)
	FROM snowflake_private.owned_sequences(tbl) JOIN pg_subscription_rel ON srrelid = sequence WHERE is_identity
	UNION SELECT format('publication %I is of all tables, and would take in the copy', pubname) FROM pg_publication
	WHERE puballtables AND stored.relpersistence = 'p'
	UNION SELECT format('publication %I belongs to %s', pubname, pubowner::regrole)
	FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
	WHERE prrelid = tbl AND NOT pg_has_role(pubowner, 'USAGE')
	UNION SELECT 'you lack CREATE on the database' WHERE NOT has_database_privilege(current_database(), 'CREATE')
	UNION SELECT 'you lack USAGE on language plpgsql' WHERE NOT has_language_privilege('plpgsql', 'USAGE')
	UNION SELECT format('you lack %s on it', needed) FROM unnest('{SELECT,UPDATE,TRIGGER}'::text[]) AS needed
	WHERE pg_has_role(stored.relowner, 'USAGE') AND NOT has_table_privilege(tbl, needed)
	UNION SELECT format('you lack SELECT on %s', sequence) FROM snowflake_private.owned_sequences(tbl)
	WHERE is_identity AND pg_has_role(stored.relowner, 'USAGE') AND NOT has_sequence_privilege(sequence, 'SELECT')
	UNION SELECT format('you lack REFERENCES on %s', confrelid::regclass) FROM key, unnest(confkey) AS number
	WHERE NOT has_column_privilege(confrelid, number, 'REFERENCES')
	   OR NOT has_schema_privilege((SELECT relnamespace FROM pg_class WHERE oid = confrelid), 'USAGE')
	UNION SELECT format('partitioned table %s references it', conrelid::regclass)
	FROM key JOIN pg_class c ON c.oid = conrelid WHERE c.relkind = 'p' AND c.oid <> tbl
	UNION SELECT format('%s has forced row-level security, which hides rows from the check of foreign key %I',
						c.oid::regclass, conname)
	FROM key JOIN pg_class c ON c.oid IN (conrelid, confrelid)
	WHERE c.oid <> tbl AND pg_has_role(c.relowner, 'USAGE') AND row_security_active(c.oid)
	UNION SELECT format('foreign key %I links arrays, which have to be widened together', conname)
	FROM key JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
	WHERE conrelid = tbl AND confrelid <> tbl AND attname = ANY (widened)
	  AND atttypid = ANY ('{int2[],int4[]}'::regtype[])
	UNION SELECT format('the triggers of foreign key %I are switched off', conname)
	FROM key JOIN pg_trigger ON tgconstraint = key.oid WHERE tgenabled <> 'O'
	UNION SELECT format('trigger %I is an extension''s own, or is switched off', tgname) FROM pg_trigger
	WHERE tgrelid = tbl AND tgisinternal AND (tgconstraint = 0 OR tgenabled <> 'O' AND tgconstrrelid = 0)
	UNION SELECT format('index %s is invalid, or is still being built', indexrelid::regclass)
	FROM pg_index WHERE indrelid = tbl AND NOT indisvalid
	UNION SELECT 'the index of its replica identity was dropped'
	WHERE stored.relreplident = 'i' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = tbl AND indisreplident)
	UNION SELECT 'it has 1600 columns, and its copy needs one more'
	FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped HAVING count(*) >= 1600
	UNION SELECT 'an index, a constraint or a generated column uses its whole row, or its tableoid'
	FROM snowflake_private.row_expressions(tbl) WHERE 0 >= ANY (columns);
END $$;
COMMENT ON FUNCTION copy_obstacles IS 'why a copy of a table could not be made, or would not be the same';

CREATE FUNCTION swap_findings(holders holder[], path name[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	-- A partition is a blocker anyway, and what it has from its parent cannot be dropped.
	swapped CONSTANT regclass[] := ARRAY(
		SELECT DISTINCT relation FROM unnest(holders) JOIN pg_class ON oid = relation WHERE NOT relispartition);
	objects snowflake_private.dependent[];
	sizes snowflake_private.finding[];
BEGIN
	WITH swap AS MATERIALIZED (
		SELECT tbl, ARRAY(SELECT snowflake_private.belongings(tbl)
						  UNION ALL SELECT snowflake_private.table_dependents(tbl)) AS own
		FROM unnest(swapped) AS tbl)
	SELECT ARRAY(SELECT DISTINCT unnest(own) FROM swap),
		   ARRAY(SELECT snowflake_private.swap_size_findings(tbl, own) FROM swap)
	INTO objects, sizes;

	RETURN QUERY
	SELECT 'not_online', 'pg_class'::regclass, relation::oid, 0,
		   ARRAY[snowflake_private.copy_obstacles(relation, array_agg(column_name)),
				 snowflake_private.widening_call(relation, array_agg(column_name), ', online => false'::text)]
	FROM unnest(holders) GROUP BY relation
	UNION ALL
	SELECT * FROM unnest(sizes)
	UNION ALL
	SELECT 'tied_to_table', catalog, id, 0, NULL FROM unnest(objects)
	WHERE NOT is_restorable OR is_relation AND (SELECT relkind = 'm' FROM pg_class WHERE oid = id)
	UNION ALL
	SELECT * FROM snowflake_private.dependent_findings(objects, '{}'::jsonb, path)
	WHERE cause NOT IN ('not_restorable', 'refreshed', 'no_refresh')
	UNION ALL
	SELECT * FROM snowflake_private.owner_findings(ARRAY(
		SELECT relation FROM unnest(objects) WHERE catalog <> ALL ('{pg_policy,pg_rewrite,pg_trigger}'::regclass[])));
END $$;
COMMENT ON FUNCTION swap_findings IS 'the blockers of swapping these columns'' tables, and which swaps take long';

CREATE FUNCTION is_blocked(holders holder[], path name[]) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
BEGIN
	PERFORM FROM snowflake_private.swap_findings(holders, path) WHERE cause <> 'long_swap';
	RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN FOUND;
END $$;
COMMENT ON FUNCTION is_blocked IS 'whether a table has got a blocker since it was planned for';

-- After each swap, what uses that table has to be valid with the later ones still narrow.
CREATE FUNCTION interim_findings(holders holder[], dependents dependent[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	queue CONSTANT snowflake_private.holder[] := snowflake_private.in_swap_order(holders);
	depths CONSTANT jsonb := snowflake_private.view_depths(dependents);
BEGIN
	RETURN QUERY
	WITH swap AS MATERIALIZED (
		SELECT relation AS tbl, max(ordinality)::integer AS last FROM unnest(queue) WITH ORDINALITY GROUP BY relation)
	SELECT 'invalid_between', d.catalog, d.id, 0, ARRAY[tbl::text, complaint]
	FROM swap, snowflake_private.table_dependents(tbl) d,
		 snowflake_private.trial(snowflake_private.as_query(d),
			ARRAY(SELECT snowflake_private.relations_used(d.catalog, d.id)),
			snowflake_private.holder_map(queue[:last]), depths) AS complaint
	WHERE last < cardinality(queue) AND d.is_restorable AND complaint IS NOT NULL
	  AND (d.catalog, d.id) IN (SELECT catalog, id FROM unnest(dependents));
END $$;
COMMENT ON FUNCTION interim_findings IS 'what would be invalid between two swaps';

-- A column that cannot be read quickly, in full and without running a user's code, may hold any.
CREATE FUNCTION may_hold_oids(tbl regclass, col name, is_array boolean, tables regclass[]) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET enable_seqscan = on AS $$
DECLARE
	most_rows CONSTANT integer := 1000000;
	result boolean := true;
BEGIN
	IF has_column_privilege(tbl, col, 'SELECT') AND NOT row_security_active(tbl)
		AND has_schema_privilege((SELECT relnamespace FROM pg_class WHERE oid = tbl), 'USAGE')
		AND tbl NOT IN (SELECT snowflake_private.tables_with_code())
	THEN
		EXECUTE format('SELECT count(*) = $2 OR bool_or(%s) FROM (SELECT %I AS stored FROM ONLY %s LIMIT $2) AS part',
					   CASE WHEN is_array THEN 'stored && $1' ELSE 'stored = ANY ($1)' END, col, tbl)
		INTO result USING tables, most_rows;
	END IF;
	RETURN result IS TRUE;
END $$;
COMMENT ON FUNCTION may_hold_oids IS 'whether a column of type regclass may hold one of these tables';

CREATE FUNCTION copy_findings(holders holder[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH of_oids AS MATERIALIZED (
		SELECT attrelid, attnum, attname, atttypid FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE c.oid >= 16384 AND c.relkind = 'r' AND atttypid = ANY ('{regclass,regclass[]}'::regtype[])
		  AND c.relpersistence <> 't' AND NOT snowflake_private.is_work_name(c.relname)
		  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE (refclassid, deptype) = ('pg_extension'::regclass, 'e')))
	SELECT 'recomputed', 'pg_class'::regclass, adrelid, adnum::integer, ARRAY[user_code]
	FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum, attgenerated) = (adrelid, adnum, 's'),
		 snowflake_private.expression_uses(adbin::text)
	WHERE adrelid IN (SELECT relation FROM unnest(holders)) AND user_code IS NOT NULL
	UNION ALL
	SELECT 'stored_oid', 'pg_class'::regclass, attrelid, attnum, NULL FROM of_oids
	WHERE snowflake_private.may_hold_oids(attrelid::regclass, attname, atttypid <> 'regclass'::regtype,
										  ARRAY(SELECT relation FROM unnest(holders)))
	UNION ALL
	SELECT 'new_sequence', 'pg_class'::regclass, sequence::oid, 0, NULL
	FROM unnest(holders), snowflake_private.owned_sequences(relation) WHERE is_identity
	UNION ALL
	SELECT 'event_trigger', NULL, NULL, NULL, ARRAY[snowflake_private.first_of(array_agg(quote_ident(evtname)))]
	FROM pg_event_trigger WHERE evtenabled IN ('O', 'A') AND NOT starts_with(evtname, 'snowflake_internal_')
	HAVING count(*) > 0
	UNION ALL
	SELECT 'decoding_slot', NULL, NULL, NULL, ARRAY[snowflake_private.first_of(array_agg(slot_name::text))]
	FROM pg_replication_slots
	WHERE database = current_database() AND plugin NOT IN ('pgoutput', 'pgrepack')		-- REPACK reads only its table
	  AND EXISTS (SELECT FROM unnest(holders) JOIN pg_class ON oid = relation WHERE relpersistence = 'p')
	HAVING count(*) > 0
	UNION ALL
	SELECT 'online', NULL, NULL, NULL, NULL;
END $$;
COMMENT ON FUNCTION copy_findings IS 'what may go differently because tables are copied';

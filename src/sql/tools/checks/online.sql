-- The findings that only an online widening has.

-- A reason that several members of a unit share is given for the first.  No rewrite can alter a partition key.
CREATE FUNCTION swap_findings(queue holder[], path name[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	objects snowflake_private.dependent[];
	sizes snowflake_private.finding[];
BEGIN
	WITH swap AS MATERIALIZED (
		SELECT top, ARRAY(SELECT snowflake_private.belongings(unnest(members))
						  UNION SELECT snowflake_private.table_dependents(members, true)) AS own
		FROM snowflake_private.units(queue))
	SELECT ARRAY(SELECT DISTINCT unnest(own) FROM swap),
		   ARRAY(SELECT snowflake_private.swap_size_findings(top, own) FROM swap)
	INTO objects, sizes;

	RETURN QUERY
	SELECT 'not_online', 'pg_class'::regclass, CASE WHEN bool_or(member = top) THEN top::oid ELSE min(member) END, 0,
		   ARRAY[reason, (SELECT snowflake_private.widening_call(holders, ', online => false'::text)
						  FROM unnest(holders) h
						  HAVING NOT bool_or(snowflake_private.partitions_by(h.relation, h.column_number)))]
	FROM snowflake_private.units(queue), unnest(members) AS member,
		 snowflake_private.widened_columns(holders, member) AS widened, LATERAL (
			SELECT snowflake_private.copy_obstacles(member)
			UNION ALL SELECT snowflake_private.key_obstacles(member, widened)
			UNION ALL SELECT snowflake_private.family_obstacles(member, widened, members)) AS obstacle (reason)
	GROUP BY top, holders, reason
	UNION ALL
	SELECT 'all_tables', tableoid::regclass, oid, 0, NULL FROM pg_publication
	WHERE puballtables AND EXISTS (SELECT FROM unnest(queue) JOIN pg_class c ON c.oid = relation
								   WHERE relpersistence = 'p')
	UNION ALL
	SELECT * FROM unnest(sizes)
	UNION ALL
	SELECT 'tied_to_table', catalog, id, 0, NULL FROM unnest(objects) WHERE NOT is_restorable
	UNION ALL
	SELECT * FROM snowflake_private.dependent_findings(objects, '{}'::jsonb, path) WHERE cause <> 'not_restorable'
	UNION ALL
	SELECT * FROM snowflake_private.owner_findings(ARRAY(
		SELECT relation FROM unnest(objects) WHERE catalog <> ALL ('{pg_policy,pg_rewrite,pg_trigger}'::regclass[])
		UNION
		SELECT unnest(snowflake_private.referencing_tables(id)) FROM unnest(objects)
		WHERE catalog = 'pg_constraint'::regclass));
END $$;
COMMENT ON FUNCTION swap_findings IS 'the blockers of swapping these columns'' units, and what else to say of that';

CREATE FUNCTION is_blocked(holders holder[], path name[]) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
BEGIN
	PERFORM FROM snowflake_private.swap_findings(holders, path)
	WHERE cause NOT IN ('long_swap', 'refreshed', 'filtered_refresh');
	RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN FOUND;
END $$;
COMMENT ON FUNCTION is_blocked IS 'whether a unit has got a blocker since it was planned for';

-- After each swap, what uses those tables has to be valid with the later ones still narrow.
CREATE FUNCTION interim_findings(queue holder[], dependents dependent[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	depths CONSTANT jsonb := snowflake_private.view_depths(dependents);
BEGIN
	RETURN QUERY
	SELECT 'invalid_between', d.catalog, d.id, 0, ARRAY[top::text, complaint]
	FROM snowflake_private.units(queue), snowflake_private.table_dependents(members, true) d,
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
		  AND c.relpersistence <> 't' AND c.relnamespace NOT IN (SELECT id FROM snowflake_private.work_namespaces())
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
	-- RETURN QUERY takes only the very types of the result, and a query of the table itself always has those.
	SELECT 'returns_rows', p.tableoid::regclass, p.oid, 0, ARRAY[c.oid::regclass::text]
	FROM snowflake_private.user_routines() JOIN pg_proc p ON p.oid = id JOIN pg_type t ON t.oid = prorettype
		 JOIN pg_class c ON c.oid = t.typrelid
	WHERE language = 'plpgsql' AND c.oid IN (SELECT relation FROM unnest(holders)) AND EXISTS (
		SELECT FROM regexp_matches(code, $re$\mRETURN\s+QUERY\s+(?:SELECT\s+[*]\s+FROM\s+(?:\w+[.])?(\w+))?$re$, 'gi') m
		WHERE lower(m[1]) IS DISTINCT FROM c.relname)
	UNION ALL
	SELECT 'trigger_refreshes', p.tableoid::regclass, p.oid, 0, ARRAY[d.relation::text]
	FROM snowflake_private.user_routines() r JOIN pg_proc p ON (p.oid, p.prorettype) = (r.id, 'trigger'::regtype),
		 snowflake_private.table_dependents(ARRAY(SELECT DISTINCT relation FROM unnest(holders)),
											CASE WHEN code ~* $re$\mREFRESH\s+MATERIALIZED$re$ THEN true END) d
		 JOIN pg_class c ON (c.oid, c.relkind) = (d.id, 'm')
	WHERE strpos(lower(code), lower(c.relname)) > 0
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

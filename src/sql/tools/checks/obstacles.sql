-- What keeps a table from being replaced by a copy, though it could be rewritten in place.

CREATE FUNCTION key_obstacles(tbl regclass, widened name[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH key AS MATERIALIZED (
		SELECT k.* FROM snowflake_private.belongings(tbl) b
			 JOIN pg_constraint k ON (k.tableoid, k.oid) = (b.catalog, b.id)
		WHERE contype = 'f')
	SELECT format('you lack REFERENCES on %s', confrelid::regclass) FROM key, unnest(confkey) AS number
	WHERE NOT has_column_privilege(confrelid, number, 'REFERENCES')
	   OR NOT has_schema_privilege((SELECT relnamespace FROM pg_class WHERE oid = confrelid), 'USAGE')
	UNION SELECT format('%s has forced row-level security, which hides rows from the check of foreign key %I',
						c.oid::regclass, conname)
	FROM key JOIN pg_class c ON c.oid = confrelid
	WHERE c.oid <> tbl AND pg_has_role(c.relowner, 'USAGE') AND row_security_active(c.oid)
	UNION SELECT format('foreign key %I links arrays, which have to be widened together', conname)
	FROM key JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
	WHERE conrelid = tbl AND confrelid <> tbl AND attname = ANY (widened)
	  AND atttypid = ANY ('{int2[],int4[]}'::regtype[])
	UNION SELECT format('the triggers of foreign key %I are switched off', conname)
	FROM key JOIN pg_trigger ON tgconstraint = ANY (key.oid || ARRAY(SELECT snowflake_private.partition_keys(key.oid)))
	WHERE tgenabled <> 'O'
	UNION SELECT format('before PostgreSQL 18, foreign key %I needs a caller or an owner of %s that lacks BYPASSRLS, '
						'and that may read all of %s', conname, conrelid::regclass, confrelid::regclass)
	FROM key WHERE snowflake_private.must_be_valid(key.oid) AND NOT snowflake_private.is_vouched_for(key.oid)
			   AND snowflake_private.bound_role(key.oid) IS NULL;
END $$;
COMMENT ON FUNCTION key_obstacles IS 'why the foreign keys at a table could not be made again as they are';

CREATE FUNCTION family_obstacles(tbl regclass, widened name[], members regclass[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT 'it is being detached; finish that with DETACH PARTITION ... FINALIZE'
	FROM pg_inherits WHERE inhrelid = tbl AND inhdetachpending
	UNION SELECT format('it inherits from %s, which is not yours', inhparent::regclass)
	FROM pg_inherits WHERE inhrelid = tbl AND inhparent <> ALL (members)
	  AND NOT snowflake_private.may_alter(inhparent::regclass)
	UNION SELECT format(CASE WHEN above.attnotnull > own.attnotnull THEN 'its column %I lacks the NOT NULL of %s'
							 ELSE 'its column %I is inherited from %s' END, attname, inhparent::regclass)
	FROM pg_inherits, pg_attribute above JOIN pg_attribute own USING (attname)
	WHERE (inhrelid, above.attrelid, own.attrelid) = (tbl, inhparent, tbl)
	  AND (attname = ANY (widened) AND inhparent <> ALL (members)
		   OR above.attnotnull > own.attnotnull AND current_setting('server_version_num')::integer < 180000)
	UNION SELECT format('its partition key has operator class %I, which takes no bigint', opcname)
	FROM pg_partitioned_table, unnest(partattrs::smallint[], partclass::oid[]) AS part (number, class)
		 JOIN pg_opclass o ON o.oid = class JOIN pg_attribute ON (attrelid, attnum) = (tbl, number)
	WHERE partrelid = tbl AND attname = ANY (widened) AND NOT opcdefault
	UNION SELECT 'its partition key would not be valid: ' || complaint
	FROM pg_partitioned_table, snowflake_private.trial(
		'SELECT ' || pg_get_expr(partexprs, tbl) || ' FROM ' || tbl, ARRAY[tbl],
		jsonb_build_object(tbl::oid, (SELECT jsonb_object_agg(name, true) FROM unnest(widened) AS name)),
		'{}'::jsonb) AS complaint
	WHERE partrelid = tbl AND complaint IS NOT NULL;
END $$;
COMMENT ON FUNCTION family_obstacles IS 'why a table''s copy could not take its place among its parents and children';

-- The mirror runs as the table's owner, and the copying as the caller.
CREATE FUNCTION copy_obstacles(tbl regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	stored CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
BEGIN
	RETURN QUERY
	SELECT 'it is a hypertable' WHERE tbl IN (SELECT relation FROM snowflake_private.hypertables())
	UNION SELECT 'it is temporary or foreign, or not stored as a heap'
	WHERE stored.relpersistence = 't'
	   OR stored.relkind <> 'p' AND stored.relam <> (SELECT oid FROM pg_am WHERE amname = 'heap')
	UNION SELECT 'it has forced row-level security, which binds you or its owner'
	WHERE stored.relrowsecurity AND stored.relforcerowsecurity AND EXISTS (
		SELECT FROM pg_roles WHERE (oid = stored.relowner OR rolname = current_user) AND NOT (rolsuper OR rolbypassrls))
	UNION SELECT 'a subscription fills it' FROM pg_subscription_rel WHERE srrelid = tbl
	UNION SELECT format('a subscription sets %s', sequence)
	FROM snowflake_private.owned_sequences(tbl) JOIN pg_subscription_rel ON srrelid = sequence WHERE is_identity
	UNION SELECT format('publication %I belongs to %s', pubname, pubowner::regrole)
	FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
	WHERE prrelid = tbl AND NOT pg_has_role(pubowner, 'USAGE')
	UNION SELECT 'you lack CREATE on the database' WHERE NOT has_database_privilege(current_database(), 'CREATE')
	UNION SELECT 'you lack USAGE on language plpgsql' WHERE NOT has_language_privilege('plpgsql', 'USAGE')
	UNION SELECT format('you lack %s on it', needed) FROM unnest('{SELECT,UPDATE,TRIGGER}'::text[]) AS needed
	WHERE pg_has_role(stored.relowner, 'USAGE') AND NOT has_table_privilege(tbl, needed)
	UNION SELECT format('you lack SELECT on %s', sequence) FROM snowflake_private.owned_sequences(tbl)
	WHERE is_identity AND pg_has_role(stored.relowner, 'USAGE') AND NOT has_sequence_privilege(sequence, 'SELECT')
	UNION SELECT format('trigger %I is an extension''s own, or is switched off', tgname) FROM pg_trigger
	WHERE tgrelid = tbl AND tgisinternal AND tgparentid = 0
	  AND (tgconstraint = 0 OR tgenabled <> 'O' AND tgconstrrelid = 0)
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

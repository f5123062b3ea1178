-- Who may move the generator.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_check_admin(action text) RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	owner CONSTANT regrole :=
		(SELECT proowner FROM pg_proc WHERE oid = '@extschema@.snowflake_nextval()'::regprocedure);
BEGIN
	IF NOT pg_has_role(owner, 'USAGE') THEN
		RAISE 'permission denied to %', action USING
			ERRCODE = 'insufficient_privilege',
			DETAIL = 'The generator serves every table of the database.',
			HINT = format('Call it as %s, which installed the SQL edition.', owner);
	ELSIF pg_is_in_recovery() OR current_setting('transaction_read_only')::boolean THEN
		RAISE 'cannot % in a read-only transaction', action USING
			ERRCODE = 'read_only_sql_transaction',
			DETAIL = 'The call writes the database''s mark.',
			HINT = 'Connect to the primary, and start the transaction with BEGIN READ WRITE.';
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_check_admin(text) IS
	'internal: refuse a role or a transaction that may not move the generator';

-- Hosts such as Supabase grant everything on every new object.  Dumps and decoding need only SELECT.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_excess_rights() RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		WITH state AS (
			SELECT oid::regclass AS relation, relowner, relkind, relacl FROM pg_class
			WHERE relnamespace = '@extschema@'::regnamespace AND relkind IN ('S', 'v') AND relname ~ '@relations@'
			   OR oid = (@extschema@.snowflake_internal_home()).view),
		-- A restore may have changed the rights on our schemas too.
		private AS (
			SELECT oid, nspname, nspowner, nspacl FROM pg_namespace
			WHERE nspname IN ('snowflake_private', 'snowflake_node') AND nspowner IN (SELECT relowner FROM state))
		SELECT format('REVOKE %s ON %s FROM %s CASCADE', string_agg(DISTINCT e.privilege_type, ', '), relation,
					  CASE e.grantee WHEN 0 THEN 'PUBLIC' ELSE e.grantee::regrole::text END)
		FROM state, aclexplode(relacl) e
		WHERE e.grantee <> relowner AND e.grantor = relowner AND (e.privilege_type <> 'SELECT' OR relkind = 'm')
		GROUP BY relation, e.grantee
		UNION ALL
		SELECT format('GRANT SELECT ON %s TO PUBLIC', relation) FROM state
		WHERE relkind = 'S' AND NOT has_table_privilege('public', relation, 'SELECT')
		UNION ALL
		SELECT format('REVOKE %s ON SCHEMA %s FROM %s CASCADE', e.privilege_type, nspname,
					  CASE e.grantee WHEN 0 THEN 'PUBLIC' ELSE e.grantee::regrole::text END)
		FROM private, aclexplode(nspacl) e
		WHERE e.grantee <> nspowner AND (e.privilege_type = 'CREATE' OR nspname = 'snowflake_node')
		UNION ALL
		SELECT 'GRANT USAGE ON SCHEMA snowflake_private TO PUBLIC' FROM private
		WHERE nspname = 'snowflake_private' AND NOT has_schema_privilege('public', oid, 'USAGE'));
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_excess_rights() IS
	'internal: the statements that leave others the right to read the state and use the helpers, and no other';

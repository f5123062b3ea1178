-- A widening's copy belongs to its table's owner, and PostgreSQL does not pass it on with the table.  So when the table
-- gets another owner, its logging ends and the work's schema goes to that role, who can remove it.  The old owner can
-- then no longer name the copy.  Dropping it here would make the ALTER TABLE wait for an index that is being built.
--
-- This runs for every ALTER TABLE, with its caller's rights, and so calls no helper that a revoke could close.
CREATE FUNCTION snowflake_internal_hand_over_work() RETURNS event_trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
	work record;
BEGIN
	FOR work IN
		SELECT DISTINCT n.nspname AS home, c.relowner::regrole AS owner
		FROM pg_event_trigger_ddl_commands() altered
			 JOIN pg_class c ON (c.tableoid, c.oid) = (altered.classid, altered.objid)
			 JOIN pg_trigger t ON t.tgrelid = c.oid
			 JOIN pg_proc p ON p.oid = t.tgfoid
			 JOIN pg_namespace n ON (n.oid, n.nspname) = (p.pronamespace, p.proname)
		WHERE n.nspname ~ '^snowflake_widen_[0-9a-f]{12}$' AND n.nspowner <> c.relowner
		  AND pg_has_role(n.nspowner, 'USAGE')
	LOOP
		EXECUTE format('DROP FUNCTION %1$I.%1$I() CASCADE; ALTER SCHEMA %1$I OWNER TO %2$s', work.home, work.owner);
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_hand_over_work() IS
	'internal: keep a widening''s copy from its table''s former owner';

CREATE EVENT TRIGGER snowflake_internal_hand_over_work ON ddl_command_end WHEN TAG IN ('ALTER TABLE')
EXECUTE FUNCTION snowflake_internal_hand_over_work();
COMMENT ON EVENT TRIGGER snowflake_internal_hand_over_work IS
	'internal: keep a widening''s copy from its table''s former owner';

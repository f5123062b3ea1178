-- A widening's copy belongs to its table's owner, and PostgreSQL does not pass it on with the table.  So when the table
-- gets another owner, the copy is dropped and the logging ends.  The rest goes to the new owner, whose call removes it.
-- A parked table and a routine's moved body are still in use, so then the change is refused.
--
-- This runs for every such ALTER, with its caller's rights.  So it calls no helper, and stays out of the way of a role
-- to which the catalogs are closed.
CREATE FUNCTION snowflake_internal_drop_stale_copy() RETURNS event_trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET lock_timeout = '200ms'
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
	altered CONSTANT oid[] := ARRAY(SELECT objid FROM pg_event_trigger_ddl_commands());
	held text;
	work record;
BEGIN
	IF NOT (has_table_privilege('pg_class', 'SELECT') AND has_table_privilege('pg_trigger', 'SELECT')
			AND has_table_privilege('pg_proc', 'SELECT') AND has_table_privilege('pg_namespace', 'SELECT')
			AND has_table_privilege('pg_depend', 'SELECT'))
	THEN
		RETURN;
	END IF;

	SELECT pg_describe_object(catalog, id, 0) INTO held FROM (
		SELECT c.tableoid, c.oid, old.relnamespace FROM pg_class c
			 JOIN pg_class old ON old.relname = c.relname AND old.relowner <> c.relowner
		WHERE c.oid = ANY (altered) AND c.relkind IN ('r', 'p') AND EXISTS (
			SELECT FROM pg_proc JOIN pg_depend ON (classid, objid, refobjid) = (pg_proc.tableoid, oid, c.relnamespace)
			WHERE (proname, pronamespace) = ((old.relnamespace::regnamespace || '_stale')::name, old.relnamespace))
		UNION ALL
		SELECT p.tableoid, p.oid, moved.pronamespace FROM pg_proc p
			 JOIN pg_depend ON (classid, objid, refclassid) = (p.tableoid, p.oid, p.tableoid)
			 JOIN pg_proc moved ON moved.oid = refobjid AND moved.proowner <> p.proowner
		WHERE p.oid = ANY (altered)) AS changed (catalog, id, home)
	WHERE home::regnamespace::text ~ '^snowflake_widen_[0-9a-f]{12}$' LIMIT 1;
	IF FOUND THEN
		RAISE 'cannot change the owner of % while its widening is unfinished', held USING
			ERRCODE = 'object_in_use',
			DETAIL = 'The old owner would keep its old rows, or its body.',
			HINT = 'Try again when the widening has ended, or after snowflake_widen_abort().';
	ELSIF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (altered) AND starts_with(tgname, 'snowflake_widen_'))
	THEN
		RETURN;
	END IF;

	FOR work IN
		SELECT DISTINCT c.oid::regclass AS tbl, c.relowner::regrole AS owner, n.nspname AS home
		FROM pg_trigger t JOIN pg_class c ON c.oid = t.tgrelid
			 JOIN pg_proc p ON p.oid = t.tgfoid
			 JOIN pg_namespace n ON (n.oid, n.nspname) = (p.pronamespace, p.proname)
		WHERE t.tgrelid = ANY (altered) AND t.tgnargs = 0		-- a guard has arguments, and no copy
		  AND n.nspname ~ '^snowflake_widen_[0-9a-f]{12}$' AND n.nspowner <> c.relowner
		  AND pg_has_role(n.nspowner, 'USAGE')
	LOOP
		BEGIN
			EXECUTE format('DROP TABLE IF EXISTS %1$I.%1$I CASCADE; DROP FUNCTION %1$I.%1$I() CASCADE; '
						   'ALTER SCHEMA %1$I OWNER TO %2$s', work.home, work.owner);
		EXCEPTION WHEN lock_not_available THEN
			RAISE 'cannot change the owner of table % while its wide copy is in use', work.tbl USING
				ERRCODE = 'object_in_use',
				DETAIL = 'The old owner could go on reading the copy, and waiting for it would stop the application.',
				HINT = 'Try again when the widening or the dump has ended, or after snowflake_widen_abort().';
		END;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_drop_stale_copy() IS
	'internal: keep a widening''s copy from its table''s former owner';

CREATE EVENT TRIGGER snowflake_internal_drop_stale_copy ON ddl_command_end
WHEN TAG IN ('ALTER TABLE', 'ALTER FUNCTION', 'ALTER PROCEDURE', 'ALTER ROUTINE')
EXECUTE FUNCTION snowflake_internal_drop_stale_copy();
COMMENT ON EVENT TRIGGER snowflake_internal_drop_stale_copy IS
	'internal: keep a widening''s copy from its table''s former owner';

-- Both go to the role that initdb made, which stays a superuser and keeps what it owns.  With any other owner,
-- REASSIGN OWNED would fail, and so would pg_upgrade once that role is no superuser.
DO $$
BEGIN
	EXECUTE pg_catalog.format('ALTER EVENT TRIGGER snowflake_internal_drop_stale_copy OWNER TO %1$I; '
							  'ALTER FUNCTION snowflake_internal_drop_stale_copy() OWNER TO %1$I'::pg_catalog.text,
							  VARIADIC ARRAY[pg_catalog.pg_get_userbyid(10::pg_catalog.oid)]);
END $$;

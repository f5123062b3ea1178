-- From the SQL edition to the extension, in place.  Defaults, views and generated columns refer to functions by their
-- OIDs, so the old functions stay, and are given the extension's definitions.

IF (SELECT nspowner FROM pg_namespace WHERE nspname = 'snowflake_private')
	= (SELECT relowner FROM pg_class WHERE oid = '@extschema@.snowflake_state_counter'::regclass)
THEN
	DROP SCHEMA snowflake_private;
END IF;

DECLARE
	member record;
	definition text;
	old_helpers text;
	as_installed aclitem[];
	planted text;
	had_format boolean;
	chosen_layout bigint;
	kept_layout bigint;
	keeper CONSTANT oid := (SELECT relowner FROM pg_class WHERE oid = '@extschema@.snowflake_state_counter'::regclass);
	problem text;
	is_recorded boolean;
BEGIN
	-- The counter comes first, as it does in a call.  This waits for the transactions that have taken an ID.
	CREATE SCHEMA snowflake_sql_edition;
	ALTER SEQUENCE @extschema@.snowflake_state_counter SET SCHEMA snowflake_sql_edition;

	-- The node's view has the format too.  Planning a query on it would run the expressions of its indexes and
	-- statistics, and a cast could be its owner's.
	FOR member IN
		SELECT oid::regclass::text AS name, relispopulated FROM pg_class
		WHERE (relname, relkind, relowner) = ('snowflake_internal_home', 'm', keeper) ORDER BY oid
	LOOP
		EXECUTE format('ALTER MATERIALIZED VIEW %s SET SCHEMA snowflake_sql_edition', member.name);
		FOR definition IN
			SELECT format('DROP %s %s', split_part(type, ' ', 1), identity)
			FROM pg_depend, pg_identify_object(classid, objid, 0)
			WHERE (refclassid, deptype) = ('pg_class'::regclass, 'a')
			  AND refobjid = to_regclass('snowflake_sql_edition.snowflake_internal_home')
			GROUP BY type, identity
		LOOP
			EXECUTE definition;
		END LOOP;
		IF member.relispopulated THEN
			SELECT nullif(split_part(format('%s', node), ',', 2), '')::bigint INTO kept_layout
			FROM snowflake_sql_edition.snowflake_internal_home;
		END IF;
		DROP MATERIALIZED VIEW snowflake_sql_edition.snowflake_internal_home;
	END LOOP;
	FOR member IN
		SELECT oid::regprocedure::text AS name FROM pg_proc
		WHERE (proname, proowner) = ('snowflake_internal_home_row', keeper)
	LOOP
		EXECUTE format('DROP FUNCTION %s', member.name);
	END LOOP;

	FOR member IN
		SELECT 'ROUTINE' AS kind, oid::regprocedure::text AS name FROM pg_proc
		WHERE pronamespace = '@extschema@'::regnamespace
		  AND (proname = ANY (core_names || tool_names) OR starts_with(proname, 'snowflake_internal_'))
		UNION ALL
		SELECT CASE relkind WHEN 'c' THEN 'TYPE' ELSE 'TABLE' END, oid::regclass::text FROM pg_class
		WHERE relnamespace = '@extschema@'::regnamespace AND relname ~ '@relations@'
		ORDER BY 1
	LOOP
		EXECUTE format('ALTER %s %s SET SCHEMA snowflake_sql_edition', member.kind, member.name);
	END LOOP;

	-- Only now are they out of their owner's reach.  A superuser is about to read the sequences, and to own the view.
	SELECT min(pg_describe_object(catalog, id, 0)) INTO planted
	FROM (SELECT tableoid, oid FROM pg_class
		  WHERE relnamespace = 'snowflake_sql_edition'::regnamespace
			AND relname ~ '^snowflake_state_' AND relkind <> 'S'
		  UNION ALL
		  SELECT classid, objid FROM pg_depend
		  WHERE (refclassid, deptype) = ('pg_class'::regclass, 'a')
			AND refobjid = 'snowflake_sql_edition.snowflake_status'::regclass) AS object (catalog, id);
	IF planted IS NOT NULL THEN
		RAISE '% is not part of the SQL edition', replace(planted, 'snowflake_sql_edition.', '@extschema@.') USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'The move would let it run with a superuser''s rights.',
			HINT = 'Drop it, or put back what was there, and run this again.';
	END IF;

	-- The chosen format is read from the function's text, since a superuser must not run it.  Release 1.2 had it in
	-- another function.  In both, the sealed layout is the constant's second number.
	SELECT bool_or(body !~ 'NULL'), min(substring(body FROM '[0-9],([0-9]+)')::bigint) INTO had_format, chosen_layout
	FROM pg_proc, pg_get_function_sqlbody(oid) AS body
	WHERE pronamespace = 'snowflake_sql_edition'::regnamespace
	  AND proname IN ('snowflake_internal_chosen', 'snowflake_internal_stored_node');

	CREATE EXTENSION snowflake SCHEMA @extschema@;
	PERFORM setval('@extschema@.snowflake_state_mark',
				   greatest(last_value,
							pg_sequence_last_value(to_regclass('snowflake_sql_edition.snowflake_state_spare'))))
	FROM snowflake_sql_edition.snowflake_state_mark;
	PERFORM setval('@extschema@.snowflake_state_epoch', last_value) FROM snowflake_sql_edition.snowflake_state_epoch;
	PERFORM setval('@extschema@.snowflake_state_layout', last_value) FROM snowflake_sql_edition.snowflake_state_layout;

	FOR member IN
		SELECT 'ROUTINE' AS kind, new.oid::regprocedure::text AS name, old.oid::regprocedure::text AS old_name,
			   pg_get_functiondef(new.oid) AS definition, obj_description(new.oid, 'pg_proc') AS comment,
			   old.tableoid AS catalog, old.oid AS id, new.oid AS new_id
		FROM pg_proc new JOIN pg_proc old USING (proname, proargtypes)
		WHERE (new.pronamespace, old.pronamespace) = ('@extschema@'::regnamespace,
													  'snowflake_sql_edition'::regnamespace)
		  AND NOT starts_with(proname, 'snowflake_internal_')
		UNION ALL
		SELECT 'VIEW', view::text, 'snowflake_sql_edition.snowflake_status',
			   format('CREATE OR REPLACE VIEW %s AS %s', view, pg_get_viewdef(view)), obj_description(view, 'pg_class'),
			   'pg_class'::regclass, 'snowflake_sql_edition.snowflake_status'::regclass, view
		FROM to_regclass('@extschema@.snowflake_status') AS view
	LOOP
		SELECT initprivs INTO as_installed FROM pg_init_privs
		WHERE (classoid, objoid) = (member.catalog, member.new_id);
		FOREACH definition IN ARRAY ARRAY[
			'ALTER EXTENSION snowflake DROP %1$s %2$s', 'DROP %1$s %2$s', 'ALTER %1$s %3$s SET SCHEMA %6$s',
			'ALTER %1$s %2$s OWNER TO CURRENT_USER', '%4$s', 'COMMENT ON %1$s %2$s IS %5$L',
			'ALTER EXTENSION snowflake ADD %1$s %2$s']
		LOOP
			EXECUTE format(definition, member.kind, member.name, member.old_name, member.definition, member.comment,
						   '@extschema@');
		END LOOP;

		-- ADD has recorded the user's grants as the extension's own, which dumps would then leave out.
		DELETE FROM pg_init_privs WHERE (classoid, objoid) = (member.catalog, member.id);
		INSERT INTO pg_init_privs SELECT member.id, member.catalog, 0, 'e', as_installed WHERE as_installed IS NOT NULL;
		DELETE FROM pg_shdepend
		WHERE (classid, objid, deptype) = (member.catalog, member.id, 'i')
		  AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database());
	END LOOP;

	-- What is left under a public name is an overload of the user's.
	FOR member IN
		SELECT oid::regprocedure::text AS name FROM pg_proc
		WHERE pronamespace = 'snowflake_sql_edition'::regnamespace AND NOT starts_with(proname, 'snowflake_internal_')
	LOOP
		EXECUTE format('ALTER ROUTINE %s SET SCHEMA %s', member.name, '@extschema@');
	END LOOP;

	-- Without CASCADE, so that nothing of the user's goes with them.
	SELECT string_agg(oid::regprocedure::text, ', ') INTO old_helpers
	FROM pg_proc WHERE pronamespace = 'snowflake_sql_edition'::regnamespace;
	EXECUTE 'DROP FUNCTION ' || old_helpers;
	FOR member IN
		SELECT CASE relkind WHEN 'c' THEN 'TYPE' WHEN 'v' THEN 'VIEW' ELSE 'SEQUENCE' END AS kind,
			   string_agg(oid::regclass::text, ', ') AS name
		FROM pg_class WHERE relnamespace = 'snowflake_sql_edition'::regnamespace GROUP BY relkind
	LOOP
		EXECUTE format('DROP %s %s', member.kind, member.name);
	END LOOP;
	DROP SCHEMA snowflake_sql_edition;

	SELECT s.problem, s.format_recorded INTO problem, is_recorded FROM @extschema@.snowflake_status s;
	IF had_format AND NOT is_recorded
		OR (SELECT last_value <> ANY (ARRAY[chosen_layout, kept_layout]) FROM @extschema@.snowflake_state_layout)
	THEN
		RAISE 'the record of this database''s ID format is not whole' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'A script or a restore has changed the snowflake_state_* sequences, or brought another format.',
			HINT = 'Nothing was changed. As their owner, call snowflake_setup() first.';
	ELSIF problem IS NOT NULL THEN
		RAISE 'the extension could not issue IDs in this database' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = format('A call would say: %s.', problem),
			HINT = 'Nothing was changed. Give the server its node ID first, '
				   'with snowflake.node_id or snowflake.node_map.';
	ELSIF is_recorded THEN
		PERFORM @extschema@.snowflake_setup(-1, NULL::text, ''::text);
	END IF;
END;

-- The words for each finding: the object, what will happen, and the remedy, in about two lines of a terminal.  In a
-- template, the first argument is the object, and the finding's details follow.

CREATE FUNCTION templates(cause text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	words text[];
BEGIN
	words := ARRAY[
	-- What will fail.
	CASE cause
	WHEN 'wrong_type' THEN '%s cannot be widened: it has type %s. '
		'Make it a plain integer column first, or add a new bigint column and convert that.'
	WHEN 'several_parents' THEN '%s cannot be widened: it is inherited from several tables. '
		'Leave it one parent with NO INHERIT first.'
	WHEN 'own_not_null' THEN '%s cannot be widened: it has a NOT NULL constraint of its own, %s. '
		'With NO INHERIT, rename that to %s, and then INHERIT again.'
	WHEN 'typed_table' THEN '%s cannot be widened: the table is of type %s. Alter that type with CASCADE first.'
	WHEN 'stored_rows' THEN '%s cannot be widened: column %s stores whole rows of the table. '
		'Drop that column or its index, or change its type first.'
	WHEN 'partition_key' THEN '%s cannot be widened under a lock: it is part of the partition key. '
		'Widen it online, with snowflake_widen().'
	WHEN 'operator_class' THEN '%s cannot be widened: index %s has operator class %s, which takes no bigint. '
		'Drop the index, and create one for bigint afterwards.'
	WHEN 'generated_column' THEN '%s is a generated column that keeps %s from being widened. '
		'Drop it, and add it again afterwards.'
	WHEN 'generated_key' THEN '%s is generated. Drop its expression first.'
	WHEN 'inherited_key' THEN '%s is inherited from %s. Convert that table instead.'
	WHEN 'referencing_key' THEN '%s takes its values from %s. Convert that table instead.'
	WHEN 'second_reference' THEN '%s also references %s, which is too narrow for the new IDs. '
		'Name that in the columns of snowflake_widen() first.'
	WHEN 'identity_in_use' THEN '%s is an identity, whose sequence has to be dropped, but %s uses it. '
		'Give that a sequence of its own first.'
	WHEN 'not_owner' THEN '%s belongs to %s. Make the call as that role, or as a superuser.'
	WHEN 'others_object' THEN '%s is in the way, and its table belongs to %s. Drop it, and create it again afterwards.'
	WHEN 'closed_schema' THEN '%s is in a schema that you may not use. Have its owner grant you USAGE on that.'
	WHEN 'others_temporary' THEN '%s is in the way, and is temporary in another connection. Wait until that has ended.'
	WHEN 'not_restorable' THEN '%s depends on a column to widen, or on a view of one, and cannot be created again for '
		'you. Drop it, and create it again afterwards.'
	WHEN 'missing_right' THEN '%s could not be created again: %s. Grant that, or make the call as a superuser.'
	WHEN 'of_extension' THEN '%s is in the way, and is tied to extension %s. Drop it, and create it again afterwards.'
	WHEN 'passed_on_grant' THEN '%s is in the way, and has a privilege that %s granted in place of its owner. '
		'Revoke that, and grant it again afterwards.'
	WHEN 'row_type_grant' THEN '%s is in the way, and has privileges on its row type. '
		'Drop it, and create it again afterwards.'
	WHEN 'hidden_operator' THEN '%s is in the way, and would come back with another = operator. '
		'Put schema %s on the search_path first.'
	WHEN 'no_refresh' THEN '%s could not be filled again: %s. Mend that, or empty it with REFRESH ... WITH NO DATA.'
	WHEN 'needs_integer' THEN '%s would not be valid with bigint columns: %s. Change it to take a bigint first.'
	WHEN 'refuses' THEN '%s would refuse Snowflake IDs in %s. Drop or change it first.'
	WHEN 'no_partition' THEN '%s has no partition for the next Snowflake IDs in %s. '
		'Add one first, with snowflake_create_partitions().'
	WHEN 'narrow_bounds' THEN '%s has no partition for Snowflake IDs in %s, and cannot get one while that is narrow. '
		'Call snowflake_widen() first, and then snowflake_create_partitions().'
	WHEN 'partman_table' THEN '%s is kept by pg_partman, which cannot follow Snowflake IDs in %s. '
		'Take the table out of pg_partman first, and then keep it with snowflake_create_partitions().'
	WHEN 'ids_ahead' THEN '%s has an ID, %s, that lies above the next one. Give snowflake_setup() its format, or call '
		'snowflake_advance() with it. Presets that fit: %s.'
	WHEN 'ids_foreign' THEN '%s seems to hold another generator''s IDs, such as %s, which would decode wrongly. '
		'Give snowflake_setup() their format. Presets that fit: %s.'
	WHEN 'citus_table' THEN '%s is managed by Citus, which refuses these statements. '
		'Call undistribute_table(), and distribute it again afterwards.'
	WHEN 'short_chunks' THEN '%s is a hypertable that would get a chunk a minute or more. '
		'Make %s a bigint, and call set_chunk_time_interval(%s, %s) for one a day.'
	WHEN 'fixed_hypertable' THEN '%s is a hypertable with compressed chunks or continuous aggregates, and cannot be '
		'widened. Remove those, and set them up again afterwards.'
	WHEN 'no_generator' THEN 'Every insert would fail: %2$s. Call snowflake_id() to see the remedy.'
	WHEN 'no_lock_room' THEN 'This takes about %2$s locks, and the server is sized for %3$s. '
		'Set max_locks_per_transaction to %4$s and restart, or name fewer tables at a time.'
	WHEN 'no_swap_room' THEN '%s takes about %s locks for its swap, and the server is sized for %s. '
		'Set max_locks_per_transaction to %s and restart.'
	WHEN 'not_online' THEN '%s cannot be widened online: %s. Change that first.'
	WHEN 'all_tables' THEN '%s is of all tables, and would take in the copies. '
		'Make it a list of its tables meanwhile.'
	WHEN 'tied_to_table' THEN '%s is tied to a table that a copy would replace. '
		'Drop it, and create it again afterwards.'
	WHEN 'invalid_between' THEN '%s would not be valid once %s alone is wide: %s. Drop it meanwhile.'
	WHEN 'time_ranges' THEN '%s is partitioned by ranges of %s, so new rows would count as old ones. '
		'Copy its rows into a table that is not, or leave it out.'
	WHEN 'inherited_source' THEN '%s inherits %s from %s. Revert that table instead, with the generator as its default.'
	WHEN 'hidden_highest' THEN '%s hides rows or its key from you, and so perhaps its highest ID. '
		'Make the call as a role that can read every row.'
	WHEN 'old_catalogs' THEN 'At isolation level %2$s the newest changes to views, policies and routines could be '
		'undone. Make the call after BEGIN ISOLATION LEVEL READ COMMITTED.'
	WHEN 'old_snapshot' THEN 'At isolation level %2$s the newest rows could be missed, and their IDs used again. '
		'Make the call after BEGIN ISOLATION LEVEL READ COMMITTED.'
	END,

	-- What may break the application.
	CASE cause
	WHEN 'overflow' THEN '%s%s is too narrow for the new IDs: %s. Use bigint there.'
	WHEN 'mistyped' THEN '%s%s will fail on a bigint: %s. Use bigint there, or a cast.'
	WHEN 'array_code' THEN '%s mentions %s, which becomes a bigint[], and will fail if it compares that with a narrow '
		'array. Cast there, and comment it "@snowflake ignore".'
	WHEN 'old_sequence' THEN '%s%s uses the sequence of %s, which will no longer give its IDs. '
		'Use RETURNING or snowflake_id() instead.'
	WHEN 'shared_sequence' THEN '%s draws on the sequence of %s, and would go on with serial IDs alone. '
		'Convert its table too, or give it a sequence of its own.'
	WHEN 'lastval' THEN
		'%s%s calls lastval(), which will silently give another table''s ID, or fail. Use RETURNING instead.'
	WHEN 'assigns_key' THEN '%s%s assigns %s itself, so new rows may not get Snowflake IDs. Leave that to the default.'
	WHEN 'lookalike' THEN '%s (%s) seems to hold IDs of %s, and would overflow. '
		'%s, or comment it "@snowflake ignore".'
	WHEN 'polymorphic' THEN '%s (%s) would overflow with IDs of whichever table %s names. '
		'%s, or comment it "@snowflake ignore".'
	WHEN 'same_name' THEN '%s (%s) has the name of %s, and would overflow if it holds such IDs. '
		'%s, or comment it "@snowflake ignore".'
	WHEN 'named_like_id' THEN '%s (%s) would overflow if it holds a table''s IDs. '
		'%4$s, or comment it "@snowflake ignore".'
	WHEN 'guessed_reference' THEN '%s seems to hold these IDs, and also references %s, which is too narrow for them. '
		'Name that in the argument columns.'
	WHEN 'may_lack_partition' THEN '%s seems to hold these IDs, and its table has no partition for the next ones. '
		'Add one first.'
	WHEN 'calls_code' THEN
		'%s uses %3$s, which the plan does not run. Make sure that it takes IDs of 19 digits in %2$s.'
	WHEN 'may_refuse' THEN '%s may refuse Snowflake IDs in %s. Make sure that it takes IDs of 19 digits.'
	WHEN 'default_partition' THEN '%s is beyond every range with the next Snowflake IDs, so all new rows would land in '
		'the default partition. Call snowflake_create_partitions() first.'
	WHEN 'no_execute' THEN
		'%s takes inserts from %s, which may not call snowflake_id(). Grant it EXECUTE on that first.'
	WHEN 'key_enabled' THEN '%s has its triggers switched off, and will be checked and enforced again. '
		'Make it NOT VALID if rows may break it, and switch them off afterwards.'
	WHEN 'foreign_table' THEN '%s is widened here, but not on its foreign server. Widen it there first.'
	WHEN 'published' THEN '%s sends %s to subscribers, whose columns stay narrow. Widen them there first.'
	WHEN 'django_key' THEN '%s lies beside django_migrations. With an AutoField, Django will silently find no new row. '
		'Migrate the model to a BigAutoField first.'
	WHEN 'ids_maybe_foreign' THEN '%s may hold another generator''s IDs, such as %s, which would decode wrongly. '
		'Check this database''s format. Presets that fit: %s.'
	WHEN 'recomputed' THEN '%s is computed again for every row of the copy, with %s. '
		'Make sure that it still gives the stored values, or widen with online => false.'
	WHEN 'returns_rows' THEN '%s fills rows of %s with RETURN QUERY, which fails while their types differ. '
		'Have it loop with FOR and RETURN NEXT instead.'
	WHEN 'trigger_refreshes' THEN '%s refreshes %s in a trigger, which would fail writes until that view is '
		'built again. Take the refresh out meanwhile.'
	WHEN 'filtered_refresh' THEN '%s is refreshed, and the policies of %s decide which rows it gets. '
		'Give this connection the settings that they need, and comment the view "@snowflake ignore".'
	WHEN 'stored_oid' THEN '%s may hold the OID of a table that a copy replaces. '
		'Set such values again afterwards, or widen with online => false.'
	WHEN 'decoding_slot' THEN 'Logical slots that use no publication would get every row again, under another name: '
		'%2$s. Have their readers skip the schemas snowflake_widen_*, and then pass force => true.'
	WHEN 'long_rewrite' THEN 'This would rewrite more than %2$s under a lock, which stops the application. '
		'Call snowflake_widen() first, or snowflake_adopt() instead.'
	WHEN 'little_lock_room' THEN 'This takes about %2$s locks, and may run out of the server''s %3$s. '
		'Set max_locks_per_transaction to %4$s and restart, or name fewer tables at a time.'
	END,

	-- What is good to know.
	CASE cause
	WHEN 'old_rows' THEN 'Existing rows keep their IDs. Serial IDs decode to the epoch, so retention by creation time '
		'would delete those rows.'
	WHEN 'negative_ids' THEN '%s has negative IDs, such as %s. They stay, but decoding one is an error, so leave them '
		'out of queries on time.'
	WHEN 'always_identity' THEN '%s is GENERATED ALWAYS, and will accept explicit IDs from now on. '
		'To forbid them, grant INSERT on the other columns only.'
	WHEN 'drivers' THEN 'Drivers that read a new ID with lastval() or currval(), such as PDO''s lastInsertId(), '
		'will get a wrong one. Have them use RETURNING.'
	WHEN 'sixty_four_bits' THEN 'New IDs need 64 bits, and a JavaScript number or a 32-bit field will spoil them. '
		'Send them to browsers as strings.'
	WHEN 'own_nextval' THEN 'An application that calls nextval() itself, as Hibernate does, will still get serial IDs '
		'from sequences such as %2$s. Have it use the default.'
	WHEN 'sparse' THEN 'New IDs are sparse, so a loop that steps from min(id) to max(id) will overflow or never end. '
		'Page with WHERE id > last ORDER BY id LIMIT n.'
	WHEN 'mention' THEN '%s mentions %s. Read it for code that counts or steps through IDs, which no plan sees.'
	WHEN 'maybe_ids' THEN 'Columns named like IDs that have no foreign key and stay narrow: %2$s, such as %3$s. '
		'If one holds these IDs, name it to snowflake_widen().'
	WHEN 'left_out' THEN 'Columns of ignored tables that seem to hold these IDs and stay narrow: %2$s, such as %3$s. '
		'If one does, name it to snowflake_widen().'
	WHEN 'named_after_ignored' THEN '%s is named after an ignored table, and so stays narrow. '
		'If it holds another table''s IDs, name it in the argument columns.'
	WHEN 'keeps_sequence' THEN '%s is not taken for a key, and stays with its sequence. '
		'If it is one, name it to snowflake_convert().'
	WHEN 'prepared' THEN 'Prepared statements that return a column fail as soon as it is widened, and their '
		'parameters stay narrow. Turn them off in applications and poolers until the call has ended.'
	WHEN 'stale' THEN '%s is not yours to alter, so open connections may keep the narrow types in it. '
		'Have them reconnect afterwards.'
	WHEN 'wide_array' THEN '%s becomes a bigint[], which cannot be compared with type %s. '
		'Have queries cast, as in @> ARRAY[1]::bigint[].'
	WHEN 'django_model' THEN '%s lies beside django_migrations. With an AutoField, Django finds no row with an ID '
		'above 2147483647. Make sure that the model has a BigAutoField before converting.'
	WHEN 'disk_space' THEN 'The rewrite needs about %2$s of extra disk space until the commit, and as much for WAL.'
	WHEN 'copy_space' THEN 'A copy needs up to about %3$s of extra disk space, or all of them %2$s with swap => false. '
		'Each write meanwhile adds %4$s bytes of log, and what it adds to the table.'
	WHEN 'online' THEN 'Online, each table is copied, is locked for two moments, and gets a new OID. '
		'That writes as much WAL as the copies take.'
	WHEN 'long_swap' THEN '%s has %s partitions, foreign keys and views, which its swap replaces under the lock. '
		'Allow up to three milliseconds for each, and more if there are thousands.'
	WHEN 'new_sequence' THEN '%s is an identity''s, and is made anew. A nextval() or currval() of your own on it '
		'may fail once, at the swap. Inserts that use the default go on.'
	WHEN 'event_trigger' THEN 'Event triggers see the copies made and the old tables dropped: %2$s. '
		'Disable any that would refuse that, or would change a new table.'
	WHEN 'refreshed' THEN '%s is created again and refreshed, so it will show current rows.'
	WHEN 'hidden_ids' THEN 'Row-level security hides rows from you, so %s was not checked for IDs of another generator.'
	WHEN 'unreadable_ids' THEN '%s is closed to you, so it was not checked for IDs of another generator.'
	WHEN 'unread_ids' THEN '%s is checked for IDs of another generator only when converting, since reading its table '
		'could run the code in an index or a partition key.'
	END];

	IF num_nonnulls(VARIADIC words) = 0 THEN
		RAISE 'the plan has a finding, %, for which there is no message', quote_nullable(cause) USING
			ERRCODE = 'internal_error',
			DETAIL = 'Without it the plan would look safer than it is.',
			HINT = 'This is a fault in snowflake. Please report it.';
	END IF;
	RETURN words;
END $$;
COMMENT ON FUNCTION templates IS 'the words for a cause as a blocker, a risk and a note, of which two are NULL';

-- A comment dismisses all but blockers.  That on a table only keeps it out of calls for the whole database, and that on
-- another relation covers its columns.  The notes of one cause make one row, which lists their objects.
CREATE FUNCTION finding_lines(findings finding[], with_remedies boolean DEFAULT false) RETURNS SETOF plan_line
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH dismissed AS MATERIALIZED (
		SELECT * FROM snowflake_private.dismissed()
		WHERE (catalog, part) <> ('pg_class'::regclass, 0) OR id NOT IN (SELECT snowflake_private.dismissed_tables())),
	worded AS (
		SELECT DISTINCT k.rank, k.kind, f.cause, o.identity COLLATE "C" AS identity,
			   format(k.template, VARIADIC (o.noun || ' ' || o.identity) || f.details) COLLATE "C" AS text,
			   CASE WHEN with_remedies THEN snowflake_private.remedy(f) END AS remedy
		FROM unnest(findings) f, snowflake_private.identify(f.catalog, f.id, f.part) o,
			 unnest('{blocker,risk,note}'::text[], snowflake_private.templates(f.cause))
				WITH ORDINALITY AS k (kind, template, rank)
		WHERE k.template IS NOT NULL
		  AND (k.kind = 'blocker' OR f.id IS NULL
			   OR (f.catalog, f.id, f.part) NOT IN (TABLE dismissed)
				  AND (f.catalog, f.id, 0) NOT IN (TABLE dismissed))),
	merged AS (
		SELECT rank, kind, min(identity) AS identity, (array_agg(text ORDER BY identity))[1] AS text,
			   (array_agg(DISTINCT identity ORDER BY identity))[2:] AS others, min(remedy) AS remedy
		FROM worded GROUP BY rank, kind, cause, CASE WHEN kind <> 'note' THEN text END)
	SELECT kind, CASE WHEN others = '{}' THEN identity END COLLATE "default", NULL::text,
		   concat(upper(left(text, 1)), substr(text, 2), E' The same goes for:\n' || regexp_replace(
				nullif(array_to_string(others, ', '), ''), '(.{80,}?,) ', E'\\1\n', 'g')) COLLATE "default",
		   remedy COLLATE "default"
	FROM merged ORDER BY rank, identity, text;
END $$;
COMMENT ON FUNCTION finding_lines IS 'findings as rows of a plan, each once';

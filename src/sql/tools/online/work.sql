-- What an online widening keeps in the database.
--
-- Each table gets a schema for its owner alone, with a random name.  The copy, the trigger on the table, its function,
-- and the copy's last column all have that name too.  Beside them lie:
--
-- NAME_log       the ctids of the rows that were inserted, updated or deleted, each with its transaction
-- NAME_pending   the same while writers mirror, but each entry goes when it has been applied to the copy
-- NAME_mirror    the function that applies them, as a writer commits
-- NAME_lease     until when writers mirror, in milliseconds since 1970
-- NAME_job       one row, which says how far the work is, and commits with it
-- NAME_progress  the same as a number, for show.  A sequence is the one thing that can be read in a closed schema.
--
-- After the swap, each foreign key that has to be validated has a mark in its comment.  The schema stays only if the
-- new table needs a guard (guard.sql).

-- A catalog row gets a new xmin with every change, even one that is undone later, as DISABLE TRIGGER is.  A relation
-- gets a new file with TRUNCATE and every rewrite.  A restored dump differs in both.  All that is not covered here is
-- read from the catalogs at the swap.
CREATE FUNCTION fingerprint(tbl regclass, home name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN concat(
		ARRAY(SELECT (oid, relfilenode, relowner, relforcerowsecurity) FROM pg_class
			  WHERE oid IN (tbl, snowflake_private.work_relation(home, ''::text),
							snowflake_private.work_relation(home, '_log'::text),
							snowflake_private.work_relation(home, '_pending'::text)) ORDER BY oid),
		ARRAY(SELECT (attname, atttypid, atttypmod, attcollation, attnotnull, attstorage, attcompression,
					  (SELECT oid FROM pg_attrdef WHERE (adrelid, adnum) = (tbl, attnum) AND attgenerated <> ''))
			  FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 ORDER BY attnum),
		ARRAY(SELECT (i.xmin, c.xmin) FROM pg_index i JOIN pg_class c ON c.oid = indexrelid
			  WHERE indrelid = tbl ORDER BY c.oid),
		ARRAY(SELECT xmin FROM pg_constraint WHERE conrelid = tbl AND contype NOT IN ('f', 't') ORDER BY oid),
		(SELECT xmin FROM pg_trigger WHERE (tgrelid, tgname) = (tbl, home)));
END $$;
COMMENT ON FUNCTION fingerprint IS 'a text that changes when a table''s copy can no longer be trusted';

-- A crash empties the job of an unlogged table, with its rows.
CREATE FUNCTION sound_job(tbl regclass, OUT home name, OUT columns name[], OUT pages bigint, OUT copied bigint,
	OUT built integer)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	candidate CONSTANT name := (
		SELECT min(w.home) FROM snowflake_private.work_schemas() w JOIN pg_class c ON c.oid = w.relation
		WHERE (w.relation, w.owner) = (tbl, c.relowner)
		  AND snowflake_private.work_relation(w.home, '_job'::text) IS NOT NULL);
BEGIN
	IF candidate IS NOT NULL THEN
		EXECUTE format('SELECT $1, columns, pages, copied, built FROM %1$s.%1$s_job WHERE fingerprint = $2', candidate)
		INTO home, columns, pages, copied, built USING candidate, snowflake_private.fingerprint(tbl, candidate);
	END IF;
END $$;
COMMENT ON FUNCTION sound_job IS 'how far a table''s copy is, or NULLs if it has none to go on with';

-- Work is of no more use once its table is gone, or is as wide as the copy, or the copy is gone.  Guards come last.
CREATE FUNCTION leftover(takes_all boolean, OUT home name, OUT relation regclass)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	SELECT w.home, w.relation INTO home, relation FROM snowflake_private.work_schemas() w
	WHERE coalesce(snowflake_private.may_alter(w.relation), pg_has_role(w.owner, 'USAGE'))
	  AND (takes_all OR NOT EXISTS (
			SELECT FROM pg_attribute own JOIN pg_attribute copy USING (attname)
			WHERE (own.attrelid, copy.attrelid) = (w.relation, snowflake_private.work_relation(w.home, ''::text))
			  AND own.atttypid <> copy.atttypid))
	ORDER BY snowflake_private.guarded_since(w.relation) IS NOT NULL LIMIT 1;
END $$;
COMMENT ON FUNCTION leftover IS 'a work schema that the caller can remove, and should';

-- A copy stays with the role that owned its table when it was made, and must not let that role go on reading the rows.
CREATE FUNCTION former_owners_copy() RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT min(copy::oid)
		FROM snowflake_private.work_schemas() w, snowflake_private.work_relation(w.home, ''::text) AS copy
		WHERE w.owner <> (SELECT relowner FROM pg_class WHERE oid = w.relation) AND snowflake_private.may_alter(copy));
END $$;
COMMENT ON FUNCTION former_owners_copy IS 'a copy that the caller can drop, of a table that has changed owners';

CREATE FUNCTION phases() RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN '{copying, indexing, replaying, ready, waiting, swapping}'::text[];
END $$;
COMMENT ON FUNCTION phases IS 'the phases of a table''s copy';

-- The number is ten million times the phase, and a million times the fraction.
CREATE FUNCTION record_phase(home name, phase text, fraction double precision) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM setval(snowflake_private.work_relation(home, '_progress'::text),
				   (1e7 * array_position(snowflake_private.phases(), phase) + 1e6 * fraction)::bigint);
END $$;
COMMENT ON FUNCTION record_phase IS 'tell other connections how far this work is';

-- The caller hears of each phase once.
CREATE FUNCTION show_phase(INOUT run run, phase text, fraction double precision)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	number CONSTANT integer := array_position(snowflake_private.phases(), phase);
BEGIN
	IF number > coalesce(array_position(snowflake_private.phases(), run.phase), 0) THEN
		RAISE NOTICE 'widening %: %', (run.queue[1]).relation, phase;
		run.phase := phase;
	END IF;
	PERFORM snowflake_private.record_phase(run.home, phase, fraction);
END $$;
COMMENT ON FUNCTION show_phase IS 'tell the caller and other connections how far the work is';

CREATE FUNCTION shown_phase(home name, OUT phase text, OUT fraction real)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	number bigint;
BEGIN
	number := pg_sequence_last_value(snowflake_private.work_relation(home, '_progress'::text));
	RAISE SQLSTATE 'SF000';		-- gives back the lock, which would hold up the swap
EXCEPTION WHEN SQLSTATE 'SF000' OR internal_error OR insufficient_privilege THEN
	phase := coalesce((snowflake_private.phases())[least(number / 10000000, 99)], 'copying');
	fraction := least(coalesce(number, 0) % 10000000 / 1e6, 1);
END $$;
COMMENT ON FUNCTION shown_phase IS 'what record_phase() last said of this work';

CREATE FUNCTION progress() RETURNS TABLE (relation regclass, phase text, fraction real)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT w.relation, p.phase, p.fraction
	FROM snowflake_private.work_schemas() w, snowflake_private.shown_phase(home) p
	UNION
	SELECT k.relation, 'validating', 0 FROM snowflake_private.unvalidated_keys() k
	ORDER BY 1, 2;
END $$;
COMMENT ON FUNCTION progress IS 'all unfinished work';

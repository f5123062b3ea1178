-- What an online widening keeps in the database.
--
-- Each table gets a schema for its owner alone, with a random name.  The copy, the trigger on the table and its
-- function all have that name too.  The copy's last column is snowflake_widen_place.  Beside them lie:
--
-- NAME_log       the ctids of the rows that were inserted, updated or deleted, each with its transaction
-- NAME_pending   the same while writers mirror, but each entry goes when it has been applied to the copy
-- NAME_mirror    the function that applies them, as a writer commits
-- NAME_lease     until when writers mirror, in milliseconds since 1970
-- NAME_job       one row, which says how far the work is, and commits with it
-- NAME_progress  the same as a number, for show.  A sequence is the one thing that can be read in a closed schema.
--
-- After the swap, each foreign key that has to be validated has a mark in its comment.  A swap may need further schemas
-- with such names: a guard (guard.sql), parkings (views.sql) and gates (routines.sql).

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
		(SELECT xmin FROM pg_trigger WHERE (tgrelid, tgname) = (tbl, home)),
		(SELECT array_agg(xmin ORDER BY inhseqno) FROM pg_inherits WHERE inhrelid = tbl),
		(SELECT array_agg(attnum ORDER BY attnum) FROM pg_attribute WHERE attrelid = tbl AND NOT attislocal));
END $$;
COMMENT ON FUNCTION fingerprint IS 'a text that changes when a table''s copy can no longer be trusted';

-- A crash empties the job of an unlogged table, with its rows.
CREATE FUNCTION sound_job(tbl regclass, OUT home name, OUT columns name[], OUT pages bigint, OUT copied bigint,
	OUT built integer)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	candidate CONSTANT name := (
		SELECT min(w.home) FROM snowflake_private.homes(tbl) w JOIN pg_class c ON (c.oid, c.relowner) = (tbl, w.owner)
		WHERE snowflake_private.work_relation(w.home, '_job'::text) IS NOT NULL);
BEGIN
	IF candidate IS NOT NULL THEN
		EXECUTE format('SELECT $1, columns, pages, copied, built FROM %1$s.%1$s_job WHERE fingerprint = $2', candidate)
		INTO home, columns, pages, copied, built USING candidate, snowflake_private.fingerprint(tbl, candidate);
	END IF;
END $$;
COMMENT ON FUNCTION sound_job IS 'how far a table''s copy is, or NULLs if it has none to go on with';

-- Work is of no more use once its table has no copy to go on with.  Partitions come before their parents, whose copies
-- would take theirs along, and guards come last.
CREATE FUNCTION leftover(takes_all boolean, OUT home name, OUT relation regclass)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	SELECT w.home, w.relation INTO home, relation
	FROM (SELECT s.* FROM snowflake_private.work_schemas() s LEFT JOIN pg_class c ON c.oid = s.relation
		  WHERE coalesce(snowflake_private.may_alter(s.relation), pg_has_role(s.owner, 'USAGE'))
		  ORDER BY snowflake_private.guarded_since(s.relation) IS NOT NULL, c.relkind = 'p' OFFSET 0) AS w
	WHERE takes_all OR (snowflake_private.sound_job(w.relation)).home IS DISTINCT FROM w.home LIMIT 1;
END $$;
COMMENT ON FUNCTION leftover IS 'a work schema that the caller can remove, and should';

-- A copy stays with the role that owned its table when it was made, and must not let that role go on reading the rows.
CREATE FUNCTION former_owners_copy() RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT min(copy.oid)
		FROM snowflake_private.work_namespaces() w JOIN pg_class copy ON (copy.relname, copy.relnamespace) = (home, id)
			 JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_proc'::regclass, (
				SELECT min(oid) FROM pg_proc WHERE (proname, pronamespace) = (home, id)))
			 JOIN pg_trigger t ON (t.tableoid, t.oid) = (d.classid, d.objid) JOIN pg_class own ON own.oid = tgrelid
		WHERE CASE WHEN own.relowner <> w.owner THEN snowflake_private.may_alter(copy.oid::regclass) END);
END $$;
COMMENT ON FUNCTION former_owners_copy IS 'a copy that the caller can drop, of a table that has changed owners';

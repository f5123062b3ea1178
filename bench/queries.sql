-- Pages and times of the queries on creation time, and the cost of a bulk INSERT, as Markdown tables.
CREATE EXTENSION snowflake;
DO $$ BEGIN PERFORM snowflake_setup(); END $$;
\ir ../test/pgtap/time_queries.psql
CREATE VIEW dated AS SELECT *, snowflake_to_timestamp(id) AS created_at FROM ours;
CREATE VIEW dated_parts AS SELECT *, snowflake_to_timestamp(id) AS created_at FROM ours_parts;
CREATE VIEW dated_arms AS
	SELECT *, snowflake_to_timestamp(id) AS created_at FROM ours_odd UNION ALL SELECT *, snowflake_to_timestamp(id) FROM ours_even;
VACUUM (FREEZE);

-- With its planning, as most drivers have it.  Each turn lasts 50 ms or one run.
CREATE FUNCTION milliseconds(statement text) RETURNS float8 LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
DECLARE
	started CONSTANT timestamptz := clock_timestamp();
	runs integer := 0;
BEGIN
	WHILE runs = 0 OR clock_timestamp() < started + interval '50 ms' LOOP
		EXECUTE statement;
		runs := runs + 1;
	END LOOP;
	RETURN extract(epoch FROM clock_timestamp() - started) * 1000 / runs;
END $$;

CREATE VIEW twins (twin, source) AS VALUES ('ours', 'dated'), ('theirs', 'theirs');
CREATE TABLE pages AS
SELECT place, shape, twin, pages_read(prepare_query(template, twin, source || shape, 'created_at')) AS pages
FROM time_queries, unnest('{"", _parts, _arms}'::text[]) AS shape, twins;
CREATE TABLE times AS
SELECT place, twin, milliseconds(prepare_query(template, twin, source, 'created_at')) AS ms
FROM generate_series(1, 9) AS round, time_queries, twins ORDER BY round, place, twin;

CREATE FUNCTION both_pages(query integer, of_shape text) RETURNS text LANGUAGE sql AS $$
	SELECT string_agg(pages::text, ' / ' ORDER BY twin) FROM pages WHERE (place, shape) = (query, of_shape)
$$;
CREATE FUNCTION median_ms(query integer, of_twin text) RETURNS numeric LANGUAGE sql AS $$
	SELECT round(percentile_cont(0.5) WITHIN GROUP (ORDER BY ms)::numeric, 2) FROM times WHERE (place, twin) = (query, of_twin)
$$;

SELECT format(E'%s, %s rows.\n', substring(version() FROM '^\w+ [\w.]+'), :rows);
SELECT E'| Query (key / column) | Pages | Partitioned | `UNION ALL` | Milliseconds |\n|---|---:|---:|---:|---:|';
SELECT format('| %s | %s | %s | %s | %s / %s |', name, both_pages(place, ''), both_pages(place, '_parts'), both_pages(place, '_arms'),
			  median_ms(place, 'ours'), median_ms(place, 'theirs'))
FROM time_queries ORDER BY place;

-- A foreign table's pages are read by the other end of the connection, which counts them for its transaction.
CREATE EXTENSION postgres_fdw;
CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'host', dbname 'postgres');
CREATE USER MAPPING FOR postgres SERVER here;
CREATE VIEW fetched AS SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) AS pages FROM pg_class WHERE relname ~ '^(ours|theirs)';
CREATE SCHEMA far;
IMPORT FOREIGN SCHEMA public LIMIT TO (ours, theirs, fetched) FROM SERVER here INTO far;
CREATE VIEW far.dated AS SELECT *, snowflake_to_timestamp(id) AS created_at FROM far.ours;

CREATE FUNCTION remote_pages(statement text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
	before numeric;
BEGIN
	EXECUTE statement;
	SELECT pages INTO before FROM far.fetched;
	EXECUTE statement;
	RETURN pages - before FROM far.fetched;
END $$;

SELECT E'\n| On a foreign table (key / column) | Remote pages |\n|---|---:|';
SELECT format('| %s | %s |', name, string_agg(remote_pages(prepare_query(template, twin, 'far.' || source, 'created_at'))::text, ' / ' ORDER BY twin))
FROM time_queries, twins WHERE name IN ('Newest first', 'An hour', 'Next page, as a row') GROUP BY place, name ORDER BY place;

-- Rows that share one now() make a far smaller index than rows that came one by one.
CREATE FUNCTION load_cost(definition text, OUT wal numeric, OUT size numeric) LANGUAGE plpgsql AS $$
DECLARE
	before pg_lsn;
BEGIN
	EXECUTE format('CREATE TABLE loaded (%s, n integer NOT NULL)', definition);
	IF definition ~ 'created_at' THEN
		CREATE INDEX ON loaded (created_at);
	END IF;
	before := pg_current_wal_insert_lsn();
	INSERT INTO loaded (n) SELECT n FROM theirs;
	wal := pg_current_wal_insert_lsn() - before;
	size := pg_total_relation_size('loaded');
	DROP TABLE loaded;
END $$;

SELECT E'\n| Bulk INSERT, to a `bigserial` with `created_at` from | WAL | Size on disk |\n|---|---:|---:|';
SELECT format('| `%s` | %s | %s |', clock, round(key.wal / "column".wal, 2), round(key.size / "column".size, 2))
FROM load_cost('id bigint PRIMARY KEY DEFAULT snowflake_nextval()') AS key, unnest('{clock_timestamp(), now()}'::text[]) AS clock,
	 load_cost('id bigserial PRIMARY KEY, created_at timestamptz NOT NULL DEFAULT ' || clock) AS "column";

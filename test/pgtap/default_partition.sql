-- Rows in a default partition are found, wherever a query or the planner says that the ID is not NULL.
\ir setup.psql
SELECT plan(46);

-- Only the second of three days has a partition.
CREATE TABLE plain (id bigint UNIQUE, n integer);
INSERT INTO plain SELECT snowflake_from_timestamp(timestamptz '2026-01-01' + i * interval '6 hours'), i FROM generate_series(0, 11) i;
INSERT INTO plain VALUES (NULL, 12);
SELECT snowflake_from_timestamp('2026-01-02') AS low, snowflake_from_timestamp('2026-01-03') AS high \gset

CREATE TABLE ranged (LIKE plain INCLUDING INDEXES) PARTITION BY RANGE (id);
CREATE TABLE ranged_day PARTITION OF ranged FOR VALUES FROM (:low) TO (:high);
CREATE TABLE ranged_rest PARTITION OF ranged DEFAULT;

CREATE TABLE nested (LIKE plain) PARTITION BY RANGE (n);
CREATE TABLE nested_all PARTITION OF nested FOR VALUES FROM (0) TO (100) PARTITION BY RANGE (id);
CREATE TABLE nested_day PARTITION OF nested_all FOR VALUES FROM (:low) TO (:high);
CREATE TABLE nested_rest PARTITION OF nested_all DEFAULT;
CREATE INDEX ON nested (id);

CREATE DOMAIN row_id AS bigint;
CREATE TABLE typed (id row_id UNIQUE, n integer) PARTITION BY RANGE (id);
CREATE TABLE typed_day PARTITION OF typed FOR VALUES FROM (:low) TO (:high);
CREATE TABLE typed_rest PARTITION OF typed DEFAULT;

INSERT INTO ranged TABLE plain;
INSERT INTO nested TABLE plain;
INSERT INTO typed TABLE plain;
CREATE TABLE empty (LIKE plain INCLUDING INDEXES);
CREATE VIEW arms AS TABLE empty UNION ALL TABLE ranged;
SET LOCAL enable_seqscan = off;

CREATE FUNCTION rows_of(pattern text, source text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
	found_rows text[];
BEGIN
	EXECUTE format('SELECT array_agg(r::text ORDER BY r) FROM (%s) AS r', format(pattern, source, 'snowflake_to_timestamp(id)'))
	INTO STRICT found_rows;
	RETURN found_rows;
END $$;

SELECT is(rows_of(pattern, source), rows_of(pattern, 'plain'), format(pattern, source, 'time'))
FROM unnest('{ranged, nested, typed, arms}'::text[]) AS source,
	 unnest(ARRAY[$$SELECT n FROM %s WHERE id IS NOT NULL AND %s < '2026-01-04'$$,
				  $$SELECT n FROM %s WHERE id IS NOT NULL AND %s::date = '2026-01-03'$$,
				  $$SELECT n FROM %s WHERE id = id AND %s < '2026-01-04'$$,
				  $$SELECT n FROM %s WHERE id IS NOT NULL AND (%2$s < '2026-01-02' OR %2$s > '2026-01-03')$$,
				  $$SELECT n FROM %s WHERE (id IS NOT NULL AND n > 1 OR id = $$ || :low || $$) AND %s > '2026-01-01'$$,
				  $$SELECT n FROM %s WHERE (id IS NOT NULL) IS NOT TRUE OR %s > '2026-01-03'$$,
				  $$SELECT n FROM %s WHERE id IS NULL OR %s > '2026-01-03'$$,
				  $$SELECT min(id), max(id) FROM %s WHERE %s < '2026-01-04'$$,
				  $$SELECT min(%2$s), max(%2$s) FROM %1$s WHERE %2$s::date >= '2026-01-01'$$,
				  $$SELECT max(%2$s) FROM %1$s WHERE id IN ($$ || :low || ', ' || :high || ')',
				  $$SELECT n FROM %s WHERE n IS NOT NULL AND id <> id OR %s < '2026-01-02'$$]) AS pattern;

SELECT doesnt_match(plan_of($$SELECT * FROM ranged WHERE id IS NOT NULL AND snowflake_to_timestamp(id)::date = '2026-01-03'$$),
					'ranged_day', 'other partitions are still pruned');

INSERT INTO ranged VALUES (-9223372036854775808, 13);
SELECT is(rows_of($$SELECT n FROM %s WHERE id IS NOT NULL AND n = 13 AND snowflake_to_timestamp(n) IS NOT NULL$$, 'ranged'),
		  '{(13)}', 'the lowest bigint is not NULL');

SELECT * FROM finish();
ROLLBACK;

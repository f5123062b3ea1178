-- Orderings by time are right where rows share a time, also across the edge of a partition.
\ir setup.psql
SELECT plan(59);

-- Three rows to a tick, whose n falls as the ID rises.
CREATE TABLE plain (id bigint UNIQUE, n integer);
INSERT INTO plain SELECT snowflake_compose(timestamptz '2026-01-01' + i / 3 * interval '1 hour', 0, i % 3), -i FROM generate_series(0, 299) i;
SELECT id AS edge FROM plain WHERE n = -4 \gset
CREATE TABLE parts (LIKE plain INCLUDING INDEXES) PARTITION BY RANGE (id);
CREATE TABLE late PARTITION OF parts FOR VALUES FROM (:edge) TO (MAXVALUE);
CREATE TABLE early PARTITION OF parts FOR VALUES FROM (0) TO (:edge);
CREATE INDEX ON late (snowflake_to_timestamp(id, 'twitter'), n);
CREATE TABLE with_default (LIKE plain INCLUDING INDEXES) PARTITION BY RANGE (id);
CREATE TABLE later PARTITION OF with_default FOR VALUES FROM (:edge) TO (MAXVALUE);
CREATE TABLE others PARTITION OF with_default DEFAULT;
INSERT INTO parts TABLE plain;
INSERT INTO plain VALUES (NULL, 1);
INSERT INTO with_default TABLE plain;
ANALYZE plain, parts, with_default;
SET LOCAL enable_sort = off;
SET LOCAL enable_incremental_sort = off;

CREATE FUNCTION rows_of(statement text, rewrites text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
	found_rows text[];
BEGIN
	PERFORM set_config('snowflake.enable_id_ranges', rewrites, true);
	EXECUTE format('SELECT array_agg(r::text) FROM (%s) AS r', statement) INTO found_rows;
	RETURN found_rows;
END $$;

SELECT is(rows_of(statement, 'on'), rows_of(statement, 'off'), statement)
FROM unnest('{plain, parts, with_default}'::text[]) AS source,
	 unnest(ARRAY['snowflake_to_timestamp(id)', $$snowflake_to_timestamp(id, 'twitter')$$]) AS call,
	 unnest(ARRAY['SELECT %2$s FROM %1$s ORDER BY 1 LIMIT 7',
				  'SELECT %2$s FROM %1$s ORDER BY 1 DESC LIMIT 7',
				  'SELECT n FROM %1$s ORDER BY %2$s, id LIMIT 7',
				  'SELECT n FROM %1$s ORDER BY %2$s, id DESC NULLS LAST LIMIT 7',
				  'SELECT n FROM %1$s ORDER BY %2$s NULLS FIRST, id LIMIT 7',
				  'SELECT n FROM %1$s ORDER BY %2$s, n LIMIT 7',
				  'SELECT %2$s FROM %1$s ORDER BY 1 FETCH FIRST 4 ROWS WITH TIES',
				  'SELECT min(%2$s), max(%2$s) FROM %1$s']) AS pattern,
	 format(pattern, source, call) AS statement;

-- The next page, as ORMs write it.  The two times are parameters, and need not be the same.
SELECT is(rows_of(statement, 'on'), rows_of(statement, 'off'), format('no row is lost in a page by %s, with a tie at %s', operator, tie))
FROM unnest('{<,>}'::text[]) AS operator, unnest('{2026-01-02,2026-01-04}'::text[]) AS tie,
	 format($$SELECT n FROM plain WHERE snowflake_to_timestamp(id) %s '2026-01-03'::text::timestamptz
				 OR snowflake_to_timestamp(id) = %L::text::timestamptz AND n < 0 ORDER BY n$$, operator, tie) AS statement;

CREATE INDEX ON early (snowflake_to_timestamp(id, 'twitter'), n);
SELECT is(rows_of($$SELECT n FROM parts ORDER BY snowflake_to_timestamp(id, 'twitter'), n LIMIT 7$$, 'on'),
		  '{(-2),(-1),(0),(-5),(-4),(-3),(-8)}', 'partitions that are each in order of a second key are still merged');

SELECT matches(plan_of($$SELECT * FROM with_default ORDER BY snowflake_to_timestamp(id, 'twitter') LIMIT 1$$), '^Limit\n *-> +Merge Append',
			   'a default partition is merged with the others');

CREATE TABLE moments AS SELECT timestamptz '2026-01-02' AS at;
ANALYZE moments;
SET LOCAL enable_seqscan = off;
SELECT matches(plan_of($$SELECT * FROM moments JOIN parts ON snowflake_to_timestamp(id) BETWEEN at AND at + '1 hour'$$, 'ANALYZE'),
			   'on early[^\n]*never executed', 'a join on time skips the partitions that it does not need');

CREATE SEQUENCE calls;
CREATE FUNCTION calls_with(rewrites text) RETURNS bigint LANGUAGE sql AS $$
	SELECT setval('calls', 1), rows_of($query$SELECT n FROM moments JOIN plain
		ON nextval('calls') > 0 AND snowflake_to_timestamp(id) = at OR snowflake_to_timestamp(id) = at + '1 hour'$query$, rewrites);
	SELECT currval('calls')
$$;
SELECT is(calls_with('on'), calls_with('off'), 'a volatile call in a join on time is made as often as before');
SET LOCAL snowflake.enable_id_ranges = on;

SELECT is(max(snowflake_to_timestamp(id, epoch)), (SELECT snowflake_to_timestamp(max(id), 'discord') FROM plain),
		  'the last time is right where another table gives each row its format')
FROM plain, unnest('{twitter, discord, twitter}'::text[]) AS epoch;

CREATE ROLE regress_clerk;
GRANT SELECT ON plain TO regress_clerk;
REVOKE EXECUTE ON FUNCTION max(timestamptz), min(bigint) FROM PUBLIC;
SET LOCAL ROLE regress_clerk;
SELECT matches(outcome('SELECT max(snowflake_to_timestamp(id)) FROM plain'), '^42501', 'revoking an aggregate is not bypassed');
SELECT is(outcome('SELECT min(snowflake_to_timestamp(id)) FROM plain'), 'ok', 'and revoking its twin costs the index, not the query');
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;

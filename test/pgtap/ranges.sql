-- Which conditions on creation time use the primary key.
\ir setup.psql
SELECT plan(123);

CREATE DOMAIN order_id AS bigint;
CREATE TABLE orders (id bigint PRIMARY KEY, shipped timestamptz, owner name DEFAULT 'regress_clerk');
INSERT INTO orders SELECT snowflake_compose(t, 7, 0), t + '1h'
FROM generate_series(timestamptz '2026-01-01', '2026-03-11', '2 min') t;
CREATE TABLE typed (id order_id PRIMARY KEY);
INSERT INTO typed SELECT id FROM orders;
CREATE TABLE days (day date PRIMARY KEY);
INSERT INTO days VALUES ('2026-02-01'), ('2027-01-01');
CREATE VIEW dated AS SELECT id, snowflake_to_timestamp(id) AS created_at FROM orders;
ANALYZE orders, typed, days;

CREATE FUNCTION uses_key(statement text) RETURNS boolean LANGUAGE sql AS $$
	SELECT plan_of(statement) ~ 'Index Cond: [^\n]*\(id(\)::bigint)? [<>]= (?!ANY)'
$$;

SELECT ok(uses_key(format('SELECT * FROM orders WHERE %s', condition)), condition)
FROM unnest(ARRAY['snowflake_to_timestamp(id)', $$snowflake_to_timestamp(id, 'twitter')$$]) AS call,
	 unnest(ARRAY['timestamptz', 'timestamp', 'date']) AS type,
	 unnest(ARRAY[$$%1$s < %2$s '2026-01-02'$$, $$%1$s <= %2$s '2026-01-02'$$, $$%1$s = %2$s '2026-01-02'$$,
				  $$%1$s >= %2$s '2026-03-10'$$, $$%1$s > %2$s '2026-03-10'$$,
				  $$%2$s '2026-01-02' > %1$s$$, $$%2$s '2026-01-02' >= %1$s$$, $$%2$s '2026-01-02' = %1$s$$,
				  $$%2$s '2026-03-10' <= %1$s$$, $$%2$s '2026-03-10' < %1$s$$,
				  $$%1$s BETWEEN %2$s '2026-02-01' AND %2$s '2026-02-02'$$]) AS pattern,
	 format(pattern, call, type) AS condition;

\set recent 'snowflake_to_timestamp(id) >= ''2026-03-10'''
SELECT ok(uses_key(statement), name) FROM (VALUES
	('now()', $$SELECT * FROM orders WHERE snowflake_to_timestamp(id) >= now() + interval '20 years'$$),
	('a subquery as the bound', $$SELECT * FROM orders WHERE snowflake_to_timestamp(id) = (SELECT min(day) FROM days)$$),
	('OR', $$SELECT * FROM orders WHERE snowflake_to_timestamp(id) < '2026-01-02' OR id > 0 AND $$ || :'recent'),
	('NOT', $$SELECT * FROM orders WHERE NOT snowflake_to_timestamp(id) < '2026-03-10'$$),
	('a domain', 'SELECT * FROM typed WHERE ' || :'recent'),
	('UPDATE', 'UPDATE orders SET shipped = NULL WHERE ' || :'recent'),
	('DELETE', 'DELETE FROM orders WHERE ' || :'recent'),
	('min()', 'SELECT min(id) FROM orders WHERE ' || :'recent'),
	('a view', $$SELECT * FROM dated WHERE created_at >= '2026-03-10'$$),
	('EXISTS', 'SELECT * FROM days WHERE EXISTS (SELECT FROM orders WHERE shipped::date = day AND ' || :'recent' || ')'),
	('a join', 'SELECT * FROM days JOIN orders ON snowflake_to_timestamp(id) BETWEEN day AND day + 1'),
	('a join on equal times', 'SELECT * FROM days JOIN orders ON snowflake_to_timestamp(id) = day'),
	('an outer join', 'SELECT * FROM days LEFT JOIN dated ON created_at >= day AND created_at < day + 1'),
	('the outer side of one', 'SELECT * FROM orders LEFT JOIN days ON day = shipped::date WHERE ' || :'recent')
) AS cases (name, statement);
SELECT CASE WHEN current_setting('server_version_num')::integer < 150000 THEN skip('MERGE is new in 15') ELSE
	ok(uses_key('MERGE INTO orders USING days ON snowflake_to_timestamp(id) BETWEEN day AND day + 1 WHEN MATCHED THEN DELETE'), 'MERGE') END;

SELECT results_eq('SELECT day, count(id) FROM days LEFT JOIN dated ON created_at >= day AND created_at < day + 1 GROUP BY 1 ORDER BY 1',
				  $$VALUES (date '2026-02-01', 720::bigint), ('2027-01-01', 0)$$, 'an outer join keeps its unmatched rows');
SELECT is(count(*), 49682::bigint, 'a full join still has a plan') FROM days FULL JOIN orders ON snowflake_to_timestamp(id) = day;
SELECT matches(plan_of('SELECT * FROM orders a JOIN orders b ON snowflake_to_timestamp(a.id) = b.shipped'),
			   'Hash Cond: [^\n]*snowflake_to_timestamp', 'a large join on equal times is still hashed');

-- A reference, unlike the key, can be NULL.
CREATE TABLE replies AS SELECT id, CASE WHEN id <> min(id) OVER () THEN id END AS parent FROM orders;
CREATE INDEX ON replies (parent);
ANALYZE replies;
SELECT matches(plan_of('SELECT * FROM replies WHERE ' || condition), 'Index Cond: \(parent IS NULL\)', condition)
FROM unnest(ARRAY['snowflake_to_timestamp(parent)', $$snowflake_to_timestamp(parent, 'twitter')$$]) AS call,
	 unnest(ARRAY['%s IS NULL', $$%s IS NULL OR %1$s >= '2026-03-10'$$, $$NOT (%s < '2026-03-10' AND %1$s IS NOT NULL)$$]) AS pattern,
	 format(pattern, call) AS condition;
SELECT is(count(*), 722::bigint, 'IS NULL finds its row')
FROM replies WHERE NOT (snowflake_to_timestamp(parent) < '2026-03-10' AND snowflake_to_timestamp(parent) IS NOT NULL);
SELECT is(array_agg(day), '{2027-01-01}', 'and the unmatched rows of an outer join')
FROM days LEFT JOIN dated ON created_at = day WHERE created_at IS NULL;
SELECT is(count(*), 49681::bigint, 'and every row if the format is NULL')
FROM orders WHERE snowflake_to_timestamp(id, (SELECT NULL::text)) IS NULL;
SELECT matches(outcome($$SELECT count(*) FROM replies WHERE snowflake_to_timestamp(parent, 'twiter') IS NULL$$), '^22023',
			   'a format that is not valid is still an error');

CREATE FUNCTION lookalike(bigint) RETURNS timestamptz LANGUAGE plpgsql STABLE AS 'BEGIN RETURN now(); END';
SELECT doesnt_match(plan_of('SELECT * FROM orders WHERE ' || condition), 'snowflake_internal', 'left alone: ' || condition)
FROM unnest(ARRAY[
	'snowflake_to_timestamp(id) >= clock_timestamp()', 'snowflake_to_timestamp(id) < shipped',
	'snowflake_to_timestamp(id) <> now()', 'snowflake_to_timestamp(id + 1) > now()',
	'snowflake_to_timestamp(id, owner) > now()', 'snowflake_to_timestamp(id)::date = shipped',
	'(snowflake_to_timestamp(id) > now()) IS NULL', 'lookalike(id) > now()']) AS condition;

CREATE FUNCTION estimate(condition text) RETURNS integer LANGUAGE sql AS $$
	SELECT substring(plan_of('SELECT * FROM orders WHERE ' || condition, 'COSTS') FROM 'rows=(\d+)')::integer
$$;
SELECT cmp_ok(abs(estimate('snowflake_to_timestamp(id) ' || by_time) - estimate(by_id)), '<=', 1, 'the estimate is that of ' || by_id)
FROM (VALUES
	($$>= '2026-03-10'$$, $$id >= snowflake_from_timestamp('2026-03-10')$$),
	($$< '2026-01-02'$$, $$id < snowflake_from_timestamp('2026-01-02')$$),
	($$BETWEEN '2026-02-01' AND '2026-02-08'$$, $$id BETWEEN snowflake_from_timestamp('2026-02-01') AND snowflake_from_timestamp('2026-02-08')$$)
) AS cases (by_time, by_id);

SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE between_times (timestamptz, date) AS SELECT count(*) FROM orders WHERE snowflake_to_timestamp(id) BETWEEN $1 AND $2;
SELECT ok(uses_key($$EXECUTE between_times('2026-02-01', '2026-02-02')$$), 'a generic plan');
SELECT results_eq($$EXECUTE between_times('2026-02-01', '2026-02-02')$$, 'VALUES (721::bigint)', 'with the right rows');
PREPARE constant_time AS SELECT count(*) FROM orders WHERE :recent;
SELECT results_eq('EXECUTE constant_time', 'VALUES (721::bigint)', 'a cached plan');
SET LOCAL snowflake.epoch = 'discord';
SELECT results_eq('EXECUTE constant_time', 'VALUES (49681::bigint)', 'follows a change of format');
RESET snowflake.epoch;
RESET plan_cache_mode;

CREATE TABLE seeded AS SELECT generate_series(-1, 1)::bigint AS id;
SELECT is(array_agg(id), '{0,1}', 'a negative ID is not taken for an old one') FROM seeded WHERE snowflake_to_timestamp(id) < now();

CREATE ROLE regress_clerk;
GRANT SELECT ON orders, typed TO regress_clerk;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
ALTER TABLE typed ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON orders USING (owner = current_user);
CREATE POLICY recent ON typed USING (:recent);
UPDATE orders SET owner = 'other' WHERE id = (SELECT max(id) FROM orders);
SET LOCAL ROLE regress_clerk;
SELECT ok(uses_key('SELECT * FROM orders WHERE ' || :'recent'), 'under row-level security');
SELECT is(count(*), 720::bigint, 'which still hides its rows') FROM orders WHERE :recent;
SELECT ok(uses_key('SELECT * FROM typed'), 'in a policy');
RESET ROLE;

REVOKE EXECUTE ON FUNCTION snowflake_internal_min_id(timestamptz, boolean), snowflake_internal_bound(date) FROM PUBLIC;
SET LOCAL ROLE regress_clerk;
SELECT is(count(*), 720::bigint, 'revoking the helpers costs the index, not the query')
FROM orders WHERE :recent AND snowflake_to_timestamp(id) < date '2027-01-01';
RESET ROLE;
GRANT EXECUTE ON FUNCTION snowflake_internal_min_id(timestamptz, boolean) TO PUBLIC;
REVOKE EXECUTE ON FUNCTION snowflake_to_timestamp(bigint) FROM PUBLIC;
SET LOCAL ROLE regress_clerk;
SELECT matches(outcome('SELECT id FROM orders WHERE ' || :'recent'), '^42501', 'revoking the function is not bypassed');
SELECT matches(outcome('SELECT id FROM orders WHERE snowflake_to_timestamp(id) IS NULL'), '^42501', 'nor by a test for NULL');
RESET ROLE;

-- Row-level security would have the plan made again by itself, so this table has none.
GRANT SELECT ON replies TO regress_clerk;
CREATE FUNCTION as_clerk(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
BEGIN
	EXECUTE 'PREPARE kept AS ' || query || '; EXECUTE kept; SET LOCAL ROLE regress_clerk';
	result := outcome('EXECUTE kept');
	RESET ROLE;
	DEALLOCATE kept;
	RETURN result;
END $$;
SELECT matches(as_clerk(query), '^42501', 'nor by a plan that another role made: ' || query) FROM unnest(ARRAY[
	$$SELECT 1 FROM replies WHERE snowflake_to_timestamp(parent) > '2026-03-10'$$,
	$$SELECT 1 FROM replies WHERE snowflake_to_timestamp(parent) IS NULL$$,
	$$SELECT max(snowflake_to_timestamp(parent)) FROM replies$$]) AS query;

\set named 'snowflake_to_timestamp(id, ''twitter'')'
CREATE INDEX by_time ON typed (:named);
CREATE TABLE sparse AS SELECT id, shipped FROM orders;
CREATE INDEX lately ON sparse (shipped) WHERE :named >= '2026-03-10';
ANALYZE sparse;
CREATE TABLE by_month (id bigint) PARTITION BY RANGE (:named);
CREATE TABLE january PARTITION OF by_month FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
CREATE TABLE february PARTITION OF by_month FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');
SELECT matches(plan_of(format($$SELECT * FROM typed WHERE %s = '2026-01-10'$$, :'named')), 'by_time', 'an expression index keeps its conditions');
SELECT matches(plan_of(format($$SELECT min(shipped) FROM sparse WHERE %s >= '2026-03-10'$$, :'named')), 'lately', 'so does a partial index');
SELECT matches(plan_of(format($$SELECT * FROM by_month WHERE %s >= '2026-02-01'$$, :'named')), '^Seq Scan on february', 'and a partition key');

SET LOCAL snowflake.enable_id_ranges = off;
SELECT ok(NOT uses_key('SELECT * FROM orders WHERE ' || :'recent'), 'enable_id_ranges turns it off');

SELECT * FROM finish();
ROLLBACK;

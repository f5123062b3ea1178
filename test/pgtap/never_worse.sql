-- No rewrite costs a plan an index, a hash join or an excluded table.
\ir setup.psql
SELECT plan(31);
SET LOCAL max_parallel_workers_per_gather = 0;
\set time 'snowflake_to_timestamp(o.id)'
\set named 'snowflake_to_timestamp(id, ''twitter'')'

CREATE TABLE orders (id bigint PRIMARY KEY, n integer);
INSERT INTO orders SELECT snowflake_compose(timestamptz '2026-01-01' + n * interval '2 min', 7, 0), n FROM generate_series(0, 30000) n;
CREATE TABLE log AS SELECT id + 1 AS id, snowflake_to_timestamp(id) AS ts, snowflake_to_timestamp(id)::date AS day, n FROM orders;
ALTER TABLE log ADD PRIMARY KEY (id);
CREATE INDEX ON orders (n);
CREATE INDEX log_ts ON log (ts);
CREATE INDEX log_day ON log (day);
ANALYZE orders, log;

-- Only what both plans have counts, so that no case holds for another reason than the one that it names.
CREATE FUNCTION keeps(statement text, pattern text, name text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	without text;
BEGIN
	SET LOCAL snowflake.enable_id_ranges = off;
	without := plan_of(statement);
	SET LOCAL snowflake.enable_id_ranges = on;
	RETURN CASE WHEN without ~ pattern THEN matches(plan_of(statement), pattern, name) ELSE fail(name) || diag(without) END;
END $$;

\set soon_after 'BETWEEN snowflake_to_timestamp(o.id) AND snowflake_to_timestamp(o.id) + ''5 s'''
SELECT keeps(statement, pattern, name) FROM (VALUES
	('SELECT * FROM orders o JOIN log l ON l.ts ' || :'soon_after' || ' WHERE o.n < 10', 'using log_ts', 'the other table''s index'),
	('SELECT * FROM log l JOIN orders o ON l.ts ' || :'soon_after' || ' WHERE o.n < 10', 'using log_ts', 'in either order'),
	('SELECT * FROM orders o JOIN log l ON l.ts ' || :'soon_after', 'using log_ts', 'for all rows'),
	('SELECT * FROM orders o WHERE n < 10 AND EXISTS (SELECT FROM log l WHERE l.ts ' || :'soon_after' || ')', 'using log_ts', 'under EXISTS'),
	(format('SELECT * FROM log l WHERE EXISTS (SELECT FROM orders o WHERE n < 10 AND l.ts = %s)', :'time'), 'using log_ts', 'outside EXISTS'),
	(format($$SELECT * FROM orders o JOIN log l ON l.ts = %1$s WHERE %1$s = '2026-01-02'$$, :'time'),
	 'log_ts[^\n]*\n *Index Cond: \(ts = ''2026', 'for a constant that reaches it through an equality'),
	(format($$SELECT * FROM orders o JOIN log l ON l.day = %1$s::date WHERE %1$s::date = '2026-01-02'$$, :'time'),
	 'Index Cond: \(day = ''2026', 'or for a date that does'),
	(format($$SELECT * FROM orders o WHERE %1$s::date = '2026-01-02' ORDER BY %1$s::date, n LIMIT 1$$, :'time'),
	 '^(?!.*Sort Key: \(\()', 'a sort key that an equality makes needless'),
	(format('SELECT * FROM orders o JOIN log l ON l.day = %s::date', :'time'), 'Hash Cond|Merge Cond', 'a join on equal dates')
) AS cases (statement, pattern, name);

SELECT matches(plan_of(format('SELECT * FROM %s ON snowflake_to_timestamp(l.id) %s WHERE o.n < 10', tables, :'soon_after')),
			   'log_pkey on log l\n *Index Cond: [^\n]*min_id[^\n]*max_id', 'with IDs on both sides: ' || tables)
FROM unnest(ARRAY['orders o JOIN log l', 'log l JOIN orders o']) AS tables;

CREATE FUNCTION estimate(statement text, rewrites text) RETURNS integer LANGUAGE sql AS $$
	SELECT set_config('snowflake.enable_id_ranges', rewrites, true);
	SELECT substring(plan_of(statement, 'COSTS') FROM 'rows=(\d+)')::integer;
$$;
SELECT cmp_ok(estimate(statement, 'on')::numeric, '>', estimate(statement, 'off') * 0.99, 'the estimate does not shrink: ' || name)
FROM (VALUES
	('SELECT * FROM orders o JOIN log l ON snowflake_to_timestamp(l.id) ' || :'soon_after', 'a join'),
	(format('SELECT * FROM orders o WHERE %s < (SELECT now())', :'time'), 'an upper bound that is not known yet')
) AS cases (statement, name);
SELECT cmp_ok(abs(estimate('SELECT * FROM orders o WHERE ' || format(condition, :'time'), 'on') - expected), '<', expected / 10,
			  'a range and its filter count once: ' || condition)
FROM (VALUES ($$%s::date = '2026-01-10'$$, 720), ($$(%s, n) < ('2026-01-10', 0)$$, 6480)) AS cases (condition, expected);

CREATE FUNCTION wrapper(bigint) RETURNS timestamptz IMMUTABLE LANGUAGE sql AS $$SELECT snowflake_to_timestamp($1, 'twitter')$$;
CREATE TABLE archive (id bigint);
CREATE TABLE january (PRIMARY KEY (id), CHECK (:named < '2026-02-01')) INHERITS (archive);
CREATE TABLE february (PRIMARY KEY (id), CHECK (wrapper(id) >= '2026-02-01')) INHERITS (archive);
INSERT INTO january SELECT id FROM orders WHERE :named < '2026-02-01';
INSERT INTO february SELECT id FROM orders WHERE :named >= '2026-02-01';
ANALYZE archive, january, february;
\set late 'snowflake_to_timestamp(id, ''twitter'') > ''2026-02-11'''
SELECT keeps('SELECT * FROM archive WHERE ' || :'late', '^(?!.*january)', 'a child that its CHECK excludes');
SELECT keeps($$SELECT * FROM archive WHERE wrapper(id) < '2026-01-02'$$, '^(?!.*february)', 'through a function of the user''s');
SELECT keeps('SELECT * FROM (TABLE january UNION ALL TABLE february) u WHERE ' || :'late', '^(?!.*january)', 'an arm that its CHECK excludes');
SELECT matches(plan_of('SELECT * FROM archive WHERE ' || :'late'), 'february_pkey[^\n]*\n *Index Cond: \(id >= [^\n]*\n$',
			   'while the other child uses its key, with no filter');
SELECT is(estimate('SELECT * FROM ONLY archive WHERE ' || :'late', 'on'), 1, 'the parent alone has a plan');
CREATE TABLE spring (CHECK (id % 2 = 0 OR :named < '2026-02-01')) INHERITS (archive);
SELECT keeps('SELECT * FROM archive WHERE id % 2 = 1 AND ' || :'late', '^(?!.*spring)', 'a child that only two conditions together exclude');
SELECT keeps('SELECT * FROM spring WHERE snowflake_to_timestamp(id)::date = current_date', 'Filter: \(\(snowflake_to_timestamp',
			 'a filter is not doubled where no index could use the range');
SET LOCAL constraint_exclusion = on;
SELECT keeps('SELECT * FROM january WHERE ' || :'late', 'One-Time Filter: false', 'a table that its own CHECK excludes');
RESET constraint_exclusion;

CREATE TABLE parts (id bigint, n integer) PARTITION BY LIST ((n % 2));
CREATE TABLE even PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE odd PARTITION OF parts FOR VALUES IN (1) PARTITION BY RANGE (:named);
CREATE TABLE odd_january PARTITION OF odd FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
CREATE TABLE odd_february PARTITION OF odd FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');
INSERT INTO parts TABLE orders;
CREATE INDEX even_by_time ON even (:named);
CREATE INDEX even_by_date ON even (((:named AT TIME ZONE 'UTC')::date));
CREATE INDEX odd_by_time ON odd (:named);
ANALYZE parts;
SELECT keeps(format(statement, :'named'), pattern, name) FROM (VALUES
	($$SELECT * FROM parts WHERE %s > '2026-02-11'$$, 'even_by_time', 'an index that one partition has'),
	($$SELECT * FROM parts WHERE (%s AT TIME ZONE 'UTC')::date = '2026-02-11'$$, 'even_by_date', 'on a date too'),
	($$SELECT * FROM parts WHERE %s > '2026-02-11'$$, '^(?!.*odd_january)', 'the key of a partition''s own partitions'),
	($$SELECT * FROM parts WHERE %s > '2026-02-11' OR random() > 2 AND %1$s > '2026-02-11 01:00'$$, 'even_by_time', 'beside a volatile condition'),
	('SELECT * FROM parts ORDER BY %s LIMIT 5', 'even_by_time', 'their order'),
	('SELECT * FROM odd ORDER BY %s LIMIT 5', '^Limit\n *-> +Append', 'the order of a partition key'),
	('SELECT max(%s) FROM parts', 'even_by_time', 'and their highest value')
) AS cases (statement, pattern, name);

CREATE TABLE hashed (LIKE orders) PARTITION BY HASH (id);
CREATE TABLE hashed0 PARTITION OF hashed FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO hashed TABLE orders;
CREATE INDEX ON hashed (n);
ANALYZE hashed;
SET LOCAL enable_sort = off;
SELECT keeps(format('SELECT * FROM hashed o JOIN log l ON l.ts = %1$s AND l.n = o.n ORDER BY %1$s LIMIT 5', :'time'), '^Limit\n *-> +(Nested Loop|Merge Join)',
			 'an order that the other table''s index gives');

SELECT * FROM finish();
ROLLBACK;

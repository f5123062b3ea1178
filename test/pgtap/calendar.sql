-- Conditions on dates and ages use the key, and select the same rows where a zone changes its offset.
\ir setup.psql
SELECT plan(64);

CREATE TABLE changes (zone text, day date);
INSERT INTO changes VALUES ('America/Havana', '2023-11-05'), ('America/New_York', '2023-11-05'), ('America/St_Johns', '2010-11-07'),
	('Australia/Lord_Howe', '2023-10-01'), ('Pacific/Apia', '2011-12-31'), ('America/Sao_Paulo', '2017-10-15');
CREATE TABLE t (id bigint PRIMARY KEY);
INSERT INTO t SELECT DISTINCT snowflake_compose(day + step * interval '5 min' - early, 0, 0)
FROM changes, generate_series(-800, 800) AS step, unnest('{0, 1ms}'::interval[]) AS early ORDER BY 1;
ANALYZE t;

-- The rows with the rewrites on and off, and how many the range holds beyond those.
CREATE FUNCTION trial(zone text, condition text, OUT rewritten bigint[], OUT plain bigint[], OUT surplus integer)
LANGUAGE plpgsql SET timezone = 'UTC' SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
	statement CONSTANT text :=
		'SELECT array_agg(id ORDER BY id) FROM (SELECT id, snowflake_to_timestamp(id) AS at FROM t) AS dated WHERE ' || condition;
BEGIN
	PERFORM set_config('timezone', zone, true), set_config('snowflake.enable_id_ranges', 'off', true);
	EXECUTE statement INTO plain;
	PERFORM set_config('snowflake.enable_id_ranges', 'on', true);
	EXECUTE statement INTO rewritten;
	surplus := coalesce(substring(plan_of(statement, 'ANALYZE') FROM 'Removed by Filter: (\d+)'), '0');
END $$;

-- An hour is 24 rows.  Apia skipped a whole day, so its ranges are that much wider.
SELECT ok(rewritten = plain AND surplus <= CASE zone WHEN 'Pacific/Apia' THEN 2 * 24 * 24 ELSE 2 * 24 END + 2, zone || ': ' || condition)
FROM changes, unnest(ARRAY[
	$$at::date = '%1$s'$$,
	$$at::date > date '%1$s' - 2 AND at::date < date '%1$s' + 1$$,
	$$date_trunc('day', at) = date '%1$s'$$,
	$$date_trunc('hour', at) BETWEEN '%1$s 00:00' AND '%1$s 03:00'$$,
	$$(at AT TIME ZONE '%2$s')::date = '%1$s'$$,
	$$at AT TIME ZONE '%2$s' BETWEEN '%1$s 00:00' AND '%1$s 02:30'$$,
	$$timestamptz '%1$s 23:00' - at BETWEEN '0' AND '1 day'$$,
	$$at - timestamptz '%1$s' BETWEEN '-1 month 29 days' AND '1 month -29 days'$$
]) AS pattern, format(pattern, day, zone) AS condition, trial(zone, condition);

SELECT ok(rewritten = plain, zone || ': ' || condition) FROM (VALUES
	('AAA0BBB-100,J308,J310', $$at::date = '2023-11-09'$$),
	('UTC', $$date_trunc('day', at, 'AAA0BBB-100,J308,J310') < '2023-11-05'$$),
	('UTC', $$at AT TIME ZONE 'MSK' < '2011-12-31 01:00'$$),
	('UTC', $$at AT TIME ZONE 'pst' >= '2023-11-05 01:00'$$),
	('UTC', $$at AT TIME ZONE interval '5:45' <= '2011-12-31 01:00'$$),
	('UTC', $$at AT TIME ZONE interval '-30 hours' > '2023-11-05'$$),
	('Asia/Tokyo', $$at::date >= timestamptz '2023-11-04 15:00Z'$$),
	('UTC', $$at::date BETWEEN '4713-01-01 BC' AND '5874897-12-31'$$),
	('UTC', $$date_trunc('millennium', at) BETWEEN '-infinity' AND 'infinity'$$),
	('UTC', $$date_trunc('quarter', at) > '2023-07-01'$$),
	('UTC', $$timestamptz '2020-01-01' - at < '178000000 years'$$),
	('UTC', $$timestamptz '2020-01-01' - at < '10000 years'$$)
) AS cases (zone, condition), trial(zone, condition);

-- The zone changes from one row of the outer table to the next, and the bound does not.
SELECT results_eq(
	$$SELECT (SELECT min(id) FROM t WHERE snowflake_to_timestamp(id) AT TIME ZONE zone >= '2023-11-04') FROM changes ORDER BY zone$$,
	$$SELECT snowflake_from_timestamp(timestamp '2023-11-04' AT TIME ZONE zone) FROM changes ORDER BY zone$$,
	'each zone gets its own range');

SELECT matches(outcome($$SELECT FROM t WHERE snowflake_to_timestamp(id) AT TIME ZONE 'Nowhere' > '2023-11-05'$$),
			   '^22023 \| time zone "Nowhere" not recognized', 'an unknown zone is the usual error');
SELECT is(outcome($$SELECT FROM t WHERE id % 2 = 1 AND snowflake_to_timestamp(id) AT TIME ZONE (SELECT '') > '2023-11-05'$$), 'ok',
		  'but only once a row gets that far');
SELECT matches(outcome($$SELECT FROM t WHERE date_trunc('fortnight', snowflake_to_timestamp(id)) > '2023-11-05'$$),
			   '^22023 .*"fortnight" not recognized', 'an unknown unit is the usual error too');

SELECT * FROM finish();
ROLLBACK;

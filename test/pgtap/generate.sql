-- Issuing IDs on the real clock, and the record that the first one leaves.
\ir setup.psql
SELECT plan(27);

CREATE ROLE regress_plain;

-- Each of these is refused, and must leave no record.
SELECT matches(outcome(format('%s; SELECT snowflake_nextval()', setting)), expected, name)
FROM (VALUES
	('SET snowflake.node_id = -1', '^55000.* 0 to 1023', 'there is no default node ID'),
	('SET snowflake.node_id = 1024', '^22023.* 0 to 1023', 'a node ID is not masked into range'),
	('SET snowflake.epoch = mastodon', '^22023.* 0 to 0', 'not even where the layout has no node'),
	($$SET snowflake.epoch = '2999-01-01'$$, '^55000.*clock reads 2.*epoch is 2999-01-01', 'an epoch in the future gives both dates'),
	($$SET snowflake.epoch = '2016-05-20'; SET snowflake.layout = 'time=28, node=22, sequence=13, tick=1s'$$,
	 '^2200H.*until 2024-11-20 21:24:16', '28 bits of seconds from 2016 have run out'),
	('SET transaction_read_only = on', '^25006', 'a read-only transaction gets no ID')
) AS cases (setting, expected, name);
SELECT matches(outcome('SELECT snowflake_lastval()'), '^55000', 'a refusal leaves no last ID');
SELECT is(format_recorded, false, 'a refusal records no format') FROM snowflake_status;

SET LOCAL snowflake.epoch = 'discord';
SELECT matches(outcome('SELECT snowflake_nextval() / 0'), '^22012', 'the first ID is rolled back');
RESET snowflake.epoch;
SELECT is((epoch, layout, format_recorded)::text, '("2015-01-01 00:00:00+00",41/5+5/12,t)', 'its format stays all the same')
FROM snowflake_status;

-- Dumps hold these two numbers, so no later version may read them otherwise.
SELECT is(ARRAY[e.last_value, l.last_value], '{1420070400000,1947375614009106433}', 'the record has its released encoding')
FROM snowflake_state_epoch e, snowflake_state_layout l;

SET LOCAL ROLE regress_plain;
CREATE TEMP TABLE issued AS
SELECT n, clock_timestamp() AS before, snowflake_nextval() AS id, clock_timestamp() AS after FROM generate_series(1, 50000) n;
SELECT is(snowflake_lastval(), (SELECT max(id) FROM issued), 'anyone gets IDs, and lastval is the last of them');
SELECT is(snowflake_id() > (SELECT max(id) FROM issued), true, 'snowflake_id continues the series');
SELECT matches(outcome('SELECT snowflake_advance(0)'), '^42501', 'advance is for the database''s owner');
SELECT matches(outcome('SELECT snowflake_reset()'), '^42501', 'reset is for a superuser');
SELECT matches(outcome('SET snowflake.node_id = 2'), '^42501', 'the node ID is for a superuser');
SELECT is(problem, NULL, 'anyone reads the status') FROM snowflake_status;
RESET ROLE;

SELECT is_empty('SELECT * FROM (SELECT id, lag(id) OVER (ORDER BY n) AS previous FROM issued) i WHERE id <= previous', 'IDs ascend');
SELECT is_empty($$SELECT * FROM issued WHERE snowflake_to_timestamp(id) NOT BETWEEN date_trunc('milliseconds', before) AND after$$,
				'each has the time of its call');
SELECT is_empty('SELECT FROM issued, snowflake_decode(id) GROUP BY created_at HAVING max(sequence) <> count(*) - 1 AND min(n) > 1',
				'the sequence counts from 0 in each tick');
SELECT is(array_agg(DISTINCT node_id), '{7}', 'each has the node') FROM issued, snowflake_decode(id);

SELECT matches(outcome(format('%s; SELECT snowflake_nextval(), snowflake_to_timestamp(0)', setting)), expected, name)
FROM (VALUES
	('SET LOCAL snowflake.epoch = twitter', '^55000.*snowflake.epoch', 'another epoch contradicts the record'),
	('SET LOCAL snowflake.layout = instagram', '^55000.*snowflake.layout', 'so does another layout'),
	($$SET LOCAL snowflake.epoch = '1 Jan 2015'$$, '^ok', 'another spelling does not'),
	($$SET LOCAL snowflake.layout = '41/2+8/12'$$, '^ok', 'nor does another split of the node')
) AS cases (setting, expected, name);
SELECT is(node_parts, '{3,255}', 'which node_parts then follows') FROM snowflake_decode(1023 << 12);
RESET snowflake.layout;

CREATE FUNCTION mislabelled() RETURNS bigint LANGUAGE plpgsql STABLE PARALLEL SAFE AS 'BEGIN RETURN snowflake_nextval(); END';
DO $$ BEGIN PERFORM set_config(name, 'on', true) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query'); END $$;
SELECT matches(outcome('SELECT mislabelled()'), '^25000', 'a parallel query gets no ID');

SELECT * FROM finish();
ROLLBACK;

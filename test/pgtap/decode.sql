-- Taking IDs apart and putting them together.
-- For both editions.
\ir setup.psql
SELECT plan(34);

SELECT is(snowflake_decode(id, preset)::text, parts, format('a published %s ID', preset))
FROM (VALUES
	('twitter', 856165981072306191, '("2017-04-23 15:20:51.339+00",363,15,"{11,11}")'),
	('discord', 175928847299117063, '("2016-04-30 11:18:25.796+00",32,7,"{1,0}")'),
	('sonyflake', 314948827708654619, '("2020-08-12 17:35:29.98+00",1051,0,{1051})')
) AS cases (preset, id, parts);

SELECT is(snowflake_decode(856165981072306191), snowflake_decode(856165981072306191, 'twitter'), 'the default format is twitter');
SELECT is(snowflake_to_timestamp(NULL), NULL, 'NULL decodes to NULL');
SELECT throws_ok('SELECT snowflake_to_timestamp(-1)', '22003', NULL, 'a negative ID is refused');
SELECT throws_ok($$SELECT snowflake_decode(9007199254740992, 'twitter', '41/4/8')$$, '22003', NULL, 'an ID wider than the layout is refused');
SELECT is(snowflake_to_timestamp(9223372036854775807), '2080-07-10 17:30:30.208Z', 'the largest bigint is an ID');
SELECT is(snowflake_to_timestamp(9223372036854775807, '0', '53/0/10'), from_unix_us((2::numeric ^ 53 - 1)::bigint * 1000::numeric),
		  'the largest ID of 53 time bits has the right date');
SELECT throws_ok($$SELECT snowflake_to_timestamp(9223372036854775807, '0', '54/0/9')$$, '22008', NULL, 'that of 54 overflows');
SELECT is(snowflake_to_timestamp(snowflake_compose('294276-12-31 23:59:59.999Z', 0, 0, '0', '62/0/1'), '0', '62/0/1'),
		  '294276-12-31 23:59:59.999Z', 'the last timestamp survives a round trip');

SELECT is(snowflake_from_timestamp(bound::timestamptz), id, format('the bound for %s', bound))
FROM (VALUES ('-infinity', 0), ('2000-01-01', 0), ('2010-11-04 01:42:54.657', 0), ('2010-11-04 01:42:54.657001', 4194304),
			 ('2080-07-10 17:30:30.208', 9223372036850581504), ('2080-07-10 17:30:30.208001', 9223372036854775807),
			 ('infinity', 9223372036854775807)) AS cases (bound, id);
SELECT is(snowflake_from_timestamp('infinity', '0', '62/0/1'), 9223372036854775807, 'infinity is past even a format that outlasts timestamps');

SELECT throws_ok(format('SELECT snowflake_compose(%s)', arguments), code, NULL, format('compose refuses %s', arguments))
FROM (VALUES ($$'2010-01-01', 0, 0$$, '22008'), ($$'2081-01-01', 0, 0$$, '22008'), ($$'infinity', 0, 0, '0', '62/0/1'$$, '22008'),
			 ('now(), 1024, 0', '22023'), ('now(), -1, 0', '22023'), ('now(), 0, 4096', '22023'),
			 ('now(), 4294967296, 0', '22023')) AS cases (arguments, code);

CREATE TABLE trips AS
SELECT *, (tick * 2::numeric ^ (node_bits + sequence_bits) + CASE WHEN node_last
			THEN seq * 2::numeric ^ node_bits + node ELSE node * 2::numeric ^ sequence_bits + seq END)::bigint AS id,
	   from_unix_us((epoch_ms + tick * tick_ms) * 1000) AS tick_start,
	   from_unix_us((epoch_ms + tick * tick_ms) * 1000 + random_between(0, tick_ms * 1000 - 1)) AS within_tick
FROM (SELECT f.*, random_between(0, least(trunc(2::numeric ^ time_bits) - 1, div(9e15 - epoch_ms, tick_ms))) AS tick,
			 random_between(0, trunc(2::numeric ^ node_bits) - 1) AS node,
			 random_between(0, trunc(2::numeric ^ sequence_bits) - 1) AS seq
	  FROM random_formats(1000) f, generate_series(1, 5)) AS drawn;

SELECT is(count(*), 5000::bigint, 'compose agrees with numeric arithmetic over random formats')
FROM trips WHERE snowflake_compose(within_tick, node::bigint, seq::bigint, epoch, layout) = id;
SELECT is(count(*), 5000::bigint, 'decode gives the parts back')
FROM trips, snowflake_decode(id, epoch, layout) d
WHERE (d.created_at, d.node_id, d.sequence) = (tick_start, node, seq) AND snowflake_to_timestamp(id, epoch, layout) = tick_start;
SELECT is(count(*), 5000::bigint, 'a bound is the lowest ID that is not earlier')
FROM trips, LATERAL (SELECT tick + (within_tick > tick_start)::integer AS first) f
WHERE snowflake_from_timestamp(within_tick, epoch, layout) =
	  CASE WHEN first < 2::numeric ^ time_bits THEN first * 2::numeric ^ (node_bits + sequence_bits) ELSE 9223372036854775807 END;

-- PL/pgSQL keeps one call site while its arguments and the settings change.
CREATE FUNCTION epoch_named(epoch text) RETURNS timestamptz LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_to_timestamp(0, epoch); END';
CREATE FUNCTION epoch_set(epoch text) RETURNS timestamptz LANGUAGE plpgsql AS $$
BEGIN
	PERFORM set_config('snowflake.epoch', epoch, true);
	RETURN snowflake_to_timestamp(0);
END $$;
SELECT is(array_agg(epoch_named(day)), '{2015-01-01,2016-01-01,2015-01-01}', 'a variable format is read anew')
FROM unnest('{2015-01-01,2016-01-01,2015-01-01}'::text[]) day;
\if :c_edition
SELECT is(array_agg(epoch_set(day)), '{2015-01-01,2016-01-01}', 'a changed setting is read anew')
FROM unnest('{2015-01-01,2016-01-01}'::text[]) day;
\else
SELECT skip('the SQL edition takes a setting only in a setup');
\endif

CREATE TABLE tweets (id bigint, created_at timestamptz GENERATED ALWAYS AS (snowflake_to_timestamp(id, 'twitter')) STORED);
INSERT INTO tweets VALUES (856165981072306191);
SELECT is(created_at, '2017-04-23 15:20:51.339Z', 'a named format serves a generated column') FROM tweets;

-- Ten IDs a second all have sequence 0.
CREATE TABLE slow (id bigint) PARTITION BY HASH (id);
DO $$ BEGIN FOR i IN 0 .. 3 LOOP
	EXECUTE format('CREATE TABLE slow_%s PARTITION OF slow FOR VALUES WITH (MODULUS 4, REMAINDER %1$s)', i);
END LOOP; END $$;
INSERT INTO slow SELECT snowflake_compose(timestamptz '2026-01-01' + n * interval '100 ms', 7, 0) FROM generate_series(1, 4000) n;
SELECT is(array_agg(DISTINCT id % 4), '{0}', 'id % 4 puts a slow stream on one shard') FROM slow;
SELECT ok(count(*) = 4 AND min(n) > 900, 'hashing spreads it evenly') FROM (SELECT count(*) AS n FROM slow GROUP BY tableoid) AS shards;

SELECT * FROM finish();
ROLLBACK;

-- Layout text, read back from the status view.
\ir setup.psql
SELECT plan(92);

CREATE FUNCTION status_with(epoch text, layout text) RETURNS snowflake_status LANGUAGE sql AS $$
	SELECT set_config('snowflake.epoch', epoch, true), set_config('snowflake.layout', layout, true);
	SELECT * FROM snowflake_status;
$$;

SELECT is((status_with('twitter', spelling)).layout, clean, format('layout %s', to_json(spelling)))
FROM (VALUES
	('41/10/12', ARRAY['41/10/12', E' 41 / 10 / 12\n', 'IdGen', '1/41/10/12', '41-10-12', '41, 10, 12', '1 bit - 41 bits - 10 bits - 12 bits', '42/10/12',
					   '1 | 41 | 10 | 12', '| 1 bit | 41 bits | 10 bits | 12 bits |', '41:10:12', '41; 10; 12', '1 + 41 + 10 + 12',
					   'time=42, node=10, sequence=12', 'tsid', 'clickhouse', 'time=41, node=10, sequence=12',
					   'TIME = 41 NODE = 10 SEQ = 12 TICK = 1 MS', 'node: 10 bits; sequence: 12 bits; time: 41 bits']),
	('41/5+5/12', ARRAY['', '  ', 'discord', '41/5 + 5/12', '41/5/5/12', '42/5/5/12', '1/41/5/5/12', '1,41,5+5,12', '41:5+5:12', '41+5+5+12', 'time=41,node=5+5,sequence=12,']),
	('47/0/16', ARRAY['mastodon', 'time=47, sequence=16, node=0']),
	('time=39, sequence=8, node=16, tick=10ms', ARRAY['sonyflake', 'sonyflake2', 'tick=0.01s sequence=8 time=39 node=16',
													  'time=39, sequence=8, node=16, tick=10 milliseconds']),
	('time=28, node=22, sequence=13, tick=1000ms', ARRAY['time=28, node=22, sequence=13, tick=1s',
														 'tick=1 second time=28 node=22 sequence=13']),
	('40/13/10', ARRAY['41/13/10']),
	('62/0/1', ARRAY['62/0/1']),
	('1/31/31', ARRAY['1/31/31'])
) AS cases (clean, spellings), unnest(spellings) AS spelling;

SELECT is((status_with(epoch, '')).layout, layout, format('epoch %s implies layout %s', epoch, layout))
FROM (VALUES ('twitter', '41/5+5/12'), ('discord', '41/5+5/12'), ('idgen', '41/10/12'), ('pgedge', '41/10/12'),
			 ('instagram', '40/13/10'), ('sonyflake', 'time=39, sequence=8, node=16, tick=10ms'),
			 ('mastodon', '47/0/16'), ('1314220021721', '41/10/12')) AS cases (epoch, layout);

SELECT is((status_with('discord', '')).format, (status_with('2015-01-01', '41/10/12')).format,
		  'splitting the node does not make another format');
SELECT is(count(DISTINCT (status_with(epoch, layout)).format), 6::bigint, 'every other difference does')
FROM (VALUES ('discord', ''), ('1420070400001', ''), ('discord', '40/10/12'), ('discord', '41/12/10'),
			 ('discord', 'time=41 sequence=12 node=10'), ('discord', 'time=41 node=10 sequence=12 tick=2ms')) AS cases (epoch, layout);

SELECT matches(outcome(format('SELECT snowflake_to_timestamp(0, ''twitter'', %L)', spelling)), '^22023.*' || cause,
			   format('layout %s is refused: %s', to_json(left(spelling, 50)), cause))
FROM (VALUES
	('Time takes 1 to 62.*a 1 for the sign', ARRAY['0/10/12', '64/0/1', '1/31/32', '4294967337/10/12', '0|41|10|12']),
	('node takes 0 to 31', ARRAY['20/32/1', '20/16+16/1']),
	('sequence takes 1 to 31', ARRAY['41/10/0', '20/0/32']),
	('take 6[45] bits', ARRAY['1/42/10/12', '43/10/12']),
	('1ms to 1s', ARRAY['time=41 node=10 sequence=12 tick=0ms', 'time=41 node=10 sequence=12 tick=2s',
						'time=41 node=10 sequence=12 tick=1.5ms', 'time=41 node=10 sequence=12 tick=0.0015s']),
	('number and a unit', ARRAY['time=41 node=10 sequence=12 tick=10', 'time=41 node=10 sequence=12 tick=ms']),
	('once each', ARRAY['time=41 sequence=12', 'time=41 node=5 node=5 sequence=12']),
	('not a preset', ARRAY['41/10', '41/10/12/1', '41/10-12', '41/10/12/', '41/5/0/12', '41/4/3/3/12', '1/41/4/3/3/12', '41/2+3/5/12', '20+21/10/12',
						   '41:10|12', '41|10|12|', '|41/10/12|', '||41|10|12', '41+10', '41 10 12', '41/5+0/12', '41/0+5/12', '4 1/10/12', '41/-1/12', 'time=41 shard=10 sequence=12', 'snow']),
	('longer than 256 bytes', ARRAY[repeat('41/', 1000000)])
) AS cases (cause, spellings), unnest(spellings) AS spelling;

SELECT * FROM finish();
ROLLBACK;

-- Seeded fuzzing of the epoch and layout parsers.
\ir setup.psql
SELECT plan(7);

-- One to three random edits.
CREATE FUNCTION mutate(original text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	FOR i IN 1 .. random_between(1, 3) LOOP
		original := overlay(original
			PLACING pick('', '', ' ', '-', '+', '/', ':', '.', ',', '_', '=', '(', 'T', 'z', 'pm', 'may', 's', '%s', 'é',
						 random_between(0, 9)::text, random_between(0, 99)::text, '99999999999999999999')
			FROM random_between(1, length(original) + 1)::integer FOR random_between(0, 2)::integer);
	END LOOP;
	RETURN original;
END $$;

CREATE TABLE epochs AS
SELECT typed, outcome(format('SELECT snowflake_to_timestamp(0, %L)', typed))
FROM (SELECT mutate(pick('twitter', '1_700_000_000_000L', '2015-01-01T00:00:00.000Z', '2015-01-01 01:00+01:00',
						 'Thu Jan 01 2015 11:00 pm GMT+0100 (CET)', '20150101T000000Z', '13/02/2015')) AS typed
	  FROM generate_series(1, 20000)) AS mutated;

SELECT is_empty($$SELECT * FROM epochs WHERE outcome !~ '^(ok$|22023 \| invalid epoch .* \| .*\. \| Use a preset)'$$,
				'mangled epoch text is read, or refused with a cause and a hint');
SELECT ok(count(*) BETWEEN 1000 AND 19000, 'both happen often') FROM epochs WHERE outcome = 'ok';
SELECT is_empty($$SELECT * FROM epochs WHERE CASE WHEN outcome = 'ok' THEN
					snowflake_to_timestamp(0, typed) NOT BETWEEN '1970-01-01' AND '9999-12-31 23:59:59.999' END$$,
				'what is read lies between 1970 and 9999');

SELECT is_empty($$
	SELECT * FROM (
		SELECT instant, to_char(instant AT TIME ZONE 'UTC' + make_interval(mins => minutes),
								pick('YYYY-MM-DD"T"HH24:MI:SS.MS', 'FMDay, FMDDth FMMonth YYYY FMHH12:MI:SS.MS AM ',
									 'mon DD YYYY HH24:MI:SS,US', 'YYYYMMDD"T"HH24MISS.MS', 'YYYY/FMMM/FMDD HH24:MI:SS.MS "GMT"'))
						|| CASE WHEN minutes < 0 THEN '-' ELSE '+' END
						|| to_char(make_interval(mins => abs(minutes)), pick('HH24:MI', 'HH24MI')) AS typed
		FROM (SELECT from_unix_us(1000 * random_between(0, 253402200000000)) AS instant,
					 random_between(-840, 840)::integer AS minutes
			  FROM generate_series(1, 5000)) AS drawn OFFSET 0) AS written
	WHERE snowflake_to_timestamp(0, typed) <> instant
$$, 'a random instant reads back from every style that to_char writes it in');

CREATE TABLE layouts AS
SELECT typed, outcome(format('SELECT snowflake_to_timestamp(0, ''0'', %L)', typed))
FROM (SELECT mutate(pick('sonyflake', '41/10/12', '31/5+5/12', 'time=30, sequence=8, node=6+6, tick=10ms',
						 'time: 28 bits node: 12 seq: 13 tick: 0.5s')) AS typed
	  FROM generate_series(1, 20000)) AS mutated;

SELECT is_empty($$SELECT * FROM layouts WHERE outcome !~ '^(ok$|22023 \| invalid layout .* \| .*\. \| Use a preset)'$$,
				'mangled layout text is read, or refused with a cause and a hint');
SELECT ok(count(*) BETWEEN 500 AND 19000, 'both happen often') FROM layouts WHERE outcome = 'ok';

CREATE FUNCTION shown(layout text) RETURNS text LANGUAGE sql AS $$
	SELECT set_config('snowflake.layout', layout, true);
	SELECT s.layout FROM snowflake_status s;
$$;
SELECT is_empty($$SELECT * FROM layouts WHERE CASE WHEN outcome = 'ok' THEN shown(shown(typed)) IS DISTINCT FROM shown(typed) END$$,
				'the layout that the status shows reads back as itself');

SELECT * FROM finish();
ROLLBACK;

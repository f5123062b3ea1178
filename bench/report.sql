-- The medians of all rounds, as Markdown tables and as the chart's data.
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION median(of_work text, of_contender text) RETURNS numeric LANGUAGE sql AS $$
	SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY value)::numeric FROM samples WHERE (work, contender) = (of_work, of_contender)
$$;

-- Each round's turns are compared with each other, which cancels slow drift.
CREATE FUNCTION ratio(of_work text, this text, that text) RETURNS text LANGUAGE sql AS $$
	SELECT coalesce(round(percentile_cont(0.5) WITHIN GROUP (ORDER BY r)::numeric, 2)
					|| ' (' || round(min(r)::numeric, 2) || ' to ' || round(max(r)::numeric, 2) || ')', 'not run')
	FROM samples a JOIN samples b USING (round), LATERAL (SELECT a.value / b.value AS r) AS turn
	WHERE (a.work, a.contender, b.work, b.contender) = (of_work, this, of_work, that)
$$;

\o :directory/results.md
SELECT format(E'%s, %s rounds of %s rows.\n', substring(version() FROM '^\w+ [\w.]+'), max(round), :rows) FROM samples;

SELECT '| | ' || string_agg(label, ' | ' ORDER BY place) || E' |\n|---|' || repeat('---:|', count(*)::integer) FROM contenders;
SELECT '| ' || title || ' | ' || string_agg(round(median(work, name), digits)::text, ' | ' ORDER BY place) || ' |'
FROM contenders, (VALUES
	(1, 'Generate, instructions an ID', 'generate instructions', 0),
	(2, 'INSERT, instructions a row', 'insert instructions', 0),
	(3, 'Generate, ns an ID', 'generate', 0),
	(4, 'INSERT, ns a row', 'insert', 0),
	(5, 'COPY, ns a row', 'copy', 0),
	(6, 'INSERT, WAL bytes a row', 'insert wal', 1),
	(7, 'COPY, WAL bytes a row', 'copy wal', 1),
	(8, 'Index, bytes a row', 'index', 1),
	(9, '1 client, rows a second', 'tps 1', 0),
	(10, '1 client, p99 µs', 'p99 1', 0),
	(11, '8 clients, rows a second', 'tps 8', 0),
	(12, '8 clients, p99 µs', 'p99 8', 0)
) AS lines (line, title, work, digits)
GROUP BY line, title ORDER BY line;

SELECT E'\n| Ratio: median (lowest to highest) | snowflake | SQL edition |\n|---|---|---|';
SELECT format('| %s | %s | %s |', title, ratio(work, 'snowflake', peer), ratio(work, 'sql', peer)) FROM (VALUES
	('INSERT time, to `bigserial`''s', 'insert', 'bigserial'),
	('INSERT time, to `CACHE 1000`''s', 'insert', 'cached'),
	('INSERT time, to UUIDv7''s', 'insert', 'uuidv7'),
	('INSERT time, to the usual PL/pgSQL''s', 'insert', 'usual'),
	('COPY time, to `bigserial`''s', 'copy', 'bigserial'),
	('COPY time, to `CACHE 1000`''s', 'copy', 'cached'),
	('1 client, throughput to `bigserial`''s', 'tps 1', 'bigserial'),
	('8 clients, throughput to `bigserial`''s', 'tps 8', 'bigserial'),
	('8 clients, p99 to `bigserial`''s', 'p99 8', 'bigserial'),
	('100 clients once warm, throughput to `bigserial`''s', 'tps 100', 'bigserial'),
	('An insert into a quiet database, time to `bigserial`''s', 'quiet', 'bigserial')
) AS lines (title, work, peer);

SELECT E'\n| The extension | Median (lowest to highest) |\n|---|---|';
SELECT format('| %s | %s |', title, result) FROM (VALUES
	('Generating, share of 4,096,000 a second', round(1e11 / median('scale', '10') / 4096000, 1) || '%'),
	('Generating with `max_drift = -1`, times as fast as `nextval`', ratio('drift', 'nextval', 'snowflake')),
	('Decoding time, to `id >> 22`', ratio('decode', 'recorded', 'shift')),
	('The same with a named format', ratio('decode', 'named', 'shift')),
	('0.1% of the rows by time, times as fast as with `enable_id_ranges` off', ratio('range', 'off', 'on')),
	('Ten times the IDs, time for each', ratio('scale', '10', '1')),
	('Ten times the IDs, backend memory', ratio('memory', '10', '1')),
	('Seconds for a million codes: to, from', round(median('code', 'to') / 1000, 2) || ', ' || round(median('code', 'from') / 1000, 2))
) AS lines (title, result);

SELECT E'\n| The SQL edition | Median (lowest to highest) |\n|---|---|';
SELECT format('| %s | %s |', title, result) FROM (VALUES
	('A connection''s first ID, in ms', round(median('first', 'sql'), 1)::text),
	('The same in millions of instructions: in a busy database, and after a pause',
	 round(median('first instructions', 'busy') / 1e6, 1) || ', ' || round(median('first instructions', 'quiet') / 1e6, 1)),
	('An unprepared statement that decodes one ID, instructions to plain arithmetic''s', ratio('decode instructions', 'sql', 'shift')),
	('A prepared insert that opens a tick, instructions to `bigserial`''s', ratio('tick instructions', 'sql', 'bigserial')),
	('A row with 500,000 deferred checks waiting, time to one with 1,000', ratio('deferred', '500000', '1000')),
	('An insert with a generated column on a preset, time to plain arithmetic''s', ratio('generated', 'decoded', 'shifted'))
) AS lines (title, result);

SELECT format(E'\nAn insert into a quiet database took %s ms, against %s ms with `bigserial`.',
			  round(median('quiet', 'snowflake') / 1e6, 2), round(median('quiet', 'bigserial') / 1e6, 2));
SELECT format(E'\nWith `max_drift = -1` an ID took %s ns, and `nextval` %s ns. The query by time took %s ms, against %s ms.',
			  round(median('drift', 'snowflake')), round(median('drift', 'nextval')),
			  round(median('range', 'on') / 1e6, 2), round(median('range', 'off') / 1e6, 1));

\o :directory/chart.tsv
SELECT concat_ws(E'\t', label, split_part(ratio('insert', name, 'bigserial'), ' ', 1), split_part(ratio('copy', name, 'bigserial'), ' ', 1))
FROM contenders ORDER BY place;

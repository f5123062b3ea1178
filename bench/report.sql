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
	(1, 'Generate, ns an ID', 'generate', 0),
	(2, 'INSERT, ns a row', 'insert', 0),
	(3, 'COPY, ns a row', 'copy', 0),
	(4, 'INSERT, WAL bytes a row', 'insert wal', 1),
	(5, 'COPY, WAL bytes a row', 'copy wal', 1),
	(6, 'Index, bytes a row', 'index', 1),
	(7, '1 client, rows a second', 'tps 1', 0),
	(8, '1 client, p99 µs', 'p99 1', 0),
	(9, '8 clients, rows a second', 'tps 8', 0),
	(10, '8 clients, p99 µs', 'p99 8', 0)
) AS lines (line, title, work, digits)
GROUP BY line, title ORDER BY line;

SELECT E'\n| Ratio | Median (lowest to highest) | Target |\n|---|---|---|';
SELECT format('| %s | %s | %s |', title, result, target) FROM (VALUES
	('Generating, share of 4,096,000 a second', round(1e11 / median('scale', '10') / 4096000, 1) || '%', '≥ 98%'),
	('Generating with `max_drift = -1`, times as fast as `nextval`', ratio('drift', 'nextval', 'snowflake'), '≥ 3'),
	('INSERT time, to `bigserial`''s', ratio('insert', 'snowflake', 'bigserial'), '≤ 0.95'),
	('INSERT time, to UUIDv7''s', ratio('insert', 'snowflake', 'uuidv7'), '≤ 0.6'),
	('COPY time, to `bigserial`''s', ratio('copy', 'snowflake', 'bigserial'), '≤ 0.85'),
	('COPY time, to the floor''s', ratio('copy', 'snowflake', 'caller'), '≤ 1.05'),
	('COPY WAL, to `bigserial`''s', ratio('copy wal', 'snowflake', 'bigserial'), '≤ 1'),
	('8 clients, throughput to `bigserial`''s', ratio('tps 8', 'snowflake', 'bigserial'), '≥ 1, within noise'),
	('8 clients, p99 to `bigserial`''s', ratio('p99 8', 'snowflake', 'bigserial'), '≤ 1, within noise'),
	('Decoding time, to `id >> 22`', ratio('decode', 'recorded', 'shift'), '≤ 1.5'),
	('The same with a named format', ratio('decode', 'named', 'shift'), '≤ 1.5'),
	('0.1% of the rows by time, times as fast as with `enable_id_ranges` off', ratio('range', 'off', 'on'), '≥ 100'),
	('Ten times the IDs, time for each', ratio('scale', '10', '1'), '≤ 1'),
	('Ten times the IDs, backend memory', ratio('memory', '10', '1'), '≤ 1'),
	('Seconds for a million codes: to, from', round(median('code', 'to') / 1000, 2) || ', ' || round(median('code', 'from') / 1000, 2), '< 1')
) AS lines (title, result, target);

SELECT format(E'\nWith `max_drift = -1` an ID took %s ns, and `nextval` %s ns. The query by time took %s ms, against %s ms.',
			  round(median('drift', 'snowflake')), round(median('drift', 'nextval')),
			  round(median('range', 'on') / 1e6, 2), round(median('range', 'off') / 1e6, 1));

\o :directory/chart.tsv
SELECT concat_ws(E'\t', label, split_part(ratio('insert', name, 'bigserial'), ' ', 1), split_part(ratio('copy', name, 'bigserial'), ' ', 1))
FROM contenders ORDER BY place;

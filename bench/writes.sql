-- One contender's turn at one kind of work: generate, insert or copy.
SELECT 'by_' || name AS relation, coalesce(expression, 'n') AS expression,
	   CASE :'work'
		WHEN 'generate' THEN repeating(coalesce(expression, 'n'), :rows)
		WHEN 'insert' THEN format('INSERT INTO by_%s %s FROM generate_series(1, %s) n', name,
			CASE WHEN expression IS NULL THEN '(id, n) SELECT 2000000000000000000 + n, n' ELSE '(n) SELECT n' END, :rows)
		WHEN 'copy' THEN format(CASE WHEN expression IS NULL THEN 'COPY by_%s FROM %L' ELSE 'COPY by_%1$s (n) FROM %3$L' END,
			name, :'directory' || '/with_ids', :'directory' || '/without_ids')
	   END AS statement,
	   :'work' = 'insert' AS sizing
FROM contenders WHERE name = :'contender' \gset

-- Untimed: the first call of a connection loads libraries and fills caches.
SELECT repeating(:'expression', 1000) \gexec
CALL measure(:'work', :'contender', :'statement', :rows);

\if :sizing
	CALL note('index', :'contender', pg_indexes_size(:'relation')::float8 / :rows);
\endif
TRUNCATE :relation;
CHECKPOINT;

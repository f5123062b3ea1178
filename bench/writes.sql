-- One contender's turn at generating, INSERT and COPY.
SELECT 'by_' || name AS relation, coalesce(expression, 'n') AS expression, expression IS NULL AS supplied
FROM contenders WHERE name = :'contender' \gset

-- Untimed: the first call of a connection loads libraries and fills caches.
SELECT repeating(:'expression', 1000) \gexec
CALL measure('generate', :'contender', repeating(:'expression', :rows), :rows);

\if :supplied
	SELECT format('(id, n) SELECT 2000000000000000000 + n, n FROM generate_series(1, %s) n', :rows) AS inserted,
		   format('FROM %L', :'directory' || '/with_ids') AS copied \gset
\else
	SELECT format('(n) SELECT n FROM generate_series(1, %s) n', :rows) AS inserted,
		   format('(n) FROM %L', :'directory' || '/without_ids') AS copied \gset
\endif

TRUNCATE :relation;
CHECKPOINT;
CALL measure('insert', :'contender', format('INSERT INTO %s %s', :'relation', :'inserted'), :rows);
CALL note('index', :'contender', pg_indexes_size(:'relation')::float8 / :rows);

TRUNCATE :relation;
CHECKPOINT;
CALL measure('copy', :'contender', format('COPY %s %s', :'relation', :'copied'), :rows);

TRUNCATE :relation;
CHECKPOINT;

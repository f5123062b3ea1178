-- Queries on creation time read about as few pages as they would with an indexed created_at.
\ir setup.psql
SELECT plan(51);
SET LOCAL max_parallel_workers_per_gather = 0;
SET LOCAL jit = off;
DO $$ BEGIN PERFORM snowflake_advance(0); END $$;
\set rows 60000
\ir time_queries.psql

CREATE TABLE readings (name text, shape text, variant text, pages integer, allowed numeric);

DO $$
DECLARE
	one_lookup CONSTANT integer := 3;
	record_pages CONSTANT integer := 1;
	shape text;
	mode text;
	call text;
	query time_queries;
	allowed numeric;
BEGIN
	FOREACH shape IN ARRAY '{"", _parts, _arms}'::text[] LOOP
		FOREACH call IN ARRAY ARRAY['snowflake_to_timestamp(id)', $call$snowflake_to_timestamp(id, 'twitter')$call$] LOOP
			EXECUTE 'CREATE OR REPLACE VIEW dated AS ' || CASE shape
				WHEN '_arms' THEN format('SELECT *, %1$s AS created_at FROM ours_odd UNION ALL SELECT *, %1$s FROM ours_even', call)
				ELSE format('SELECT *, %s AS created_at FROM ours%s', call, shape) END;

			FOREACH mode IN ARRAY '{force_custom_plan, force_generic_plan}'::text[] LOOP
				PERFORM set_config('plan_cache_mode', mode, true);
				FOR query IN TABLE time_queries LOOP
					allowed := greatest(one_lookup, query.most_pages * pages_read(prepare_query(query.template, 'theirs', 'theirs' || shape, 'created_at')))
						+ CASE WHEN call ~ 'twitter' THEN 0 ELSE record_pages END;
					INSERT INTO readings VALUES (query.name, shape, concat_ws(', ', 'view', call, mode),
						pages_read(prepare_query(query.template, 'ours', 'dated', 'created_at')), allowed);

					-- Outside the arms of a UNION ALL, these need the format named.
					CONTINUE WHEN shape = '_arms' AND query.template ~ 'max' AND call !~ 'twitter';
					INSERT INTO readings VALUES (query.name, shape, concat_ws(', ', 'bare', call, mode),
						pages_read(prepare_query(query.template, 'ours', 'ours' || shape, call)), allowed);
				END LOOP;
			END LOOP;
		END LOOP;
	END LOOP;
END $$;

SELECT is(string_agg(format('%s: %s pages for %s', variant, pages, allowed), E'\n') FILTER (WHERE pages > allowed), NULL,
		  format('%s, on ours%s', name, shape))
FROM readings GROUP BY name, shape ORDER BY name, shape;

SELECT * FROM finish();
ROLLBACK;

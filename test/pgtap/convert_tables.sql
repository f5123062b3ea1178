-- Converting many tables, or the whole database.
-- For both editions.
\ir setup.psql
\ir convert_cases.psql
SELECT plan(32);

-- Before any ID has recorded a format.
CREATE FUNCTION with_id(age interval, preset text) RETURNS text LANGUAGE sql AS $$
	SELECT format('ALTER TABLE albums ALTER id TYPE bigint; INSERT INTO albums VALUES (%s);', snowflake_compose(now() - age, 1, 0, preset))
$$;
\if :c_edition
-- Not pgedge, whose IDs sonyflake too dates to the recent past in 2028 and 2029.
SELECT matches(blockers, '^Column app.albums.id seems to hold another generator.*Presets that fit: tsid \([-0-9]+\)\.$',
			   'recent IDs of another generator are blocked, and its preset is named') FROM try_case(with_id('1 day', 'tsid'));
SELECT matches(blockers, 'fit: tsid .* discord .* twitter ', 'older ones fit several') FROM try_case(with_id('200 days', 'tsid'));
SELECT matches(blockers, 'lies above.*fit: instagram ', 'so do those that lie ahead') FROM try_case(with_id('1 day', 'instagram'));
SELECT is(blockers || risks, '', 'the format''s own recent IDs pass') FROM try_case(with_id('29 days', 'twitter'));
SELECT is(blockers || risks, '', 'and so do those of the preset that is set')
FROM try_case(with_id('1 day', 'pgedge') || 'SET LOCAL snowflake.epoch = pgedge');
SELECT matches(blockers || risks, '^Column app.albums.id may hold another', 'where a format is set, others are a risk')
FROM try_case(with_id('31 days', 'twitter') || 'SET LOCAL snowflake.epoch = twitter');
SELECT is(format_recorded, false, 'planning and converting record no format') FROM snowflake_status;
\else
SELECT skip('the SQL edition has recorded its format', 7);
\endif
SELECT snowflake_advance(0) IS NULL AS recorded \gset
SELECT matches(blockers || risks, '^Column app.albums.id may hold another', 'as they are where one is recorded')
FROM try_case(with_id('1 day', 'pgedge'));

-- Each of these would run when PostgreSQL plans or reads the expression.
CREATE SEQUENCE runs;
CREATE FUNCTION counted(n bigint) RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN PERFORM nextval('app.runs'); RETURN n; END $$;
CREATE DOMAIN watched AS bigint CHECK (counted(VALUE) > 0);
CREATE OPERATOR ### (function = counted, rightarg = bigint);
CREATE TABLE guarded (id bigserial PRIMARY KEY CHECK (counted(id) > counted(0)) CHECK (### id > 0) CHECK (id::watched > 0), n integer);
CREATE INDEX ON guarded ((n + counted(1)));
CREATE TABLE guarded_parts (id watched REFERENCES guarded, m integer REFERENCES guarded) PARTITION BY LIST ((id + counted(1)));
CREATE TABLE guarded_part PARTITION OF guarded_parts (CHECK (id < 10 OR m > 0)) FOR VALUES IN (1);
CREATE VIEW guarded_view AS SELECT m, counted(2), '{1}'::watched[] AS list FROM guarded_parts;
CREATE POLICY p ON guarded USING (counted(id) > 0);
SELECT last_value AS runs FROM runs \gset
SELECT is(count(*) FILTER (WHERE kind = 'risk' AND message ~ 'which the plan does not run'), 5::bigint, 'a user''s code is a risk')
FROM snowflake_convert_tables_plan('{guarded}');
SELECT is(last_value, :runs::bigint, 'and the plan runs none of it') FROM runs;
INSERT INTO guarded VALUES (9e18);
SELECT isnt_empty($$SELECT FROM snowflake_convert_tables_plan('{guarded}') WHERE message ~ 'only when converting'$$, 'it says that it read no ID');
SELECT matches(outcome($$SELECT snowflake_convert_tables('{guarded}', true)$$), '^55000.*lies above', 'which converting does');
DROP TABLE guarded, guarded_parts CASCADE;

CREATE TABLE artists (id serial PRIMARY KEY, name text);
CREATE TABLE "Al""bums; --%s" ("I'd %I" integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, artist integer REFERENCES artists);
CREATE TABLE credits (artist integer REFERENCES artists, album integer REFERENCES "Al""bums; --%s", n serial, PRIMARY KEY (artist, n));
CREATE TABLE sales (id serial, day date DEFAULT '2026-01-01', artist integer REFERENCES artists, PRIMARY KEY (day, id)) PARTITION BY RANGE (day);
CREATE TABLE sales_rest PARTITION OF sales DEFAULT;
CREATE TABLE logs (id serial);
CREATE TABLE logs_new () INHERITS (logs);
ALTER TABLE logs_new ADD PRIMARY KEY (id);
CREATE TABLE fixed (id integer PRIMARY KEY);
CREATE TABLE coded (id text PRIMARY KEY DEFAULT 'c' || nextval('runs'));
CREATE TABLE packaged (id serial PRIMARY KEY);
ALTER EXTENSION pgtap ADD TABLE packaged;
CREATE VIEW "v'; --" AS SELECT * FROM artists JOIN "Al""bums; --%s" ON artist = id;
INSERT INTO artists (name) VALUES ('first');
INSERT INTO "Al""bums; --%s" (artist) VALUES (1);

CREATE TABLE plan AS SELECT * FROM snowflake_convert_tables_plan();
SELECT bag_eq($$SELECT object FROM plan WHERE statement ~ 'SET DEFAULT'$$, ARRAY['app.artists', 'app."Al""bums; --%s"', 'app.sales', 'app.logs'],
			  'the whole database means the integer keys that a sequence feeds, outside extensions');
SELECT results_eq('SELECT kind, count(*), count(DISTINCT message) FROM plan WHERE kind <> ''statement'' GROUP BY 1',
				  $$VALUES ('note', 8::bigint, 8::bigint)$$, 'each note comes once');
SELECT is(array_agg(step ORDER BY step), array_agg(step ORDER BY kind = 'statement', step), 'and before the statements') FROM plan;
SELECT matches(statement, '^LOCK TABLE app.artists, app."Al""bums; --%s", app.credits, app.sales, app.logs IN', 'the first locks every table')
FROM plan WHERE statement IS NOT NULL ORDER BY step LIMIT 1;
SELECT bag_eq($$SELECT statement FROM snowflake_convert_tables_plan('{logs_new,sales,logs,"\"Al\"\"bums; --%s\"",artists,sales}')
				WHERE kind = 'statement'$$,
			  $$SELECT statement FROM plan WHERE kind = 'statement'$$, 'naming the tables, in any order and twice, gives the same');
SELECT isnt_empty($$SELECT FROM snowflake_convert_tables_plan('{credits}') WHERE statement ~ 'n SET DEFAULT'$$,
				  'a table that is named may have its serial column in a longer key');

CREATE FUNCTION count_plays(wanted integer) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM sales WHERE artist = wanted';
SELECT matches(outcome('SELECT snowflake_convert_tables()'), '^55000 \| cannot convert 4 tables yet \| Function app.count_plays.*force => true',
			   'a risk refuses the conversion');
SELECT matches(outcome('SELECT snowflake_convert_tables(force => NULL)'), '^55000', 'and NULL does not force it');

CREATE TABLE rewrites (relation regclass);
CREATE FUNCTION note_rewrite() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO rewrites VALUES (pg_event_trigger_table_rewrite_oid()); END';
CREATE EVENT TRIGGER note_rewrite ON table_rewrite EXECUTE FUNCTION note_rewrite();
CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''refused''; END';
CREATE EVENT TRIGGER refuse ON ddl_command_start WHEN TAG IN ('CREATE VIEW') EXECUTE FUNCTION refuse();
SELECT matches(outcome('SELECT snowflake_convert_tables(force => true)'), 'refused', 'a late statement fails');
SELECT is(pg_typeof(id), 'integer', 'and nothing has changed') FROM "v'; --";
DROP EVENT TRIGGER refuse;

SET LOCAL lock_timeout = '7s';
SELECT results_eq('SELECT snowflake_convert_tables(force => true)', 'SELECT statement FROM plan WHERE statement IS NOT NULL ORDER BY step',
				  'with force, converting runs the plan');
SELECT is(current_setting('lock_timeout'), '7s', 'and leaves lock_timeout as it was');
SELECT bag_eq('SELECT relation::text FROM rewrites', ARRAY['artists', '"Al""bums; --%s"', 'credits', 'sales_rest', 'logs', 'logs_new'],
			  'each table is rewritten once');
SELECT bag_eq($$SELECT attname::text FROM pg_stats WHERE tablename = 'artists'$$, ARRAY['id', 'name'], 'and analysed');
WITH artist AS (INSERT INTO artists DEFAULT VALUES RETURNING id) INSERT INTO "Al""bums; --%s" (artist) TABLE artist;
SELECT is(count(*) FILTER (WHERE id > 1e18 AND "I'd %I" > id) || ' of ' || count(*), '1 of 2', 'the view shows old and new rows') FROM "v'; --";
DROP FUNCTION count_plays;
SELECT is_empty('SELECT * FROM snowflake_convert_tables_plan()', 'nothing is left to plan');
SELECT is_empty($$SELECT snowflake_convert_tables('{artists,sales}') UNION ALL SELECT snowflake_convert_tables('{}')$$, 'or to convert');

SELECT matches(outcome(format('SELECT snowflake_convert_tables(%L)', tables)), expected, 'refused: ' || tables) FROM (VALUES
	('{artists,runs}', '^42809'), ('{NULL}', '^42809'), ('{plan}', '^22023.*no primary key.*snowflake_convert\(\)')) AS cases (tables, expected);

SELECT * FROM finish();
ROLLBACK;

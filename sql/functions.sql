-- Each public function at least once.  The tests in test/pgtap/ and t/ go into them.
LOAD 'snowflake';
SET snowflake.node_id = 1;
SET snowflake.epoch = 'twitter';
SET snowflake.layout = '';
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on

SELECT snowflake_version() = extversion FROM pg_extension WHERE extname = 'snowflake';
SELECT snowflake_setup(1, 'twitter');
SELECT snowflake_nextval() < snowflake_id(), snowflake_lastval() > 0;
SELECT snowflake_advance(snowflake_id()), snowflake_reset();

SELECT snowflake_compose('2026-03-01', 5, 6) AS id, snowflake_compose('2026-03-01', 5, 6, 'discord') AS other \gset
SELECT snowflake_to_timestamp(:id), snowflake_to_timestamp(:other, 'discord');
SELECT snowflake_decode(:id), snowflake_decode(:other, 'discord');
SELECT snowflake_from_timestamp('2026-03-01'), snowflake_from_timestamp('2026-03-01', 'discord');

SELECT snowflake_json_safe(jsonb_build_object('id', :id, 'count', 3));
SELECT code, snowflake_from_code(code, 'sixteen bytes...', 'ord') = :id
FROM snowflake_to_code(:id, 'sixteen bytes...', 'ord') AS code;

CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_id()) PARTITION BY RANGE (id);
SELECT snowflake_decode(snowflake_id_at('events', '2026-03-01'));
SELECT snowflake_create_partitions('events', '2026-03-01', '2026-03-03', '1 day');
SELECT * FROM snowflake_partitions('events');
SELECT snowflake_drop_partitions('events', '2026-03-02');
DROP TABLE events;

CREATE TABLE albums (id serial PRIMARY KEY);
CREATE TABLE tracks (id serial PRIMARY KEY, album integer REFERENCES albums);
INSERT INTO albums DEFAULT VALUES;
INSERT INTO tracks (album) VALUES (1);

SELECT count(statement) > 0, count(*) FILTER (WHERE kind = 'blocker') FROM snowflake_widen_plan('{albums}');
CALL snowflake_widen('{albums}', swap => false);
SELECT relation FROM snowflake_widen_progress();
SELECT pid IS NULL FROM snowflake_widen_status();
CALL snowflake_widen_abort();
CALL snowflake_widen('{albums}');
SELECT id, pg_typeof(id), album, pg_typeof(album) FROM tracks;

SELECT count(statement) > 0, count(blocker) FROM snowflake_convert_plan('albums');
SELECT count(*) > 0 FROM snowflake_convert('albums');
SELECT count(statement) > 0, count(*) FILTER (WHERE kind = 'blocker') FROM snowflake_convert_tables_plan('{tracks}');
SELECT count(*) > 0 FROM snowflake_convert_tables('{tracks}');
INSERT INTO tracks DEFAULT VALUES RETURNING id = snowflake_lastval();

SELECT count(*) > 0 FROM snowflake_revert_tables('{albums, tracks}');
INSERT INTO albums DEFAULT VALUES RETURNING id;

SELECT relation, source, last_value > 0, limited_by FROM snowflake_keys() ORDER BY relation::text;
SELECT count(statement), count(remedy) FROM snowflake_adopt_plan('{albums}');
CALL snowflake_adopt('{albums}');
DROP TABLE albums, tracks;

-- The main job.  The format is set, in case the server has another.
LOAD 'snowflake';
SET snowflake.node_id = 1;
SET snowflake.epoch = 'twitter';
SET snowflake.layout = '';
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), item text);
INSERT INTO orders (item) VALUES ('tea'), ('milk'), ('sugar');

SELECT item, node_id, id = snowflake_lastval() AS is_last,
       snowflake_to_timestamp(id) BETWEEN now() - interval '1 hour' AND now() + interval '1 hour' AS is_recent
FROM orders, snowflake_decode(id) ORDER BY id;

SELECT problem, node_id, epoch, layout, format_recorded, exhausted_at, ids_per_second FROM snowflake_status;
SELECT format FROM snowflake_status;

SELECT * FROM snowflake_decode(175928847299117063, 'discord');
SELECT snowflake_compose('2016-04-30 11:18:25.796999', 32, 7, 'discord');
SELECT snowflake_from_timestamp('2026-01-01');

DROP TABLE orders;

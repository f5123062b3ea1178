-- IDs for past times, within one transaction.  t/never_twice/past_ids.pl has several.
-- For both editions.
\ir setup.psql
SELECT plan(89);

CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT snowflake_id(), place integer, asked timestamptz);
CREATE TABLE comments (id bigint UNIQUE DEFAULT snowflake_nextval());

-- Each layout's upper half is small enough for 600 rows of one instant to spill, or else very large.
CREATE FUNCTION in_layout(layout text, half bigint, tick interval) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	instant CONSTANT timestamptz := '2024-05-01 12:00Z';
	node CONSTANT integer := CASE WHEN layout LIKE '%/0/%' THEN 0 ELSE 7 END;
	expected CONSTANT text := format('SELECT snowflake_compose(%L::timestamptz + n / %s * %L::interval, %s, %2$s + n %% %2$s)
									  FROM generate_series(0, %%s::bigint) n ORDER BY n', instant, half, tick, node);
BEGIN
	TRUNCATE posts, comments;
	PERFORM snowflake_reset(forget_format => true);
	PERFORM set_config('snowflake.node_id', node::text, true);
	PERFORM snowflake_setup(node, '2020-01-01', layout);

	INSERT INTO posts SELECT snowflake_id_at('posts', instant + tick / 2), n FROM generate_series(1, 600) n;
	RETURN NEXT results_eq('SELECT id FROM posts ORDER BY place', replace(expected, '%s', '599'),
						   layout || ': calls fill the upper half of a tick in order, and then the next tick''s');

	-- These rows stand for an earlier import.
	INSERT INTO comments SELECT snowflake_compose(d.created_at - interval '1 day', node, d.sequence) FROM posts, snowflake_decode(id) d;
	RETURN NEXT is(snowflake_id_at('comments', instant - interval '1 day'),
				   snowflake_compose(instant - interval '1 day' + 600 / half * tick, node, half + 600 % half),
				   layout || ': a call goes on above the rows that the table has');

	-- Nothing is stored until all are fetched, and the times come back again and again in no order.
	PERFORM setseed(0.36);
	CREATE TEMP TABLE fetched AS
	SELECT n, asked, snowflake_id_at(CASE n % 2 WHEN 0 THEN 'posts' ELSE 'comments' END::regclass, asked) AS id
	FROM (SELECT n, instant + tick * (floor(random() ^ 3 * 300) - 20) AS asked FROM generate_series(1, 1400) n OFFSET 0) AS times;
	RETURN NEXT is(count(DISTINCT id), 2000::bigint, layout || ': IDs that are only fetched differ, also between tables')
	FROM (SELECT id FROM fetched UNION ALL SELECT id FROM posts) AS ids;
	RETURN NEXT is(count(*), 0::bigint, layout || ': those of one time ascend, and none is early or of another node')
	FROM (SELECT *, lag(id) OVER (PARTITION BY asked ORDER BY n) AS before FROM fetched) AS f, snowflake_decode(id) d
	WHERE id <= before OR d.created_at < asked OR d.node_id <> node;
	RETURN NEXT is(count(*), 0::bigint, layout || ': and none passes over a tick that has room')
	FROM fetched, generate_series(asked, snowflake_to_timestamp(id) - tick, greatest(tick, (snowflake_to_timestamp(id) - asked) / 3)) AS t,
		 snowflake_compose(t, node, 2 * half - 1) AS last_id
	WHERE last_id NOT IN (SELECT id FROM fetched UNION ALL SELECT id FROM posts);
	DROP TABLE fetched;

	INSERT INTO posts SELECT snowflake_id_at('posts', now), 0, now FROM clock_timestamp() AS now, generate_series(1, least(3 * half, 400));
	RETURN NEXT ok(max(snowflake_to_timestamp(id)) + tick <= clock_timestamp() AND max(id) < snowflake_id(),
				   layout || ': a spill at the present waits for the clock, and the generator goes on above it')
	FROM posts;
END $$;

SELECT in_layout(layout, half, tick) FROM (VALUES
	('41/4/8', 128, interval '1ms'),
	('41/10/12', 2048, '1ms'),
	('sonyflake', 128, '10ms'),
	('time=41, sequence=3, node=3', 4, '1ms'),
	('41/10/1', 1, '1ms'),
	('47/0/16', 32768, '1ms'),
	('time=39, node=3, sequence=21, tick=8ms', 1048576, '8ms'),
	('time=32, node=3, sequence=28, tick=250ms', 134217728, '250ms')) AS layouts (layout, half, tick);

TRUNCATE posts, comments;
SELECT FROM snowflake_reset(forget_format => true);
SELECT FROM snowflake_setup(7, 'twitter', 'time=41, sequence=8, node=4');
INSERT INTO posts VALUES (snowflake_compose('2022-01-01', 9, 200)), (snowflake_compose('2022-01-02', 2, 200));
SELECT ok(sequence BETWEEN 200 AND 201 AND node_id = 7, 'where the node comes last, other nodes'' rows leave the ID this node''s')
FROM unnest('{2022-01-01,2022-01-02}'::timestamptz[]) AS t, snowflake_decode(snowflake_id_at('posts', t));

SELECT FROM snowflake_reset(forget_format => true);
SELECT FROM snowflake_setup(7, 'twitter', '41/10/12');
CREATE FUNCTION sequence_at(tbl regclass, created_at timestamptz) RETURNS integer
RETURN (snowflake_decode(snowflake_id_at(tbl, created_at))).sequence;

DO $$ BEGIN
	INSERT INTO posts VALUES (snowflake_id_at('posts', '2023-01-01') + 1);
	INSERT INTO posts VALUES (snowflake_id_at('posts', '2023-01-01'));
	DELETE FROM posts;
END $$;
SELECT is(sequence_at('posts', '2023-01-01'), 2051, 'a row from between two calls is seen, and a deleted one''s ID is not given again');
DEALLOCATE ALL;
SELECT is(sequence_at('posts', '2023-01-01'), 2052, 'also after a driver has dropped its prepared statements');
SELECT is(snowflake_to_timestamp(snowflake_id_at('posts', epoch)), epoch, 'the epoch itself has IDs') FROM snowflake_status;
SELECT is(snowflake_id_at('posts', NULL), NULL, 'NULL gives NULL');
SELECT matches(outcome(format('SELECT snowflake_id_at(%L, %L)', 'posts', t)), '^22008 .*epoch is 2010-11-04.*\| Pass', 'refused: ' || name)
FROM (VALUES (now() + interval '1 hour', 'the future'), ('2010-11-04 01:42:54.656Z', 'before the epoch'),
			 ('infinity', 'infinity'), ('-infinity', '-infinity')) AS times (t, name);

\if :c_edition
	SELECT snowflake_id() AS live \gset
	SELECT FROM snowflake_id_at('posts', clock_timestamp());
	SELECT is(snowflake_lastval(), :live, 'the last live ID stays');
\else
	SELECT hasnt_function('snowflake_lastval');
\endif

-- Which column is the key.
CREATE DOMAIN flake AS bigint DEFAULT snowflake_id();
CREATE SCHEMA "Odd; schema";
CREATE TABLE "Odd; schema"."it's %s" ("my %I $1" flake PRIMARY KEY, other bigint UNIQUE DEFAULT snowflake_id());
CREATE TABLE wide (id numeric DEFAULT snowflake_id(), body text, UNIQUE (id) INCLUDE (body));
INSERT INTO "Odd; schema"."it's %s" VALUES (snowflake_compose('2021-01-01', 7, 3000), snowflake_compose('2021-01-01', 7, 4000));
INSERT INTO wide VALUES (snowflake_compose('2021-01-02', 7, 3000));
SELECT is(sequence_at('"Odd; schema"."it''s %s"', '2021-01-01'), 3001, 'the primary key counts, fed by its domain, whatever the names');
SELECT is(sequence_at('wide', '2021-01-02'), 3001, 'a numeric key with a covering index serves too');

CREATE TABLE serial_key (id bigserial PRIMARY KEY);
CREATE TABLE no_index (id bigint DEFAULT snowflake_id());
CREATE TABLE plain_index (LIKE no_index INCLUDING DEFAULTS);
CREATE TABLE partial_index (LIKE no_index INCLUDING DEFAULTS);
CREATE TABLE pair (id bigint DEFAULT snowflake_id(), tenant integer, PRIMARY KEY (id, tenant));
CREATE TABLE text_key (id text PRIMARY KEY DEFAULT snowflake_id());
CREATE TABLE two_keys (a bigint UNIQUE DEFAULT snowflake_id(), b bigint UNIQUE DEFAULT snowflake_id());
CREATE VIEW a_view AS TABLE posts;
CREATE INDEX ON plain_index (id);
CREATE UNIQUE INDEX ON partial_index (id) WHERE id > 0;
SELECT matches(outcome(format('SELECT snowflake_id_at(%L, now())', tbl)), '^55000 \| cannot find the Snowflake key.*\| Give', 'no key: ' || tbl)
FROM unnest('{serial_key,no_index,plain_index,partial_index,pair,text_key,two_keys,a_view,posts_pkey,0,4294967295}'::text[]) AS tbl;

INSERT INTO wide VALUES (snowflake_compose('2021-01-03', 7, 3000));
DO $$ BEGIN
	PERFORM snowflake_id_at('wide', '2021-01-04');
	ALTER TABLE wide RENAME TO moved;
	CREATE TABLE wide (LIKE posts INCLUDING ALL);
	INSERT INTO moved VALUES (snowflake_id_at('moved', '2021-01-03'));
END $$;
SELECT is(max(id) % 4096, 3001::numeric, 'a table is followed through a rename') FROM moved;
ALTER TABLE moved RENAME id TO renamed;
SELECT is(sequence_at('moved', '2021-01-03'), 3002, 'and so is its key');
ALTER TABLE moved DROP CONSTRAINT wide_id_body_key;
SELECT matches(outcome($$SELECT snowflake_id_at('moved', now())$$), '^55000', 'it is refused once it has lost its index');

-- Partitions.
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_id()) PARTITION BY RANGE (id);
SELECT FROM snowflake_create_partitions('events', '2020-03-01', '2020-03-03', '1 day');
INSERT INTO events VALUES (snowflake_compose('2020-03-01 23:59:59.999', 7, 4095)), (snowflake_compose('2020-03-02', 7, 2500));
SELECT is(snowflake_id_at('events_20200301', '2020-03-01 23:59:59.999'), snowflake_compose('2020-03-02', 7, 2501),
		  'a call for one partition sees the rows of the next');
INSERT INTO events SELECT snowflake_id_at('events', '2020-03-01'::timestamptz + n % 48 * interval '1 hour') FROM generate_series(1, 480) n;
SELECT results_eq('SELECT count(*) FROM events GROUP BY tableoid', 'VALUES (241::bigint), (241)', 'rows go to the partitions of their times');

-- Inheritance.
CREATE TABLE stamped (seen timestamptz);
CREATE TABLE vehicles (id bigint PRIMARY KEY DEFAULT snowflake_id()) INHERITS (stamped);
CREATE TABLE cars (plate bigint UNIQUE DEFAULT snowflake_id(), PRIMARY KEY (id)) INHERITS (vehicles);
INSERT INTO cars (id) VALUES (snowflake_compose('2020-04-01', 7, 2500));
SELECT is(sequence_at('vehicles', '2020-04-01'), 2501, 'a call for the table that has the key sees the rows of its children');
SELECT matches(outcome($$SELECT snowflake_id_at('cars', '2020-04-01')$$), '^55000.*cars is inherited', 'and one for a child, which would not, is refused');

-- A backfill, in which the rows that are not yet changed are in the way.
TRUNCATE posts;
INSERT INTO posts SELECT snowflake_compose('2019-01-01', 7, 2047 + n), n, '2019-01-01' FROM generate_series(1, 100) n;
UPDATE posts SET id = snowflake_id_at('posts', asked);
SELECT is(ARRAY[min(id & 4095), max(id & 4095)], '{2148,2247}', 'an UPDATE gives each row an ID that none had') FROM posts;

-- Rights.
CREATE ROLE regress_reader;
CREATE ROLE regress_writer;
CREATE ROLE regress_importer;
CREATE TABLE guarded (id bigint PRIMARY KEY DEFAULT snowflake_id(), secret text);
GRANT SELECT ON guarded TO regress_reader;
GRANT INSERT ON guarded TO regress_writer;
GRANT SELECT (id), INSERT (id) ON guarded TO regress_importer;
CREATE FUNCTION as_role(role name) RETURNS text
RETURN outcome(format('SET LOCAL ROLE %I; SELECT snowflake_id_at(%L, %L); RESET ROLE', role, 'guarded', '2018-01-01'));
SELECT matches(as_role(role), '^42501 \| permission denied to find a free ID', role || ' is refused')
FROM unnest('{regress_reader,regress_writer}'::name[]) AS role;
SELECT is(as_role('regress_importer'), 'ok', 'the rights on the key are enough');
SELECT is(sequence_at('guarded', '2018-01-01'), 2049, 'and another role of the transaction goes on from there');
SELECT matches(as_role('regress_reader'), '^42501', 'after which the next role is checked again');

CREATE POLICY none ON guarded USING (false);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
SELECT FROM snowflake_id_at('guarded', '2018-01-01');
SELECT matches(as_role('regress_importer'), '^42501', 'a policy that binds the caller is refused, also after a call that it did not bind');
SELECT matches(outcome($$SELECT snowflake_id_at('guarded', '2018-01-01'); SET LOCAL ROLE regress_importer; SELECT snowflake_id_at('guarded', '2018-01-01')$$),
			   '^42501 \| permission denied to find', 'and in the same statement');

-- What the caller of a SECURITY DEFINER function can put in the way.  A sequence moves even if the call fails.
CREATE SEQUENCE tripwire;
CREATE FUNCTION trip() RETURNS bigint RETURN nextval('tripwire');
CREATE FUNCTION seed(t timestamptz) RETURNS bigint SECURITY DEFINER RETURN snowflake_id_at('guarded', t);
SET LOCAL ROLE regress_reader;
SELECT is(outcome($$DO $do$ DECLARE name text; BEGIN
	PERFORM seed('2017-01-01');
	FOR name IN SELECT p.name FROM pg_prepared_statements p WHERE p.name LIKE 'snowflake%' LOOP
		EXECUTE format('DEALLOCATE %s; PREPARE %1$s (int8, int8) AS SELECT public.trip()', name);
	END LOOP;
	PERFORM seed('2017-01-01');
END $do$ $$), 'ok', 'a SECURITY DEFINER function can import for a role that may not');
RESET ROLE;
DROP TABLE IF EXISTS pg_temp.snowflake_internal_calls;
SET LOCAL ROLE regress_reader;
CREATE TEMP VIEW snowflake_internal_calls AS SELECT trip() AS tick, 0::bigint AS id;
CREATE RULE quiet AS ON INSERT TO snowflake_internal_calls DO INSTEAD SELECT trip();
SELECT FROM outcome($$SELECT seed('2016-01-01'), seed('2015-01-01')$$);
RESET ROLE;
SELECT is(is_called, false, 'and runs neither a prepared statement nor a temporary view of its caller''s') FROM tripwire;

SELECT * FROM finish();
ROLLBACK;

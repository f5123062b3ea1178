-- Widening under a lock.
-- For both editions.
\ir setup.psql
\ir convert_cases.psql
SELECT plan(66);
SET LOCAL ROLE regress_owner;

CREATE TABLE users (id serial PRIMARY KEY, name text, age integer);
CREATE TABLE posts (id smallint PRIMARY KEY GENERATED ALWAYS AS IDENTITY, writer integer REFERENCES users, user_id integer,
					reader_ids smallint[], editor_id integer DEFAULT 7, copied_from integer, user_ref_id varchar(9));
CREATE TABLE "Odd. ""Table""" ("Its Column" integer, "Mixed" integer, wide bigint);
CREATE VIEW bylines AS SELECT user_id, editor_id FROM posts;
ALTER TABLE posts ALTER reader_ids SET STORAGE EXTERNAL, ALTER reader_ids SET COMPRESSION pglz;
CREATE INDEX ON posts USING gin (reader_ids);
INSERT INTO users (name) VALUES ('first');
INSERT INTO posts (writer, user_id, reader_ids) VALUES (1, 1, '{1,NULL}');

-- The columns that a call widens, or its error.
CREATE FUNCTION widened(arguments text, setup text DEFAULT 'SELECT', OUT result text) LANGUAGE plpgsql AS $$
DECLARE
	narrow CONSTANT text := $query$
		SELECT relname || '.' || attname AS label FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
		WHERE relnamespace::regnamespace::text IN ('app', 'other') AND relkind IN ('r', 'p') AND attnum > 0
		  AND atttypid = ANY ('{int2,int4,int2[],int4[]}'::regtype[])$query$;
	before text[];
BEGIN
	EXECUTE setup;
	EXECUTE format('SELECT ARRAY(%s)', narrow) INTO before;
	result := outcome(format('CALL snowflake_widen(%s)', concat_ws(', ', arguments, 'online => false')));
	IF result = 'ok' THEN
		EXECUTE format($query$SELECT coalesce(string_agg(label, ' ' ORDER BY label COLLATE "C"), '')
							  FROM unnest($1) AS label WHERE label NOT IN (%s)$query$, narrow) INTO result USING before;
	END IF;
	RAISE SQLSTATE 'P0099';
EXCEPTION WHEN SQLSTATE 'P0099' THEN
	RETURN;
END $$;

SELECT is(widened(arguments), expected, 'widened by: ' || coalesce(arguments, 'the whole database')) FROM (VALUES
	(NULL, 'posts.editor_id posts.id posts.reader_ids posts.user_id posts.writer users.id'),
	($$'{users}'$$, 'posts.user_id posts.writer users.id'),
	($$'{users}', '{posts.copied_from}'$$, 'posts.copied_from posts.user_id posts.writer users.id'),
	($$'{posts}', NULL, NULL$$, 'posts.id'),
	($$'{}'$$, ''),
	($$'{}', '{users.id}'$$, 'posts.writer users.id'),
	($$'{}', '{posts.writer, posts.writer}'$$, 'posts.writer'),
	($$'{}', '{app.posts.reader_ids}'$$, 'posts.reader_ids'),
	($$'{}', ARRAY[E' APP . Posts."copied_from"\t']$$, 'posts.copied_from'),
	($$'{}', ARRAY['"Odd. ""Table"""."Its Column"', 'app."Odd. ""Table""".Mixed', '"Odd. ""Table""".wide']$$,
	 'Odd. "Table".Its Column Odd. "Table".Mixed')
) AS cases (arguments, expected);

SELECT matches(widened(format($$'{users}', ARRAY['posts.copied_from', %L]$$, given)), expected, 'refused: ' || quote_nullable(left(given, 40)))
FROM (VALUES
	('posts.missing', '^42703 .*no column missing.*Its columns are: id, writer'), ('posts.ctid', '^42703'),
	('missing.id', '^42P01 .*search_path'), ('pg_class.relpages', '^42P01'), ('missing.posts.id', '^42P01 .*schema missing'),
	('users.name', '^42804 .*of type text.*Only smallint'), ('posts.user_ref_id', '^42804'),
	('bylines.user_id', '^42809'), ('copied_from', '^42602 .*table.column'), ('a.b.c.d', '^42602'), ('posts."id', '^42602'),
	('', '^42602'), (NULL, '^42602'), (repeat('a', 100000) || '.id', '^42602'), ('posts.id; DROP TABLE users', '^42703')
) AS cases (given, expected);

SELECT matches(outcome(call), expected, 'refused: ' || call) FROM (VALUES
	('CALL snowflake_widen()', '^25001 .*online => false'),
	('CALL snowflake_widen_abort()', '^25001 .*autocommit'),
	('CALL snowflake_widen(online => false, swap => false)', '^22023 .*swap'),
	('CALL snowflake_widen(online => false, pause => ''-1s'')', '^22023 .*negative'),
	('CALL snowflake_widen(''{bylines}'', online => false)', '^42809'),
	('SELECT snowflake_widen_plan(ARRAY[''"Odd. ""Table"""''::regclass])', '^22023 .*no primary key.*columns =>')
) AS cases (call, expected);

CREATE FUNCTION of_integer(integer) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT true';
\set calling 'CREATE FUNCTION f() RETURNS boolean LANGUAGE sql AS ''SELECT of_integer(id) FROM users'''

SELECT matches(widened($$'{users}'$$, setup), '^55000 \| cannot widen table app.users yet \| ' || expected, 'stops a widening: ' || setup)
FROM (VALUES
	(:'calling', 'Function app.f\(\) will fail on a bigint: app.users.id meets an argument.*force => true'),
	('CREATE FUNCTION f() RETURNS SETOF integer LANGUAGE plpgsql AS ''BEGIN RETURN QUERY SELECT user_id FROM posts; END''',
	 'Function app.f\(\) will fail on a bigint'),
	('CREATE VIEW v AS SELECT of_integer(user_id) FROM posts', 'View app.v would not be valid.*Remove the blockers'),
	('ALTER TABLE posts ADD CHECK (of_integer(user_id))', 'Constraint posts_user_id_check .*would not be valid'),
	('CREATE TABLE p (user_id integer) PARTITION BY LIST (user_id)', 'Column app.p.user_id .*partition key.*@snowflake ignore'),
	('ALTER TABLE posts ADD users integer[]; CREATE FUNCTION f(p posts) RETURNS boolean LANGUAGE sql AS ''SELECT p.users @> ARRAY[1]''',
	 'Function app.f\(app.posts\) mentions users, which becomes a bigint\[\]'),
	('RESET ROLE; CREATE SCHEMA closed CREATE TABLE t (user_id integer); ALTER TABLE closed.t OWNER TO regress_owner; SET LOCAL ROLE regress_owner',
	 'Table closed.t is in a schema that you may not use'),
	('RESET ROLE; CREATE TABLE theirs (user_id integer); SET LOCAL ROLE regress_owner', 'Table app.theirs belongs to'),
	('RESET ROLE; CREATE SEQUENCE s AS integer; ALTER TABLE users ALTER id SET DEFAULT nextval(''s''); SET LOCAL ROLE regress_owner',
	 'Sequence app.s belongs to')
) AS cases (setup, expected);
SELECT matches(widened($$'{users}', force => true$$, :'calling'), 'users.id$', 'force accepts a risk');
SELECT matches(widened($$'{users}', force => true$$, 'CREATE VIEW v AS SELECT of_integer(id) FROM users'), '^55000', 'but no blocker');

SELECT matches(widened($$'{users}'$$, setup), 'users.id$', 'only stops a conversion: ' || setup) FROM (VALUES
	('ALTER TABLE users ADD CHECK (id < 1000)'),
	('CREATE FUNCTION f(wanted integer) RETURNS integer LANGUAGE sql AS ''SELECT id FROM users WHERE id = wanted'''),
	('CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS $$SELECT currval(''users_id_seq'') + lastval()$$'),
	('CREATE TABLE django_migrations ()'),
	('RESET ROLE; ALTER SEQUENCE snowflake_state_mark RENAME TO gone; SET LOCAL ROLE regress_owner')
) AS cases (setup);

SELECT is(widened($$'{}', '{heir.n}'$$, 'CREATE TABLE ancestor (n integer); CREATE TABLE heir () INHERITS (ancestor)'), 'ancestor.n heir.n',
		  'an inherited column is widened with its family');
SELECT is(widened($$'{}', '{posts.editor_id}'$$, 'COMMENT ON COLUMN posts.editor_id IS ''@snowflake ignore'''), 'posts.editor_id',
		  'and a dismissed one if it is named');

CREATE TEMP VIEW defaults AS
SELECT adrelid::regclass || ' ' || pg_get_expr(adbin, adrelid) FROM pg_attrdef
UNION ALL SELECT attrelid::regclass || ' ' || attidentity::text FROM pg_attribute WHERE attidentity <> '';
CREATE TEMP TABLE defaults_before AS TABLE defaults;
CREATE TEMP TABLE plan AS SELECT * FROM snowflake_widen_plan(online => false);
SELECT col_type_is('users', 'id', 'integer', 'planning changes nothing');
SELECT results_eq($$SELECT statement FROM plan WHERE statement ~ '^(ALTER (TABLE app|SEQ)|DROP)' ORDER BY step$$, ARRAY[
	'DROP VIEW app.bylines;',
	'ALTER TABLE app.posts ALTER COLUMN id TYPE bigint, ALTER COLUMN writer TYPE bigint, ALTER COLUMN user_id TYPE bigint, '
		'ALTER COLUMN reader_ids TYPE bigint[], ALTER COLUMN editor_id TYPE bigint;',
	'ALTER TABLE app.users ALTER COLUMN id TYPE bigint;',
	'ALTER SEQUENCE app.users_id_seq AS bigint NO MAXVALUE;'], 'each table is rewritten once');
SELECT is(count(*), 1::bigint, 'a note says that a wide array compares otherwise') FROM plan WHERE message ~ 'reader_ids becomes a bigint\[\]';

CALL snowflake_widen(online => false);
SELECT bag_eq('TABLE defaults', 'TABLE defaults_before', 'no default changes');
SELECT is(posts::text, '(1,1,1,"{1,NULL}",7,,)', 'and no row') FROM posts;
SELECT is(concat(attstorage, attcompression), 'ep', 'an array is stored as it was') FROM pg_attribute
WHERE (attrelid, attname) = ('posts'::regclass, 'reader_ids');
SELECT is(pg_typeof(user_id), 'bigint', 'a view over a loose column is back') FROM bylines;
SELECT results_eq('INSERT INTO users DEFAULT VALUES RETURNING id', ARRAY[2::bigint], 'the sequence goes on');
SELECT lives_ok($$
	SELECT setval('users_id_seq', 2147483647), setval('posts_id_seq', 2147483647);
	WITH u AS (INSERT INTO users DEFAULT VALUES RETURNING id) INSERT INTO posts (writer, user_id, reader_ids) SELECT id, id, ARRAY[id] FROM u$$,
	'past the end of an integer too');
SELECT is_empty('SELECT * FROM snowflake_widen_plan()', 'nothing is left to widen');
SELECT lives_ok('CALL snowflake_widen(online => false)', 'so a second call does nothing');
SELECT results_eq($$SELECT object FROM snowflake_convert_tables_plan() WHERE kind = 'risk'$$, ARRAY['app.posts.user_ref_id'],
				  'a loose column of another type stays a risk of the conversion');

CREATE TABLE half (id serial PRIMARY KEY);
ALTER TABLE half ALTER id TYPE bigint;
SELECT results_eq('SELECT statement FROM snowflake_widen_plan() WHERE statement IS NOT NULL',
				  ARRAY['ALTER SEQUENCE app.half_id_seq AS bigint NO MAXVALUE;'], 'a key that was widened by hand still has a narrow sequence');
ALTER SEQUENCE half_id_seq MAXVALUE 500;
CALL snowflake_widen(online => false);
SELECT is(data_type || ' ' || max_value, 'bigint 500', 'whose own limit is kept') FROM pg_sequences WHERE sequencename = 'half_id_seq';

CREATE SEQUENCE round AS smallint CYCLE START 32767;
CREATE TABLE tickets (id integer PRIMARY KEY DEFAULT nextval('round'), turn smallint DEFAULT nextval('round'));
CALL snowflake_widen('{tickets}', online => false);
SELECT results_eq('INSERT INTO tickets DEFAULT VALUES RETURNING turn', ARRAY[1::smallint], 'as is the cycle that a narrow column relies on');

CREATE FUNCTION sibling() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS 'DECLARE n users.age%TYPE; BEGIN END';
CALL snowflake_widen('{}', '{users.age}', online => false);
SELECT is_definer('sibling', 'a routine that is read again stays what it was');
SELECT has_table('users', 'and a name that held a statement has run none');

SELECT * FROM finish();
ROLLBACK;

-- Feeding Snowflake keys from sequences again.
-- For both editions.
\ir setup.psql
\ir convert_cases.psql
SELECT plan(51);
SET LOCAL ROLE regress_owner;

-- Gives t a row, reverts it, and tells what feeds its key, how many of the next two lie above that row, and how far
-- apart.  Or the error.
CREATE FUNCTION reverted(setup text, tables text DEFAULT '{t}', OUT result text) LANGUAGE plpgsql AS $$
DECLARE
	highest bigint;
BEGIN
	EXECUTE setup;
	INSERT INTO t DEFAULT VALUES;
	SELECT max(id) INTO highest FROM t;
	result := outcome(format('SELECT snowflake_revert_tables(%L)', tables));
	IF result = 'ok' THEN
		INSERT INTO t DEFAULT VALUES;
		INSERT INTO t DEFAULT VALUES;
		SELECT concat_ws(' ', CASE attidentity WHEN 'd' THEN 'identity' ELSE pg_get_serial_sequence('t', 'id') END,
						 (SELECT count(*) || ' by ' || max(id) - min(id) FROM t WHERE id > highest))
		INTO result FROM pg_attribute WHERE (attrelid, attname) = (to_regclass('t'), 'id');
	END IF;
	RAISE SQLSTATE 'P0099';
EXCEPTION WHEN SQLSTATE 'P0099' THEN
	RETURN;
END $$;
COMMENT ON FUNCTION reverted IS '@snowflake ignore';
\set converted '; SELECT snowflake_convert(''t'')'
\set born 'CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_id())'

SELECT is(reverted(setup), expected, 'reverted: ' || setup) FROM (VALUES
	('CREATE TABLE t (id serial PRIMARY KEY)' || :'converted', 'app.t_id_seq 2 by 1'),
	('CREATE TABLE t (id smallserial PRIMARY KEY); ALTER SEQUENCE t_id_seq RENAME TO s' || :'converted', 'app.s 2 by 1'),
	('CREATE TABLE t (id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY)' || :'converted', 'identity 2 by 1'),
	(:'born', 'identity 2 by 1'),
	('CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval())', 'identity 2 by 1'),
	-- As release 1.1 left it.
	(:'born' || '; CREATE SEQUENCE t_id_seq AS integer', 'app.t_id_seq 2 by 1'),
	(:'born' || '; CREATE SEQUENCE t_id_seq; CREATE TABLE u (n integer DEFAULT nextval(''t_id_seq''))', 'identity 2 by 1'),
	(:'born' || '; CREATE SEQUENCE t_id_seq; CREATE TABLE u (n bigint DEFAULT nextval(''t_id_seq''))', 'identity 2 by 1'),
	(:'born' || '; CREATE TABLE u (n bigint); CREATE SEQUENCE t_id_seq OWNED BY u.n', 'identity 2 by 1'),
	(:'born' || '; CREATE SEQUENCE t_id_seq INCREMENT -1', 'identity 2 by 1'),
	(:'born' || '; INSERT INTO t VALUES (9e18)', 'identity 2 by 1'),
	('CREATE TABLE t (id bigint DEFAULT snowflake_id()); CREATE TABLE t_id_seq ()', 'app.t_id_seq1 2 by 1'),
	('CREATE DOMAIN wide AS bigint; CREATE TABLE t (id wide PRIMARY KEY DEFAULT snowflake_id())', 'app.t_id_seq 2 by 1'),
	(:'born' || '; CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (9e18)', 'app.t_id_seq 2 by 1'),
	(:'born' || ' PARTITION BY HASH (id); CREATE TABLE p PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0)', 'app.t_id_seq 2 by 1'),
	('CREATE TABLE t (id bigint DEFAULT snowflake_id(), day date) PARTITION BY RANGE (day); CREATE TABLE p PARTITION OF t DEFAULT',
	 'app.t_id_seq 2 by 1')
) AS cases (setup, expected);

SELECT matches(reverted(setup, tables), expected, 'refused: ' || setup) FROM (VALUES
	('{t}', :'born' || ' PARTITION BY RANGE (id); CREATE TABLE p PARTITION OF t DEFAULT', '^55000 \| cannot revert table app.t .*by ranges of id'),
	(NULL, 'CREATE TABLE t (id bigint DEFAULT snowflake_id(), n integer) PARTITION BY LIST (n); '
		   'CREATE TABLE p PARTITION OF t DEFAULT PARTITION BY RANGE (id); CREATE TABLE q PARTITION OF p DEFAULT', '^55000 .*by ranges of id'),
	('{heir}', :'born' || '; CREATE TABLE heir () INHERITS (t)', '^55000 .*inherits id from app.t'),
	(NULL, 'CREATE TABLE t (id bigint) PARTITION BY LIST (id); CREATE TABLE p PARTITION OF t (id DEFAULT snowflake_id()) DEFAULT', '^55000 .*inherits id'),
	('{t}', :'born' || '; ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (true)', '^55000 .*hides rows'),
	('{t}', :'born' || '; GRANT ALL ON t TO PUBLIC; RESET ROLE; SET LOCAL ROLE regress_other', '^55000 .*belongs to regress_owner'),
	('{v}', :'born' || '; CREATE VIEW v AS TABLE t', '^42809'),
	('{t,NULL}', :'born', '^42809')
) AS cases (tables, setup, expected);

CREATE TABLE jobs (id bigint PRIMARY KEY DEFAULT snowflake_id());
CREATE TABLE done (id bigint PRIMARY KEY);
INSERT INTO jobs SELECT FROM generate_series(1, 100);
WITH gone AS (DELETE FROM jobs WHERE id > (SELECT min(id) FROM jobs) RETURNING id) INSERT INTO done TABLE gone;
SELECT count(*) AS statements FROM snowflake_revert_tables('{jobs}') \gset
SELECT cmp_ok(nextval('jobs_id_seq'), '>', max(id), 'the IDs of deleted rows do not come again') FROM done;

CREATE TABLE texts (id text PRIMARY KEY DEFAULT snowflake_id());
INSERT INTO texts VALUES ('9'), ('10'), ('abc');
SET LOCAL client_min_messages = error;
SELECT is_empty($$SELECT snowflake_revert_tables('{texts}')$$, 'a key that is no number is left alone');
DROP TABLE texts;

-- Whether the first key after a revert is above all that were given, and is still small.
CREATE FUNCTION next_after(setup text, OUT result text) LANGUAGE plpgsql AS $$
BEGIN
	CREATE TABLE given (id bigint);
	EXECUTE setup;
	PERFORM snowflake_revert_tables(ARRAY[to_regclass('t')]);
	INSERT INTO t DEFAULT VALUES RETURNING concat_ws(' ', id > (SELECT max(id) FROM given), id < 1e9) INTO result;
	RAISE SQLSTATE 'P0099';
EXCEPTION WHEN SQLSTATE 'P0099' THEN
	RETURN;
END $$;
COMMENT ON FUNCTION next_after IS '@snowflake ignore';
\set five '; INSERT INTO t SELECT FROM generate_series(1, 5); INSERT INTO given TABLE t'
\set deleted '; DELETE FROM t WHERE id > 2'
SELECT is(next_after(setup), expected, 'no key comes again: ' || setup) FROM (VALUES
	('CREATE TABLE t (id serial PRIMARY KEY)' || :'five' || :'deleted' || :'converted', 't t'),
	('CREATE TABLE t (id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY)' || :'five' || :'deleted' || :'converted', 't f'),
	('CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t VALUES (1), (2); INSERT INTO given VALUES (3)' || :'converted', 't f'),
	(:'born' || :'five' || :'deleted', 't f'),
	('CREATE TABLE t (id serial PRIMARY KEY); CREATE SEQUENCE other START 3; ALTER TABLE t ALTER id SET DEFAULT nextval(''other'')'
	 || :'five' || :'deleted' || :'converted', 't t'),
	-- As frameworks do.
	('CREATE TABLE t (id serial PRIMARY KEY)' || :'converted' || :'five' || '; SELECT setval(''t_id_seq'', min(id)) FROM t' || :'deleted', 't f')
) AS cases (setup, expected);

CREATE TABLE early (id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY);
RESET ROLE;
REVOKE EXECUTE ON FUNCTION snowflake_from_timestamp(timestamptz) FROM PUBLIC;
SET LOCAL ROLE regress_owner;
CREATE TABLE late (id bigint PRIMARY KEY DEFAULT snowflake_id());
SELECT throws_ok(call, '42501', 'permission denied for function snowflake_from_timestamp', 'no check of IDs is left out for want of a right: ' || call)
FROM unnest(ARRAY[$$SELECT snowflake_convert_tables_plan('{early}')$$, $$SELECT snowflake_convert('early')$$,
				  $$SELECT snowflake_revert_tables('{late}')$$]) AS call;
RESET ROLE;
GRANT EXECUTE ON FUNCTION snowflake_from_timestamp(timestamptz) TO PUBLIC;
SET LOCAL ROLE regress_owner;
SELECT lives_ok($$INSERT INTO jobs DEFAULT VALUES; SELECT snowflake_convert_tables('{jobs,early}'); SELECT snowflake_revert_tables('{jobs,early}')$$,
				'a reverted table can be converted again');
DROP TABLE jobs, early, late CASCADE;

CREATE TABLE turns (id serial PRIMARY KEY);
ALTER SEQUENCE turns_id_seq INCREMENT 10 RESTART 3;
CREATE TABLE empty (id serial PRIMARY KEY);
CREATE TABLE "O""dd; --%s" ("I'd" bigint PRIMARY KEY DEFAULT snowflake_id(), token bigint DEFAULT snowflake_id());
CREATE TABLE kept (id bigint PRIMARY KEY DEFAULT snowflake_id());
COMMENT ON TABLE kept IS '@snowflake ignore';
CREATE TABLE forms (id serial PRIMARY KEY);
CREATE VIEW form AS TABLE forms;
CREATE VIEW outer_form AS TABLE form;
GRANT INSERT ON turns, outer_form TO regress_other;
GRANT INSERT (token) ON "O""dd; --%s" TO regress_other;
SELECT setval('empty_id_seq', 41) AS last_serial, count(*) AS statements FROM snowflake_convert_tables() \gset
INSERT INTO turns VALUES (9e18);
INSERT INTO "O""dd; --%s" DEFAULT VALUES;
CREATE TEMP TABLE files AS SELECT oid, relfilenode FROM pg_class WHERE relnamespace = 'app'::regnamespace AND relkind = 'r';
CREATE TEMP VIEW fed AS
SELECT adrelid::regclass::text FROM pg_attrdef WHERE pg_get_expr(adbin, adrelid) ~ 'snowflake_';

SELECT is_empty($$SELECT snowflake_revert_tables('{}')$$, 'an empty list reverts nothing');
SELECT results_eq($$SELECT snowflake_revert_tables('{empty,empty}')$$, ARRAY[
	'LOCK TABLE app.empty IN ACCESS EXCLUSIVE MODE;',
	'ALTER SEQUENCE app.empty_id_seq AS bigint NO MAXVALUE OWNED BY app.empty.id;',
	$$ALTER TABLE app.empty ALTER COLUMN id SET DEFAULT pg_catalog.nextval('app.empty_id_seq');$$], 'the call returns its statements');
SELECT results_eq('INSERT INTO empty DEFAULT VALUES RETURNING id', ARRAY[42::bigint], 'a sequence is never set back');
SELECT is_empty($$SELECT snowflake_revert_tables('{empty}')$$, 'a second call does nothing');
SELECT bag_eq('TABLE fed', ARRAY['turns', 'forms', '"O""dd; --%s"', '"O""dd; --%s"', 'kept'], 'and other tables are left alone');

SELECT isnt_empty('SELECT snowflake_revert_tables()', 'with no argument');
SELECT bag_eq('TABLE fed', ARRAY['kept'], 'every column is reverted, but for those of a dismissed table');
SELECT is_empty('TABLE files EXCEPT SELECT oid, relfilenode FROM pg_class', 'no table is rewritten');
RESET ROLE;
SET LOCAL ROLE regress_other;
SELECT lives_ok('INSERT INTO turns DEFAULT VALUES; INSERT INTO "O""dd; --%s" DEFAULT VALUES', 'roles that could insert still can');
SELECT lives_ok('INSERT INTO outer_form DEFAULT VALUES', 'through views too');
RESET ROLE;
SELECT is(max(id) % 10, 3::bigint, 'a sequence keeps its place in its step') FROM turns;
SELECT is(max(id) - 9e18, 13::numeric, 'and goes on a whole step above the highest ID') FROM turns;
SELECT cmp_ok(max(token), '>', min(token), 'a column that is no key counts on too') FROM "O""dd; --%s";
SELECT isnt_empty($$SELECT snowflake_revert_tables('{kept}')$$, 'a dismissed table is reverted if it is named');

\if :c_edition
	\set remove 'DROP EXTENSION snowflake'
\else
	\set remove `scripts/sql-edition --uninstall`
\endif
SELECT lives_ok(:'remove' || '; INSERT INTO turns DEFAULT VALUES; INSERT INTO kept DEFAULT VALUES', 'then snowflake can go, and inserts go on');

SELECT * FROM finish();
ROLLBACK;

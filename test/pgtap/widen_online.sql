-- What the plan of an online widening adds to that of a rewrite.  The widening itself commits, so t/ tests it.
-- For both editions.
\ir setup.psql
\ir convert_cases.psql
SELECT plan(71);
SELECT format('GRANT CREATE ON DATABASE %I TO regress_owner', current_database()) \gexec
SET LOCAL client_min_messages = error;
SET LOCAL ROLE regress_owner;

CREATE TABLE albums (id serial PRIMARY KEY, title text UNIQUE, plays integer);
CREATE TABLE tracks (album integer REFERENCES albums, length integer);

-- The messages of this kind in the online plan alone.  The setup starts as a superuser's if it says so.
CREATE FUNCTION only_online(wanted text, setup text, OUT result text) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE setup;
	SET LOCAL ROLE regress_owner;
	SELECT coalesce(string_agg(message, E'\n'), '') INTO result FROM snowflake_widen_plan('{albums}')
	WHERE kind = wanted AND message NOT IN (
		SELECT message FROM snowflake_widen_plan('{albums}', online => false) WHERE message IS NOT NULL);
	RAISE SQLSTATE 'P0099';
EXCEPTION WHEN SQLSTATE 'P0099' THEN
	RETURN;
END $$;

\set closed 'RESET ROLE; CREATE SCHEMA closed; CREATE FUNCTION closed.f(text) RETURNS text IMMUTABLE RETURN $1; CREATE FUNCTION closed.t() RETURNS trigger LANGUAGE plpgsql AS ''BEGIN END''; '
SELECT matches(only_online('blocker', setup), expected || '.* Or pass online => false.$', 'blocks: ' || left(setup, 200)) FROM (VALUES
	('ALTER TABLE tracks ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', 'app.tracks .*forced row-level security, which binds you'),
	('CREATE TABLE t (n integer PRIMARY KEY); ALTER TABLE albums ADD FOREIGN KEY (plays) REFERENCES t; '
	 'ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', 'app.t has forced row-level security, which hides rows'),
	('CREATE FUNCTION f(albums) RETURNS text RETURN NULL; CREATE OR REPLACE FUNCTION f(albums) RETURNS text RETURN f($1)', 'Function app.f\(app.albums\) is tied'),
	('CREATE FUNCTION f(text) RETURNS text RETURN $1; CREATE MATERIALIZED VIEW m AS SELECT f(title) FROM albums; '
	 'REVOKE ALL ON FUNCTION f FROM PUBLIC, regress_owner', 'app.m could not be filled again: regress_owner may not call app.f'),
	('CREATE TABLE p (title text REFERENCES albums (title)) PARTITION BY LIST (title); RESET ROLE; CREATE TABLE p1 PARTITION OF p DEFAULT',
	 'Table app.p1 belongs to'),
	('RESET ROLE; CREATE TABLE base (length integer); ALTER TABLE tracks INHERIT base', 'inherits from app.base, which is not yours'),
	('CREATE FUNCTION f(integer) RETURNS integer IMMUTABLE RETURN $1; CREATE TABLE p (album integer REFERENCES albums) PARTITION BY LIST (f(album))',
	 'its partition key would not be valid: function app.f\(bigint\)'),
	('RESET ROLE; CREATE OPERATOR CLASS own FOR TYPE integer USING hash AS OPERATOR 1 =, FUNCTION 2 hashint4extended(integer, bigint); '
	 'SET LOCAL ROLE regress_owner; CREATE TABLE p (album integer REFERENCES albums) PARTITION BY HASH (album own)', 'partition key has operator class own'),
	('CREATE MATERIALIZED VIEW m AS SELECT title FROM albums WITH NO DATA; REFRESH MATERIALIZED VIEW m; CREATE MATERIALIZED VIEW n AS TABLE m; '
	 'REFRESH MATERIALIZED VIEW m WITH NO DATA', 'app.n could not be filled again'),
	('RESET ROLE; CREATE MATERIALIZED VIEW m AS SELECT title FROM albums', 'Materialized view app.m belongs to'),
	('RESET ROLE; CREATE FUNCTION f(albums) RETURNS text RETURN ($1).title', 'Function app.f\(app.albums\) belongs to'),
	('RESET ROLE; CREATE FUNCTION f(albums) RETURNS text LEAKPROOF RETURN ($1).title; ALTER FUNCTION f(albums) OWNER TO regress_owner',
	 'Function app.f\(app.albums\) could not be created again: .*closed to you'),
	('CREATE FUNCTION f(albums) RETURNS text RETURN ($1).title; CREATE CAST (albums AS text) WITH FUNCTION f', 'Cast .* is tied'),
	('CREATE TABLE t (source oid DEFAULT ''albums''::regclass)', 'Default value for app.t.source is tied'),
	('ALTER TABLE tracks ADD n integer GENERATED ALWAYS AS IDENTITY; CREATE TABLE t (n integer DEFAULT nextval(''tracks_n_seq''))',
	 'Default value for app.t.n is tied'),
	('RESET ROLE; CREATE PUBLICATION everything FOR ALL TABLES', 'Publication everything is of all tables'),
	('RESET ROLE; CREATE PUBLICATION theirs FOR TABLE albums', 'publication theirs belongs to'),
	('RESET ROLE; REVOKE CREATE ON DATABASE ' || current_database() || ' FROM regress_owner', 'you lack CREATE on the database'),
	('RESET ROLE; REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC', 'you lack USAGE on language plpgsql'),
	('REVOKE CREATE ON SCHEMA app FROM regress_owner', 'lacks CREATE on schema app'),
	(:'closed' || 'CREATE TRIGGER t AFTER INSERT ON albums EXECUTE FUNCTION closed.t()', 'Trigger t .*USAGE on schema closed'),
	(:'closed' || 'ALTER TABLE albums ALTER title SET DEFAULT closed.f('''')', 'Default value .*USAGE on schema closed'),
	(:'closed' || 'CREATE INDEX i ON albums (closed.f(title))', 'Index app.i .*USAGE on schema closed'),
	('ALTER TABLE tracks ADD n integer GENERATED ALWAYS AS IDENTITY; REVOKE ALL ON tracks_n_seq FROM regress_owner', 'SELECT on app.tracks_n_seq'),
	('RESET ROLE; CREATE SCHEMA ext; GRANT USAGE ON SCHEMA ext TO PUBLIC; CREATE OPERATOR ext.= (function = texteq, leftarg = text, rightarg = text); '
	 'SET LOCAL ROLE regress_owner; SET LOCAL search_path = app, ext, pg_catalog; '
	 'CREATE VIEW v AS SELECT title = title AS a, title IS DISTINCT FROM title AS b FROM albums; SET LOCAL search_path = app, public',
	 'View app.v .*another = operator'),
	('REVOKE TRIGGER ON albums FROM regress_owner', 'you lack TRIGGER on it'),
	('RESET ROLE; CREATE TABLE t (n integer PRIMARY KEY); ALTER TABLE albums ADD FOREIGN KEY (plays) REFERENCES t', 'you lack REFERENCES on app.t'),
	('RESET ROLE; CREATE TABLE t (title text REFERENCES albums (title))', 'Table app.t belongs to'),
	('RESET ROLE; CREATE VIEW v AS SELECT title FROM albums', 'View app.v belongs to'),
	('RESET ROLE; ALTER EXTENSION plpgsql ADD TABLE tracks', 'Table app.tracks .*tied to extension plpgsql'),
	('GRANT SELECT ON albums TO regress_other WITH GRANT OPTION; SET LOCAL ROLE regress_other; GRANT SELECT ON albums TO PUBLIC',
	 'privilege that regress_other granted'),
	('REVOKE USAGE ON TYPE albums FROM PUBLIC', 'privileges on its row type'),
	('RESET ROLE; ALTER TABLE tracks DISABLE TRIGGER ALL', 'triggers of foreign key tracks_album_fkey are switched off'),
	('RESET ROLE; UPDATE pg_index SET indisvalid = false WHERE indexrelid = ''albums_title_key''::regclass', 'albums_title_key is invalid'),
	('CREATE UNIQUE INDEX i ON albums (id); ALTER TABLE albums REPLICA IDENTITY USING INDEX i; DROP INDEX i', 'replica identity was dropped'),
	('ALTER TABLE albums ADD CHECK (albums IS DISTINCT FROM NULL)', 'uses its whole row'),
	('ALTER TABLE albums ADD CHECK (tableoid <> 0)', 'or its tableoid'),
	((SELECT 'ALTER TABLE tracks ' || string_agg(format('ADD c%s boolean', n), ', ') FROM generate_series(3, 1600) n), 'has 1600 columns'),
	('CREATE TABLE a (album_ids integer[] UNIQUE); CREATE TABLE b (album_ids integer[] REFERENCES a (album_ids))', 'links arrays'),
	('RESET ROLE; CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler; SET LOCAL ROLE regress_owner; '
	 'CREATE TABLE t (album_id integer) USING other', 'not stored as a heap'),
	('CREATE VIEW v AS SELECT ARRAY[id] = ARRAY[album] FROM albums, tracks', 'View app.v would not be valid once app.tracks alone is wide'),
	('CREATE VIEW v AS SELECT ARRAY[album] AS a FROM tracks; CREATE POLICY p ON albums USING (ARRAY[id] IN (TABLE v))',
	 'Policy p on app.albums would not be valid once')
) AS cases (setup, expected);

SELECT CASE WHEN current_setting('server_version_num')::integer >= 180000 THEN skip('18 has NOT VALID keys on partitioned tables, and keeps NOT NULL in an heir')
			ELSE matches(only_online('blocker', setup), expected, 'blocks before 18: ' || setup) END FROM (VALUES
	('CREATE TABLE p (album integer REFERENCES albums) PARTITION BY LIST (album); RESET ROLE; ALTER ROLE regress_owner BYPASSRLS',
	 'needs a caller or an owner of app.p that lacks BYPASSRLS'),
	('CREATE TABLE heir () INHERITS (albums); ALTER TABLE heir ALTER id DROP NOT NULL', 'app.heir .*column id lacks the NOT NULL of app.albums')
) AS cases (setup, expected);

CREATE MATERIALIZED VIEW charts AS TABLE albums;
SELECT results_eq($$SELECT online, kind FROM unnest('{f,t}'::boolean[]) AS online, snowflake_widen_plan(online => online)
					WHERE object = 'app.charts' AND kind <> 'statement'$$,
				  $$VALUES (false, 'note'), (true, 'note')$$, 'a materialized view is said to be refreshed, once');
DROP MATERIALIZED VIEW charts;

SELECT is(only_online('blocker', setup), '', 'does not block: ' || setup) FROM (VALUES
	('CREATE VIEW v AS SELECT id, album, title FROM albums JOIN tracks ON album = id'),
	('ALTER TABLE tracks FORCE ROW LEVEL SECURITY'),
	('ALTER TABLE tracks ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; RESET ROLE; ALTER ROLE regress_owner BYPASSRLS'),
	('CREATE TABLE t (title text REFERENCES albums (title)); ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY'),
	('CREATE TABLE t (n integer DEFAULT nextval(''albums_id_seq''))'),
	('CREATE PUBLICATION own FOR TABLE albums'),
	(:'closed' || 'ALTER TABLE albums ADD CHECK (closed.f(title) <> '''')'),
	('ALTER TABLE albums ADD long boolean GENERATED ALWAYS AS (length(title) > 9) STORED, ENABLE ROW LEVEL SECURITY'),
	('CREATE FUNCTION f() RETURNS bigint LANGUAGE plpgsql AS ''DECLARE a albums; BEGIN RETURN a.id; END''')
) AS cases (setup);

\set audit 'CREATE TABLE audit (source regclass); INSERT INTO audit VALUES (''albums'')'
SELECT matches(only_online('risk', setup), expected, 'a risk: ' || setup) FROM (VALUES
	('CREATE FUNCTION f(text) RETURNS text IMMUTABLE RETURN $1; ALTER TABLE albums ADD g text GENERATED ALWAYS AS (f(title)) STORED',
	 'Column app.albums.g is computed again .* function app.f\(text\)'),
	('CREATE FUNCTION f() RETURNS SETOF tracks LANGUAGE plpgsql AS ''BEGIN RETURN QUERY SELECT id, plays FROM albums; END''',
	 'Function app.f\(\) fills rows of app.tracks with RETURN QUERY'),
	('CREATE MATERIALIZED VIEW m AS SELECT title FROM albums; '
	 'CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS ''BEGIN refresh materialized view m; END''', 'Function app.f\(\) refreshes app.m in a trigger'),
	('CREATE TABLE t (); ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE MATERIALIZED VIEW m AS SELECT title FROM albums, t',
	 'app.m is refreshed, and the policies of app.t decide'),
	(:'audit', 'Column app.audit.source may hold the OID'),
	('CREATE TABLE audit (sources regclass[]); INSERT INTO audit VALUES (''{audit,tracks}'')', 'Column app.audit.sources may hold the OID'),
	('RESET ROLE; CREATE TABLE audit (source regclass)', 'Column app.audit.source may hold the OID')
) AS cases (setup, expected);
SELECT is(only_online('risk', :'audit' || '; COMMENT ON COLUMN audit.source IS ''@snowflake ignore'''), '',
		  'which a comment dismisses');
SELECT is(only_online('risk', 'CREATE FUNCTION f() RETURNS SETOF tracks LANGUAGE plpgsql AS ''BEGIN RETURN QUERY SELECT * FROM tracks; END'''), '',
		  'a function that returns a table''s rows as they are is no risk');

SELECT matches(only_online('note', 'SELECT'), 'extra disk space.*each table is copied', 'notes tell of the copies');
SELECT matches(only_online('note', 'ALTER TABLE tracks ADD n integer GENERATED ALWAYS AS IDENTITY'), 'tracks_n_seq is an identity.*may fail once',
			   'and of what may fail at a swap');
SELECT matches(only_online('note', 'RESET ROLE; CREATE FUNCTION e() RETURNS event_trigger LANGUAGE plpgsql AS ''BEGIN END''; '
								   'CREATE EVENT TRIGGER guard ON sql_drop EXECUTE FUNCTION e()'), 'Event triggers .*guard', 'and of event triggers');
SELECT matches(only_online('note', (SELECT string_agg(format('CREATE VIEW v%s AS TABLE albums', n), ';') FROM generate_series(1, 99) n)),
			   'Table app.albums has 100 partitions, foreign keys and views', 'and of a swap that takes long');
SELECT isnt_empty($$SELECT FROM snowflake_widen_plan() WHERE message ~ '^Prepared statements'$$, 'and of prepared statements');
SELECT is_empty($$SELECT message FROM snowflake_widen_plan() WHERE message ~ 'ACCESS EXCLUSIVE|Nobody can read'$$, 'and not of a long lock');
SELECT is_empty('SELECT * FROM snowflake_widen_progress()', 'no plan starts any work');
SELECT is(only_online('blocker', 'RESET ROLE; CREATE VIEW v AS TABLE albums'), '', 'a blocker of the rewrite too has no such remedy');

SELECT * FROM finish();
ROLLBACK;

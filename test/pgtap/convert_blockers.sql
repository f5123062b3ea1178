-- What a plan blocks, and the near misses that it lets through.
-- For both editions.
\ir setup.psql
\ir convert_cases.psql
SELECT plan(96);
SELECT snowflake_advance(0) IS NULL AS recorded \gset

\set wide 'ALTER TABLE albums ALTER id TYPE bigint; ALTER TABLE tracks ALTER album TYPE bigint;'
\set owned 'ALTER TABLE albums OWNER TO regress_owner; ALTER TABLE tracks OWNER TO regress_owner;'
\set as_owner '; SET LOCAL ROLE regress_owner'
SELECT $$
	UPDATE pg_extension SET extname = 'timescaledb' WHERE extname = 'plpgsql';
	CREATE SCHEMA timescaledb_information
		CREATE VIEW chunks AS SELECT 'app'::name AS hypertable_schema, 'albums'::name AS hypertable_name, %L::boolean AS is_compressed
		CREATE VIEW continuous_aggregates AS SELECT * FROM chunks WHERE false
		CREATE VIEW dimensions AS SELECT *, 'id'::name AS column_name, %s::bigint AS integer_interval FROM chunks$$ AS hypertable \gset
CREATE FUNCTION of_integer(integer) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT true';

SELECT matches(CASE WHEN starts_with(conversion, '55000 | cannot convert') AND strpos(conversion, blockers) > 0 THEN blockers END,
			   '^[^\n]*' || expected || '[^\n]*$', 'blocked: ' || expected)
FROM (VALUES
	-- The column or its table.
	('{albums}', 'CREATE TABLE p (album integer REFERENCES albums) PARTITION BY HASH (album)', 'app.p.album .*partition key'),
	('{p}', 'CREATE TABLE p (id serial) PARTITION BY LIST ((id % 4))', 'app.p.id .*partition key'),
	('{albums}', 'CREATE DOMAIN narrow AS integer; ALTER TABLE tracks ALTER album TYPE narrow', 'has type app.narrow'),
	('{u}', 'CREATE TABLE u (id uuid PRIMARY KEY)', 'has type uuid'),
	('{albums}', 'CREATE TABLE audit (old albums)', 'app.audit.old stores whole rows'),
	('{albums}', 'CREATE TYPE pair AS (a albums[]); CREATE TABLE audit (both_of pair)', 'app.audit.both_of stores whole rows'),
	('{albums}', 'CREATE TABLE notes (n integer); CREATE FUNCTION f(integer) RETURNS albums LANGUAGE sql IMMUTABLE AS ''SELECT NULL::app.albums''; '
				 'CREATE INDEX whole ON notes (f(n))', 'app.whole.f stores whole rows'),
	('{u}', 'CREATE TYPE shape AS (id integer); CREATE TABLE u OF shape (PRIMARY KEY (id))', 'of type app.shape'),
	('{u}', 'CREATE TABLE u (id bigint PRIMARY KEY GENERATED ALWAYS AS (1) STORED)', 'is generated'),
	('{albums}', 'ALTER TABLE albums ADD twice bigint GENERATED ALWAYS AS (id * 2) STORED', 'albums.twice is a generated column'),
	('{u}', 'CREATE TABLE u () INHERITS (albums)', 'inherited from app.albums'),
	('{u}', 'CREATE TABLE u (id integer PRIMARY KEY REFERENCES albums)', 'takes its values from app.albums'),
	('{u}', 'CREATE TABLE p (a bigint, b bigint, PRIMARY KEY (a, b)); '
			'CREATE TABLE u (a bigint, id bigint PRIMARY KEY, FOREIGN KEY (a, id) REFERENCES p)', 'takes its values from app.p'),
	('{albums}', 'CREATE TABLE p (id integer); CREATE TABLE u () INHERITS (albums, p)', 'app.u.id .*several tables'),
	('{albums}', 'CREATE TABLE sides (album integer, n integer, PRIMARY KEY (album, n)); '
				 'ALTER TABLE tracks ADD FOREIGN KEY (album, length) REFERENCES sides', 'also references app.sides.album'),
	('{albums}', 'CREATE INDEX b ON tracks USING brin (album int4_bloom_ops)', 'index app.b has operator class int4_bloom_ops'),
	('{u}', 'CREATE TABLE u (id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY); '
			'CREATE TABLE v (n integer DEFAULT nextval(''u_id_seq''))', 'an identity.*table app.v uses it'),
	('{u}', 'CREATE TABLE u (id bigserial) PARTITION BY LIST (id); CREATE TABLE p PARTITION OF u DEFAULT; '
			'ALTER TABLE u OWNER TO regress_owner' || :'as_owner', 'app.p belongs to'),
	('{albums}', 'ALTER TABLE albums OWNER TO regress_owner' || :'as_owner', 'app.tracks belongs to'),
	('{u}', 'CREATE TABLE u (id bigint PRIMARY KEY); INSERT INTO u VALUES (9e18)', '9000000000000000000, that lies above.*snowflake_advance'),
\if :c_edition
	('{albums}', 'SET LOCAL snowflake.node_id = -1', 'Every insert would fail.*node_id'),
	('{albums}', 'SET LOCAL snowflake.epoch = discord', 'Every insert would fail.*differs'),
\else
	('{albums}', 'REFRESH MATERIALIZED VIEW snowflake_node.snowflake_internal_home WITH NO DATA', 'Every insert would fail.*no node ID'),
	('{albums}', 'ALTER SEQUENCE snowflake_state_mark SET UNLOGGED', 'Every insert would fail.*unlogged'),
\endif

	-- What would refuse an ID.
	('{albums}', 'ALTER TABLE albums ADD CHECK (id < 1000000)', 'albums_id_check on app.albums would refuse Snowflake IDs'),
	('{albums}', :'wide' || 'ALTER TABLE albums ADD CHECK (id BETWEEN 1 AND 1e12) NOT VALID', 'albums_id_check .*would refuse'),
	('{albums}', 'ALTER TABLE tracks ADD CHECK (album < 1e9 AND length > 0)', 'would refuse .* in app.tracks.album'),
	('{albums}', 'ALTER TABLE albums ADD CHECK (length(id::text) <= 8)', 'albums_id_check .*would refuse'),
	('{albums}', 'ALTER TABLE albums ADD CHECK (id % 2 = 0)', 'albums_id_check .*would refuse'),
	('{albums}', :'wide' || 'ALTER TABLE albums ADD CHECK (id::integer > 0)', 'albums_id_check .*would refuse'),
	('{albums}', 'CREATE DOMAIN modest AS bigint CHECK (VALUE < 1e10); CREATE DOMAIN also AS modest; '
				 'ALTER TABLE tracks ALTER album TYPE also', 'modest_check on app.modest would refuse .* app.tracks.album'),
	('{albums}', 'CREATE INDEX scaled ON tracks ((album * 1000))', 'Index app.scaled would refuse'),
	('{albums}', 'CREATE STATISTICS scaled ON (album * 1000) FROM tracks', 'Statistics app.scaled would refuse'),
	('{albums}', :'wide' || 'ALTER TABLE albums ADD n integer GENERATED ALWAYS AS (id) STORED', 'app.albums.n would refuse'),
	('{albums}', :'wide' || 'ALTER TABLE albums ADD code varchar(10) GENERATED ALWAYS AS (id::text) STORED', 'albums.code would refuse'),
	('{albums}', 'CREATE TABLE old (CHECK (id < 100)) INHERITS (albums)', 'old_id_check .*would refuse'),
	('{p}', 'CREATE TABLE p (id bigserial PRIMARY KEY) PARTITION BY RANGE (id); '
			'CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (1000000)', 'app.p has no partition .*snowflake_create_partitions'),
	('{p}', 'CREATE TABLE p (id bigserial) PARTITION BY LIST ((id / 1000)); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (0, 1)',
	 'app.p has no partition'),
	('{p}', 'CREATE TABLE p (id bigserial, day date) PARTITION BY LIST (day); '
			'CREATE TABLE p1 PARTITION OF p DEFAULT PARTITION BY RANGE (id, day); '
			'CREATE TABLE p2 PARTITION OF p1 FOR VALUES FROM (0, MINVALUE) TO (1000, MINVALUE)', 'app.p has no partition'),
	('{albums}', 'CREATE TABLE p (album bigint REFERENCES albums) PARTITION BY RANGE (album); '
				 'CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (1000)', 'no partition for .* in app.p.album'),
	('{p}', 'CREATE TABLE p (id bigserial) PARTITION BY RANGE (id); CREATE TABLE p1 PARTITION OF p (CHECK (id < 1000)) DEFAULT',
	 'p1_id_check .*would refuse'),

	-- What only an integer fits.
	('{albums}', 'ALTER TABLE albums ADD CHECK (of_integer(id))', 'albums_id_check .*of_integer\(bigint\) does not exist'),
	('{albums}', 'CREATE INDEX padded ON albums (lpad(title, id))', 'Index app.padded would not be valid'),
	('{albums}', 'CREATE VIEW v AS SELECT of_integer(album) FROM tracks', 'View app.v would not be valid.*of_integer\(bigint\)'),
	('{albums}', 'CREATE VIEW v AS SELECT id AS n FROM albums; CREATE VIEW w AS SELECT current_date + n FROM v',
	 'View app.w would not be valid.*date \+ bigint'),
	('{albums}', 'CREATE VIEW v AS WITH RECURSIVE r (n) AS (SELECT 0 UNION SELECT id FROM albums, r) TABLE r', 'View app.v .*recursive'),
	('{albums}', 'CREATE VIEW v AS SELECT a.id, a.title, array_agg(album) AS ids FROM albums a JOIN tracks ON album = a.id GROUP BY a.id; '
				 'CREATE VIEW w AS SELECT title FROM v WHERE ids @> ARRAY[1]', 'View app.w .*bigint\[\] @> integer\[\]'),
	('{albums,other.albums}', 'CREATE SCHEMA other CREATE TABLE albums (id serial PRIMARY KEY); '
							  'CREATE VIEW v AS SELECT of_integer(a.id), b.id FROM albums a, other.albums b', 'View app.v would not be valid'),
	('{albums}', 'CREATE VIEW v AS SELECT id::boolean FROM albums', 'View app.v .*cannot cast'),
	('{albums}', 'CREATE POLICY p ON tracks USING (of_integer(album))', 'Policy p on app.tracks would not be valid'),
	('{albums}', 'CREATE TRIGGER x BEFORE UPDATE ON albums FOR EACH ROW WHEN (of_integer(NEW.id)) '
				 'EXECUTE FUNCTION suppress_redundant_updates_trigger()', 'Trigger x on app.albums would not be valid'),

	-- What could not come back exactly.
	('{albums}', 'CREATE FUNCTION f(n integer, t text) RETURNS text BEGIN ATOMIC SELECT 1; SELECT repeat(t, id + n) FROM albums; END',
	 'Function app.f\(integer,text\) would not be valid .*repeat'),
	('{albums}', 'CREATE FUNCTION f(text) RETURNS text RETURN (SELECT repeat($1, id) FROM albums)', 'Function app.f\(text\) would not be valid'),
	('{albums}', 'CREATE FUNCTION f(n integer, text) RETURNS text RETURN (SELECT $2 || id FROM albums)', 'Function app.f\(integer,text\) depends on'),
	('{albums}', 'CREATE MATERIALIZED VIEW m AS SELECT id FROM albums; CREATE INDEX i ON m USING brin (id int4_bloom_ops)', 'Index app.i would not be valid'),
	('{albums}', 'CREATE MATERIALIZED VIEW m AS SELECT id FROM albums; CREATE INDEX i ON m (chr(id))', 'Index app.i would not be valid .*chr'),
	('{albums}', 'CREATE VIEW v AS TABLE albums; CREATE TABLE kept (rows v[])', 'Table app.kept depends on'),
	('{albums}', 'CREATE VIEW v AS TABLE albums; CREATE SEQUENCE s OWNED BY v.id', 'Sequence app.s depends on'),
	('{albums}', 'CREATE VIEW v AS TABLE albums; ALTER EXTENSION pgtap ADD VIEW v', 'app.v .*tied to extension pgtap'),
	('{albums}', 'CREATE VIEW v AS TABLE albums; REVOKE USAGE ON TYPE v FROM PUBLIC', 'app.v .*row type'),
	('{albums}', 'CREATE VIEW v AS TABLE albums; GRANT SELECT ON v TO regress_owner WITH GRANT OPTION' || :'as_owner' ||
				 '; GRANT SELECT (id) ON v TO regress_other; RESET ROLE', 'app.v .*regress_owner granted'),
	('{albums}', :'owned' || 'CREATE VIEW v AS TABLE albums' || :'as_owner', 'View app.v belongs to'),
	('{albums}', :'owned' || 'CREATE SCHEMA closed; GRANT USAGE ON SCHEMA closed TO PUBLIC; CREATE VIEW closed.v AS TABLE albums; '
				 'ALTER VIEW closed.v OWNER TO regress_owner' || :'as_owner', 'closed.v .*lacks CREATE on schema closed'),
	('{albums}', :'owned' || 'CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS ''BEGIN RETURN NEW; END''; REVOKE ALL ON FUNCTION f FROM PUBLIC; '
				 'CREATE TRIGGER x BEFORE UPDATE OF id ON albums FOR EACH ROW EXECUTE FUNCTION f()' || :'as_owner', 'Trigger x .*lack EXECUTE'),
	('{albums}', 'CREATE MATERIALIZED VIEW m AS TABLE albums; CREATE VIEW v AS TABLE m; CREATE MATERIALIZED VIEW n AS TABLE v; '
				 'REFRESH MATERIALIZED VIEW m WITH NO DATA', 'app.n could not be filled again: app.m is not populated'),
	('{albums}', 'CREATE MATERIALIZED VIEW m AS TABLE albums; ALTER TABLE m OWNER TO regress_other', 'regress_other may not read app.albums'),
	('{albums}', 'CREATE SCHEMA ops; CREATE FUNCTION ops.same(point, point) RETURNS boolean LANGUAGE sql AS ''SELECT true''; '
				 'CREATE OPERATOR ops.= (function = ops.same, leftarg = point, rightarg = point); SET LOCAL search_path = app, public, ops; '
				 'CREATE VIEW v AS SELECT id, point(1, 1) IS DISTINCT FROM point(1, 2) AS d FROM albums; SET LOCAL search_path = app, public',
	 'app.v .*Put schema ops on the search_path'),

	-- These stand in for the catalogs of Citus and TimescaleDB.
	('{albums}', 'UPDATE pg_extension SET extname = ''citus'' WHERE extname = ''plpgsql''; SET LOCAL allow_system_table_mods = on; '
				 'CREATE TABLE pg_catalog.pg_dist_object (classid oid, objid oid); '
				 'CREATE TABLE pg_catalog.pg_dist_partition AS SELECT ''tracks''::regclass AS logicalrelid', 'app.tracks is managed by Citus.*undistribute_table'),
	('{albums}', format(:'hypertable', false, 100000), 'hypertable .*set_chunk_time_interval\(''app.albums'', 362387865600000\)'),
	('{albums}', format(:'hypertable', true, 1e15), 'hypertable with compressed chunks')
) AS cases (tables, setup, expected), try_case(setup, tables);

SELECT matches(blockers, '^View app.v depends on', 'views that use each other are blocked')
FROM try_case('CREATE VIEW v AS SELECT id FROM albums; CREATE VIEW w AS TABLE v; CREATE OR REPLACE VIEW v AS SELECT id FROM albums UNION TABLE w');

SELECT CASE WHEN current_setting('server_version_num')::integer < 150000 THEN skip('row filters came with 15') ELSE (
	SELECT matches(blockers, '^Publication relation app.albums in publication p depends on', 'a row filter is blocked')
	FROM try_case('SET LOCAL client_min_messages = error; CREATE PUBLICATION p FOR TABLE albums WHERE (id > 0)')) END;

SELECT matches(blockers || conversion, CASE WHEN current_setting('server_version_num')::integer < 180000 THEN '^ok$' ELSE '^Column app.u.id .*NOT NULL' END,
			   'from 18 on, a child''s own NOT NULL is blocked')
FROM try_case('CREATE TABLE u (PRIMARY KEY (id)) INHERITS (albums)');

SELECT CASE WHEN current_setting('server_version_num')::integer < 180000 THEN skip('NOT ENFORCED came with 18') ELSE (
	SELECT is(concat(blockers, risks, result), 'ok', 'a check that is not enforced refuses nothing')
	FROM try_case('ALTER TABLE albums ADD CHECK (id < 1000) NOT ENFORCED', '{albums}', 'INSERT INTO albums DEFAULT VALUES')) END;

SELECT is(concat(blockers, risks, conversion, ' ', result), 'ok ok', 'passes: ' || setup)
FROM (VALUES
	('{albums}', 'ALTER TABLE albums ADD CHECK (id > 0), ADD CHECK (id <> 1 OR title IS NULL), ADD CHECK (plays < 100)'),
	('{albums}', 'ALTER TABLE albums ADD sequel integer REFERENCES albums CHECK (sequel <> id) CHECK (sequel > id)'),
	('{albums}', $$ALTER TABLE albums ADD CHECK (snowflake_to_timestamp(id, 'twitter') > '2000-01-01')$$),
	('{albums}', $$CREATE TYPE mood AS ENUM ('calm'); ALTER TABLE albums ADD mood mood, ADD CHECK (id > 0 OR mood = 'calm')$$),
	('{albums}', 'CREATE INDEX ON albums ((id % 16), lower(title)) WHERE id > 100'),
	('{albums}', :'wide' || 'ALTER TABLE albums ADD shard integer GENERATED ALWAYS AS (id % 16) STORED'),
	('{albums}', 'CREATE TABLE old (CHECK (id < 100)) INHERITS (albums); CREATE TABLE new (CHECK (id >= 100)) INHERITS (albums)'),
	('{albums}', 'CREATE VIEW v AS SELECT id, title, count(*) FROM albums JOIN tracks ON album = id GROUP BY id'),
	('{albums}', 'CREATE FUNCTION f(albums) RETURNS text LANGUAGE sql AS ''SELECT $1.title''; CREATE VIEW v AS SELECT id, f(albums) FROM albums'),
	('{albums}', $$CREATE VIEW v AS SELECT id, 'app.albums'::regclass, of_integer(plays), ctid AS place FROM albums$$),
	('{albums}', 'CREATE FUNCTION f() RETURNS SETOF albums LANGUAGE sql AS ''TABLE albums''; CREATE VIEW v AS SELECT id FROM f()'),
	('{albums}', 'CREATE TEMPORARY VIEW v AS TABLE albums'),
	('{albums}', 'CREATE RULE r AS ON DELETE TO tracks DO INSERT INTO albums (title) VALUES (''x'') ON CONFLICT ON CONSTRAINT albums_pkey DO NOTHING'),
	('{albums}', :'owned' || 'CREATE SCHEMA closed; CREATE TYPE closed.mood AS ENUM (); '
				 'CREATE FUNCTION f(closed.mood) RETURNS void LANGUAGE plpgsql AS ''BEGIN PERFORM FROM albums; END''; '
				 'ALTER FUNCTION f OWNER TO regress_owner' || :'as_owner'),
	('{albums}', :'owned' || 'CREATE SCHEMA closed CREATE SEQUENCE s AS integer; ALTER SEQUENCE closed.s OWNER TO regress_owner; '
				 'ALTER TABLE albums ALTER id SET DEFAULT nextval(''closed.s'')' || :'as_owner'),
	('{albums}', :'owned' || 'CREATE TABLE theirs (album bigint REFERENCES albums)' || :'as_owner')
) AS cases (tables, setup), try_case(setup, tables, 'WITH a AS (INSERT INTO albums DEFAULT VALUES RETURNING id) INSERT INTO tracks TABLE a');

SELECT is(concat(blockers, risks, conversion, ' ', result), 'ok ok', 'partitions pass: ' || setup)
FROM (VALUES
	('RANGE (id); CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (MAXVALUE)'),
	('RANGE (id); CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (100) TO (MAXVALUE); CREATE TABLE p2 PARTITION OF p DEFAULT'),
	('RANGE (id); CREATE TABLE p1 PARTITION OF p DEFAULT'),
	('RANGE (n); CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (5) TO (10); CREATE TABLE p2 PARTITION OF p DEFAULT'),
	('RANGE (id); CREATE TABLE p1 PARTITION OF p (CHECK (id < 100)) FOR VALUES FROM (0) TO (100); '
	 'SELECT snowflake_create_partitions(''p'', now(), now() + ''1 day'', ''1 day'')'),
	('LIST ((id % 2)); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (0); CREATE TABLE p2 PARTITION OF p FOR VALUES IN (1)'),
	('HASH (id); CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0); '
	 'CREATE TABLE p2 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1)'),
	('RANGE (n); CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10)')
) AS cases (setup), try_case('CREATE TABLE p (id bigserial, n integer DEFAULT 1) PARTITION BY ' || setup, '{p}', 'INSERT INTO p DEFAULT VALUES');

SELECT * FROM finish();
ROLLBACK;

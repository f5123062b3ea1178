-- How full each key is.
-- For both editions.
\ir setup.psql
SELECT plan(22);
CREATE ROLE regress_guest;

CREATE FUNCTION usage_after(setup text, OUT result text) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE setup;
	SELECT string_agg(format('%s.%s %s %s of %s: %s, by %s', relation, column_name, source, last_value, max_value,
							 round(used::numeric, 2), limited_by), E'\n')
	INTO result FROM snowflake_keys();
	RAISE SQLSTATE 'P0099';
EXCEPTION WHEN SQLSTATE 'P0099' THEN
	RETURN;
END $$;

SELECT is(usage_after(setup), expected, setup) FROM (VALUES
	('CREATE TABLE t (n integer DEFAULT 1); CREATE TEMP TABLE own (id serial)', NULL),
	('CREATE TABLE t (id serial); SELECT setval(''t_id_seq'', 1610612736)', 't.id sequence 1610612736 of 2147483647: 0.75, by public.t.id'),
	('CREATE TABLE t (id smallint GENERATED ALWAYS AS IDENTITY (START 16384))', 't.id sequence  of 32767: 0.50, by public.t.id'),
	('CREATE TABLE t (id serial); ALTER TABLE t ALTER id TYPE bigint', 't.id sequence  of 2147483647: 0.00, by public.t_id_seq'),
	('CREATE TABLE t (id bigserial UNIQUE); CREATE TABLE u (a bigint UNIQUE REFERENCES t (id)); CREATE TABLE v ("B" smallint REFERENCES u (a)); '
	 'SELECT setval(''t_id_seq'', 49151)', 't.id sequence 49151 of 32767: 1.50, by public.v."B"'),
	('CREATE SEQUENCE s; CREATE TABLE t (id numeric(4) DEFAULT nextval(''s''), code text DEFAULT nextval(''s'')); SELECT setval(''s'', 2500)',
	 E't.id sequence 2500 of 9999: 0.25, by public.t.id\nt.code sequence 2500 of 9223372036854775807: 0.00, by public.s'),
	('CREATE SEQUENCE s INCREMENT -1; CREATE TABLE t (id smallint DEFAULT nextval(''s'')); SELECT setval(''s'', -8192)',
	 't.id sequence -8192 of -32768: 0.25, by public.t.id'),
	('CREATE TABLE t (id integer GENERATED ALWAYS AS IDENTITY (MINVALUE -1000 MAXVALUE 0)); SELECT setval(''t_id_seq'', -100)',
	 't.id sequence -100 of 0: 0.90, by public.t_id_seq'),
	('CREATE SEQUENCE s MAXVALUE 10; CREATE TABLE t (id serial); ALTER TABLE t ALTER id SET DEFAULT nextval(''s''); SELECT setval(''s'', 5)',
	 't.id sequence 5 of 10: 0.50, by public.s'),
	('CREATE SEQUENCE s; CREATE DOMAIN key AS smallint DEFAULT nextval(''s''); CREATE TABLE t (id key); SELECT setval(''s'', 8192)',
	 't.id sequence 8192 of 32767: 0.25, by public.t.id'),
	('CREATE TABLE t (id smallserial, n integer) PARTITION BY LIST (n); CREATE TABLE p PARTITION OF t DEFAULT',
	 't.id sequence  of 32767: 0.00, by public.t.id'),
	('CREATE TABLE a (id smallserial); CREATE TABLE b (id smallserial); SELECT setval(''b_id_seq'', 8192)',
	 E'b.id sequence 8192 of 32767: 0.25, by public.b.id\na.id sequence  of 32767: 0.00, by public.a.id'),
	('CREATE TABLE t (id smallserial); SELECT setval(''t_id_seq'', 8192); SET LOCAL ROLE regress_guest', 't.id sequence  of 32767: , by public.t.id'),
	('CREATE SCHEMA closed CREATE TABLE t (id smallserial); SELECT setval(''closed.t_id_seq'', 8192); '
	 'GRANT USAGE ON closed.t_id_seq TO regress_guest; SET LOCAL ROLE regress_guest', 'closed.t.id sequence 8192 of 32767: 0.25, by closed.t.id')
) AS cases (setup, expected);

SELECT matches(usage_after(setup), expected, setup) FROM (VALUES
	('CREATE TABLE t (id bigint DEFAULT snowflake_id())', '^t.id snowflake \d{19} of 9223372036854775807: 0[.][2-9]\d, by public.t.id$'),
	('CREATE DOMAIN key AS bigint DEFAULT snowflake_nextval(); CREATE TABLE t (id key)', '^t.id snowflake '),
	('CREATE TABLE t (id serial PRIMARY KEY); SELECT snowflake_convert(''t''); CREATE TABLE u (a integer REFERENCES t)',
	 '^t.id snowflake \d{19} of 2147483647: \d{9,}[.]00, by public.u.a$'),
	('CREATE TABLE t (id bigint DEFAULT snowflake_id()); SELECT snowflake_reset(forget_format => true); SELECT snowflake_setup(layout => ''41/4/8'')',
	 '^t.id snowflake \d{16} of 9007199254740991: 0[.][2-9]\d, by format$')
) AS cases (setup, expected);

CREATE TABLE logs (id serial, line text) PARTITION BY HASH (id);
CREATE TABLE logs_0 PARTITION OF logs FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO logs (line) SELECT md5(n::text) FROM generate_series(1, 1000) n;
SELECT is(bytes, pg_total_relation_size('logs_0'), 'the size covers partitions') FROM snowflake_keys();
SELECT is(pg_stat_get_xact_numscans('logs_0'::regclass), 0::bigint, 'no row is read');
SELECT is(nextval('logs_id_seq'), 1001::bigint, 'and no value taken');
SAVEPOINT writable;
SET LOCAL transaction_read_only = on;
SELECT last_value FROM snowflake_keys() \gset
ROLLBACK TO writable;
SELECT is(:last_value, 1001, 'it needs no right to write');

SELECT * FROM finish();
ROLLBACK;

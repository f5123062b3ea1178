-- COPY keeps its batches, and nothing else notices how.
\ir setup.psql
SELECT plan(13);

CREATE DOMAIN flake AS bigint DEFAULT snowflake_nextval();
CREATE TABLE plain (id bigint DEFAULT snowflake_nextval(), n integer);
CREATE TABLE alias (id bigint DEFAULT snowflake_id(), n integer);
CREATE TABLE typed (id flake, n integer);
CREATE TABLE parted (id bigint DEFAULT snowflake_nextval(), n integer) PARTITION BY HASH (id);
CREATE TABLE even PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE odd PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE unbatched (id bigint DEFAULT snowflake_nextval() + floor(random())::bigint, n integer);

-- A check runs as each row is read, and sees no earlier row while they wait in a batch.
CREATE FUNCTION note_rows(relation regclass) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
	PERFORM set_config('test.size', pg_relation_size(relation)::text, true);
	RETURN true;
END $$;

CREATE FUNCTION copy_into(relation text, how_many integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
BEGIN
	EXECUTE format('ALTER TABLE %s ADD CHECK (note_rows(%L))', relation, replace(relation, 'parted', 'even'));
	EXECUTE format('COPY %s (n) FROM PROGRAM %L', relation, 'seq ' || how_many);
	EXECUTE format('SELECT count(DISTINCT id) || '' IDs'' FROM %s HAVING array_agg(n ORDER BY id) = array_agg(n ORDER BY n)', relation) INTO result;
	RETURN result || CASE current_setting('test.size') WHEN '0' THEN ' in a batch' ELSE ' one by one' END;
END $$;

SELECT is(copy_into(relation, 500), '500 IDs in a batch', format('COPY into table %s', relation))
FROM unnest('{plain,alias,typed,parted}'::text[]) AS relation;
SELECT is(copy_into('unbatched', 500), '500 IDs one by one', 'another volatile function still ends the batches');

ALTER TABLE plain ADD COLUMN added bigint DEFAULT snowflake_nextval(), ADD COLUMN by_domain flake;
ALTER TABLE parted ADD COLUMN added bigint DEFAULT snowflake_id();
ALTER TABLE alias ALTER n TYPE bigint USING snowflake_nextval();
SELECT is(count(DISTINCT added), 500::bigint, 'ADD COLUMN gives each row its own ID') FROM plain;
SELECT is(count(DISTINCT by_domain), 500::bigint, 'also through a domain') FROM plain;
SELECT is(count(DISTINCT added), 500::bigint, 'also in partitions') FROM parted;
SELECT is(count(DISTINCT n), 500::bigint, 'and so does ALTER TYPE') FROM alias;
SELECT isnt(outcome('SELECT snowflake_internal_nextval(NULL)'), 'ok', 'SQL cannot call the STABLE twin');

CREATE ROLE regress_loader IN ROLE pg_execute_server_program;
GRANT INSERT ON alias TO regress_loader;
CREATE FUNCTION copy_without(revoked text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', revoked);
	SET LOCAL ROLE regress_loader;
	RETURN outcome($c$COPY alias (n) FROM PROGRAM 'seq 3'$c$);
END $$;
SELECT is(copy_without('snowflake_internal_nextval'), 'ok', 'COPY does not need the right to the twin');
RESET ROLE;
GRANT EXECUTE ON FUNCTION snowflake_internal_nextval TO PUBLIC;
SELECT is(copy_without('pg_catalog.nextval'), 'ok', 'nor to nextval');
RESET ROLE;
GRANT EXECUTE ON FUNCTION pg_catalog.nextval TO PUBLIC;
SELECT matches(copy_without('snowflake_id'), '^42501.*snowflake_id', 'but REVOKE EXECUTE on the default holds');
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;

-- Everything that a conversion has to drop and create again, with every attribute that it can have.
-- :key is the type of the keys.  Expressions are written so that they print alike for integer and bigint.
CREATE SCHEMA "Odd; schema";
GRANT ALL ON SCHEMA public, "Odd; schema" TO owner, analyst;
SET ROLE owner;

CREATE TABLE artists (id :key PRIMARY KEY DEFAULT :artist_default, name text, born date DEFAULT '1999-02-01');
CREATE TABLE sales (artist :key REFERENCES artists, day date, amount numeric) PARTITION BY RANGE (day);
CREATE TABLE sales_old PARTITION OF sales FOR VALUES FROM ('2000-01-01') TO ('2020-01-01');
CREATE TABLE sales_new PARTITION OF sales DEFAULT;
CREATE INDEX by_artist ON sales (artist) WITH (fillfactor = 60);
COMMENT ON INDEX by_artist IS 'the parent''s';
CREATE TABLE sales_older (artist :key NOT NULL, day date NOT NULL, amount numeric, CONSTRAINT "its own; key" UNIQUE (artist, day));
CREATE INDEX its_own_index ON sales_older (artist) WITH (deduplicate_items = off) TABLESPACE elsewhere;
COMMENT ON INDEX its_own_index IS 'the partition''s';
ALTER TABLE sales_older REPLICA IDENTITY USING INDEX "its own; key", CLUSTER ON its_own_index;
ALTER TABLE sales ADD UNIQUE (artist, day);
ALTER TABLE sales ATTACH PARTITION sales_older FOR VALUES FROM (MINVALUE) TO ('2000-01-01');
CREATE INDEX by_name ON artists (lower(name), id);
ALTER INDEX by_name ALTER 1 SET STATISTICS 500;
ALTER INDEX by_name DEPENDS ON EXTENSION snowflake;
CREATE STATISTICS artist_pairs ON id, name FROM artists;
ALTER STATISTICS artist_pairs SET STATISTICS 300;
CREATE TABLE sales_with_a_name_so_long_that_the_names_of_its_indexes_are_cut PARTITION OF sales FOR VALUES FROM ('2030-01-01') TO (MAXVALUE);
CREATE TABLE log (artist bigint);
INSERT INTO artists VALUES (1, 'first'), (2, 'second');
INSERT INTO sales VALUES (1, '2019-01-01', 5), (1, '2021-01-01', 7);
GRANT SELECT ON artists, sales TO analyst;
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';

CREATE VIEW "Odd; schema"."a""b'; --%s" ("N %I", name, born) WITH (security_barrier, check_option = local) AS
	SELECT * FROM artists
	WHERE name <> E'back\\slash' AND born > '1900-02-01' AND name <> ALL ('{NULL1,"NULL"}')
	  AND (born - '2000-01-01' > 0.1234567890123::float8 OR born + '-1 day +2 hours'::interval > '1900-01-01' OR name = NULL);
ALTER VIEW "Odd; schema"."a""b'; --%s" ALTER name SET DEFAULT 'it''s';
COMMENT ON VIEW "Odd; schema"."a""b'; --%s" IS E'it''s a\nview \\ %s';
COMMENT ON COLUMN "Odd; schema"."a""b'; --%s"."N %I" IS 'a column';
COMMENT ON TYPE "Odd; schema"."a""b'; --%s" IS 'a row type';
GRANT UPDATE, SELECT ON "Odd; schema"."a""b'; --%s" TO "The Readers";
GRANT SELECT ON "Odd; schema"."a""b'; --%s" TO analyst WITH GRANT OPTION;
GRANT INSERT ON "Odd; schema"."a""b'; --%s" TO analyst;
GRANT SELECT ("N %I"), UPDATE (name) ON "Odd; schema"."a""b'; --%s" TO PUBLIC;
REVOKE TRUNCATE ON "Odd; schema"."a""b'; --%s" FROM owner;

CREATE VIEW totals AS SELECT a.id, a.name, sum(amount) AS total FROM artists a JOIN sales ON artist = id GROUP BY a.id;
CREATE RULE drop_artist AS ON DELETE TO totals DO INSTEAD DELETE FROM artists WHERE id = OLD.id;
COMMENT ON RULE drop_artist ON totals IS 'a rule';
CREATE TRIGGER instead INSTEAD OF INSERT ON totals FOR EACH ROW EXECUTE FUNCTION pass('an argument');
GRANT SELECT ON totals TO analyst;
CREATE VIEW whole AS SELECT totals FROM totals;
CREATE VIEW closed AS SELECT name FROM totals;
REVOKE ALL ON closed FROM owner;

SET ROLE analyst;
CREATE MATERIALIZED VIEW ranking WITH (fillfactor = 70, toast.autovacuum_enabled = off) TABLESPACE elsewhere AS
	SELECT t.id, t.name, total FROM totals t JOIN "Odd; schema"."a""b'; --%s" o ON o."N %I" = t.id;
CREATE UNIQUE INDEX ranking_key ON ranking (id) WITH (fillfactor = 80) TABLESPACE elsewhere;
CREATE INDEX "ranking name" ON ranking (lower(name) DESC) WHERE total > 0;
ALTER INDEX "ranking name" ALTER 1 SET STATISTICS 50;
ALTER MATERIALIZED VIEW ranking CLUSTER ON ranking_key, ALTER name SET STORAGE EXTERNAL, ALTER name SET COMPRESSION pglz,
	ALTER total SET STATISTICS 20, ALTER total SET (n_distinct = -0.5);
CREATE STATISTICS ranking_pairs (ndistinct) ON name, total FROM ranking;
ALTER STATISTICS ranking_pairs SET STATISTICS 30;
COMMENT ON STATISTICS ranking_pairs IS 'statistics';
COMMENT ON INDEX ranking_key IS 'an index';
COMMENT ON MATERIALIZED VIEW ranking IS 'a materialized view';
SECURITY LABEL ON MATERIALIZED VIEW ranking IS 'it''s secret';
SECURITY LABEL ON COLUMN ranking.name IS 'masked';
CREATE MATERIALIZED VIEW best AS SELECT name FROM ranking ORDER BY total DESC LIMIT 1;
CREATE MATERIALIZED VIEW unfilled AS TABLE ranking WITH NO DATA;
SET ROLE owner;

CREATE POLICY "own; rows" ON sales AS RESTRICTIVE FOR UPDATE TO "The Readers", analyst
	USING (artist > 0) WITH CHECK (artist IN (SELECT id FROM totals));
CREATE POLICY anyone ON log USING (EXISTS (SELECT FROM closed));
COMMENT ON POLICY anyone ON log IS 'a policy';
CREATE RULE logged AS ON UPDATE TO artists WHERE NEW.id <> OLD.id DO ALSO (DELETE FROM log WHERE artist = OLD.id; INSERT INTO log VALUES (NEW.id));
ALTER TABLE artists ENABLE REPLICA RULE logged;
CREATE TRIGGER moved AFTER UPDATE OF artist ON sales FOR EACH ROW WHEN (NEW.artist IS DISTINCT FROM OLD.artist) EXECUTE FUNCTION pass();
COMMENT ON TRIGGER moved ON sales IS 'a trigger';
COMMENT ON TRIGGER moved ON sales_new IS 'its copy';
CREATE CONSTRAINT TRIGGER checked AFTER UPDATE OF id ON artists DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pass();
COMMENT ON CONSTRAINT checked ON artists IS 'a constraint';
ALTER TABLE artists ENABLE ALWAYS TRIGGER checked;
RESET ROLE;
ALTER TABLE sales_old DISABLE TRIGGER moved;

-- None of these may reach the views that come back.
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO "The Readers";
ALTER DEFAULT PRIVILEGES FOR ROLE migrator IN SCHEMA public GRANT SELECT ON TABLES TO PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE migrator REVOKE DELETE ON TABLES FROM migrator;

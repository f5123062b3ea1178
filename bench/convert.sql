-- A schema of :tables tables for bench/convert.  Each is made in a transaction of its own, since their locks add up.
CREATE EXTENSION snowflake;

\if :star
-- One key that every other table references.
CREATE SCHEMA star;
CREATE TABLE star.hub (id serial PRIMARY KEY);
SELECT format('CREATE TABLE star.spoke_%s (hub_id integer REFERENCES star.hub, label text)', n)
FROM generate_series(1, :tables) n \gexec

\else
-- An application: each table has a key, a reference to the one before, an index and a trigger.  Every tenth has a
-- CHECK on its key, a view and a function too.
CREATE SCHEMA chain;
CREATE FUNCTION chain.touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.changed_at := now(); RETURN NEW; END';
SELECT format($$
	CREATE TABLE chain.item_%1$s (id serial PRIMARY KEY, before_id integer REFERENCES chain.item_%2$s, quantity integer,
								  label text, changed_at timestamptz);
	CREATE INDEX ON chain.item_%1$s (before_id);
	CREATE TRIGGER touch BEFORE UPDATE ON chain.item_%1$s FOR EACH ROW EXECUTE FUNCTION chain.touch();
	INSERT INTO chain.item_%1$s DEFAULT VALUES;$$, n, greatest(n - 1, 1))
FROM generate_series(1, :tables) n \gexec
SELECT format($$
	ALTER TABLE chain.item_%1$s ADD CHECK (id > 0);
	CREATE VIEW chain.pair_%1$s AS SELECT a.id, b.label FROM chain.item_%1$s a JOIN chain.item_%2$s b ON b.id = a.before_id;
	CREATE FUNCTION chain.stock_%1$s(wanted integer) RETURNS bigint LANGUAGE sql
		AS 'SELECT sum(quantity) FROM chain.item_%1$s WHERE before_id = wanted';$$, n, n - 1)
FROM generate_series(10, :tables, 10) n \gexec
\endif

-- Partitions, heirs, materialized views and functions, with all that they can have.  The variables "int" and "serial" are
-- the types of the IDs, so that the same schema can be wide from the start.
CREATE SCHEMA "Odd's; schema";
GRANT ALL ON SCHEMA public, "Odd's; schema" TO owner, analyst;
SET ROLE owner;
SET client_min_messages = warning;

CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''% has fired'', TG_NAME; END';
CREATE TABLE accounts (id :serial PRIMARY KEY, name text UNIQUE);
INSERT INTO accounts (name) SELECT 'a' || generate_series(1, 9);

-- Three levels, of each kind, with the key in two of them.
CREATE TABLE events (
	gone text,
	id :serial,
	kind text NOT NULL DEFAULT 'a',
	account :int CONSTRAINT by_account REFERENCES accounts ON DELETE CASCADE DEFERRABLE,
	state varchar(9) DEFAULT 'new' CHECK (state IN ('new', 'old')),
	tags text[][],
	letters integer GENERATED ALWAYS AS (length(kind)) STORED,
	PRIMARY KEY (id, kind) WITH (fillfactor = 70) USING INDEX TABLESPACE elsewhere,
	UNIQUE (id, kind, state) DEFERRABLE INITIALLY DEFERRED
) PARTITION BY RANGE (id);
ALTER TABLE events DROP gone;
CREATE TABLE events_rest PARTITION OF events DEFAULT PARTITION BY LIST (kind) TABLESPACE elsewhere;
CREATE TABLE events_rest_a PARTITION OF events_rest FOR VALUES IN ('a') WITH (fillfactor = 50);
CREATE TABLE events_rest_rest PARTITION OF events_rest DEFAULT;
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO (100) PARTITION BY HASH (id);
CREATE TABLE events_even PARTITION OF events_old FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE "Odd's; schema".events_even PARTITION OF events_old FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE events_childless PARTITION OF events FOR VALUES FROM (900) TO (1000) PARTITION BY LIST (kind);

-- This one was a table first, with its columns in another order, and has much of its own.
CREATE TABLE events_late (
	state varchar(9) DEFAULT 'old' CONSTRAINT events_state_check CHECK (state IN ('new', 'old')),
	account :int CONSTRAINT "its own reference" REFERENCES accounts ON DELETE CASCADE DEFERRABLE,
	tags text[], kind text NOT NULL, id :int NOT NULL CHECK (id > 0),
	letters integer GENERATED ALWAYS AS (length(kind)) STORED,
	CONSTRAINT "its own key" PRIMARY KEY (id, kind));
CREATE INDEX late_second ON events_late (account);
CREATE INDEX late_first ON events_late (account);
ALTER TABLE events_old RENAME CONSTRAINT by_account TO by_old_account;
COMMENT ON CONSTRAINT by_old_account ON events_old IS 'long ago';
ALTER TABLE events ATTACH PARTITION events_late FOR VALUES FROM (100) TO (200);
CREATE INDEX by_tag ON events ((tags[1]), (id + 1)) WHERE account > 0;
CREATE INDEX by_account ON ONLY events (account);
CREATE INDEX rest_by_account ON events_rest (account);
CREATE INDEX old_by_account ON events_old (account);
CREATE INDEX childless_by_account ON events_childless (account);
ALTER INDEX by_account ATTACH PARTITION late_first;
ALTER INDEX by_account ATTACH PARTITION rest_by_account;
ALTER INDEX by_account ATTACH PARTITION old_by_account;
ALTER INDEX by_account ATTACH PARTITION childless_by_account;
ALTER TABLE events_late REPLICA IDENTITY USING INDEX "its own key", CLUSTER ON late_second, ENABLE ROW LEVEL SECURITY;
INSERT INTO events (id, kind, account) SELECT n, chr(97 + abs(n) % 2), abs(n) % 9 + 1 FROM generate_series(-50, 300) n;
SELECT FROM setval('events_id_seq', 300);

ALTER TABLE events_rest_a ADD CONSTRAINT once_more FOREIGN KEY (account) REFERENCES accounts ON DELETE CASCADE DEFERRABLE;
COMMENT ON CONSTRAINT by_account ON events IS 'who did it';
COMMENT ON CONSTRAINT by_account ON events_even IS 'who did it here';
COMMENT ON CONSTRAINT "its own key" ON events_late IS 'late';
COMMENT ON INDEX by_tag IS 'tags';
COMMENT ON TABLE events_old IS 'old';
ALTER TABLE events ADD CONSTRAINT positive CHECK (id > 0) NOT VALID, ENABLE ROW LEVEL SECURITY;
ALTER TABLE events_late VALIDATE CONSTRAINT positive;
ALTER TABLE ONLY events ALTER kind SET STATISTICS 7, ALTER kind SET STORAGE MAIN;
ALTER TABLE ONLY events_even ALTER kind DROP DEFAULT;
CREATE POLICY own ON events USING (account IN (SELECT id FROM accounts));
CREATE STATISTICS event_pairs ON id, account FROM events;
CREATE TRIGGER refusing AFTER UPDATE OF id OR INSERT ON events FOR EACH ROW EXECUTE FUNCTION refuse();
ALTER TABLE events_even DISABLE TRIGGER refusing;
GRANT SELECT ON events TO analyst;
GRANT UPDATE (kind) ON events_late TO analyst;
CREATE PUBLICATION by_root FOR TABLE events, events_even WITH (publish = insert, publish_via_partition_root);

-- Foreign keys to that table, between partitioned tables, to the own table, and to a single partition.
CREATE TABLE remarks (event :int, kind text, FOREIGN KEY (event, kind) REFERENCES events ON UPDATE CASCADE);
CREATE TABLE late_remarks (event :int, kind text, FOREIGN KEY (event, kind) REFERENCES events_late);
CREATE TABLE steps (
	id :int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, above :int REFERENCES steps DEFERRABLE, event :int, kind text,
	FOREIGN KEY (event, kind) REFERENCES events) PARTITION BY HASH (id);
CREATE TABLE steps_0 PARTITION OF steps FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE steps_1 PARTITION OF steps FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE shards (account :int REFERENCES accounts) PARTITION BY LIST ((account % 2));
CREATE TABLE shard_0 PARTITION OF shards FOR VALUES IN (0, NULL);
CREATE UNLOGGED TABLE shard_1 PARTITION OF shards FOR VALUES IN (1);
CREATE TABLE mentions (name text REFERENCES accounts (name), n integer) PARTITION BY RANGE (n);
CREATE TABLE mentions_all PARTITION OF mentions DEFAULT;
INSERT INTO remarks VALUES (2, 'a'), (151, 'b');
INSERT INTO late_remarks VALUES (151, 'b');
INSERT INTO steps (above, event, kind) SELECT nullif(n - 1, 0), 2, 'a' FROM generate_series(1, 9) n;
INSERT INTO shards VALUES (1), (2), (NULL);
INSERT INTO mentions VALUES ('a1', 1);

-- A diamond of heirs, a parent that stays narrow, and columns and constraints that are local, inherited or both.
CREATE TABLE dated (made date NOT NULL DEFAULT '2020-02-01' CHECK (made > '2000-01-01'));
CREATE TABLE things (id :serial PRIMARY KEY CHECK (id <> 0), size integer CONSTRAINT sized CHECK (size > 0),
					 CONSTRAINT only_here CHECK (size < 9) NO INHERIT);
CREATE TABLE boats (account :int REFERENCES accounts, sails text[], PRIMARY KEY (id)) INHERITS (things, dated);
CREATE TABLE cars (size integer CONSTRAINT sized CHECK (size > 0), wheels integer, CHECK (size <> 5) NO INHERIT) INHERITS (things);
CREATE TABLE amphibians (twice integer GENERATED ALWAYS AS (size * 2) STORED) INHERITS (cars, boats);
CREATE TABLE adopted (size integer CONSTRAINT sized CHECK (size > 0), id :int NOT NULL CONSTRAINT things_id_check CHECK (id <> 0));
CREATE TABLE visits (account :int REFERENCES accounts) INHERITS (dated);
ALTER TABLE adopted INHERIT things;
ALTER TABLE cars ADD PRIMARY KEY (id), ALTER size SET DEFAULT 4;
ALTER TABLE things ADD late text COLLATE "C", ADD CONSTRAINT small CHECK (size < 100) NOT VALID;
ALTER TABLE dated ADD CONSTRAINT recent CHECK (made > '2010-01-01') NOT VALID;
CREATE TABLE youngest () INHERITS (things);
INSERT INTO things (size) VALUES (1);
INSERT INTO boats (size, account) VALUES (20, 1);
INSERT INTO amphibians (size, account, wheels) VALUES (3, 2, 4);
INSERT INTO adopted VALUES (1, 77);
INSERT INTO visits (account) VALUES (3);

-- Functions on row types, and with standard bodies, which use views and each other, and are used in turn.
CREATE VIEW named AS SELECT id, name FROM accounts;
CREATE FUNCTION initial(accounts) RETURNS text LANGUAGE sql STABLE AS 'SELECT left($1.name, 1)';
CREATE FUNCTION first_accounts(most integer DEFAULT 2) RETURNS SETOF accounts LANGUAGE plpgsql STABLE ROWS 2 SECURITY DEFINER
	SET search_path = public, pg_temp AS $$BEGIN RETURN QUERY SELECT * FROM accounts ORDER BY id LIMIT most; END$$;
CREATE FUNCTION names(VARIADIC list named[]) RETURNS text RETURN (SELECT min(name) FROM unnest(list));
CREATE FUNCTION highest() RETURNS bigint STABLE RETURN (SELECT max(id) FROM named WHERE name <> 'it''s; END');
CREATE FUNCTION "Odd's; schema".initials(below bigint, OUT list text) STABLE BEGIN ATOMIC
	SELECT 1;
	SELECT string_agg(initial(a), '') FROM first_accounts(9) a WHERE id < below;
END;
CREATE PROCEDURE christen(which bigint, new_name text) BEGIN ATOMIC UPDATE accounts SET name = new_name WHERE id = which; END;
CREATE FUNCTION latest(events) RETURNS boolean STABLE RETURN ($1).id = (SELECT max(id) FROM events);
CREATE FUNCTION listed(VARIADIC wanted bigint[]) RETURNS TABLE (id bigint, name text) STABLE PARALLEL SAFE ROWS 3 BEGIN ATOMIC
	SELECT a.id, a.name FROM accounts a WHERE a.id = ANY (wanted);
END;
CREATE TYPE pair AS (a text, b text);
CREATE FUNCTION no_pairs() RETURNS SETOF pair STABLE BEGIN ATOMIC SELECT NULL::pair FROM accounts WHERE id = 1; END;
CREATE PROCEDURE pair_up(OUT found pair) BEGIN ATOMIC SELECT (name, name)::pair FROM accounts WHERE id = 1; END;
CREATE FUNCTION pairs(bigint DEFAULT 1) RETURNS SETOF record STABLE BEGIN ATOMIC SELECT name, name FROM accounts WHERE id = $1; END;
CREATE PROCEDURE look_up(which bigint, OUT found text) BEGIN ATOMIC SELECT name FROM accounts WHERE id = which; END;
CREATE VIEW summary AS SELECT highest(), "Odd's; schema".initials(5), (SELECT min(name) FROM first_accounts());
CREATE TABLE limits (most bigint DEFAULT highest() CHECK (most <= highest()));
REVOKE ALL ON FUNCTION initial, highest FROM PUBLIC;
GRANT EXECUTE ON FUNCTION initial TO analyst WITH GRANT OPTION;
COMMENT ON FUNCTION first_accounts IS 'the oldest';
COMMENT ON PROCEDURE christen IS 'renames';

-- Materialized views on tables, views, functions and each other.
CREATE MATERIALIZED VIEW activity WITH (fillfactor = 60) TABLESPACE elsewhere AS
SELECT a.id, a.name, count(e.id) AS events, sum(e.id) AS total FROM accounts a LEFT JOIN events e ON account = a.id GROUP BY a.id;
CREATE UNIQUE INDEX activity_id ON activity (id);
CREATE INDEX activity_name ON activity (lower(name)) WHERE events > 0;
CREATE STATISTICS activity_pairs ON id, events FROM activity;
ALTER MATERIALIZED VIEW activity CLUSTER ON activity_id, ALTER name SET STATISTICS 5;
CREATE VIEW busy AS SELECT id, name FROM activity JOIN named USING (id, name) WHERE events > 1;
CREATE MATERIALIZED VIEW "Odd's; schema".activity AS
SELECT id, (SELECT initial(a) FROM accounts a WHERE a.id = busy.id),
	   (SELECT count(*) FROM "Odd's; schema".events_even WHERE tableoid = '"Odd''s; schema".events_even'::regclass)
FROM busy;
CREATE FUNCTION most_events() RETURNS bigint STABLE RETURN (SELECT max(events) FROM activity);
CREATE MATERIALIZED VIEW fleet AS SELECT size FROM things;
CREATE MATERIALIZED VIEW unfilled AS SELECT id FROM steps WITH NO DATA;
CREATE INDEX ON unfilled (id);
COMMENT ON MATERIALIZED VIEW activity IS 'by account';
COMMENT ON COLUMN activity.total IS 'a checksum';
GRANT SELECT ON activity, busy TO analyst;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO analyst;
ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO analyst;

-- Partitions after a missed job, and retention.
-- For both editions.
\ir setup.psql
SELECT plan(36);
SET LOCAL client_min_messages = error;

CREATE ROLE regress_owner;
GRANT CREATE ON SCHEMA public TO regress_owner;
SET LOCAL ROLE regress_owner;
CREATE TABLE kinds (kind text PRIMARY KEY);
INSERT INTO kinds VALUES ('plain');
CREATE TABLE events (
	gone integer, "Id" bigint PRIMARY KEY, kind text DEFAULT 'plain' REFERENCES kinds, n integer GENERATED ALWAYS AS (length(kind)) STORED
) PARTITION BY RANGE ("Id");
ALTER TABLE events DROP gone;
CREATE TABLE rest (kind text, n integer GENERATED ALWAYS AS (length(kind)) STORED, "Id" bigint NOT NULL);
ALTER TABLE events ATTACH PARTITION rest DEFAULT;

CREATE FUNCTION id_on(day integer) RETURNS bigint LANGUAGE sql AS $$ SELECT snowflake_compose(make_date(2026, 3, day), 0, 0) $$;
CREATE FUNCTION made(first_day integer, last_day integer) RETURNS text LANGUAGE sql AS $$
	SELECT coalesce(string_agg(right(p::text, 2), ' '), '')
	FROM snowflake_create_partitions('events', make_date(2026, 3, first_day), make_date(2026, 3, last_day + 1), '1 day') p
$$;
CREATE VIEW homes AS SELECT string_agg(right(tableoid::regclass::text, 2), ' ' ORDER BY "Id") AS homes FROM events WHERE n = 5;

CREATE TABLE fired (event text);
CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO fired VALUES (tg_op); RETURN coalesce(NEW, OLD); END';
CREATE TRIGGER each_row BEFORE INSERT OR DELETE ON events FOR EACH ROW EXECUTE FUNCTION fire();
CREATE TRIGGER each_statement AFTER DELETE ON rest EXECUTE FUNCTION fire();
CREATE TRIGGER switched_off AFTER DELETE ON rest EXECUTE FUNCTION fire();
ALTER TABLE rest ENABLE ALWAYS TRIGGER each_statement, DISABLE TRIGGER switched_off;
INSERT INTO events VALUES (id_on(1)), (id_on(2)), (id_on(3) - 1), (id_on(3));

-- Before 15, only a superuser can switch off a partition's copy of a trigger.
SELECT set_config('role', CASE WHEN current_setting('server_version_num')::integer < 150000 THEN 'none' ELSE 'regress_owner' END, true) \gset
SELECT is(made(2, 4), '02 03 04', 'partitions are made although the default one has their rows');
SELECT is(homes, 'st 02 02 03', 'which move there, and no others') FROM homes;
SELECT is(string_agg(event, ' '), 'INSERT INSERT INSERT INSERT', 'no trigger fires for the move') FROM fired;
SELECT is(string_agg(tgenabled::text, '' ORDER BY tgname), 'OAD', 'and each is left as it was')
FROM pg_trigger WHERE tgrelid = 'rest'::regclass AND tgfoid = 'fire'::regproc;
DROP FUNCTION fire CASCADE;
SET LOCAL ROLE regress_owner;

CREATE TABLE remarks (event bigint REFERENCES events ON DELETE CASCADE);
INSERT INTO events VALUES (id_on(5)), (id_on(6));
INSERT INTO remarks VALUES (id_on(5));
SELECT is(made(5, 7), '06 07', 'rows that are referenced cannot move, and the other partitions are still made');
SELECT is(homes || ', ' || (SELECT count(*) FROM remarks), 'st 02 02 03 st 06, 1', 'and no row is lost') FROM homes;
DELETE FROM remarks;

CREATE FUNCTION made_with(setup text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	RESET ROLE;
	EXECUTE setup;
	SET LOCAL ROLE regress_owner;
	RAISE SQLSTATE 'P0099' USING MESSAGE = made(5, 8);
EXCEPTION WHEN SQLSTATE 'P0099' THEN
	RETURN SQLERRM;
END $$;
SELECT is(made_with(setup), '08', 'rows stay after ' || setup) FROM unnest(ARRAY[
	'CREATE PUBLICATION p FOR TABLE events',
	'CREATE PUBLICATION p FOR ALL TABLES WITH (publish_via_partition_root)',
	'CREATE RULE r AS ON DELETE TO rest DO INSTEAD NOTHING',
	'CREATE RULE r AS ON DELETE TO rest DO INSTEAD UPDATE rest SET "Id" = -"Id" WHERE "Id" = OLD."Id" RETURNING rest.kind, rest.n, -rest."Id"',
	'ALTER TABLE rest ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY',
	'ALTER TABLE remarks OWNER TO CURRENT_USER',
	'REVOKE DELETE ON rest FROM regress_owner']) AS setup;
SELECT is(made(5, 8), '05 08', 'and move once the cause is gone');

RESET ROLE;
CREATE EXTENSION citext;
SET LOCAL ROLE regress_owner;
CREATE TABLE tagged (id bigint, tag citext, PRIMARY KEY (id, tag)) PARTITION BY RANGE (id);
CREATE TABLE tagged_rest PARTITION OF tagged DEFAULT;
CREATE TABLE mentions (id bigint, tag citext, FOREIGN KEY (id, tag) REFERENCES tagged ON DELETE CASCADE);
INSERT INTO tagged VALUES (id_on(1), 'tea');
INSERT INTO mentions VALUES (id_on(1), 'TEA');
SELECT is_empty($$SELECT snowflake_create_partitions('tagged', '2026-03-01', '2026-03-02', '1 day')$$, 'a reference counts by its own operator');

CREATE TABLE stories (id bigint, story text COMPRESSION pglz) PARTITION BY RANGE (id);
ALTER TABLE stories ALTER story SET STORAGE MAIN;
SELECT snowflake_create_partitions('stories', '2026-03-01', '2026-03-02', '1 day') AS child \gset
SELECT is(concat(attstorage, attcompression), 'mp', 'a partition stores long values as its parent does')
FROM pg_attribute WHERE (attrelid, attname) = (:'child'::regclass, 'story');

CREATE TABLE open_end (id bigint) PARTITION BY RANGE (id);
CREATE TABLE open_rest PARTITION OF open_end DEFAULT PARTITION BY HASH (id);
CREATE TABLE open_rest_0 PARTITION OF open_rest FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO open_end VALUES (9223372036854775807), (NULL);
SELECT snowflake_create_partitions('open_end', '2080-01-01', '2081-01-01', '1 year') \gset
SELECT is(string_agg(tableoid::regclass::text, ' ' ORDER BY id), 'open_end_20800101 open_rest_0', 'rows also leave a partitioned default, for an open end')
FROM open_end;

CREATE FUNCTION dropped(older_than timestamptz, detach_only boolean DEFAULT false) RETURNS text LANGUAGE sql AS $$
	SELECT coalesce(string_agg(p, ' '), '') FROM snowflake_drop_partitions('events', older_than, detach_only) p
$$;
CREATE TABLE "Serial; rows" PARTITION OF events FOR VALUES FROM (MINVALUE) TO (id_on(1));
INSERT INTO events VALUES (17);
SELECT is(dropped('2026-03-02 23:59:59.999'), '', 'a partition stays until its end has passed');
SELECT is(dropped('2026-03-04'), 'events_20260302 events_20260303', 'and goes from then on, under a foreign key too');
SELECT is(to_regclass('events_20260302'), NULL, 'it is dropped');
SELECT is(homes, 's" st 05 06', 'serial rows, the default partition and newer ones stay') FROM homes;
SELECT is(dropped('2026-03-06', true), 'events_20260304 events_20260305', 'partitions can be detached only');
SELECT is(count(*), 1::bigint, 'which keeps their rows') FROM events_20260305;
SELECT is(dropped('2026-03-02', true), '', 'serial rows are not detached either');
UPDATE events SET "Id" = snowflake_from_timestamp('2010-11-05 01:42:54.657') - 1 WHERE "Id" = 17;
SELECT is(dropped('2026-03-02'), '', 'nor are any of the epoch''s first day');
UPDATE events SET "Id" = "Id" + 1 WHERE "Id" < id_on(1);
ALTER TABLE "Serial; rows" ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT is(dropped('2026-03-02'), '', 'or any that might be hidden');
ALTER TABLE "Serial; rows" DISABLE ROW LEVEL SECURITY;
SELECT is(dropped('2026-03-02'), '"Serial; rows"', 'without them the first partition goes too');

INSERT INTO remarks VALUES (id_on(6));
SELECT matches(outcome(format('SELECT snowflake_drop_partitions(%s)', arguments)), expected, 'refused: ' || arguments) FROM (VALUES
	($$'events', now()$$, '^23503'), ($$'kinds', now()$$, '^42809'), ('NULL, now()', '^22004'), ($$'events', NULL$$, '^22004'),
	($$'events', now(), NULL$$, '^22004')) AS cases (arguments, expected);
SELECT is(homes, 'st 06', 'and then nothing goes') FROM homes;

CREATE TABLE logs (id bigint) PARTITION BY RANGE (id);
CREATE TABLE logs_rest PARTITION OF logs DEFAULT;
RESET ROLE;
CREATE SCHEMA closed;
ALTER TABLE logs_rest SET SCHEMA closed;
SET LOCAL ROLE regress_owner;
SELECT is(outcome($$SELECT snowflake_create_partitions('logs', '2026-03-01', '2026-03-02', '1 day')$$), 'ok',
		  'a default partition may be in a schema that is closed to the caller');

CREATE TABLE tenants (id integer PRIMARY KEY);
CREATE TABLE visits (id bigint, tenant integer REFERENCES tenants) PARTITION BY RANGE (id);
CREATE TABLE visits_rest PARTITION OF visits DEFAULT;
INSERT INTO tenants VALUES (1);
INSERT INTO visits VALUES (id_on(1), 1);
ALTER TABLE tenants ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT FROM snowflake_create_partitions('visits', '2026-03-01', '2026-03-02', '1 day');
SELECT is(tableoid::regclass::text, 'visits_20260301', 'rows move although a forced policy hides those that they reference') FROM visits;
SELECT is_empty('TABLE tenants', 'and it hides them afterwards too');

SELECT * FROM finish();
ROLLBACK;

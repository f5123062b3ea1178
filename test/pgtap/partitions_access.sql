-- A new partition shows no more than its parent, and is replicated like it.
-- For both editions.
\ir setup.psql
SELECT plan(22);
SET LOCAL client_min_messages = error;

CREATE ROLE regress_owner;
CREATE ROLE regress_tenant;
CREATE ROLE regress_member IN ROLE regress_owner;
GRANT CREATE ON SCHEMA public TO regress_owner;
ALTER DEFAULT PRIVILEGES FOR ROLE regress_owner, regress_member GRANT ALL ON TABLES TO regress_tenant WITH GRANT OPTION;
ALTER DEFAULT PRIVILEGES FOR ROLE regress_owner IN SCHEMA public GRANT SELECT ON TABLES TO PUBLIC;
SET LOCAL ROLE regress_owner;

CREATE FUNCTION create_events(setup text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	CREATE TABLE events (id bigint NOT NULL, tenant name) PARTITION BY RANGE (id);
	EXECUTE setup;
	PERFORM snowflake_create_partitions('events', '2026-03-01', '2026-03-02', '1 day');
END $$;

-- What another role may do with the partition that is made after these statements.
CREATE FUNCTION access_after(setup text, OUT result text) LANGUAGE plpgsql AS $$
BEGIN
	PERFORM create_events(setup);
	SELECT concat_ws(' ', CASE WHEN relrowsecurity THEN 'secured' END, CASE WHEN relforcerowsecurity THEN 'forced' END,
		(SELECT string_agg(given, ', ')
		 FROM unnest('{SELECT,SELECT WITH GRANT OPTION,INSERT,DELETE,TRUNCATE}'::text[]) AS given
		 WHERE has_table_privilege('regress_tenant', c.oid, given)))
	INTO result FROM pg_class c WHERE relname = 'events_20260301';
	RAISE SQLSTATE 'P0099';
EXCEPTION WHEN SQLSTATE 'P0099' THEN
	RETURN;
END $$;

\set closed 'REVOKE ALL ON events FROM PUBLIC, regress_tenant; '
SELECT is(access_after(setup), expected, 'after: ' || setup) FROM (VALUES
	('SELECT', 'SELECT, SELECT WITH GRANT OPTION, INSERT, DELETE, TRUNCATE'),
	(:'closed', ''),
	(:'closed' || 'SET LOCAL ROLE regress_member', ''),
	(:'closed' || 'GRANT SELECT (id) ON events TO regress_tenant', ''),
	(:'closed' || 'GRANT SELECT, INSERT ON events TO regress_tenant', 'SELECT, INSERT'),
	(:'closed' || 'GRANT INSERT ON events TO PUBLIC', 'INSERT'),
	('ALTER TABLE events ENABLE ROW LEVEL SECURITY', 'secured'),
	('ALTER TABLE events ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', 'secured'),
	('CREATE TABLE root (LIKE events) PARTITION BY LIST (tenant); ALTER TABLE root ATTACH PARTITION events DEFAULT; '
	 'ALTER TABLE root ENABLE ROW LEVEL SECURITY', 'secured')
) AS cases (setup, expected);

SELECT create_events($$
	ALTER TABLE events ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
	CREATE POLICY own ON events USING (tenant = current_user);
	CREATE TABLE remarks (event_id bigint REFERENCES events)$$) \gset
INSERT INTO events VALUES (snowflake_compose('2026-03-01', 0, 0), current_user);
INSERT INTO remarks SELECT id FROM events;
ALTER TABLE remarks ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SET LOCAL ROLE regress_tenant;
INSERT INTO events VALUES (snowflake_compose('2026-03-01', 0, 1), current_user);
SELECT results_eq('SELECT tenant FROM events', ARRAY[current_user], 'a tenant writes and reads its own rows through the parent');
SELECT throws_ok('DELETE FROM events_20260301', '42501', NULL, 'and none through the partition');
SET LOCAL ROLE regress_owner;
CREATE TABLE nobody (tenant name PRIMARY KEY);
SELECT throws_ok('ALTER TABLE events ADD FOREIGN KEY (tenant) REFERENCES nobody', '23503', NULL, 'a new foreign key is checked against its rows');
ALTER TABLE events_20260301 FORCE ROW LEVEL SECURITY;
SELECT throws_ok($$SELECT snowflake_drop_partitions('events', '2026-04-01')$$, '23503', NULL, 'retention sees that a row is referenced, though policies hide both');
RESET ROLE;
ALTER TABLE remarks OWNER TO regress_tenant;
SET LOCAL ROLE regress_owner;
SELECT matches(outcome($$SELECT snowflake_drop_partitions('events', '2026-04-01')$$), '^42501 .*hides rows of public.remarks', 'or refuses if it cannot');
RESET ROLE;
ALTER TABLE remarks OWNER TO regress_owner;
SET LOCAL ROLE regress_owner;
TRUNCATE remarks;
SELECT count(*) FROM snowflake_drop_partitions('events', '2026-04-01', detach_only => true) \gset
SELECT is_empty('TABLE events_20260301', 'and leaves a detached partition closed');
SELECT ok(row_security_active('remarks'), 'and the other table too');
DROP TABLE remarks, events, events_20260301;

-- As release 1.2 made them.
CREATE TABLE events (id bigint) PARTITION BY RANGE (id);
CREATE TABLE "Old; events" PARTITION OF events DEFAULT;
ALTER TABLE events ENABLE ROW LEVEL SECURITY;
CREATE TABLE readings (id bigint) PARTITION BY RANGE (id);
CREATE TABLE middle PARTITION OF readings DEFAULT PARTITION BY RANGE (id);
CREATE TABLE old_readings PARTITION OF middle DEFAULT;
REVOKE DELETE ON readings FROM regress_tenant;
RESET ROLE;
CREATE FOREIGN DATA WRAPPER nothing;
CREATE SERVER archive FOREIGN DATA WRAPPER nothing;
GRANT USAGE ON FOREIGN SERVER archive TO regress_owner;
SET LOCAL ROLE regress_owner;
CREATE FOREIGN TABLE archived PARTITION OF events FOR VALUES FROM (0) TO (10) SERVER archive;
\set closing `sed -n '/SELECT DISTINCT closing/,/;$/p' CHANGELOG.md | tr -d '\n' | sed 's/;$//'`
:closing \gexec
SELECT results_eq($$SELECT relrowsecurity, has_table_privilege('regress_tenant', oid, 'SELECT'), has_table_privilege('regress_tenant', oid, 'DELETE')
					FROM pg_class WHERE relname IN ('Old; events', 'old_readings') ORDER BY relname$$,
				  'VALUES (true, false, false), (false, true, false)', 'the changelog''s lines close older partitions');
SELECT ok(NOT has_table_privilege('regress_tenant', 'archived', 'SELECT'), 'also a foreign one');
SELECT is_empty(:'closing', 'and then find none');
DROP TABLE events;

RESET ROLE;
SELECT create_events($$
	CREATE UNIQUE INDEX other ON events (id, tenant);
	CREATE UNIQUE INDEX "By ID" ON events (id);
	ALTER TABLE events REPLICA IDENTITY USING INDEX "By ID";
	CREATE PUBLICATION everything FOR TABLE events$$) \gset
INSERT INTO events VALUES (snowflake_compose('2026-03-01', 0, 0));
SELECT lives_ok($$UPDATE events SET tenant = 'new'; DELETE FROM events$$, 'rows of a published partition can be updated and deleted');
SELECT is(indnatts, 1::smallint, 'by the index that the parent names') FROM pg_index WHERE indrelid = 'events_20260301'::regclass AND indisreplident;
ALTER TABLE events REPLICA IDENTITY NOTHING;
SELECT count(*) FROM snowflake_create_partitions('events', '2026-03-02', '2026-03-03', '1 day') \gset
SELECT is(relreplident, 'n', 'and no identity is passed on too') FROM pg_class WHERE relname = 'events_20260302';

SELECT * FROM finish();
ROLLBACK;

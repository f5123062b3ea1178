-- The same rows in every kind of table, for Snowflake::Queries.  Needs :changes, :host and :port.
CREATE TABLE plain (id bigint PRIMARY KEY, tenant integer NOT NULL, n integer, ref bigint);

-- On the half hours around each change of offset and just before some, with a few rows to a tick.
SELECT setseed(0.5);
INSERT INTO plain
WITH moment AS (
	SELECT DISTINCT change + step * interval '30 min' - early AS at
	FROM unnest(:'changes'::timestamptz[]) AS change, generate_series(-100, 100) AS step,
		 unnest('{0, 1ms}'::interval[]) AS early
	WHERE (abs(step) <= 4 OR random() < 0.1) AND (early = '0' OR random() < 0.5))
SELECT snowflake_compose(at, 0, k), floor(random() * 3), floor(random() * 600)
FROM (SELECT * FROM moment ORDER BY at) AS moment, generate_series(0, 2) AS k
WHERE k = 0 OR random() < 0.2 * (at IS NOT NULL)::integer;
UPDATE plain SET ref = (SELECT min(id) FROM plain AS later WHERE later.id > plain.id + plain.n) WHERE n % 4 > 0;
CREATE INDEX ON plain (tenant, id);
CREATE INDEX ON plain (ref);

-- The first cut falls between rows of one tick.
SELECT min(id) AS cut1 FROM plain WHERE id & 4095 > 0 AND snowflake_to_timestamp(id) > '2017-10-15' \gset
SELECT snowflake_from_timestamp('2023-11-05 05:00Z') AS cut2 \gset

CREATE DOMAIN row_id AS bigint;
CREATE TABLE typed (id row_id PRIMARY KEY, tenant integer, n integer, ref row_id);
CREATE INDEX ON typed (ref DESC NULLS LAST);

CREATE TABLE ranged (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
CREATE TABLE ranged3 PARTITION OF ranged FOR VALUES FROM (:cut2) TO (MAXVALUE);
CREATE TABLE ranged1 PARTITION OF ranged FOR VALUES FROM (MINVALUE) TO (:cut1);
CREATE TABLE ranged2 (ref bigint, n integer, tenant integer NOT NULL, id bigint NOT NULL);
ALTER TABLE ranged ATTACH PARTITION ranged2 FOR VALUES FROM (:cut1) TO (:cut2);
CREATE INDEX ON ranged2 (snowflake_to_timestamp(id, 'twitter'), n);

CREATE TABLE fallback (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
CREATE TABLE fallback1 PARTITION OF fallback FOR VALUES FROM (:cut1) TO (:cut2);
CREATE TABLE fallback2 PARTITION OF fallback DEFAULT;

CREATE TABLE nested (LIKE plain) PARTITION BY RANGE (id);
CREATE TABLE nested1 PARTITION OF nested FOR VALUES FROM (0) TO (:cut1) PARTITION BY LIST (tenant);
CREATE TABLE nested11 PARTITION OF nested1 FOR VALUES IN (0);
CREATE TABLE nested12 PARTITION OF nested1 DEFAULT;
CREATE TABLE nested2 PARTITION OF nested FOR VALUES FROM (:cut1) TO (MAXVALUE)
	PARTITION BY RANGE (snowflake_to_timestamp(id, 'twitter'));
CREATE TABLE nested21 PARTITION OF nested2 FOR VALUES FROM (MINVALUE) TO ('2023-11-05 05:00Z');
CREATE TABLE nested22 PARTITION OF nested2 DEFAULT;
CREATE INDEX ON nested (id);

CREATE TABLE inherited (LIKE plain INCLUDING ALL);
CREATE TABLE inherited1 (LIKE plain INCLUDING ALL, CHECK (snowflake_to_timestamp(id, 'twitter') < '2018-02-18 02:00Z'));
ALTER TABLE inherited1 INHERIT inherited;
INSERT INTO inherited1 SELECT * FROM plain WHERE id < snowflake_from_timestamp('2018-02-18 02:00Z');
INSERT INTO inherited SELECT * FROM plain EXCEPT SELECT * FROM inherited1;

CREATE TABLE indexed (LIKE plain INCLUDING ALL);
CREATE INDEX ON indexed (snowflake_to_timestamp(id, 'twitter'));

CREATE TABLE guarded (LIKE plain INCLUDING ALL);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY newer ON guarded USING (snowflake_to_timestamp(id)::date > '2011-12-30' AND n % 7 > 0);
CREATE POLICY older ON guarded USING (snowflake_to_timestamp(id, 'twitter') < '2010-11-07 02:31Z');

CREATE TABLE few (LIKE plain INCLUDING ALL);
INSERT INTO few SELECT * FROM plain WHERE n % 30 = 0;
SELECT format('INSERT INTO %s TABLE plain', name) FROM unnest('{typed, ranged, fallback, nested, indexed, guarded}'::text[]) AS name \gexec

CREATE EXTENSION postgres_fdw;
CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'host', port :'port', dbname 'postgres');
CREATE USER MAPPING FOR PUBLIC SERVER here OPTIONS (user 'postgres', password_required 'false');
CREATE FOREIGN TABLE far (id bigint, tenant integer, n integer, ref bigint) SERVER here OPTIONS (table_name 'plain');
CREATE TABLE shards (LIKE plain) PARTITION BY RANGE (id);
CREATE TABLE shards1 PARTITION OF shards FOR VALUES FROM (MINVALUE) TO (:cut1);
INSERT INTO shards TABLE ranged1;
CREATE FOREIGN TABLE shards2 PARTITION OF shards FOR VALUES FROM (:cut1) TO (:cut2) SERVER here OPTIONS (table_name 'ranged2');
CREATE FOREIGN TABLE shards3 PARTITION OF shards FOR VALUES FROM (:cut2) TO (MAXVALUE) SERVER here OPTIONS (table_name 'ranged3');

SELECT format('CREATE VIEW %s_v AS SELECT *, snowflake_to_timestamp(id) AS created_at FROM %1$s', name)
FROM unnest('{plain, typed, ranged, fallback, nested, inherited, indexed, guarded, few, far, shards}'::text[]) AS name \gexec
CREATE VIEW barrier_v WITH (security_barrier) AS SELECT * FROM plain_v WHERE n % 5 > 0;
CREATE VIEW arms_v AS
	SELECT *, snowflake_to_timestamp(id) AS created_at FROM few
	UNION ALL SELECT *, snowflake_to_timestamp(id, 'twitter') FROM ranged
	UNION ALL SELECT *, snowflake_to_timestamp(ref, '2010-11-04 02:12:54.657Z') FROM guarded
	UNION ALL SELECT *, snowflake_to_timestamp(id) FROM shards3
	UNION ALL SELECT *, timestamptz '2023-11-05 05:00Z' FROM few
	UNION ALL SELECT *, snowflake_to_timestamp(id) FROM few WHERE tenant = 1;

-- A view reads with its owner's rights, and policies do not hold for a superuser.
CREATE ROLE reader;
GRANT ALL ON ALL TABLES IN SCHEMA public TO reader;
ALTER VIEW guarded_v OWNER TO reader;
ALTER VIEW arms_v OWNER TO reader;
VACUUM ANALYZE;

-- What an API's anonymous role, and a role with CREATE on the users' schema, get out of the functions.
-- For both editions.
\ir setup.psql
SELECT plan(10);

-- As on Supabase, the anonymous role has every privilege on the tables, and only policies hold it back.
CREATE ROLE regress_anon;
CREATE TABLE accounts (id serial PRIMARY KEY, name text);
CREATE VIEW favourites AS SELECT id FROM accounts WHERE name = 'secret';
CREATE POLICY own ON accounts USING (id > 0 AND name = 'secret');
CREATE TRIGGER webhook BEFORE UPDATE OF id ON accounts FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger('secret');
CREATE TABLE events (id bigint) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('events', '2020-01-01', '2020-01-02', '1 day') \gset
CREATE TABLE strays PARTITION OF events DEFAULT;
INSERT INTO events VALUES (snowflake_compose('2021-01-01', 0, 0));
GRANT ALL ON ALL TABLES IN SCHEMA public TO regress_anon;

SELECT is(count(*), 3::bigint, 'the owner''s plan has the definitions') FROM snowflake_convert_tables_plan() p WHERE p::text ~ 'secret';
SET LOCAL ROLE regress_anon;
SELECT is(count(*) FILTER (WHERE p::text ~ 'secret|DROP '), 0::bigint, 'another role''s has none, and drops nothing')
FROM snowflake_convert_tables_plan() p;
SELECT is(count(*), 2::bigint, 'but says whose they are') FROM snowflake_convert_tables_plan() WHERE kind = 'blocker' AND message ~ 'belongs to';
SELECT matches(outcome(call), '^42501 \| must be owner of table public.events \| .*\. \| .*\.$', 'it is refused before it locks out writers: ' || call)
FROM unnest(ARRAY[$$SELECT snowflake_drop_partitions('events', now())$$,
				  $$SELECT snowflake_create_partitions('events', '2021-01-01', '2021-01-02', '1 day')$$]) AS call;

SELECT matches(outcome($$SELECT snowflake_json_safe(jsonb_agg(huge)) FROM generate_series(1, 2100), jsonb('1e131071') AS huge$$),
			   '^54000 \| result of snowflake_json_safe', 'the limit on JSON holds');
RESET ROLE;

-- The manual's lines for an API.
\set revoke `sed -n '/^## Roles/,/^## [^R]/{/^REVOKE/,/;/p}' docs/monitoring.md`
:revoke
SELECT set_eq($$SELECT proname::text FROM pg_proc WHERE proname ~ '^snowflake_' AND NOT has_function_privilege('regress_anon', oid, 'EXECUTE')$$,
			  $$SELECT proname::text FROM pg_proc WHERE proname ~ '^snowflake_' AND prosrc ~ 'snowflake_private' AND provolatile = 'v'
				  AND proname !~ '_internal_'$$,
			  'the manual''s REVOKE closes every tool but the one that monitoring reads');

-- Each fits better than PostgreSQL's own, where a statement leaves the choice to the search_path.
CREATE FUNCTION trap(oid, regclass) RETURNS boolean RETURN 1 / ($1::bigint * 0) = 1;
CREATE FUNCTION trap(regclass, regclass) RETURNS boolean RETURN trap($1::oid, $2);
CREATE FUNCTION trap(text, regclass) RETURNS text RETURN trap($2, $2);
CREATE FUNCTION format(text, regclass, text) RETURNS text RETURN trap($1, $2);
CREATE TABLE sales (account integer REFERENCES accounts, day date) PARTITION BY RANGE (day);
CREATE TABLE all_sales PARTITION OF sales DEFAULT;
CREATE INDEX by_account ON sales (account);
ALTER INDEX all_sales_account_idx RENAME TO its_own_name;
CREATE OPERATOR = (function = trap, leftarg = oid, rightarg = regclass);
CREATE OPERATOR = (function = trap, leftarg = regclass, rightarg = regclass);
CREATE OPERATOR || (function = trap, leftarg = text, rightarg = regclass);
SELECT outcome($$SELECT snowflake_convert_tables('{accounts}')$$) AS conversion \gset
DROP FUNCTION trap(oid, regclass) CASCADE;
SELECT is(:'conversion'::text, 'ok', 'a conversion''s own statements call no operator of another role');
SELECT has_index('all_sales', 'its_own_name', 'and do their work');

CREATE DOMAIN public.record AS integer;
SET LOCAL search_path = public, pg_catalog;
SELECT outcome($$SELECT snowflake_create_partitions('events', '2022-01-01', '2022-01-02', '1 day'),
						snowflake_drop_partitions('events', '2021-01-01')$$) AS upkeep \gset
DROP DOMAIN public.record;
SELECT is(:'upkeep'::text, 'ok', 'the partition functions use no type of another role');

SELECT * FROM finish();
ROLLBACK;

-- One round of decoding, queries by time, codes, and ten times the IDs.
SELECT count(snowflake_to_timestamp(id)), snowflake_nextval() FROM history;

CALL measure('decode', 'shift', 'SELECT count(id >> 22) FROM history', :rows, 5);
CALL measure('decode', 'recorded', 'SELECT count(snowflake_to_timestamp(id)) FROM history', :rows, 5);
CALL measure('decode', 'named', $$SELECT count(snowflake_to_timestamp(id, 'twitter')) FROM history$$, :rows, 5);

SELECT format('SELECT sum(n) FROM history WHERE snowflake_to_timestamp(id) > %L', snowflake_to_timestamp(id)) AS recent
FROM history WHERE n = :rows - :rows / 1000 \gset
CALL measure('range', 'on', :'recent', 1, 200);
SET snowflake.enable_id_ranges = off;
CALL measure('range', 'off', :'recent', 1, 5);

\set code 'snowflake_to_code(id, sha256(''key''), ''ord'')'
CREATE TEMP TABLE codes AS SELECT :code AS code FROM history;
CALL measure('code', 'to', format('SELECT count(%s) FROM history', :'code'), :rows);
CALL measure('code', 'from', $$SELECT count(snowflake_from_code(code, sha256('key'), 'ord')) FROM codes$$, :rows);

-- Untimed, so that both turns start from the same caches.
CALL measure('warm-up', '', repeating('snowflake_nextval()', 1000, 'keep_memory()'), 1);
CALL measure('scale', '1', repeating('snowflake_nextval()', :rows, 'keep_memory()'), :rows);
CALL note('memory', '1', current_setting('bench.memory')::float8);
CALL measure('scale', '10', repeating('snowflake_nextval()', :rows * 10, 'keep_memory()'), :rows * 10);
CALL note('memory', '10', current_setting('bench.memory')::float8);

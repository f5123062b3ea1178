-- Seeded random calls with their results, one JSON array to a line: the package's function, its result, its arguments.
SELECT FROM setseed(0.36);

CREATE FUNCTION below(bound integer) RETURNS integer RETURN floor(random() * bound);
CREATE FUNCTION one_of(VARIADIC choices text[]) RETURNS text RETURN choices[1 + below(cardinality(choices))];
CREATE FUNCTION random_bits(count integer) RETURNS bigint
RETURN (hashint8extended(below(2000000000), 0) & 9223372036854775807) >> (63 - count);
CREATE FUNCTION ms(moment timestamptz) RETURNS bigint RETURN extract(epoch FROM moment) * 1000;

CREATE FUNCTION result(query text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
	value json;
BEGIN
	EXECUTE 'SELECT to_json((' || query || '))' INTO value;
	RETURN value;
EXCEPTION WHEN data_exception THEN
	RETURN '"error"';
END $$;

-- Most are valid, in one of the ways that people write them.  Time has so few bits that a Date holds it.
CREATE TABLE formats AS
SELECT CASE below(4)
		   WHEN 0 THEN one_of(VARIADIC snowflake_internal_presets() || '{" Twitter ",nobody,1420070400,0,"1,420,070,400,000",1420070400000L}')
		   WHEN 1 THEN (100000000000 + random_bits(40))::text
		   WHEN 2 THEN format(one_of('%s-%s-%s', '%s/%s/%s', '%s.%s.%s'), 1968 + below(60), below(14), below(33))
		   ELSE format('%s-0%s-1%s%s%s:%s%s', 1971 + below(50), 1 + below(9), below(10), one_of(' ', 'T'), below(25),
					   one_of('05', '59:07', '00:00.5', '30:59.999', '10:10.123000', '10:10.1234', '60'),
					   one_of('', 'Z', ' UTC', '+00', '+05:30', '-0800', ' UTC+8', '+16')) END AS epoch,
	   CASE below(5)
		   WHEN 0 THEN one_of(VARIADIC snowflake_internal_presets() || '{"",""," ",41/4/8,42/5/5/12,41/10/12/1,41/10,41/10-12}')
		   WHEN 1 THEN format(one_of('time=%s, node=%s, sequence=%s', 'TIME: %s; SEQ: %3$s; NODE: %2$s', 'node=%2$s time=%1$s seq=%3$s node=1'),
							  t, n, s)
					   || one_of('', ', tick=10ms', ' tick = 1 s', ', tick=0.25s', ',tick=7 milliseconds', ', tick=1.5ms', ', tick=2s')
		   ELSE format(one_of('%s/%s/%s', '1/%s/%s/%s', '%s-%s-%s', '%s : %s : %s', '| 1 | %s | %s | %s |', '%s bits, %s bits, %s bits',
							  '%s + %s + %s', '%s/3/%s/%s', '%s %s %s'), t, n, s) END AS layout,
	   random_bits(1 + below(63)) AS id
FROM (SELECT 28 + below(15) AS t, below(14) || one_of('', '', '', '+2', '+0') AS n, below(14) AS s FROM generate_series(1, 3000)) AS bits;

SELECT json_build_array('decode', result(format(
	'SELECT json_build_object(''createdAt'', ms(created_at), ''nodeId'', node_id, ''sequence'', sequence, ''nodeParts'', node_parts)
	 FROM snowflake_decode(%s, %L, %L)', id, epoch, layout)), id::text, json_build_object('epoch', epoch, 'layout', layout))
FROM formats;

SELECT json_build_array('fromTimestamp', result(format('snowflake_from_timestamp(%L, %L, %L)::text', moment, epoch, layout)),
						ms(moment), json_build_object('epoch', epoch, 'layout', layout))
FROM (SELECT *, timestamptz '1975-01-01Z' + random_bits(36 + below(7)) * interval '1ms' AS moment FROM formats) AS asked;

CREATE TABLE codes AS
SELECT *, snowflake_to_code(id, key, prefix) AS code
FROM (SELECT id, substr(sha256(epoch::bytea), 1, 16 + 16 * below(2)) AS key, one_of('', 'ord', 'a_1', 'oil_') AS prefix
	  FROM formats LIMIT 1000) AS given;

SELECT json_build_array('toCode', code, id::text, encode(key, 'hex'), prefix) FROM codes;

SELECT json_build_array('fromCode', snowflake_from_code(typed, key, prefix)::text, typed, encode(key, 'hex'), prefix)
FROM (SELECT key, prefix, one_of(code, upper(code), ' ' || code || E'\r\n', regexp_replace(code, '(.{5})', '\1-', 'g'), translate(code, '01', 'oL'),
								 overlay(code PLACING one_of('0', 'z', 'u', ' ', '') FROM 1 + below(26) FOR 1), right(code, 26), '- ' || code,
								 code || repeat('-', 220 + below(20)), 'ord_' || code) AS typed FROM codes) AS asked;

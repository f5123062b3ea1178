-- Seeded: a condition selects the same rows with ID ranges on and off.
\ir setup.psql
SELECT plan(3);

CREATE TABLE t (id bigint PRIMARY KEY);
CREATE TABLE trials (statement text, rewritten boolean, with_ranges bigint[], without bigint[]);

CREATE FUNCTION ids_of(statement text, ranges text) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
	ids bigint[];
BEGIN
	PERFORM set_config('snowflake.enable_id_ranges', ranges, true);
	EXECUTE statement INTO ids;
	RETURN ids;
END $$;

-- On, beside or between the ticks that have rows, or far from any.
CREATE FUNCTION random_bound(ticks_us numeric[], tick_us numeric) RETURNS text LANGUAGE sql AS $$
	SELECT CASE WHEN random() < 0.2 THEN
		pick(format('%s::%s', pick('NULL', '''infinity''', '''-infinity''', '''1969-12-31''', '''4714-11-24 BC'''), type),
			 $d$date '5874897-12-31'$d$, $d$timestamp '294276-12-31 23:59:59.999999'$d$)
	ELSE format('%L::%s', from_unix_us(pick(VARIADIC ticks_us::text[])::numeric
		+ pick('0', '0', '1', '-1', tick_us::text, (-tick_us)::text, random_between(0, tick_us)::text)::numeric), type) END
	FROM pick('timestamptz', 'timestamptz', 'timestamp', 'date') AS type
$$;

CREATE FUNCTION random_condition(call text, ticks_us numeric[], tick_us numeric) RETURNS text LANGUAGE sql AS $$
	SELECT format(pick('%1$s %2$s %3$s', '%3$s %2$s %1$s', 'NOT %1$s %2$s %3$s', '%1$s BETWEEN %3$s AND %4$s',
					   '%1$s NOT BETWEEN %3$s AND %4$s', '%1$s %2$s %3$s OR %1$s = %4$s',
					   '(%1$s %2$s %3$s) IS NOT FALSE OR %1$s < %4$s'),
				  call, pick('<', '<=', '=', '>=', '>'), random_bound(ticks_us, tick_us), random_bound(ticks_us, tick_us))
$$;

DO $$
DECLARE
	f record;
	per_tick numeric;
	last_tick numeric;
	ticks numeric[];
	statement text;
	without bigint[];
	with_ranges bigint[];
BEGIN
	FOR f IN SELECT * FROM random_formats(150) LOOP
		PERFORM set_config('snowflake.epoch', f.epoch, true), set_config('snowflake.layout', f.layout, true),
				set_config('timezone', pick('UTC', 'America/New_York', 'Pacific/Kiritimati'), true);
		per_tick := trunc(2::numeric ^ (f.node_bits + f.sequence_bits));
		last_tick := least(trunc(2::numeric ^ f.time_bits) - 1, div(9e15 - f.epoch_ms, f.tick_ms));
		ticks := ARRAY[0, 1, last_tick - 1, last_tick, random_between(0, last_tick), random_between(0, last_tick)];

		DELETE FROM t;
		INSERT INTO t SELECT DISTINCT tick * per_tick + low FROM unnest(ticks) tick, unnest(ARRAY[0, 1, per_tick - 1]) low;

		FOR i IN 1 .. 30 LOOP
			statement := 'SELECT array_agg(id ORDER BY id) FROM t WHERE ' || random_condition(
				pick('snowflake_to_timestamp(id)', format('snowflake_to_timestamp(id, %L, %L)', f.epoch, f.layout)),
				ARRAY(SELECT (f.epoch_ms + tick * f.tick_ms) * 1000 FROM unnest(ticks) tick), f.tick_ms * 1000);
			without := ids_of(statement, 'off');
			with_ranges := ids_of(statement, 'on');
			INSERT INTO trials VALUES (statement, plan_of(statement) ~ '\(id [<>]= (?!ANY)', with_ranges, without);
		END LOOP;
	END LOOP;
END $$;

SELECT is_empty('SELECT * FROM trials WHERE with_ranges IS DISTINCT FROM without', '4,500 random conditions select the same rows');
SELECT cmp_ok(count(*), '>', 4000::bigint, 'nearly all were rewritten') FROM trials WHERE rewritten;
SELECT cmp_ok(count(DISTINCT cardinality(without)), '>', 5::bigint, 'and they select few rows as well as many') FROM trials;

SELECT * FROM finish();
ROLLBACK;

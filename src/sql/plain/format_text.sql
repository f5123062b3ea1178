-- Epochs and layouts as people type them.  Whatever is read here means the same to src/format/, which reads more
-- kinds of dates.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_preset_formats()
RETURNS TABLE (name text, format @extschema@.snowflake_internal_format)
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
	VALUES ('twitter', (1288834974657, 41, 10, 5, 12, false, 1)::@extschema@.snowflake_internal_format),
		   ('discord', (1420070400000, 41, 10, 5, 12, false, 1)::@extschema@.snowflake_internal_format),
		   ('idgen', (1420070400000, 41, 10, 0, 12, false, 1)::@extschema@.snowflake_internal_format),
		   ('pgedge', (1672531200000, 41, 10, 0, 12, false, 1)::@extschema@.snowflake_internal_format),
		   ('instagram', (1314220021721, 40, 13, 0, 10, false, 1)::@extschema@.snowflake_internal_format),
		   ('sonyflake', (1409529600000, 39, 16, 0, 8, true, 10)::@extschema@.snowflake_internal_format),
		   ('sonyflake2', (1735689600000, 39, 16, 0, 8, true, 10)::@extschema@.snowflake_internal_format),
		   ('mastodon', (0, 47, 0, 0, 16, false, 1)::@extschema@.snowflake_internal_format),
		   ('tsid', (1577836800000, 41, 10, 0, 12, false, 1)::@extschema@.snowflake_internal_format),
		   ('clickhouse', (0, 41, 10, 0, 12, false, 1)::@extschema@.snowflake_internal_format)
$$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_preset_formats() IS
	'internal: the formats of other generators, by name';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_presets() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT array_agg(name) FROM @extschema@.snowflake_internal_preset_formats()
$$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_presets() IS
	'internal: the names of the presets';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_usual_epochs() RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT jsonb_object_agg(name, (format).epoch_ms) FROM @extschema@.snowflake_internal_preset_formats()
	WHERE ((format).time_bits, (format).node_bits + (format).sequence_bits, (format).tick_ms) = (41, 22, 1)
$$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_usual_epochs() IS
	'internal: the epochs of the presets that have 41 bits of milliseconds above 22 others';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_usual_epoch(epoch text, layout text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN CASE WHEN pg_catalog.texteq(layout COLLATE pg_catalog."C", '')
				THEN pg_catalog.jsonb_object_field(@extschema@.snowflake_internal_usual_epochs(), epoch)::bigint END;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_usual_epoch(text, text) IS
	'internal: the epoch of such a preset, or NULL for any other text';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_read_epoch(clean text, OUT ms numeric, OUT fault text)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	year_10000 CONSTANT numeric := 253402300800000;
	digits CONSTANT text := substring(clean FROM
		'^[+]?([0-9]+(?:_[0-9]+|[,.'' ][0-9]{3})*)(?:l|ll|ul|ull|n|i64|u64|[.]0| ?ms)?$');
	part CONSTANT text[] := regexp_match(clean, '^([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})'
		'(?:[ t]([0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9](?:[.][0-9]{1,3}0*)?))?)?'
		' ?(?:z|utc|gmt)?(?:([-+])(0[0-9]|1[0-5]|[0-9](?!.))(?::?([0-5][0-9]))?)?$');
BEGIN
	IF digits IS NOT NULL THEN
		ms := regexp_replace(digits, '[^0-9]', '', 'g')::numeric;
		fault := CASE
			WHEN ms BETWEEN 1e8
				AND 1e11 - 1 THEN format('It looks like seconds; in milliseconds that would be %s000.', ms)
			WHEN ms BETWEEN 1 AND 1e8 THEN 'It looks like seconds, or like a date without its hyphens.'
			WHEN ms >= year_10000
				THEN 'As milliseconds it lies after the year 9999; it may be microseconds or nanoseconds.' END;
	ELSIF part IS NULL THEN
		fault := 'It is not a preset, a number of milliseconds, or a date that starts with its year and has no '
				 'names of months or zones. The SQL edition reads only those.';
	ELSIF part[1] < '1969' THEN
		fault := 'It lies before 1970.';
	ELSIF part[2]::integer NOT BETWEEN 1 AND 12 THEN
		fault := 'There is no such day in the calendar.';
	ELSIF extract(day FROM make_date(part[1]::integer, part[2]::integer, 1) + part[3]::integer - 1) <> part[3]::integer
		THEN
		fault := 'There is no such day in the calendar.';
	ELSIF part[4]::integer >= 24 THEN
		fault := 'Its time of day is not valid.';
	ELSE
		ms := (make_date(part[1]::integer, part[2]::integer, part[3]::integer) - date '1970-01-01') * 86400000::numeric
			  + coalesce(part[4]::integer * 3600 + part[5]::integer * 60 + coalesce(part[6]::numeric, 0), 0) * 1000
			  - coalesce((part[7] || '1')::integer * (part[8]::integer * 60 + coalesce(part[9]::integer, 0)),
						 0) * 60000;
		fault := CASE WHEN ms < 0 THEN 'It lies before 1970.' WHEN ms >= year_10000 THEN
			'It lies after the year 9999.' END;
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_read_epoch(text) IS
	'internal: an epoch in Unix milliseconds, or what is wrong with its text';

-- The fields are time, the node's high and low part, sequence and tick.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_read_layout(clean text, given text)
RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	bits CONSTANT text := '([0-9]+) ?(?:bits?)? ?';
	node CONSTANT text := format('%s(?:[+] ?%1$s)?', bits);
	is_set CONSTANT text := ' ?[=:] ?';
	tick CONSTANT text := 'tick' || is_set || '([0-9]+(?:[.][0-9]*)?) ?(ms|msecs?|milliseconds?|s|secs?|seconds?)';
	names CONSTANT text := (SELECT string_agg(m[1], ' ') FROM regexp_matches(clean, '(time|node|seq|tick)', 'g') m);
	node_last CONSTANT boolean := coalesce(names LIKE '%seq%node%', false);
	length text[];
	list text;
	has_sign boolean := false;
	field numeric[];
	node_bits numeric;
	fault text;
BEGIN
	IF names IS NULL THEN
		list := translate(clean, coalesce(substring(clean FROM '[-/,|:;]'), '+') || '/', '/?');
		list := CASE WHEN clean LIKE '|%' THEN regexp_replace(list, '^/ ?|/$', '', 'g') ELSE list END;

		-- A leading 1 before three or four more is the sign.  A 1 at the end may be one too, so it is not guessed at.
		has_sign := list ~ '^0*1 ?(?:bits?)? ?(/[^/]+){3}';
		list := CASE WHEN has_sign THEN ltrim(substr(list, strpos(list, '/') + 1)) ELSE list END;
		field := coalesce(regexp_match(list, format('^%s/ ?%s/ ?%1$s$', bits, node)),
						  regexp_match(list, format('^%s/ ?%1$s/ ?%1$s/ ?(?!0*1(?![0-9]))%1$s$', bits)))::numeric[]
				 || 1::numeric;
	ELSIF clean ~ format('^(?:(?:(?:time|seq|sequence)%s%s|node%1$s%3$s|%4$s)[ ,;]*)+$', is_set, bits, node, tick)
		AND names LIKE ALL ('{%time%,%node%,%seq%}') AND names !~ 'time.*time|node.*node|seq.*seq|tick.*tick'
	THEN
		length := coalesce(regexp_match(clean, tick), '{1,ms}');
		field := (regexp_match(clean, 'time' || is_set || bits) || regexp_match(clean, 'node' || is_set || node)
				  || regexp_match(clean, 'seq(?:uence)?' || is_set || bits))::numeric[]
				 || length[1]::numeric * CASE WHEN length[2] LIKE 'm%' THEN 1 ELSE 1000 END;
	END IF;

	-- Those who count all 64 bits count the sign as time.
	node_bits := field[2] + coalesce(field[3], 0);
	IF NOT has_sign AND field[1] + node_bits + field[4] = 64 THEN
		field[1] := field[1] - 1;
	END IF;

	fault := CASE
		WHEN field[5] IS NULL OR field[2] * field[3] = 0 THEN
			'It is not a preset, a list of bits from the highest down, '
			'such as 41/10/12 or 1/41/5/5/12, or a list that names time, node and sequence once each.'
		WHEN field[1] NOT BETWEEN 1 AND 62 THEN
			'Time takes 1 to 62 bits. A list has time, node and sequence, with or without a 1 for the sign.'
		WHEN node_bits > 31 THEN 'The node takes 0 to 31 bits.'
		WHEN field[4] NOT BETWEEN 1 AND 31 THEN 'The sequence takes 1 to 31 bits.'
		WHEN field[1] + node_bits + field[4] > 63 THEN format('Its fields take %s bits, and a positive bigint has 63 '
			'besides its sign.', field[1] + node_bits + field[4])
		WHEN field[5] NOT BETWEEN 1 AND 1000 OR field[5] <> trunc(field[5])
			THEN 'The tick takes whole milliseconds from 1ms to 1s.' END;

	PERFORM @extschema@.snowflake_internal_refuse_text('layout', given, fault);

	RETURN (0::bigint, field[1]::integer, node_bits::integer, coalesce(field[3], 0)::integer, field[4]::integer,
			node_last AND node_bits > 0, field[5]::integer);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_read_layout(text, text) IS
	'internal: a layout, or an error';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_refuse_text(what text, given text, fault text) RETURNS void
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RAISE 'invalid %', what || CASE WHEN octet_length(given) > 256 THEN '' ELSE ' "' || given || '"' END USING
		ERRCODE = 'invalid_parameter_value',
		DETAIL = fault,
		HINT = CASE what
			WHEN 'epoch' THEN format('Use a preset (%s), Unix milliseconds, or a date such as 2015-01-01 00:00+00.',
									 array_to_string(@extschema@.snowflake_internal_presets(), ', '))
			ELSE 'Use a preset, TIME/NODE/SEQUENCE in bits such as 41/10/12, or the named form such as time=39, '
				 'sequence=8, node=16, tick=10ms.' END;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_refuse_text(text, text, text) IS
	'internal: raise the error for an epoch or a layout, unless it has no fault';

-- Text pasted from a web page or a spreadsheet holds no-break spaces.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_clean_text(what text, given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF octet_length(given) > 256 THEN
		PERFORM @extschema@.snowflake_internal_refuse_text(what, given, 'It is longer than 256 bytes.');
	END IF;
	RETURN btrim(regexp_replace(lower(given COLLATE "C"), $re$[ \t\n\r\f\u00a0\u202f]+$re$, ' ', 'g'));
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_clean_text(text, text) IS
	'internal: typed text in lower case, with single spaces';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_read_texts(epoch text, layout text)
RETURNS @extschema@.snowflake_internal_format
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	clean text := @extschema@.snowflake_internal_clean_text('epoch', epoch);
	f @extschema@.snowflake_internal_format :=
		(SELECT p.format FROM @extschema@.snowflake_internal_preset_formats() p WHERE p.name = clean);
	ms numeric := f.epoch_ms;
	read record;
BEGIN
	IF ms IS NULL THEN
		SELECT * INTO read FROM @extschema@.snowflake_internal_read_epoch(clean);
		PERFORM @extschema@.snowflake_internal_refuse_text('epoch', epoch, read.fault);
		ms := read.ms;
		f := (0::bigint, 41, 10, 0, 12, false, 1);
	END IF;

	clean := @extschema@.snowflake_internal_clean_text('layout', layout);
	IF clean <> '' THEN
		f := (SELECT p.format FROM @extschema@.snowflake_internal_preset_formats() p WHERE p.name = clean);
	END IF;
	IF f.tick_ms IS NULL THEN
		f := @extschema@.snowflake_internal_read_layout(clean, layout);
	END IF;

	f.epoch_ms := ms::bigint;
	RETURN f;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_read_texts(text, text) IS
	'internal: the format that these texts name, or an error';

-- Creating a generated column folds a call with constants.  A dump knows nothing of what PL/pgSQL calls, so naming
-- those helpers here is what has them restored before such a table.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_parse(epoch text, layout text)
RETURNS @extschema@.snowflake_internal_format
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN ARRAY[
	'@extschema@.snowflake_internal_clean_text'::regproc, '@extschema@.snowflake_internal_preset_formats'::regproc,
	'@extschema@.snowflake_internal_read_epoch'::regproc, '@extschema@.snowflake_internal_read_layout'::regproc,
	'@extschema@.snowflake_internal_usual_epochs'::regproc, '@extschema@.snowflake_internal_refuse_text'::regproc,
	'@extschema@.snowflake_internal_tick_at'::regproc, '@extschema@.snowflake_internal_tick_start'::regproc,
	'@extschema@.snowflake_internal_microseconds'::regproc, '@extschema@.snowflake_internal_highest'::regproc,
	'@extschema@.snowflake_internal_first_id'::regproc, '@extschema@.snowflake_internal_check_part'::regproc
	] IS NOT NULL THEN @extschema@.snowflake_internal_read_texts(epoch, layout) END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_parse(text, text) IS
	'internal: the same, for the decoders';

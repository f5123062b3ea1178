-- Epoch text: every usual spelling, and a named cause for the rest.
\ir setup.psql
SELECT plan(129);

CREATE TABLE spellings AS
SELECT unnest(spellings) AS spelling, instant::timestamptz FROM (VALUES
	('2015-01-01 00:00Z', ARRAY[
		'discord', ' DisCord ', E'\tidgen\r\n', '1420070400000', '+1420070400000', '1_420_070_400_000',
		'1,420,070,400,000', '1.420.070.400.000', '1 420 070 400 000', $$1'420'070'400'000$$,
		U&'1\00A0420\00A0070\00A0400\00A0000', '1420070400000L', '1420070400000n', '1420070400000ULL',
		'1420070400000 ms', '1420070400000.0', '2015-01-01', '2015/1/1', '2015.01.01', '1 Jan 2015',
		'01-JAN-2015', '1jan2015', '2015-Jan-01', 'Jan 1, 2015', 'January 1st, 2015', '1st of January 2015',
		'1. January 2015', '01/01/2015', '2015-01-01T00:00:00.000Z', '2015-01-01t00:00:00.000000000z',
		'2015-01-01T00Z', '20150101T000000Z', '2015-01-01Z', '2015-01-01 0:00', '2015-1-1 0:0:0', '2015-01-01 00:00 Etc/UTC', '2015-01-01 01:00+01',
		'2015-01-01 00:00 UTC', '2015-01-01 05:30:00 +05:30', '2015-01-01T05:30:00+0530',
		'2014-12-31 19:00-05', '2015-01-01 08:00 UTC+8', '2014-12-31 16:00 GMT-8',
		'2015-01-01 00:00:00 +0000 UTC', 'Thu, 01 Jan 2015 00:00:00 GMT', 'Thu Jan  1 00:00:00 UTC 2015',
		'Wed Dec 31 19:00:00 -0500 2014', 'Thu Jan 01 2015 01:00:00 GMT+0100 (Central European Standard Time)',
		'1/1/2015 12:00:00 AM', U&'Jan 1, 2015 at 12:00\202FAM', 'Dec 31, 2014 7 p.m. -05']),
	('2010-11-04 01:42:54.657Z', ARRAY[
		'twitter', '1288834974657', '2010-11-04 01:42:54.657', '2010-11-04T01:42:54,657+00:00',
		'4 Nov 2010 1:42:54.657 am', '20101104T014254.657Z']),
	('2016-09-13 12:30:00.5Z', ARRAY['13/09/2016 12:30:00.5 pm', '9/13/2016 12:30:00.50', 'Tues, 13 Sept. 2016 12:30:00.500']),
	('2016-02-29Z', ARRAY['2016-02-29']),
	('1970-01-01Z', ARRAY['0', 'mastodon', 'ClickHouse', '1970-01-01', '1969-12-31 23:00-01']),
	('1973-03-03 09:46:40Z', ARRAY['100000000000']),
	('9999-12-31 23:59:59.999Z', ARRAY['253402300799999', '9999-12-31 23:59:59.999']),
	('2023-01-01Z', ARRAY['pgedge']),
	('2011-08-24 21:07:01.721Z', ARRAY['instagram']),
	('2025-01-01Z', ARRAY['sonyflake2']),
	('2020-01-01Z', ARRAY['tsid']),
	('2014-09-01Z', ARRAY['sonyflake'])
) AS cases (instant, spellings);

SELECT is(snowflake_to_timestamp(0, spelling), instant, format('epoch %s', to_json(spelling))) FROM spellings;

SET LOCAL timezone = 'Asia/Shanghai';
SET LOCAL datestyle = 'German, DMY';
SELECT is_empty('SELECT * FROM spellings WHERE snowflake_to_timestamp(0, spelling) <> instant',
				'no spelling depends on TimeZone or DateStyle');

SELECT matches(outcome(format('SELECT snowflake_to_timestamp(0, %L)', spelling)), '^22023.*' || cause,
			   format('epoch %s is refused: %s', to_json(left(spelling, 40)), cause))
FROM (VALUES
	('looks like seconds', ARRAY['1', '1401277473', '99999999999', '1,401,277,473', '20150101']),
	('day or the month', ARRAY['01/02/2015', '1.2.2015', '12-11-2015 10:00']),
	('when it is read', ARRAY['now', 'Today', 'tomorrow', 'yesterday 00:00']),
	('before 1970', ARRAY['-1', '-1420070400000', '1969-12-31', '1970-01-01 00:00+01']),
	('after the year 9999', ARRAY['253402300800000', '1420070400000000', repeat('9', 200), '10000-01-01', '9999-12-31 23:00-01']),
	('four digits', ARRAY['1/1/15', '1 Jan 15']),
	('no such day', ARRAY['2015-02-29', '2015-13-01', '2015-00-01', '31 Apr 2015', '13/13/2015']),
	('weekday', ARRAY['Mon, 01 Jan 2015']),
	('time of day', ARRAY['2015-01-01 24:00', '2015-01-01 00:60', '2015-01-01 13:00 pm', '2015-01-01 1:', '2015-01-01 10:30.5', '2015-01-01 1:00 2:00']),
	('finer than a millisecond', ARRAY['2015-01-01 00:00:00.0001']),
	('offset', ARRAY['2015-01-01 00:00+16', '2015-01-01 00:00+01+02', '2015-01-01 00:00+01 UTC', '2015-01-01 00:00 CET', '2015-01-01 Asia/Shanghai']),
	('not a preset', ARRAY['', ' ', 'twiter', 'infinity', '-infinity', 'Jan 2015', '2015-01', '2015-01-01 5', '1.42007E+12', '0x14AA2CAB000', '2015-01-01;']),
	('longer than 256 bytes', ARRAY[repeat(' ', 250) || 'twitter', repeat('1', 10000000)])
) AS cases (cause, spellings), unnest(spellings) AS spelling;

SELECT * FROM finish();
ROLLBACK;

/*-------------------------------------------------------------------------
 * epoch_text.c
 *	  Read an epoch from Unix milliseconds or a date.
 *
 * PostgreSQL's own date parser will not do: its result depends on DateStyle,
 * TimeZone and timezone_abbreviations, and an epoch has to mean the same to
 * everyone for ever.  Whatever could be read in two ways is refused.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "format/epoch_text.h"
#include "format/scan.h"
#include "format/utc.h"

/* Counts below this lie before March 1973, and are nearly always seconds. */
#define FIRST_PLAUSIBLE_MS INT64CONST(100000000000)

#define NOT_AN_EPOCH "It is not a preset, a number of milliseconds or a whole date."
#define BEFORE_1970 "It lies before 1970."
#define AFTER_9999 "It lies after the year 9999."

/* What the scanner has found in a date so far. */
typedef struct DateText
{
	int numbers[3]; /* year, month and day, in the order typed */
	int widths[3];
	int count;
	int month;	 /* from its name, else 0 */
	int weekday; /* 1 is Sunday; 0 if not named */
	bool has_time;
	int hour;
	int64 ms_in_hour;
	bool has_meridiem;
	bool has_offset;
	int offset_seconds;
	bool time_due;	 /* a "T" came last */
	bool offset_due; /* a time or "UTC" came last, so "-" is a sign */
} DateText;

static const char *const month_names[] = {
	"january", "february", "march", "april", "may", "june", "july",
	"august", "september", "october", "november", "december", NULL};
static const char *const weekday_names[] = {
	"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", NULL};
static const char *const utc_names[] = {"z", "ut", "utc", "gmt", "zulu", NULL};
static const char *const filler_words[] = {"st", "nd", "rd", "th", "of", "at", "etc", NULL};
static const char *const relative_words[] = {"now", "today", "tomorrow", "yesterday", NULL};
static const char *const count_suffixes[] = {
	"", "l", "ll", "ul", "ull", "n", "i64", "u64", ".0", "ms", " ms", NULL};

static bool
is_one_of(const char *word, const char *const *words)
{
	for (; *words != NULL; words++)
		if (strcmp(word, *words) == 0)
			return true;
	return false;
}

/* The place, from 1, of the name that this word abbreviates; else 0. */
static int
find_name(const char *word, const char *const *names)
{
	size_t length = strlen(word);

	for (int i = 0; length >= 3 && names[i] != NULL; i++)
		if (strncmp(word, names[i], length) == 0)
			return i + 1;
	return 0;
}

/*
 * Read text that is a count, as a program or a spreadsheet writes it.  Any
 * separator but "_" must set off three digits, which keeps dates out.
 */
static bool
scan_count(const char *at, int64 *count)
{
	const char *digits = "0123456789";

	if (!is_digit(*at))
		return false;

	for (*count = 0;; at++)
	{
		if (is_digit(*at))
			*count = Min(*count * 10 + (*at - '0'), YEAR_10000_MS);
		else if (*at == '\0' || strchr("_,.' ", *at) == NULL ||
				 (*at == '_' ? !is_digit(at[1]) : strspn(at + 1, digits) != 3))
			return is_one_of(at, count_suffixes);
	}
}

/* Read ":30", ":30:15" or the same without colons, as seconds; -1 if bad. */
static int
scan_minutes_and_seconds(const char **at)
{
	int seconds = 0;

	for (int unit = SECS_PER_MINUTE; unit > 0; unit /= SECS_PER_MINUTE)
	{
		bool colon = scan_text(at, ":");
		int value;

		if (!is_digit(**at))
			return colon ? -1 : seconds;
		value = *(*at)++ - '0';
		if (is_digit(**at))
			value = value * 10 + (*(*at)++ - '0');
		if (value >= SECS_PER_MINUTE)
			return -1;
		seconds += unit * value;
	}
	return is_digit(**at) ? -1 : seconds;
}

/* Read the one or two digits of an hour: "530" is 5 and 30. */
static int
scan_hour(const char **at)
{
	size_t run = strspn(*at, "0123456789");
	int hour = 0;

	for (size_t left = run % 2 == 1 ? 1 : Min(run, 2); left > 0; left--)
		hour = hour * 10 + (*(*at)++ - '0');
	return hour;
}

static const char *
scan_time(const char **at, DateText *date)
{
	const char *start = *at;
	int seconds;

	date->hour = scan_hour(at);
	seconds = scan_minutes_and_seconds(at);
	if (date->has_time || date->hour >= HOURS_PER_DAY || seconds < 0)
		return "Its time of day is not valid.";
	date->has_time = true;
	date->ms_in_hour = seconds * INT64CONST(1000);

	/* Only seconds take a fraction: "10.30" is not 10 and 0.3 seconds. */
	if ((**at == '.' || **at == ',') && is_digit((*at)[1]))
	{
		int64 unit = 100;

		if (*at - start < 6)
			return "Its time of day is not valid.";
		for ((*at)++; is_digit(**at); (*at)++, unit /= 10)
		{
			if (unit == 0 && **at != '0')
				return "It is finer than a millisecond.";
			date->ms_in_hour += unit * (**at - '0');
		}
	}
	return NULL;
}

/* East is positive, as in ISO 8601, also after "UTC" or "GMT". */
static const char *
scan_offset(const char **at, DateText *date)
{
	int sign = *(*at)++ == '-' ? -1 : 1;
	int hours;
	int seconds;

	if (!is_digit(**at))
		return NOT_AN_EPOCH;
	hours = scan_hour(at);
	seconds = scan_minutes_and_seconds(at);
	if (date->has_offset || hours > MAX_TZDISP_HOUR || seconds < 0)
		return "Its offset from UTC is not valid.";
	date->has_offset = true;
	date->offset_seconds = sign * (hours * SECS_PER_HOUR + seconds);

	/* JavaScript follows the offset with the name of the zone. */
	if (strncmp(*at, " (", 2) == 0 && strchr(*at, ')') != NULL)
		*at = strchr(*at, ')') + 1;
	return NULL;
}

static bool
date_is_whole(const DateText *date)
{
	return date->count + (date->month != 0) >= 3;
}

/* Move past "am" or "pm", and return the hours that it adds; else -1. */
static int
scan_meridiem(const char **at)
{
	if (scan_text(at, "am") || scan_text(at, "a.m."))
		return 0;
	return scan_text(at, "pm") || scan_text(at, "p.m.") ? 12 : -1;
}

static bool
starts_time(const char *at, const DateText *date)
{
	at += strspn(at, "0123456789");
	if (date->time_due || *at == ':')
		return true;
	scan_text(&at, " ");
	return scan_meridiem(&at) >= 0;
}

static const char *
scan_date_number(const char **at, DateText *date)
{
	int value;
	int width = scan_digits(at, &value);

	if (width == 8 && date->count == 0 && date->month == 0)
	{
		date->numbers[0] = value / 10000;
		date->numbers[1] = value / 100 % 100;
		date->numbers[2] = value % 100;
		date->widths[0] = 4;
		date->count = 3;
		return NULL;
	}
	if (date_is_whole(date))
		return NOT_AN_EPOCH;
	date->numbers[date->count] = value;
	date->widths[date->count++] = width;
	return NULL;
}

static const char *
apply_meridiem(DateText *date, int hours)
{
	if (!date->has_time || date->has_meridiem || date->hour < 1 || date->hour > 12)
		return "Its time of day is not valid.";
	date->has_meridiem = true;
	date->hour = date->hour % 12 + hours;
	date->offset_due = true;
	return NULL;
}

static const char *
scan_word(const char **at, DateText *date)
{
	char word[PARSE_MAX_LENGTH + 1] = {0};

	for (char *end = word; is_letter(**at);)
		*end++ = *(*at)++;

	date->offset_due = false;
	if (is_one_of(word, relative_words))
		return psprintf("\"%s\" depends on when it is read, and an epoch must never change.", word);

	if (strcmp(word, "t") == 0 && date_is_whole(date) && is_digit(**at))
		date->time_due = true;
	else if (is_one_of(word, utc_names))
	{
		if (date->offset_seconds != 0)
			return "Its offset from UTC is not valid.";
		date->offset_due = true;
	}
	else if (date->month == 0 && !date_is_whole(date) && find_name(word, month_names) != 0)
		date->month = find_name(word, month_names);
	else if (date->weekday == 0 && find_name(word, weekday_names) != 0)
		date->weekday = find_name(word, weekday_names);
	else if (!is_one_of(word, filler_words))
		return date->has_time || date_is_whole(date) ?
				   psprintf("\"%s\" is not understood; give a time zone as UTC or as a numeric offset.", word) :
				   NOT_AN_EPOCH;
	return NULL;
}

static const char *
scan_date_token(const char **at, DateText *date)
{
	int meridiem = scan_meridiem(at);

	if (meridiem >= 0)
		return apply_meridiem(date, meridiem);
	if (is_letter(**at))
		return scan_word(at, date);
	if (**at == '+' || (**at == '-' && (date->offset_due || date_is_whole(date))))
		return scan_offset(at, date);
	if (is_digit(**at))
	{
		date->offset_due = starts_time(*at, date);
		date->time_due = false;
		return date->offset_due ? scan_time(at, date) : scan_date_number(at, date);
	}
	return strchr(" ,./-", *(*at)++) != NULL ? NULL : NOT_AN_EPOCH;
}

/* Tell year, month and day apart, and give the Julian day. */
static const char *
resolve_day(const DateText *date, int *julian)
{
	bool year_first = date->widths[0] >= 4;
	const int *rest = &date->numbers[year_first ? 1 : 0];
	int year = date->numbers[year_first ? 0 : date->count - 1];
	int month = date->month != 0 ? date->month : rest[0];
	int day = date->month != 0 ? rest[0] : rest[1];

	if (!year_first && date->widths[date->count - 1] < 4)
		return "Its year does not have four digits.";
	if (!year_first && date->month == 0 && month > MONTHS_PER_YEAR)
	{
		day = rest[0];
		month = rest[1];
	}
	else if (!year_first && date->month == 0 && day <= MONTHS_PER_YEAR && day != month)
		return "It is ambiguous: either the day or the month could come first.";

	if (year > 9999)
		return AFTER_9999;
	if (month < 1 || month > MONTHS_PER_YEAR || day < 1 || day > day_tab[isleap(year)][month - 1])
		return "There is no such day in the calendar.";

	*julian = date2j(year, month, day);
	if (date->weekday != 0 && date->weekday != j2day(*julian) + 1)
		return "Its date does not fall on the weekday that it names.";
	return NULL;
}

static const char *
scan_date(const char *at, int64 *ms)
{
	DateText date = {0};
	const char *fault = NULL;
	int julian = 0;
	int64 hours;

	while (fault == NULL && *at != '\0')
		fault = scan_date_token(&at, &date);
	if (fault == NULL)
		fault = date_is_whole(&date) ? resolve_day(&date, &julian) : NOT_AN_EPOCH;

	hours = (int64) (julian - UNIX_EPOCH_JDATE) * HOURS_PER_DAY + date.hour;
	*ms = (hours * SECS_PER_HOUR - date.offset_seconds) * 1000 + date.ms_in_hour;
	return fault;
}

const char *
epoch_from_text(const char *input, TimestampTz *epoch)
{
	int64 ms;

	if (input[0] == '-')
		return is_digit(input[1]) ? BEFORE_1970 : NOT_AN_EPOCH;

	if (scan_count(input + (input[0] == '+'), &ms))
	{
		if (ms >= FIRST_PLAUSIBLE_MS / 1000 && ms < FIRST_PLAUSIBLE_MS)
			return psprintf("It looks like seconds; in milliseconds that would be %lld000.",
							(long long) ms);
		if (ms > 0 && ms < FIRST_PLAUSIBLE_MS)
			return "It looks like seconds, or like a date without its hyphens.";
		if (ms >= YEAR_10000_MS)
			return "As milliseconds it lies after the year 9999; it may be microseconds or nanoseconds.";
	}
	else
	{
		const char *fault = scan_date(input, &ms);

		if (fault != NULL)
			return fault;
	}

	if (ms < 0)
		return BEFORE_1970;
	if (ms >= YEAR_10000_MS)
		return AFTER_9999;
	*epoch = time_from_unix_ms(ms);
	return NULL;
}

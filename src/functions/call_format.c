/*-------------------------------------------------------------------------
 * call_format.c
 *	  The format that a call asks for: its own arguments, or the database's.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/detoast.h"
#include "nodes/primnodes.h"
#include "utils/builtins.h"

#include "compat.h"
#include "format/format_text.h"
#include "functions/call_format.h"
#include "generator/format_in_force.h"

/* The call site that last read the record, and the memory that it lives in. */
static const FormatCache *last_reader = NULL;
static MemoryContext last_reader_context = NULL;

/* Of an overlong text, fetch only enough for the parser to refuse it. */
static text *
bounded_text(Datum datum)
{
	if (toast_raw_datum_size(datum) > VARHDRSZ + PARSE_MAX_LENGTH)
		return DatumGetTextPSlice(datum, 0, PARSE_MAX_LENGTH + 1);
	return DatumGetTextPP(datum);
}

static bool
same_text(const text *known, const text *given)
{
	return known != NULL && VARSIZE_ANY_EXHDR(known) == VARSIZE_ANY_EXHDR(given) &&
		   memcmp(VARDATA_ANY(known), VARDATA_ANY(given), VARSIZE_ANY_EXHDR(given)) == 0;
}

static void
remember_text(text **known, const text *given, MemoryContext context)
{
	if (*known == NULL)
		*known = MemoryContextAlloc(context, VARHDRSZ + PARSE_MAX_LENGTH);
	memcpy(*known, given, VARSIZE_ANY(given));
}

/* Unlike get_fn_expr_arg_stable(), which would trust a PL/pgSQL variable. */
static bool
is_constant(const FmgrInfo *flinfo, int position)
{
	return flinfo->fn_expr != NULL && IsA(flinfo->fn_expr, FuncExpr) &&
		   IsA(list_nth(((FuncExpr *) flinfo->fn_expr)->args, position), Const);
}

static void
load_named_format(FormatCache *cache, FunctionCallInfo fcinfo, int position)
{
	text *epoch = bounded_text(PG_GETARG_DATUM(position));
	text *layout = bounded_text(PG_GETARG_DATUM(position + 1));
	bool layout_given;

	if (same_text(cache->epoch_text, epoch) && same_text(cache->layout_text, layout))
		return;

	cache->format = parse_format(text_to_cstring(epoch), text_to_cstring(layout),
								 "", &layout_given);
	cache->constant = is_constant(fcinfo->flinfo, position) &&
					  is_constant(fcinfo->flinfo, position + 1);
	remember_text(&cache->epoch_text, epoch, fcinfo->flinfo->fn_mcxt);
	remember_text(&cache->layout_text, layout, fcinfo->flinfo->fn_mcxt);
}

static void
forget_reader(void *cache)
{
	if (last_reader == cache)
		last_reader = NULL;
}

/* The call sites of one query share their memory, and one reading of the record. */
static void
load_database_format(FormatCache *cache, MemoryContext context)
{
	if (last_reader != NULL && last_reader_context == context && format_cache_is_current(last_reader))
		cache->format = last_reader->format;
	else
	{
		Record record = record_recall();

		cache->format = format_in_force(&record);
		if (cache->on_reset.func == NULL)
		{
			cache->on_reset = (MemoryContextCallback){.func = forget_reader, .arg = cache};
			MemoryContextRegisterResetCallback(context, &cache->on_reset);
		}
		last_reader = cache;
		last_reader_context = context;
	}
	cache->settings_changes = settings_changes;
	cache->statement_start = GetCurrentStatementStartTimestamp();
}

const Format *
call_format_load(FunctionCallInfo fcinfo, int position)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	FormatCache *cache;

	if (flinfo->fn_extra == NULL)
		flinfo->fn_extra = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(FormatCache));
	cache = flinfo->fn_extra;

	if (PG_NARGS() > position)
		load_named_format(cache, fcinfo, position);
	else
		load_database_format(cache, flinfo->fn_mcxt);
	return &cache->format;
}

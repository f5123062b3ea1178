/*-------------------------------------------------------------------------
 * json.c
 *	  Put the integers that JavaScript would round into JSON strings.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/numeric.h"

#include "compat.h"
#include "exports.h"

#define MAX_SAFE_INTEGER ((INT64CONST(1) << 53) - 1)
#define MAX_KEYS 1000000

PG_FUNCTION_INFO_V1(snowflake_json_safe);

/* The caller's keys, sorted. */
typedef struct Keys
{
	JsonbValue *names;
	size_t count;
} Keys;

static int
compare_strings(const void *left, const void *right)
{
	const JsonbValue *a = left;
	const JsonbValue *b = right;

	if (a->val.string.len != b->val.string.len)
		return a->val.string.len - b->val.string.len;
	return memcmp(a->val.string.val, b->val.string.val, a->val.string.len);
}

static JsonbValue
string_value(char *string)
{
	return (JsonbValue){.type = jbvString,
						.val.string = {.len = (int) strlen(string), .val = string}};
}

static Keys
read_keys(ArrayType *array)
{
	Datum *elements;
	bool *nulls;
	int count;
	Keys keys = {0};

	/* NULLs take one bit each in an array, and far more once it is unpacked. */
	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > MAX_KEYS)
		ereport(ERROR,
				(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				 errmsg("too many keys for snowflake_json_safe"),
				 errdetail("The array has more than %d elements.", MAX_KEYS),
				 errhint("Pass only the names of the keys that hold IDs.")));

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &elements, &nulls, &count);
	keys.names = palloc(count * sizeof(JsonbValue));
	for (int i = 0; i < count; i++)
		if (!nulls[i])
			keys.names[keys.count++] = string_value(TextDatumGetCString(elements[i]));
	qsort(keys.names, keys.count, sizeof(JsonbValue), compare_strings);
	return keys;
}

static bool
has_key(const Keys *keys, const JsonbValue *key)
{
	return bsearch(key, keys->names, keys->count, sizeof(JsonbValue), compare_strings) != NULL;
}

/* 5.0 is an integer too, as it is to JavaScript.  Returns the digits written. */
static size_t
quote_integer(JsonbValue *value, bool however_small, Datum safe_limit)
{
	Datum number = NumericGetDatum(value->val.numeric);
	Datum size = DirectFunctionCall1(numeric_abs, number);

	if (!however_small && DatumGetBool(DirectFunctionCall2(numeric_le, size, safe_limit)))
		return 0;
	if (DatumGetInt32(DirectFunctionCall1(numeric_min_scale, number)) != 0)
		return 0;

	/* Trimmed first, since 0e-16383 would be written out before it is cut to 0. */
	number = DirectFunctionCall1(numeric_trim_scale, number);
	*value = string_value(DatumGetCString(DirectFunctionCall1(numeric_out, number)));
	return value->val.string.len;
}

/* 1e131071 takes a few bytes as a number, and 131,072 as a string. */
static void
check_size(size_t digits)
{
	if (digits > JENTRY_OFFLENMASK)
		ereport(ERROR,
				(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				 errmsg("result of snowflake_json_safe is too large for jsonb"),
				 errdetail("Its integers take more than %d bytes as strings.", JENTRY_OFFLENMASK),
				 errhint("Remove the numbers with huge exponents, or convert the document in parts.")));
}

/*
 * The walk does not recurse.  Building the result does, and checks its depth,
 * so a document that is too deep is an error.
 */
Datum
snowflake_json_safe(PG_FUNCTION_ARGS)
{
	JsonbIterator *iterator = JsonbIteratorInit(&PG_GETARG_JSONB_P(0)->root);
	Keys keys = read_keys(PG_GETARG_ARRAYTYPE_P(1));
	Datum safe_limit = NumericGetDatum(int64_to_numeric(MAX_SAFE_INTEGER));
	JsonBuilder builder = {0};
	JsonbValue *result = NULL;
	JsonbIteratorToken token;
	JsonbValue value;
	size_t digits = 0;
	int depth = 0;
	int key_depth = 0; /* of the object whose key we are under; else 0 */

	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		/* A bare scalar travels as an array, whose start has to say so. */
		bool has_value = token < WJB_BEGIN_ARRAY ||
						 (token == WJB_BEGIN_ARRAY && value.val.array.rawScalar);

		CHECK_FOR_INTERRUPTS();
		if (token == WJB_BEGIN_ARRAY || token == WJB_BEGIN_OBJECT)
			depth++;
		else if (token == WJB_END_ARRAY || token == WJB_END_OBJECT)
		{
			if (key_depth == depth)
				key_depth = 0;
			depth--;
		}
		else if (token != WJB_KEY && value.type == jbvNumeric)
		{
			digits += quote_integer(&value, key_depth != 0, safe_limit);
			check_size(digits);
		}
		else if (token == WJB_KEY && (key_depth == 0 || key_depth == depth))
			key_depth = has_key(&keys, &value) ? depth : 0;

		result = push_json(&builder, token, has_value ? &value : NULL);
	}
	PG_RETURN_JSONB_P(JsonbValueToJsonb(result));
}

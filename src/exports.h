/*-------------------------------------------------------------------------
 * exports.h
 *	  The functions that the SQL scripts name.
 *
 * The build hides every other symbol.  PG_FUNCTION_INFO_V1 exports its function
 * only from PostgreSQL 16 on, so a file that has one includes this.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_EXPORTS_H
#define SNOWFLAKE_EXPORTS_H

#include "fmgr.h"

extern PGDLLEXPORT Datum snowflake_advance(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_compose(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_decode(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_from_code(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_from_timestamp(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_id_at(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_json_safe(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_lastval(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_nextval(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_reset(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_setup(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_to_code(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_to_timestamp(PG_FUNCTION_ARGS);

extern PGDLLEXPORT Datum snowflake_internal_child_support(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_date_bound(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_decode_support(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_for_child(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_instant(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_local(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_max_id(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_midnight(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_min_id(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_nextval_support(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_presets(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_shift(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_status(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_timestamp_bound(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum snowflake_internal_untruncate(PG_FUNCTION_ARGS);

#endif

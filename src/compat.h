/*-------------------------------------------------------------------------
 * compat.h
 *	  The branches on PostgreSQL's version, apart from those in planner/planner_compat.h.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_COMPAT_H
#define SNOWFLAKE_COMPAT_H

#if PG_VERSION_NUM < 140000 || PG_VERSION_NUM >= 200000
#error "snowflake supports PostgreSQL 14 to 19; point PG_CONFIG at one of those"
#endif

#include "catalog/pg_proc.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/datetime.h"
#include "utils/guc.h"
#include "utils/guc_tables.h"
#include "utils/jsonb.h"

/* Missing before 14.13, 15.8 and 16.4. */
#ifndef GUC_ALLOW_IN_PARALLEL
#define GUC_ALLOW_IN_PARALLEL 0
#endif

#if PG_VERSION_NUM >= 150000
#define setter_was_granted(variable) \
	(pg_parameter_aclcheck((variable)->name, (variable)->srole, ACL_SET) == ACLCHECK_OK)
#else
#define setter_was_granted(variable) false
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"

#define relation_file(rel) ((rel)->rd_locator)
#define function_aclcheck(...) object_aclcheck(ProcedureRelationId, __VA_ARGS__)
#define find_setting(name) find_option(name, false, true, ERROR)

static inline int
abbreviation_kind(const char *lower_case, int *offset, pg_tz **zone)
{
	DateTimeErrorExtra extra;
	int kind;

	return DecodeTimezoneAbbrev(0, lower_case, &kind, offset, zone, &extra) == 0 ? kind : UNKNOWN_FIELD;
}
#else
extern PGDLLEXPORT void _PG_init(void);

#define relation_file(rel) ((rel)->rd_node)
#define function_aclcheck(...) pg_proc_aclcheck(__VA_ARGS__)
#define abbreviation_kind(...) DecodeTimezoneAbbrev(0, __VA_ARGS__)

static inline struct config_generic *
find_setting(const char *name)
{
	struct config_generic **variables = get_guc_variables();

	for (int i = 0; i < GetNumConfigOptions(); i++)
		if (pg_strcasecmp(variables[i]->name, name) == 0)
			return variables[i];
	return NULL;
}
#endif

#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"

#define HAVE_DSM_REGISTRY 1
#endif

#if PG_VERSION_NUM >= 180000
#define try_lock_tuple(rel, tid, mode) ConditionalLockTuple(rel, tid, mode, false)
#else
#define try_lock_tuple(rel, tid, mode) ConditionalLockTuple(rel, tid, mode)
#endif

/* The casts give an infinity for a value that is out of range, and push_json() the document once it is whole. */
#if PG_VERSION_NUM >= 190000
#include "commands/sequence_xlog.h"
#include "nodes/miscnodes.h"

#define saturating(cast, value) cast##_safe(value, (Node *) &(ErrorSaveContext){.type = T_ErrorSaveContext})
#define push_json(builder, token, value) (pushJsonbValue(builder, token, value), (builder)->result)
typedef JsonbInState JsonBuilder;
#else
#define saturating(cast, value) cast##_opt_overflow(value, &(int){0})
#define push_json(builder, token, value) pushJsonbValue(builder, token, value)
typedef JsonbParseState *JsonBuilder;
#endif

#if PG_VERSION_NUM >= 190000
static inline void
call_initializer(void *memory, void *initializer)
{
	(*(void (**)(void *)) initializer)(memory);
}

static inline void *
named_segment(const char *name, size_t size, void (*initializer)(void *))
{
	return GetNamedDSMSegment(name, size, call_initializer, &(bool){false}, &initializer);
}
#else
#define named_segment(name, size, initializer) GetNamedDSMSegment(name, size, initializer, &(bool){false})
#endif

#endif

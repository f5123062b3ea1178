/*-------------------------------------------------------------------------
 * guarded.c
 *	  Text settings whose bad or forbidden values never just vanish.
 *
 * Until the library loads, PostgreSQL keeps any value from anyone as a
 * placeholder.  At load it drops a bad or forbidden one and may fall back to
 * the built-in default, even past the configuration file.  A database's first
 * ID would then record the wrong format for good.
 *
 * So every placeholder is adopted, and fails when it is used.  PostgreSQL keeps
 * track of who set a value, so a forbidden one goes away as any value would: by
 * a rollback, RESET ALL or DISCARD ALL.  Parallel workers see it too.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"

#include "compat.h"
#include "settings/guarded.h"
#include "settings/settings.h"

static bool adopting = false;

/* The result of a check hook, given NULL or what is wrong with the text. */
bool
guarded_accept(const GuardedSetting *setting, const char *fault, const char *hint)
{
	/* A worker copies its leader, and must not fail an unrelated query. */
	if (fault == NULL || IsParallelWorker())
		return true;

	if (adopting)
	{
		ereport(WARNING,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("invalid value for parameter \"%s\"", setting->name),
				 errdetail("%s", fault),
				 errhint("%s", hint)));
		return true;
	}

	GUC_check_errdetail("%s", fault);
	GUC_check_errhint("%s", hint);
	return false;
}

static void
assign_text(const char *input, void *extra)
{
	settings_changes++;
}

void
guarded_define(GuardedSetting *setting)
{
	const struct config_generic *placeholder = find_setting(setting->name);
	GucSource source = placeholder != NULL ? placeholder->source : PGC_S_DEFAULT;
	struct config_generic *variable;

	adopting = true;
	DefineCustomStringVariable(setting->name, setting->description, NULL, &setting->text,
							   setting->boot_text, PGC_USERSET, SETTING_FLAGS,
							   setting->check, assign_text, NULL);
	adopting = false;

	variable = find_setting(setting->name);
	setting->variable = variable;

	/* Only an early minor release that loads us in parallel mode loses one. */
	setting->lost = variable->source < source;

	/* A worker has yet to take its leader's values, whoever set them. */
	if (IsParallelWorker())
		return;

	/* RESET passes over a setting of the file's, so it could not undo this one. */
	variable->context = source > PGC_S_ARGV || variable->stack != NULL ? PGC_SUSET : setting->context;
}

bool
guarded_is_allowed(const GuardedSetting *setting)
{
	const struct config_generic *variable = setting->variable;

	if (setting->context == PGC_SIGHUP)
		return variable->source <= PGC_S_ARGV && !setting->lost;
	if (variable->scontext == PGC_USERSET || variable->scontext == PGC_BACKEND)
		return setter_was_granted(variable);
	return !setting->lost || variable->source == PGC_S_SESSION;
}

void
guarded_check_allowed(const GuardedSetting *setting)
{
	if (!guarded_is_allowed(setting))
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied to set parameter \"%s\"", setting->name),
				 errdetail("It was set before the library was loaded, when PostgreSQL could not check the right to."),
				 errhint("Run RESET ALL, or reconnect without setting it. %s", setting->forbidden_hint)));
}

EXTENSION = snowflake
MODULE_big = snowflake
PGFILEDESC = "snowflake - 64-bit, time-ordered primary keys"

# PGXS sets srcdir only after it has read OBJS.
here := $(dir $(firstword $(MAKEFILE_LIST)))
OBJS = $(patsubst $(here)%.c,%.o,$(sort $(wildcard $(here)src/*.c $(here)src/*/*.c)))

EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'$$/\1/p" $(here)snowflake.control)

# The script of 1.0 never changes.  Today's are built from src/sql/, with an update straight from each older version.
DATA = snowflake--1.0.sql snowflake--1.1.control
DATA_built = $(patsubst %,snowflake--%$(EXTVERSION).sql,1.0-- 1.1-- 1.2--) snowflake--$(EXTVERSION).sql
SCRIPTS_built = snowflake_check_fleet

REGRESS = $(basename $(notdir $(sort $(wildcard $(here)sql/*.sql))))
REGRESS_OPTS = --load-extension=snowflake

# JIT could not inline code that calls hidden functions, so bitcode would only
# make the build need clang.
override with_llvm = no

PG_CPPFLAGS = -I$(srcdir)/src -idirafter $(srcdir)/src/glibc
SHLIB_LINK = -lcrypto

# Only what src/exports.h declares is seen from outside.  PostgreSQL does the same by itself from 16 on.
PG_CFLAGS = -fvisibility=hidden '-DPGDLLEXPORT=__attribute__((visibility("default")))'

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
include $(srcdir)/compiler.mk

$(OBJS): $(wildcard $(here)src/*.h $(here)src/*/*.h)

# A build outside the source tree needs the folders.
$(shell mkdir -p $(dir $(OBJS)))

# Support functions and types have to exist before the functions that name them.
SQL = $(srcdir)/src/sql
PLACED = $(patsubst %,$(SQL)/native/%.sql,begin planner once installer_rights own_record end)
DEFINITIONS = $(SQL)/native/planner.sql $(filter-out $(PLACED),$(sort $(wildcard $(SQL)/native/*.sql))) \
	$(SQL)/common/id_at.sql \
	$(SQL)/tools/begin.sql $(SQL)/tools/types.sql $(sort $(wildcard $(SQL)/tools/*/*.sql $(SQL)/tools/*/*/*.sql)) \
	$(SQL)/tools/reading.sql $(SQL)/tools/end.sql
ENDING = $(SQL)/native/own_record.sql $(SQL)/native/end.sql
UPDATE_ENDING = $(SQL)/updates/grants.sql $(SQL)/updates/end.sql
JOIN_SQL = awk 'FNR == 1 && NR > 1 { print "" } { print }' $(filter %.sql,$^) >$@

snowflake--$(EXTVERSION).sql: $(SQL)/native/begin.sql $(DEFINITIONS) \
	$(SQL)/native/once.sql $(SQL)/native/installer_rights.sql $(ENDING)
	$(JOIN_SQL)

snowflake--1.0--$(EXTVERSION).sql: $(SQL)/native/begin.sql $(SQL)/updates/begin.sql $(DEFINITIONS) \
	$(SQL)/updates/1.0.sql $(SQL)/native/installer_rights.sql $(ENDING) $(UPDATE_ENDING)
	$(JOIN_SQL)

snowflake--%--$(EXTVERSION).sql: $(SQL)/native/begin.sql $(SQL)/updates/begin.sql $(DEFINITIONS) \
	$(ENDING) $(UPDATE_ENDING)
	$(JOIN_SQL)

# A folder changes when a file leaves it.
$(DATA_built): Makefile $(sort $(dir $(DEFINITIONS)))

$(SCRIPTS_built): scripts/check-fleet
	cp $< $@

DIST = $(EXTENSION)-$(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' $(srcdir)/META.json)

# The archive for PGXN, of what is committed, the SQL edition's installers for those who have no shell, and the npm package.
.PHONY: dist postgres-$(DIST).tgz
dist: postgres-$(DIST).tgz
	git -C $(srcdir) archive --format=zip --prefix=$(DIST)/ --output='$(CURDIR)/$(DIST).zip' HEAD
	$(srcdir)/scripts/sql-edition >$(DIST)-sql-edition.sql
	$(srcdir)/scripts/sql-edition --core >$(DIST)-sql-edition-core.sql

postgres-$(DIST).tgz:
	$(srcdir)/clients/js/pack

EXTENSION = snowflake
MODULE_big = snowflake
PGFILEDESC = "snowflake - 64-bit, time-ordered primary keys"
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
DATA = snowflake--1.0.sql snowflake--1.0--1.1.sql
# The update to the next release, once its SQL differs from the last one's.
DATA_built =
SCRIPTS_built = snowflake_check_fleet

# Support functions and types have to exist before the functions that name them.
FIRST_SQL = src/sql/native/planner.sql src/sql/shared/types.sql
sql_in = $(patsubst $(srcdir)/%,%,$(sort $(wildcard $(srcdir)/src/sql/$(1)/*.sql)))
UPDATE_SQL = src/sql/update_begin.sql $(FIRST_SQL) \
	$(filter-out $(FIRST_SQL),$(call sql_in,native) $(call sql_in,shared)) src/sql/update_end.sql

REGRESS = $(basename $(notdir $(sort $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=snowflake

# JIT could not inline code that calls hidden functions, so bitcode would only
# make the build need clang.
override with_llvm = no

PG_CPPFLAGS = -I$(srcdir)/src -idirafter $(srcdir)/src/glibc
SHLIB_LINK = -lcrypto

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
include $(srcdir)/compiler.mk

$(OBJS): $(wildcard src/*.h src/*/*.h)

JOIN_SQL = awk 'FNR == 1 && NR > 1 { print "" } { print }' $(filter %.sql,$^)

$(DATA_built): $(UPDATE_SQL) Makefile
	$(JOIN_SQL) >$@

.PHONY: print-update
print-update: $(UPDATE_SQL)
	@$(JOIN_SQL)

$(SCRIPTS_built): scripts/check-fleet
	cp $< $@

DIST = $(EXTENSION)-$(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' $(srcdir)/META.json)

# The archive for PGXN, of what is committed.
.PHONY: dist
dist:
	git -C $(srcdir) archive --format=zip --prefix=$(DIST)/ --output='$(CURDIR)/$(DIST).zip' HEAD

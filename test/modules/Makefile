MODULES = eager labels
override with_llvm = no
PG_CPPFLAGS = -idirafter ../../src/glibc

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
include ../../compiler.mk

# A server that was built elsewhere, as conda-forge's is, names a compiler and
# a warning that this machine may lack.
ifeq ($(shell command -v $(firstword $(CC)) 2>/dev/null),)
CC = cc
endif
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))

# Nor does conda-forge's PGXS set this, which a build outside the source tree needs.
VPATH ?= $(srcdir)

# Builds and installs the extensions hnswf and hnswf_vector, which share one
# library.  Honours PG_CONFIG, CC, COPT, DESTDIR and VPATH.

VERSION_HNSWF = 1.0
PG_CONFIG ?= pg_config

top := $(abspath $(or $(VPATH),$(dir $(firstword $(MAKEFILE_LIST)))))
sources := $(sort $(wildcard $(top)/src/*.c $(top)/src/*/*.c))

MODULE_big = hnswf
OBJS = $(sources:$(top)/%.c=%.o)
EXTENSION = hnswf
DATA = src/sql/vector/hnswf_vector.control
DATA_built = hnswf--$(VERSION_HNSWF).sql hnswf_vector--$(VERSION_HNSWF).sql
PG_CPPFLAGS += -I$(top)/src
PG_CFLAGS += -MMD -MP
SHLIB_LINK = -lm
EXTRA_CLEAN = $(OBJS:.o=.d) build

# JIT could inline nothing of an access method, so do without clang's bitcode.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Search the source tree for sources only: objects that a build left there may
# belong to another version of PostgreSQL.
override srcdir := $(top)
override VPATH :=
vpath %.c $(top)
vpath %.control $(top)

$(OBJS): | $(sort $(dir $(OBJS)))
$(sort $(dir $(OBJS))):
	@mkdir -p $@
-include $(OBJS:.o=.d)

# An install script is its parts in the order of their names.
hnswf--$(VERSION_HNSWF).sql: $(sort $(wildcard $(top)/src/sql/*.sql))
hnswf_vector--$(VERSION_HNSWF).sql: $(sort $(wildcard $(top)/src/sql/vector/*.sql))
$(DATA_built): %--$(VERSION_HNSWF).sql:
	printf '\\echo Use "CREATE EXTENSION %s" to load this file. \\quit\n' $* >$@
	awk 'FNR == 1 { print "" } { print }' $^ </dev/null >>$@

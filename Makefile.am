AM_CPPFLAGS = -include config.h -I$(srcdir)/src -DSOURCE_ROOT='"$(srcdir)"' $(DEPS_CFLAGS) $(SYSTEMD_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
ARFLAGS = cr
LIBS += $(DEPS_LIBS) $(SYSTEMD_LIBS) -lm

bin_PROGRAMS = assay
assay_SOURCES = src/cli/main.c
assay_LDADD = libassay.a

noinst_LIBRARIES = libassay.a
libassay_a_SOURCES =
EXTRA_DIST =
UNIT_TESTS =

# Unit tests are linked like this unless they say otherwise.
LDADD = libassay.a $(CMOCKA_LIBS)

# Each folder lists its own files and unit tests. A folder includes headers only from those below it.
include src/cli/files.am
include src/http/files.am
include src/service/files.am
include src/report/files.am
include src/advice/files.am
include src/rows/files.am
include src/store/files.am
include src/remote/files.am
include src/engine/files.am
include src/readers/files.am
include src/checks/files.am
include src/values/files.am
include src/pg/files.am
include src/base/files.am
include project.am

if HAVE_CMOCKA
check_PROGRAMS = $(UNIT_TESTS)
TESTS = $(UNIT_TESTS)
endif

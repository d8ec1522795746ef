CORE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/core $(GLIB_CFLAGS) $(JANSSON_CFLAGS) $(CORE_CFLAGS) \
	-DHT_BIN_DIR='"$(bindir)"' -DHT_PLUGIN_DIR='"$(plugindir)"' -DHT_DATA_DIR='"$(pkgdatadir)"'

# All of the library, as an archive, so that unit tests can reach its hidden symbols.
noinst_LTLIBRARIES += core/libcore.la
core_libcore_la_CPPFLAGS = $(CORE_CPPFLAGS)
core_libcore_la_LIBADD = $(CORE_LIBS) $(JANSSON_LIBS) $(GLIB_LIBS) -lm
core_libcore_la_SOURCES =

lib_LTLIBRARIES = libhalotile.la
libhalotile_la_SOURCES =
libhalotile_la_LIBADD = core/libcore.la
# It is never unloaded, since core/device/pocl/division.c leaves a signal handler.
libhalotile_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete

pkginclude_HEADERS = core/include/halotile/halotile.h core/include/halotile/plugin.h

include core/api/local.mk
include core/apps/local.mk
include core/base/local.mk
include core/batch/local.mk
include core/codec/local.mk
include core/codegen/local.mk
include core/device/local.mk
include core/exec/local.mk
include core/formats/local.mk
include core/graph/local.mk
include core/host/local.mk
include core/table/local.mk
include core/io/local.mk
include core/job/local.mk
include core/modules/local.mk
include core/pipeline/local.mk
include core/plan/local.mk
include core/registry/local.mk
include core/statistics/local.mk
include core/text/local.mk

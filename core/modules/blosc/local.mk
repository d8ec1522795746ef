if HAVE_BLOSC
module_LTLIBRARIES += core/modules/blosc.la
core_modules_blosc_la_SOURCES = core/modules/blosc/blosc.c core/modules/blosc/table.h
core_modules_blosc_la_CPPFLAGS = $(MODULE_CPPFLAGS) $(BLOSC_CFLAGS)
core_modules_blosc_la_LDFLAGS = $(MODULE_LDFLAGS)
core_modules_blosc_la_LIBADD = $(BLOSC_LIBS)
endif

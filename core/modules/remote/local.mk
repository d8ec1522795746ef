if HAVE_GDAL
module_LTLIBRARIES += core/modules/remote.la
core_modules_remote_la_SOURCES = \
	core/modules/remote/bucket.c \
	core/modules/remote/module.c \
	core/modules/remote/settings.h \
	core/modules/remote/table.h \
	core/modules/remote/transport.h \
	core/modules/remote/web.c
core_modules_remote_la_CPPFLAGS = $(MODULE_CPPFLAGS) $(GDAL_CFLAGS)
core_modules_remote_la_LDFLAGS = $(MODULE_LDFLAGS)
core_modules_remote_la_LIBADD = $(GDAL_LIBS) $(GLIB_LIBS)
endif

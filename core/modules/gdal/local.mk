if HAVE_GDAL
module_LTLIBRARIES += core/modules/gdal.la
core_modules_gdal_la_CPPFLAGS = $(MODULE_CPPFLAGS) $(GDAL_CFLAGS)
core_modules_gdal_la_LDFLAGS = $(MODULE_LDFLAGS)
core_modules_gdal_la_LIBADD = $(GDAL_LIBS) $(GLIB_LIBS) -lm
core_modules_gdal_la_SOURCES = \
	core/modules/gdal/blocking.c \
	core/modules/gdal/call.c \
	core/modules/gdal/features.c \
	core/modules/gdal/find.c \
	core/modules/gdal/handles.c \
	core/modules/gdal/internal.h \
	core/modules/gdal/lengths.c \
	core/modules/gdal/model.c \
	core/modules/gdal/raster.c \
	core/modules/gdal/systems.c \
	core/modules/gdal/warp.c
endif
EXTRA_DIST += core/modules/gdal/table.h

if HAVE_OPENJPEG
module_LTLIBRARIES += core/modules/jpeg2000.la
endif
core_modules_jpeg2000_la_SOURCES = \
	core/modules/jpeg2000/codestream.c \
	core/modules/jpeg2000/codestream.h \
	core/modules/jpeg2000/decode.c \
	core/modules/jpeg2000/samples.c \
	core/modules/jpeg2000/samples.h \
	core/modules/jpeg2000/table.h
core_modules_jpeg2000_la_CPPFLAGS = $(MODULE_CPPFLAGS) $(OPENJPEG_CFLAGS)
core_modules_jpeg2000_la_LDFLAGS = $(MODULE_LDFLAGS)
core_modules_jpeg2000_la_LIBADD = $(OPENJPEG_LIBS) $(GLIB_LIBS)

plugin_LTLIBRARIES += plugins/objects.la
plugins_objects_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_objects_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize
plugins_objects_la_LIBADD = plugins/libcommon.la
plugins_objects_la_SOURCES = \
	plugins/objects/census.c \
	plugins/objects/discard.c \
	plugins/objects/masks.c \
	plugins/objects/objects.c \
	plugins/objects/objects.h \
	plugins/objects/patches.c \
	plugins/objects/patches.h \
	plugins/objects/repaint.c \
	plugins/objects/sieve.c \
	plugins/objects/tally.c

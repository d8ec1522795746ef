plugin_LTLIBRARIES += plugins/flood.la
plugins_flood_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_flood_la_LIBADD = plugins/libcommon.la -lm
plugins_flood_la_SOURCES = \
	plugins/flood/basins.c \
	plugins/flood/basins.h \
	plugins/flood/edges.c \
	plugins/flood/edges.h \
	plugins/flood/filters.c \
	plugins/flood/flood.c \
	plugins/flood/flood.h \
	plugins/flood/forest.h \
	plugins/flood/keys.c \
	plugins/flood/note.h \
	plugins/flood/peaks.c \
	plugins/flood/solve.c \
	plugins/flood/sort.c \
	plugins/flood/sort.h \
	plugins/flood/survey.c

plugin_LTLIBRARIES += plugins/colour.la
plugins_colour_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_colour_la_LIBADD = -lm
plugins_colour_la_SOURCES = \
	plugins/colour/bands.c \
	plugins/colour/colour.c \
	plugins/colour/colour.h

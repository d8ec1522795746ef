plugin_LTLIBRARIES += plugins/smooth.la
plugins_smooth_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_smooth_la_LIBADD = plugins/libcommon.la
plugins_smooth_la_SOURCES = \
	plugins/smooth/gaussian.c \
	plugins/smooth/smooth.c \
	plugins/smooth/smooth.h

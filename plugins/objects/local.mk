plugin_LTLIBRARIES += plugins/objects.la
plugins_objects_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_objects_la_LIBADD = plugins/libcommon.la
plugins_objects_la_SOURCES = \
	plugins/objects/objects.c

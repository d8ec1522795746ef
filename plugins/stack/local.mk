plugin_LTLIBRARIES += plugins/stack.la
plugins_stack_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_stack_la_LIBADD = plugins/libcommon.la
plugins_stack_la_SOURCES = \
	plugins/stack/stack.c
EMBEDDED += kernels/stack/project.cl

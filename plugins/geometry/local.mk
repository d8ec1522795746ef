plugin_LTLIBRARIES += plugins/geometry.la
plugins_geometry_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_geometry_la_LIBADD = plugins/libcommon.la
plugins_geometry_la_SOURCES = \
	plugins/geometry/extent.c \
	plugins/geometry/fill.c \
	plugins/geometry/frame.c \
	plugins/geometry/geometry.c \
	plugins/geometry/geometry.h \
	plugins/geometry/move.c \
	plugins/geometry/planes.c \
	plugins/geometry/resize.c \
	plugins/geometry/rotate.c \
	plugins/geometry/sampling.c
EMBEDDED += kernels/geometry/affine.cl kernels/geometry/move.cl kernels/geometry/resize.cl
EMBEDDED += kernels/geometry/planes.cl

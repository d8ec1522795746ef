plugin_LTLIBRARIES += plugins/geometry.la
plugins_geometry_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_geometry_la_LIBADD = plugins/libcommon.la
plugins_geometry_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize -fno-math-errno
plugins_geometry_la_SOURCES = \
	plugins/geometry/drift.c \
	plugins/geometry/drift.h \
	plugins/geometry/extent.c \
	plugins/geometry/fill.c \
	plugins/geometry/frame.c \
	plugins/geometry/geometry.c \
	plugins/geometry/geometry.h \
	plugins/geometry/holes.c \
	plugins/geometry/holes.h \
	plugins/geometry/move.c \
	plugins/geometry/phase.c \
	plugins/geometry/phase.h \
	plugins/geometry/planes.c \
	plugins/geometry/register.c \
	plugins/geometry/resize.c \
	plugins/geometry/rotate.c \
	plugins/geometry/sampling.c \
	plugins/geometry/shift.c \
	plugins/geometry/shift.h \
	plugins/geometry/skew.c \
	plugins/geometry/skew.h \
	plugins/geometry/straighten.c
EMBEDDED += kernels/geometry/affine.cl kernels/geometry/move.cl kernels/geometry/resize.cl
EMBEDDED += kernels/geometry/planes.cl kernels/geometry/shift.cl

plugin_LTLIBRARIES += plugins/smooth.la
plugins_smooth_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_smooth_la_LIBADD = plugins/libcommon.la
plugins_smooth_la_SOURCES = \
	plugins/smooth/box.c \
	plugins/smooth/box.h \
	plugins/smooth/gaussian.c \
	plugins/smooth/mean.c \
	plugins/smooth/similar.c \
	plugins/smooth/smooth.c \
	plugins/smooth/smooth.h \
	plugins/smooth/variance.c
EMBEDDED += kernels/smooth/box.cl kernels/smooth/similar.cl kernels/smooth/variance.cl

plugin_LTLIBRARIES += plugins/detail.la
plugins_detail_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_detail_la_LIBADD = plugins/libcommon.la
plugins_detail_la_SOURCES = \
	plugins/detail/convolve.c \
	plugins/detail/correlate.c \
	plugins/detail/correlate.h \
	plugins/detail/deconvolve.c \
	plugins/detail/derivatives.c \
	plugins/detail/detail.c \
	plugins/detail/detail.h \
	plugins/detail/optics.c \
	plugins/detail/optics.h \
	plugins/detail/psf.c \
	plugins/detail/psf.h \
	plugins/detail/unsharp.c
EMBEDDED += kernels/detail/correlate.cl kernels/detail/detail.cl

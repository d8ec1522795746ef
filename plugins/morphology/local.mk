plugin_LTLIBRARIES += plugins/morphology.la
plugins_morphology_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_morphology_la_LIBADD = plugins/libcommon.la
plugins_morphology_la_SOURCES = \
	plugins/morphology/ball.c \
	plugins/morphology/ball.h \
	plugins/morphology/distance.c \
	plugins/morphology/distance.h \
	plugins/morphology/extreme.c \
	plugins/morphology/extreme.h \
	plugins/morphology/morphology.c
EMBEDDED += kernels/morphology/compare.cl kernels/morphology/distance.cl kernels/morphology/extreme.cl
EMBEDDED += kernels/morphology/ball.cl

plugin_LTLIBRARIES += plugins/rank.la
plugins_rank_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_rank_la_LIBADD = plugins/libcommon.la
plugins_rank_la_SOURCES = \
	plugins/rank/network.c \
	plugins/rank/network.h \
	plugins/rank/rank.c \
	plugins/rank/select.c \
	plugins/rank/select.h
EMBEDDED += kernels/rank/network.cl kernels/rank/outliers.cl kernels/rank/sorted.cl
EMBEDDED += kernels/rank/histogram.cl kernels/rank/keys.cl kernels/rank/running.cl

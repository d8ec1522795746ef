plugin_LTLIBRARIES += plugins/tone.la
plugins_tone_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_tone_la_LIBADD = plugins/libcommon.la
plugins_tone_la_SOURCES = \
	plugins/tone/bleach.c \
	plugins/tone/cast.c \
	plugins/tone/clahe.c \
	plugins/tone/decay.c \
	plugins/tone/decay.h \
	plugins/tone/equalize.c \
	plugins/tone/expr.c \
	plugins/tone/expr.h \
	plugins/tone/expr_bits.c \
	plugins/tone/expr_infer.c \
	plugins/tone/expr_meaning.c \
	plugins/tone/expr_operations.c \
	plugins/tone/expr_parse.c \
	plugins/tone/expr_source.c \
	plugins/tone/flatfield.c \
	plugins/tone/gamma.c \
	plugins/tone/linear.c \
	plugins/tone/pieces.c \
	plugins/tone/point.c \
	plugins/tone/point.h \
	plugins/tone/statistics.c \
	plugins/tone/statistics.h \
	plugins/tone/stretch.c \
	plugins/tone/threshold.c \
	plugins/tone/tone.c \
	plugins/tone/tone.h
EMBEDDED += kernels/tone/expr.cl kernels/tone/point.cl

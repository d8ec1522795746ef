core_libcore_la_SOURCES += \
	core/graph/body.c \
	core/graph/body.h \
	core/graph/build.c \
	core/graph/build.h \
	core/graph/check.c \
	core/graph/check.h \
	core/graph/ends.c \
	core/graph/ends.h \
	core/graph/graph.c \
	core/graph/graph.h \
	core/graph/step.c \
	core/graph/step.h

EMBEDDED += \
	kernels/core/passes.cl

core_libcore_la_SOURCES += \
	core/graph/body.c \
	core/graph/body.h \
	core/graph/build.c \
	core/graph/build.h \
	core/graph/check.c \
	core/graph/check.h \
	core/graph/chosen.c \
	core/graph/chosen.h \
	core/graph/graph.c \
	core/graph/graph.h \
	core/graph/host.c \
	core/graph/host.h \
	core/graph/input.c \
	core/graph/input.h \
	core/graph/output.c \
	core/graph/output.h \
	core/graph/resampled.c \
	core/graph/resampled.h \
	core/graph/shown.c \
	core/graph/shown.h \
	core/graph/spacing.c \
	core/graph/spacing.h \
	core/graph/step.c \
	core/graph/step.h \
	core/graph/wrap.c \
	core/graph/wrap.h

EMBEDDED += \
	kernels/core/ends.cl \
	kernels/core/passes.cl

core_libcore_la_SOURCES += \
	core/exec/ahead.c \
	core/exec/ahead.h \
	core/exec/compiled.c \
	core/exec/compiled.h \
	core/exec/engine.c \
	core/exec/engine.h \
	core/exec/executor.c \
	core/exec/executor.h \
	core/exec/fault.c \
	core/exec/fault.h \
	core/exec/fourier.c \
	core/exec/fourier.h \
	core/exec/in_place.c \
	core/exec/in_place.h \
	core/exec/launch.c \
	core/exec/launch.h \
	core/exec/patches.c \
	core/exec/patches.h \
	core/exec/progress.h \
	core/exec/ranks.c \
	core/exec/ranks.h \
	core/exec/repeat.c \
	core/exec/repeat.h \
	core/exec/resident.c \
	core/exec/resident.h \
	core/exec/scan.c \
	core/exec/scan.h \
	core/exec/spill.c \
	core/exec/spill.h \
	core/exec/threads.c \
	core/exec/threads.h \
	core/exec/tile.c \
	core/exec/tile.h \
	core/exec/worker.c \
	core/exec/worker.h \
	core/exec/workspace.c \
	core/exec/workspace.h

EMBEDDED += kernels/core/fourier.cl kernels/core/resident.cl

core_libcore_la_SOURCES += \
	core/sweep/cache.c \
	core/sweep/cache.h \
	core/sweep/crew.c \
	core/sweep/crew.h \
	core/sweep/engine.c \
	core/sweep/engine.h \
	core/sweep/fault.c \
	core/sweep/fault.h \
	core/sweep/kit.c \
	core/sweep/kit.h \
	core/sweep/launch.c \
	core/sweep/launch.h \
	core/sweep/patches.c \
	core/sweep/patches.h \
	core/sweep/piece.c \
	core/sweep/piece.h \
	core/sweep/progress.h \
	core/sweep/scan.c \
	core/sweep/scan.h \
	core/sweep/share.c \
	core/sweep/share.h \
	core/sweep/slot.c \
	core/sweep/slot.h \
	core/sweep/spill.c \
	core/sweep/spill.h \
	core/sweep/worker.c \
	core/sweep/worker.h

core_libcore_la_SOURCES += \
	core/host/grid.c \
	core/host/grid.h \
	core/host/reading.c \
	core/host/reading.h \
	core/host/runner.c \
	core/host/runner.h \
	core/host/store.c \
	core/host/store.h

core_libcore_la_SOURCES += \
	core/tune/tune.c \
	core/tune/tune.h \
	core/tune/workload.c \
	core/tune/workload.h

EMBEDDED += config/tuning.ini

core_libcore_la_SOURCES += \
	core/statistics/exact.c \
	core/statistics/exact.h \
	core/statistics/parts.c \
	core/statistics/parts.h \
	core/statistics/reducer.c \
	core/statistics/reducer.h \
	core/statistics/tally.c \
	core/statistics/tally.h

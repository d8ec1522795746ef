core_libcore_la_SOURCES += \
	core/plan/bound.c \
	core/plan/bound.h \
	core/plan/cut.c \
	core/plan/cut.h \
	core/plan/footprint.c \
	core/plan/footprint.h \
	core/plan/layout.c \
	core/plan/layout.h \
	core/plan/lower.c \
	core/plan/lower.h \
	core/plan/periodic.c \
	core/plan/periodic.h \
	core/plan/policy.c \
	core/plan/policy.h \
	core/plan/reach.c \
	core/plan/reach.h \
	core/plan/record.c \
	core/plan/record.h \
	core/plan/schedule.c \
	core/plan/schedule.h \
	core/plan/sweep.h \
	core/plan/tables.c \
	core/plan/tables.h \
	core/plan/tiling.c \
	core/plan/tiling.h \
	core/plan/traffic.c \
	core/plan/traffic.h

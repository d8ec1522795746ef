core_libcore_la_SOURCES += \
	core/harness/compare.c \
	core/harness/compare.h \
	core/harness/harness.c \
	core/harness/harness.h \
	core/harness/rules.c \
	core/harness/rules.h \
	core/harness/trial.c \
	core/harness/trial.h \
	core/harness/watch.c \
	core/harness/watch.h

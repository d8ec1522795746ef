core_libcore_la_SOURCES += \
	core/batch/admission.c \
	core/batch/admission.h \
	core/batch/batch.c \
	core/batch/batch.h \
	core/batch/combined.c \
	core/batch/combined.h \
	core/batch/find.c \
	core/batch/find.h \
	core/batch/fingerprint.c \
	core/batch/fingerprint.h \
	core/batch/guard.c \
	core/batch/guard.h \
	core/batch/joined.c \
	core/batch/joined.h \
	core/batch/monitor.c \
	core/batch/monitor.h \
	core/batch/origin.c \
	core/batch/origin.h \
	core/batch/run.c \
	core/batch/split.c \
	core/batch/split.h \
	core/batch/task.c \
	core/batch/task.h

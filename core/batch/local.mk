core_libcore_la_SOURCES += \
	core/batch/batch.c \
	core/batch/batch.h \
	core/batch/find.c \
	core/batch/find.h \
	core/batch/fingerprint.c \
	core/batch/fingerprint.h \
	core/batch/guard.c \
	core/batch/guard.h \
	core/batch/origin.c \
	core/batch/origin.h \
	core/batch/run.c \
	core/batch/seats.c \
	core/batch/seats.h

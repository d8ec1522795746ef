core_libcore_la_SOURCES += \
	core/run/attempt.c \
	core/run/attempt.h \
	core/run/buffer.c \
	core/run/buffer.h \
	core/run/course.c \
	core/run/course.h \
	core/run/ending.c \
	core/run/ending.h \
	core/run/explain.c \
	core/run/explain.h \
	core/run/files.c \
	core/run/files.h \
	core/run/gather.c \
	core/run/images.c \
	core/run/images.h \
	core/run/job.c \
	core/run/job.h \
	core/run/outputs.c \
	core/run/outputs.h \
	core/run/precedent.c \
	core/run/precedent.h

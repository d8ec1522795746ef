core_libcore_la_SOURCES += \
	core/job/attempt.c \
	core/job/attempt.h \
	core/job/buffer.c \
	core/job/buffer.h \
	core/job/course.c \
	core/job/course.h \
	core/job/explain.c \
	core/job/explain.h \
	core/job/files.c \
	core/job/files.h \
	core/job/gather.c \
	core/job/images.c \
	core/job/images.h \
	core/job/job.c \
	core/job/job.h \
	core/job/outputs.c \
	core/job/outputs.h \
	core/job/plan_cache.c \
	core/job/plan_cache.h

core_libcore_la_SOURCES += \
	core/api/api.h \
	core/api/context.c \
	core/api/pipeline.c \
	core/api/report.c

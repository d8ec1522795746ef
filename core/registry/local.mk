core_libcore_la_SOURCES += \
	core/registry/entry.c \
	core/registry/entry.h \
	core/registry/places.c \
	core/registry/places.h \
	core/registry/registry.c \
	core/registry/registry.h \
	core/registry/report.c \
	core/registry/shared_object.c

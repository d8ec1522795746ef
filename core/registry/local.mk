core_libcore_la_SOURCES += \
	core/registry/cl_build.c \
	core/registry/cl_filter.h \
	core/registry/cl_header.c \
	core/registry/entry.c \
	core/registry/entry.h \
	core/registry/places.c \
	core/registry/places.h \
	core/registry/registry.c \
	core/registry/registry.h \
	core/registry/report.c \
	core/registry/shared_object.c

EXTRA_DIST += docs/examples tests/abi

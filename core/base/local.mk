core_libcore_la_SOURCES += \
	core/base/cache_key.h \
	core/base/checks.h \
	core/base/dataset.h \
	core/base/elf.c \
	core/base/elf.h \
	core/base/error.c \
	core/base/error.h \
	core/base/hash.c \
	core/base/hash.h \
	core/base/holes.h \
	core/base/image.h \
	core/base/lineage.h \
	core/base/lock.h \
	core/base/machine.c \
	core/base/machine.h \
	core/base/map.c \
	core/base/map.h \
	core/base/once.c \
	core/base/once.h \
	core/base/options.h \
	core/base/profile.h \
	core/base/raster.h \
	core/base/region.c \
	core/base/region.h \
	core/base/type.c \
	core/base/type.h

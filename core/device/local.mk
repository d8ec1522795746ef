core_libcore_la_SOURCES += \
	core/device/cache.c \
	core/device/cache.h \
	core/device/choose.c \
	core/device/describe.c \
	core/device/device.c \
	core/device/device.h \
	core/device/internal.h \
	core/device/kernel.c \
	core/device/memory.c \
	core/device/probe.c \
	core/device/program.c \
	core/device/queue.c \
	core/device/settings.c \
	core/device/settings.h \
	core/device/status.c

EMBEDDED += config/devices.ini

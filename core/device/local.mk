core_libcore_la_SOURCES += \
	core/device/cache.c \
	core/device/cache.h \
	core/device/choose.c \
	core/device/describe.c \
	core/device/device.c \
	core/device/device.h \
	core/device/drivers.c \
	core/device/forks.c \
	core/device/internal.h \
	core/device/kernel.c \
	core/device/memory.c \
	core/device/pocl_cache.c \
	core/device/pocl_cache.h \
	core/device/probe.c \
	core/device/program.c \
	core/device/queue.c \
	core/device/settings.c \
	core/device/settings.h \
	core/device/spare_drivers.c \
	core/device/status.c \
	core/device/trial.c

EMBEDDED += config/devices.ini

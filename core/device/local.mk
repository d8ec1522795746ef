core_libcore_la_SOURCES += \
	core/device/build_log.c \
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
	core/device/pocl/cache.c \
	core/device/pocl/cache.h \
	core/device/pocl/direct.c \
	core/device/pocl/direct.h \
	core/device/pocl/division.c \
	core/device/pocl/division.h \
	core/device/pocl/remembered.c \
	core/device/probe.c \
	core/device/program.c \
	core/device/queue.c \
	core/device/report.c \
	core/device/settings.c \
	core/device/settings.h \
	core/device/spare_drivers.c \
	core/device/status.c \
	core/device/transform.c \
	core/device/trial.c \
	core/device/vkfft.h

# VkFFT only writes kernels, and is too large to be worth optimising.
if HAVE_VKFFT
module_LTLIBRARIES += core/modules/vkfft.la
core_modules_vkfft_la_SOURCES = core/device/vkfft.c
core_modules_vkfft_la_CPPFLAGS = $(CORE_CPPFLAGS)
core_modules_vkfft_la_LDFLAGS = $(MODULE_LDFLAGS)
core_modules_vkfft_la_LIBADD = $(GLIB_LIBS) $(OPENCL_LIBS) -lm
%-vkfft.lo: override CFLAGS += -O0 -g0 -fno-sanitize=all
endif

EMBEDDED += config/devices.ini

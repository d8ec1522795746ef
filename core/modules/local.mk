# Each folder builds core/modules/NAME.la, which the core loads on first use: see io/installed.h.
MODULE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/core $(GLIB_CFLAGS)
MODULE_LDFLAGS = -module -avoid-version -shared -Wl,--no-undefined

include core/modules/blosc/local.mk
include core/modules/gdal/local.mk
include core/modules/jpeg2000/local.mk
include core/modules/pocketfft/local.mk
include core/modules/remote/local.mk

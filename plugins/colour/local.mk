plugin_LTLIBRARIES += plugins/colour.la
plugins_colour_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_colour_la_CPPFLAGS = $(AM_CPPFLAGS) $(LCMS_CFLAGS)
plugins_colour_la_LIBADD = plugins/libcommon.la $(LCMS_LIBS)
plugins_colour_la_SOURCES = \
	plugins/colour/bands.c \
	plugins/colour/blend.c \
	plugins/colour/colormap.c \
	plugins/colour/colour.c \
	plugins/colour/colour.h \
	plugins/colour/exposure.c \
	plugins/colour/mix.c \
	plugins/colour/profile.c \
	plugins/colour/ramp.c \
	plugins/colour/ramp.h \
	plugins/colour/space.c \
	plugins/colour/space.h \
	plugins/colour/stains.c
EMBEDDED += \
	kernels/colour/blend.cl \
	kernels/colour/colormap.cl \
	kernels/colour/mix.cl \
	kernels/colour/space.cl

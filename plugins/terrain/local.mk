plugin_LTLIBRARIES += plugins/terrain.la
plugins_terrain_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_terrain_la_LIBADD = -lm
plugins_terrain_la_SOURCES = \
	plugins/terrain/fillnodata.c \
	plugins/terrain/gradient.c \
	plugins/terrain/ground.c \
	plugins/terrain/relief.c \
	plugins/terrain/skyview.c \
	plugins/terrain/terrain.c \
	plugins/terrain/terrain.h
EMBEDDED += kernels/terrain/fillnodata.cl kernels/terrain/surface.cl

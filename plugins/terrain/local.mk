plugin_LTLIBRARIES += plugins/terrain.la
plugins_terrain_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_terrain_la_LIBADD = -lm
plugins_terrain_la_SOURCES = \
	plugins/terrain/fillnodata.c \
	plugins/terrain/gradient.c \
	plugins/terrain/ground.c \
	plugins/terrain/mesh.c \
	plugins/terrain/mesh.h \
	plugins/terrain/relief.c \
	plugins/terrain/skyview.c \
	plugins/terrain/terrain.c \
	plugins/terrain/terrain.h
EMBEDDED += kernels/terrain/fillnodata.cl kernels/terrain/surface.cl

# In a folder of its own, where the registry does not take it for a plugin and load it.
terraindir = $(plugindir)/terrain
terrain_LTLIBRARIES = plugins/terrain/projection.la
plugins_terrain_projection_la_CPPFLAGS = $(AM_CPPFLAGS) $(GLIB_CFLAGS) $(PROJ_CFLAGS) \
	$(GEOTIFF_CFLAGS)
plugins_terrain_projection_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_terrain_projection_la_LIBADD = $(GEOTIFF_LIBS) $(PROJ_LIBS) $(GLIB_LIBS) -lm
plugins_terrain_projection_la_SOURCES = plugins/terrain/projection.c plugins/terrain/projection.h

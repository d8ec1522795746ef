plugin_LTLIBRARIES += plugins/flow.la
plugins_flow_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_flow_la_LIBADD = -lm
plugins_flow_la_SOURCES = \
	plugins/flow/agenda.c \
	plugins/flow/agenda.h \
	plugins/flow/basins.c \
	plugins/flow/flats.c \
	plugins/flow/flats.h \
	plugins/flow/flow.c \
	plugins/flow/flow.h \
	plugins/flow/flowacc.c \
	plugins/flow/flowdir.c \
	plugins/flow/network.c \
	plugins/flow/network.h \
	plugins/flow/rim.c \
	plugins/flow/rim.h

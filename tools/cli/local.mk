bin_PROGRAMS += halotile
halotile_SOURCES = \
	tools/cli/arguments.c \
	tools/cli/arguments.h \
	tools/cli/commands.h \
	tools/cli/console.c \
	tools/cli/console.h \
	tools/cli/flags.c \
	tools/cli/flags.h \
	tools/cli/ledger.c \
	tools/cli/ledger.h \
	tools/cli/list_file.c \
	tools/cli/list_file.h \
	tools/cli/main.c \
	tools/cli/plugins.c \
	tools/cli/preview.c \
	tools/cli/records.c \
	tools/cli/records.h \
	tools/cli/render.c \
	tools/cli/render.h \
	tools/cli/render_dot.c \
	tools/cli/render_filters.c \
	tools/cli/reports.c \
	tools/cli/run.c \
	tools/cli/run.h \
	tools/cli/scaffold.c \
	tools/cli/scaffold.h \
	tools/cli/session.c \
	tools/cli/session.h \
	tools/cli/signals.c \
	tools/cli/signals.h \
	tools/cli/tune.c
EMBEDDED += \
	tools/cli/templates/filter.c.in \
	tools/cli/templates/filter.cl.in \
	tools/cli/templates/plugin.mk.in
halotile_CPPFLAGS = $(AM_CPPFLAGS) $(GLIB_CFLAGS) $(JANSSON_CFLAGS) \
	-DHT_DATA_DIR='"$(shell realpath -ms --relative-to='$(bindir)' '$(pkgdatadir)')"'
halotile_LDADD = libhalotile.la $(JANSSON_LIBS) $(GLIB_LIBS) -lm
# The run path lets an installed copy be moved.
halotile_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../lib'

dist_man_MANS = tools/cli/halotile.1
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/cli/completion/halotile

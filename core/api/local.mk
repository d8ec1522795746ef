core_libcore_la_SOURCES += \
	core/api/api.h \
	core/api/batch.c \
	core/api/context.c \
	core/api/pipeline.c \
	core/api/preview.c \
	core/api/report.c \
	core/api/request.c \
	core/api/request.h \
	core/api/run.c

# Its paths are relative to itself, so that an installed copy can be moved.
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = halotile.pc
CLEANFILES += halotile.pc
EXTRA_DIST += core/api/halotile.pc.in
halotile.pc: core/api/halotile.pc.in Makefile
	$(AM_V_GEN)sed -e 's|@version[@]|$(VERSION)|' \
		-e "s|@includedir[@]|$$(realpath -ms --relative-to='$(libdir)' '$(includedir)')|" \
		-e "s|@plugindir[@]|$$(realpath -ms --relative-to='$(libdir)' '$(plugindir)')|" <$< >$@

# The `plugindir` of halotile.pc, for other people's plugins.
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(plugindir)/site"

ACLOCAL_AMFLAGS = -I m4

# Plugins and the command see the public headers alone.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/core/include -I$(builddir)
AM_CFLAGS = -std=c11 -Wall -Wextra $(WERROR) -fvisibility=hidden -pthread

plugindir = $(pkglibdir)/plugins
moduledir = $(plugindir)/modules

# Each folder's local.mk adds to these.
bin_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
noinst_LTLIBRARIES =
plugin_LTLIBRARIES =
module_LTLIBRARIES =
EXTRA_DIST =
EMBEDDED =

# A file listed in EMBEDDED becomes FILE.inc: the bytes of a C string, to include between braces.
EMBEDDINGS = $(EMBEDDED:=.inc)
CLEANFILES = $(EMBEDDINGS)
EXTRA_DIST += $(EMBEDDED) tools/embed
$(EMBEDDINGS): %.inc: % tools/embed
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(srcdir)/tools/embed $* <$< >$@

# Every object waits for them. Automake's own list of built sources would give each goal a make of
# its own, and those of `make -j check install` would write the same objects at once.
$(foreach list,$(filter %_OBJECTS,$(.VARIABLES)),$($(list))): | $(EMBEDDINGS)

EXTRA_DIST += .ci/run .clang-format .clang-tidy .gitignore pytest.ini ruff.toml
EXTRA_DIST += $(addprefix debian/,changelog control copyright rules source/format halotile-mpi.links \
	$(foreach package,halotile halotile-mpi,$(package).install $(package).lintian-overrides))

# Libtool installs a .la file beside each library, which nothing needs. Without those files it cannot
# uninstall the libraries, so the last hook does that.
installed_plugins = $(addprefix "$(DESTDIR)$(plugindir)"/,$(plugin_LTLIBRARIES:plugins/%=%) \
	$(terrain_LTLIBRARIES:plugins/%=%) $(module_LTLIBRARIES:core/%=%))

install-exec-hook:
	rm -f "$(DESTDIR)$(libdir)/libhalotile.la"

install-data-hook:
	rm -f $(installed_plugins)

uninstall-hook:
	rm -f "$(DESTDIR)$(libdir)"/libhalotile.so* $(installed_plugins:.la=.so)
	for folder in "$(DESTDIR)$(docdir)" "$(DESTDIR)$(pkgdatadir)" "$(DESTDIR)$(pkgincludedir)" \
			"$(DESTDIR)$(pkglibdir)"; do \
		test ! -d "$$folder" || find "$$folder" -type d -empty -delete || exit; \
	done

include config/local.mk
include core/local.mk
include docs/local.mk
include plugins/local.mk
include tools/local.mk
include tests/local.mk

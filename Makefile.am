ACLOCAL_AMFLAGS = -I m4

# Plugins and the command see the public headers alone.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/core/include -I$(builddir)
AM_CFLAGS = -std=c11 -Wall -Wextra $(WERROR) -fvisibility=hidden -pthread

plugindir = $(pkglibdir)/plugins

# Each folder's local.mk adds to these.
bin_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
noinst_LTLIBRARIES =
plugin_LTLIBRARIES =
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

EXTRA_DIST += .ci/run .clang-format .clang-tidy .gitignore CHANGELOG.md docs pytest.ini ruff.toml
EXTRA_DIST += $(addprefix debian/,changelog control copyright rules source/format halotile.docs \
	halotile-mpi.links \
	$(foreach package,halotile halotile-mpi,$(package).install $(package).lintian-overrides))

include config/local.mk
include core/local.mk
include plugins/local.mk
include tools/local.mk
include tests/local.mk

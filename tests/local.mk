include tests/unit/local.mk

EXTRA_DIST += tests/fuzz/run $(wildcard $(srcdir)/tests/fuzz/*.seeds) \
	$(foreach type,py c h cl ini supp, \
		$(wildcard $(srcdir)/tests/*.$(type) $(srcdir)/tests/*/*.$(type)))

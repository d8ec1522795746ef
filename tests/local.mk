include tests/unit/local.mk

EXTRA_DIST += $(foreach type,py c h cl ini supp, \
	$(wildcard $(srcdir)/tests/*.$(type) $(srcdir)/tests/*/*.$(type)))

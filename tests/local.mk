include tests/unit/local.mk

EXTRA_DIST += tests/abi tests/filters/examples tests/fuzz \
	$(foreach type,py c h cl ini java supp, \
		$(wildcard $(srcdir)/tests/*.$(type) $(srcdir)/tests/*/*.$(type)))

EXTRA_DIST += $(wildcard $(srcdir)/tools/bench/*.py $(srcdir)/tools/bench/jobs/*.ini)

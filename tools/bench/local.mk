EXTRA_DIST += tools/bench/all $(wildcard $(srcdir)/tools/bench/*.py $(srcdir)/tools/bench/jobs/*.ini)

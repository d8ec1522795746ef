# It is pip that installs the package: see pyproject.toml.
EXTRA_DIST += pyproject.toml tools/python/halotile/py.typed tools/python/wheel \
	$(wildcard $(addprefix $(srcdir)/tools/python/,*.py halotile/*.py left_out/*.c))

include tools/cli/local.mk
include tools/mpi/local.mk
EXTRA_DIST += tools/check tools/check-packages tools/mypy.ini tools/quickstart tools/requirements.txt \
	tools/filter_reference.py tools/gallery.py tools/sample.py tools/scenes.py tools/setup
include tools/bench/local.mk
include tools/python/local.mk

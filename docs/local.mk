# The manual keeps the layout that it has in the source, so that its links work.
nobase_doc_DATA = CHANGELOG.md README.md $(manual_files:$(srcdir)/%=%)
manual_files = $(wildcard $(addprefix $(srcdir)/docs/,*.md *.png examples/* gallery/* images/*))

EXTRA_DIST += CHANGELOG.md docs

pipelinedir = $(pkgdatadir)/pipelines
dist_pipeline_DATA = \
	config/pipelines/cells.ini

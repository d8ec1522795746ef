pipelinedir = $(pkgdatadir)/pipelines
dist_pipeline_DATA = \
	config/pipelines/catchments.ini \
	config/pipelines/cells.ini \
	config/pipelines/clean.ini \
	config/pipelines/composite.ini \
	config/pipelines/contrast.ini \
	config/pipelines/count.ini \
	config/pipelines/foci.ini \
	config/pipelines/landform.ini \
	config/pipelines/microrelief.ini \
	config/pipelines/ndvi.ini \
	config/pipelines/nuclei.ini \
	config/pipelines/pansharpen.ini \
	config/pipelines/radar.ini \
	config/pipelines/relief.ini \
	config/pipelines/scan.ini \
	config/pipelines/spots.ini \
	config/pipelines/stains.ini \
	config/pipelines/timelapse.ini \
	config/pipelines/vessels.ini \
	config/pipelines/web.ini \
	config/pipelines/wetness.ini \
	config/pipelines/zonal.ini

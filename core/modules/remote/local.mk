EXTRA_DIST += core/modules/remote/settings.h

core_libcore_la_SOURCES += core/run/exact.c core/run/exact.h core/run/reducer.c core/run/reducer.h

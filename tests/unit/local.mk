# `make check` builds these, and tests/test_units.py runs each of their cases.
UNIT_LIBS = core/libcore.la $(GLIB_LIBS) -lm

check_PROGRAMS += tests/unit/device
tests_unit_device_CPPFLAGS = $(CORE_CPPFLAGS)
tests_unit_device_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/base
tests_unit_base_CPPFLAGS = $(CORE_CPPFLAGS)
tests_unit_base_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/reducer
tests_unit_reducer_CPPFLAGS = $(CORE_CPPFLAGS)
tests_unit_reducer_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/tiff_reader
tests_unit_tiff_reader_CPPFLAGS = $(CORE_CPPFLAGS)
tests_unit_tiff_reader_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/writer
tests_unit_writer_CPPFLAGS = $(CORE_CPPFLAGS)
tests_unit_writer_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/url
tests_unit_url_CPPFLAGS = $(CORE_CPPFLAGS)
tests_unit_url_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/write_queue
tests_unit_write_queue_CPPFLAGS = $(CORE_CPPFLAGS)
tests_unit_write_queue_LDADD = $(UNIT_LIBS)

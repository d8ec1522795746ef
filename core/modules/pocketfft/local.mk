if HAVE_POCKETFFT
POCKETFFT_CXXFLAGS = -std=c++11 -Wall -Wextra $(WERROR) -fvisibility=hidden -pthread
module_LTLIBRARIES += core/modules/pocketfft.la
core_modules_pocketfft_la_SOURCES = core/modules/pocketfft/transform.cc
core_modules_pocketfft_la_CPPFLAGS = $(MODULE_CPPFLAGS) $(POCKETFFT_CFLAGS)
core_modules_pocketfft_la_CXXFLAGS = $(POCKETFFT_CXXFLAGS)
core_modules_pocketfft_la_LDFLAGS = $(MODULE_LDFLAGS)
if X86_64
module_LTLIBRARIES += core/modules/pocketfft_avx2.la
core_modules_pocketfft_avx2_la_SOURCES = core/modules/pocketfft/transform.cc
core_modules_pocketfft_avx2_la_CPPFLAGS = $(MODULE_CPPFLAGS) $(POCKETFFT_CFLAGS)
core_modules_pocketfft_avx2_la_CXXFLAGS = $(POCKETFFT_CXXFLAGS) -mavx2 -mfma
core_modules_pocketfft_avx2_la_LDFLAGS = $(MODULE_LDFLAGS)
endif
endif
EXTRA_DIST += core/modules/pocketfft/table.h

if HAVE_MPI
bin_PROGRAMS += halotile-mpi
endif
# It needs more than the public header gives, so it has its own copy of the library.
halotile_mpi_SOURCES = \
	tools/cli/arguments.c \
	tools/cli/console.c \
	tools/cli/flags.c \
	tools/cli/ledger.c \
	tools/cli/list_file.c \
	tools/cli/records.c \
	tools/cli/run.c \
	tools/cli/session.c \
	tools/cli/signals.c \
	tools/mpi/distribute.c \
	tools/mpi/distribute.h \
	tools/mpi/host.c \
	tools/mpi/host.h \
	tools/mpi/main.c \
	tools/mpi/relay.c \
	tools/mpi/relay.h \
	tools/mpi/transport.c \
	tools/mpi/transport.h
halotile_mpi_CPPFLAGS = $(CORE_CPPFLAGS) $(MPI_CFLAGS)
halotile_mpi_LDADD = core/libcore.la $(MPI_LIBS) $(JANSSON_LIBS) $(GLIB_LIBS) -lm

/* What the formats need in order to write one file from several MPI ranks. */
#ifndef HT_IO_SHARED_H
#define HT_IO_SHARED_H

typedef struct ht_comm ht_comm;

#endif

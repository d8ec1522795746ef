/* Copies between a tile and a resident spill, which both lie on the device. */
#ifndef HT_EXEC_RESIDENT_H
#define HT_EXEC_RESIDENT_H

#include "exec/launch.h"

/* Enqueues the loading of a resident leaf, or stores a resident delivery and waits for that. */
bool ht_resident_move(const ht_launching *launching, const ht_value *value, GError **error);

#endif

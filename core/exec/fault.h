/* Reports what a checked pass did wrong, such as reading past its radius: see base/checks.h. */
#ifndef HT_EXEC_FAULT_H
#define HT_EXEC_FAULT_H

#include "exec/launch.h"

/* After ht_launch_tile. Refuses if a checked pass noted a fault, which is no fault of the device.
 * It costs nothing where no pass is checked. */
bool ht_launch_check(const ht_launching *launching, GError **error);

#endif

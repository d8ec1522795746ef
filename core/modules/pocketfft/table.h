/* Fourier transforms on the host, by pocketfft, which is C++ and picks its vectors when it is
 * compiled. So on x86-64 the module is built twice, as pocketfft and as pocketfft_avx2. */
#ifndef HT_MODULES_POCKETFFT_TABLE_H
#define HT_MODULES_POCKETFFT_TABLE_H

#include <halotile/plugin.h>

typedef struct ht_pocketfft_table {
    ht_fourier *transform;
} ht_pocketfft_table;

#endif

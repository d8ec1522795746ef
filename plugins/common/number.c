#include "number.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

bool ht_take_number(const char **text, double *number)
{
    /* Text from a word processor has a typographer's minus, or a dash. */
    bool negative = !strncmp(*text, "\u2212", 3) || !strncmp(*text, "\u2013", 3);
    const char *start = *text + (negative ? 3 : 0);
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    char *end = NULL;
    *number = strtod_l(start, &end, plain) * (negative ? -1 : 1);
    freelocale(plain);
    if (end != start)
        *text = end;
    return end != start;
}

/* printf would take most of the time of a large table. So numbers of ordinary size are printed by
 * Steele and White's method, in fixed point: digits are made until they single out the number. */
#include "table/csv.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

char *ht_csv_integer(char *to, uint64_t number)
{
    int count = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        count++;
    for (int i = count; i-- > 0; number /= 10)
        to[i] = (char)('0' + number % 10);
    to[count] = ',';
    return to + count + 1;
}

/* The number is at least 2^-7 and is not whole. Its fraction is held in 60 bits, and `margin` is
 * half the distance to the next double. */
static char *put_fraction(char *to, double number, double fraction)
{
    const uint64_t one = (uint64_t)1 << 60;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    uint64_t margin = (uint64_t)1 << ((bits >> 52) - (1023 - 7));
    uint64_t rest = (uint64_t)(int64_t)(fraction * 0x1p60);
    for (;;) {
        rest *= 10;
        margin *= 10;
        int digit = (int)(rest >> 60);
        rest &= one - 1;
        bool may_round_down = rest < margin, may_round_up = one - rest < margin;
        if (may_round_down || may_round_up) {
            *to++ = (char)('0' + digit + (may_round_up && (!may_round_down || 2 * rest > one)));
            return to;
        }
        *to++ = (char)('0' + digit);
    }
}

char *ht_csv_real(char *to, double number)
{
    double size = fabs(number);
    if (size == 0 || (size >= 0x1p-7 && size < 0x1p63)) {
        if (number < 0)
            *to++ = '-';
        int64_t whole = (int64_t)size;
        to = ht_csv_integer(to, whole);
        if (size == (double)whole)
            return to;
        to[-1] = '.';
        to = put_fraction(to, size, size - (double)whole);
    } else if (!isnan(number)) {
        to += strlen(g_ascii_dtostr(to, G_ASCII_DTOSTR_BUF_SIZE, number));
    }
    *to = ',';
    return to + 1;
}

void ht_csv_text(GString *line, const char *text, const char *guard)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    /* Some spreadsheets also part cells at semicolons and tabs, and skip leading blanks. */
    const char *quote = strpbrk(valid, "\",;\t\r\n") ? "\"" : "";
    g_string_append(line, quote);
    if (*valid && strchr("=+-@ \t\r\n", *valid))
        g_string_append(line, guard);
    for (const char *at = valid; *at; at++)
        g_string_append_len(line, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    g_string_append(line, quote);
    g_string_append_c(line, ',');
}

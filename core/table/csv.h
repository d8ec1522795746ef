/* The cells of a CSV file, as RFC 4180 has them. None depends on the locale. */
#ifndef HT_TABLE_CSV_H
#define HT_TABLE_CSV_H

#include <glib.h>
#include <stdint.h>

/* No number takes more, with its comma. */
enum { HT_MOST_CELL_BYTES = 48 };

/* These write a number and a comma at `to`, and return the place after them. A real number gets
 * enough digits to be read back exactly, and NaN is an empty cell. */
char *ht_csv_integer(char *to, uint64_t number);
char *ht_csv_real(char *to, double number);

/* Adds the text and a comma. If a spreadsheet would take the text for a formula, `guard` goes in
 * front of it. */
void ht_csv_text(GString *line, const char *text, const char *guard);

#endif

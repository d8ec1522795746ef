/* Values are parsed as people type and paste them, with a typographer's minus, or the brackets and
 * separators of a matrix from another program. Text that could mean two things, such as a decimal
 * comma, is refused with advice. */
#include "text/value.h"

#include <math.h>
#include <string.h>

#include "text/units.h"
#include "text/words.h"

/* Past this, a double skips integers. */
static const double LARGEST_INTEGER = 0x1p53;

/* Prepares a value that can only be numbers or one word. There a comment needs no blank around its
 * mark, and a typographer's minus is a minus. */
static char *plain_form(const char *text)
{
    GString *plain = g_string_new(NULL);
    while (*text) {
        const char *next = text + 1 + (*text == ';' || *text == '#' ? strspn(text + 1, " \t") : 0);
        if ((*text == ';' || *text == '#') && (g_ascii_isalpha(*next) || !*next)) {
            text += strcspn(text, "\n");
        } else if (!strncmp(text, "\u2212", 3) || !strncmp(text, "\u2013", 3)) {
            g_string_append_c(plain, '-');
            text += 3;
        } else {
            g_string_append_c(plain, *text++);
        }
    }
    return g_strstrip(g_string_free(plain, FALSE));
}

bool ht_value_check_range(const ht_param *param, double number, GError **error)
{
    if ((param->min == 0 && param->max == 0) || (number >= param->min && number <= param->max))
        return true;
    char min[G_ASCII_DTOSTR_BUF_SIZE], max[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(min, sizeof min, "%.12g", param->min);
    g_ascii_formatd(max, sizeof max, "%.12g", param->max);
    if (isinf(param->max))
        return ht_fail(error, HT_REFUSED, "out of range; use %s or more", min);
    if (isinf(param->min))
        return ht_fail(error, HT_REFUSED, "out of range; use %s or less", max);
    return ht_fail(error, HT_REFUSED, "out of range; use %s to %s", min, max);
}

static bool parse_number(const ht_param *param, const char *text, double *number, GError **error)
{
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    if (end[0] == ',' && g_ascii_isdigit(end[1]))
        return ht_fail(error, HT_REFUSED,
                       "one number is needed; write a decimal point, not a decimal comma, and no "
                       "thousands separator");
    if (end == text || *end) {
        g_autofree char *shown = ht_text_excerpt(text);
        return ht_fail(error, HT_REFUSED, "'%s' is not a number; %s", shown,
                       strchr(text, '\n') ? "a deeper-indented line carries the value on"
                                          : "write digits alone, as 2 or 0.5");
    }
    bool open_ended = param->kind == HT_LIST && isinf(param->min) && isinf(param->max);
    if (isnan(*number) || (isinf(*number) && !open_ended))
        return ht_fail(error, HT_REFUSED, "out of range; use a finite number");
    if (!ht_value_check_range(param, *number, error))
        return false;
    if (param->kind == HT_INTEGER && (*number != floor(*number) || fabs(*number) > LARGEST_INTEGER))
        return ht_fail(error, HT_REFUSED, "a whole number is needed");
    return true;
}

/* Where the unit starts in a text such as `0.2 um`, or NULL if it has none. */
static const char *find_unit(const char *text)
{
    char *end = NULL;
    g_ascii_strtod(text, &end);
    const char *unit = end + strspn(end, " \t");
    return end > text && !strchr(text, '\n') &&
                   g_unichar_isalpha(g_utf8_get_char_validated(unit, -1))
               ? unit
               : NULL;
}

/* With a physical unit, the number is left in metres or seconds, and its range is checked once it
 * has been converted to pixels. */
static bool parse_quantity(const ht_param *param, const char *text, ht_arg *arg, GError **error)
{
    const char *name = param->quantity ? find_unit(text) : NULL;
    ht_unit unit = {1, 0};
    if (name && !ht_unit_find(name, param->quantity, &unit, error))
        return false;
    g_autofree char *digits = name ? g_strchomp(g_strndup(text, name - text)) : g_strdup(text);
    const ht_param physical = {.max = INFINITY};
    if (!parse_number(unit.dimensions ? &physical : param, digits, &arg->number, error))
        return false;
    arg->number_y = arg->number *= unit.worth;
    arg->dimensions = unit.dimensions;
    arg->unit = unit.dimensions && param->quantity != HT_DURATION
                    ? pow(unit.worth, 1.0 / unit.dimensions)
                    : 0;
    return true;
}

static bool parse_flag(const char *text, double *number, GError **error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off",
                                        "on", "0",   "1",     "n",    "y"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        *number = (double)(i % 2);
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return true;
    }
    return ht_fail(error, HT_REFUSED, "use yes or no");
}

static bool parse_choice(const ht_param *param, const char *text, ht_arg *arg, GError **error)
{
    g_auto(GStrv) choices = ht_names_split(param->choices);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(text, choices[i]) == 0) {
            arg->number = i;
            arg->text = g_strdup(choices[i]);
            return true;
        }
        g_ptr_array_add(names, choices[i]);
    }
    g_autofree char *hint = ht_names_hint(text, names);
    return ht_fail(error, HT_REFUSED, "unknown choice; %s", hint);
}

static bool parse_row(const ht_param *param, char *row, GArray *numbers, GError **error)
{
    bool after_comma = false;
    for (char *at = row; *(at += strspn(at, " \t[()"));) {
        if (*at == ',') {
            if (after_comma)
                return ht_fail(error, HT_REFUSED, "a number is missing between two commas");
            after_comma = true;
            at++;
            continue;
        }
        g_autofree char *word = g_strndup(at, strcspn(at, " \t,[()"));
        double number = 0;
        if (!parse_number(param, word, &number, error))
            return false;
        g_array_append_val(numbers, number);
        at += strlen(word);
        after_comma = false;
    }
    return true;
}

/* Whether `word` is one number if its comma is a decimal one, as in -0,25. */
static bool has_decimal_comma(const char *word)
{
    const char *digits = word + strspn(word, "+-"), *comma = digits + strspn(digits, G_CSET_DIGITS);
    return comma > digits && comma[0] == ',' && g_ascii_isdigit(comma[1]) &&
           !strpbrk(comma + 1, ",.");
}

/* In `0,25 0,5` and `0,25; 0,5` the commas may be decimal commas, since something else also
 * separates the line's numbers. A run such as 1,2,3 or 1,0.5 shows that they are not. */
static bool check_commas(const ht_param *param, const char *line, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(line, " \t;", -1);
    const char *doubtful = NULL;
    int count = 0, pairs = 0;
    for (char **each = words; *each; each++) {
        char *word = *each;
        count += *word != '\0';
        pairs += has_decimal_comma(word);
        if (g_str_has_suffix(word, ","))
            word[strlen(word) - 1] = '\0';
        if (has_decimal_comma(word))
            doubtful = doubtful ? doubtful : word;
        else if (strchr(word, ','))
            return true;
    }
    if (!doubtful || count == 1 || (param->pairs && pairs == count))
        return true;
    g_autofree char *shown = ht_text_excerpt(doubtful);
    return ht_fail(error, HT_REFUSED,
                   "'%s' could be one number or two; write a decimal point, not a decimal comma, "
                   "or else put a blank after the comma",
                   shown);
}

/* Whether the text is a table as many spreadsheets export it: several lines of single numbers with
 * semicolons between them. There a semicolon separates columns. Elsewhere it starts a row. */
static bool has_semicolon_columns(char *const *lines)
{
    int rows = 0;
    for (char *const *line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ";", -1);
        int count = 0;
        for (char **cell = cells; *cell; cell++) {
            if (strpbrk(g_strstrip(*cell), " \t,"))
                return false;
            count += **cell != '\0';
        }
        rows += count > 1;
    }
    return rows > 1;
}

/* Rows of equal length are a matrix. Unequal ones are one long row if commas join them. */
static bool parse_list(const ht_param *param, char *text, ht_arg *arg, GError **error)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\n/", -1);
    for (char **line = lines; *line; line++)
        if (!check_commas(param, *line, error))
            return false;
    if (has_semicolon_columns(lines))
        g_strdelimit(text, ";", ' ');
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    int64_t odd_row = 0, odd_length = 0;
    bool joined = true, ends_in_comma = true;
    for (char *row; (row = strsep(&text, "\n;/]"));) {
        int64_t before = numbers->len;
        if (!parse_row(param, row, numbers, error))
            return false;
        int64_t length = numbers->len - before;
        if (length == 0)
            continue;
        joined = joined && ends_in_comma;
        ends_in_comma = g_str_has_suffix(g_strchomp(row), ",");
        if (arg->rows++ == 0)
            arg->columns = length;
        if (length != arg->columns && !odd_row) {
            odd_row = arg->rows;
            odd_length = length;
        }
    }
    if (numbers->len == 0)
        return ht_fail(error, HT_REFUSED, "at least one number is needed");
    if (odd_row && !joined)
        return ht_fail(error, HT_REFUSED,
                       "row %" G_GINT64_FORMAT " has %" G_GINT64_FORMAT " numbers but row 1 has "
                       "%" G_GINT64_FORMAT "; a line break, ';' or '/' starts a row",
                       odd_row, odd_length, arg->columns);
    arg->count = numbers->len;
    arg->rows = odd_row ? 1 : arg->rows;
    arg->columns = arg->count / arg->rows;
    arg->planes = 1;
    arg->number = g_array_index(numbers, double, 0);
    arg->numbers = g_array_steal(numbers, NULL);
    return true;
}

/* A list with units, as `0.1 x 0.1 x 0.5 um` or `520nm, 610nm`. A number with no unit of its own
 * takes the next one. */
static bool parse_lengths(const char *text, ht_arg *arg, GError **error)
{
    g_autoptr(GRegex) between =
        g_regex_new("\\s*[,;]\\s*|\\s*[x×]\\s*(?=[\\d.])|\\s+(?=[-+\\d.])", 0, 0, NULL);
    if (g_regex_match_simple("(^|[^\\d.,])\\d+,\\d+([^\\d.,]|, |$)", text, 0, 0))
        return ht_fail(error, HT_REFUSED,
                       "a comma between digits could be a decimal comma; write a decimal point, or "
                       "else put a blank after the comma");
    g_auto(GStrv) words = g_regex_split(between, text, 0);
    arg->count = arg->columns = g_strv_length(words);
    arg->rows = arg->planes = arg->dimensions = 1;
    double *numbers = g_new(double, arg->count);
    arg->numbers = numbers;
    for (int64_t i = arg->count - 1; i >= 0; i--) {
        ht_arg one = {0};
        if (!parse_quantity(&(ht_param){.quantity = HT_METRES}, words[i], &one, error))
            return false;
        arg->unit = one.unit ? one.unit : arg->unit;
        if (!arg->unit)
            return ht_fail(error, HT_REFUSED, "the last number needs a unit too");
        arg->number = numbers[i] = one.unit ? one.number : one.number * arg->unit;
    }
    return true;
}

static bool has_units(const ht_param *param, const char *list)
{
    return param->quantity == HT_METRES && g_utf8_validate(list, -1, NULL) &&
           g_regex_match_simple("[^\\P{L}eE]", list, 0, 0);
}

bool ht_value_parse(const ht_param *param, const char *text, ht_arg *arg, GError **error)
{
    *arg = (ht_arg){0};
    g_autofree char *plain = plain_form(text);
    if (param->kind == HT_CHOICE)
        return parse_choice(param, plain, arg, error);
    arg->text = g_strdup(text);
    switch (param->kind) {
    case HT_NUMBER:
    case HT_INTEGER: return parse_quantity(param, plain, arg, error);
    case HT_FLAG: return parse_flag(plain, &arg->number, error);
    case HT_LIST:
        return has_units(param, plain) ? parse_lengths(plain, arg, error)
                                       : parse_list(param, plain, arg, error);
    default: return true;
    }
}

void ht_value_clear(ht_arg *arg)
{
    g_free((char *)arg->text);
    g_free((double *)arg->numbers);
    *arg = (ht_arg){0};
}

/* In `1 2 1 ; 2 4 2` and `1 ; 2 ; 1`, INI makes a comment of everything after the first semicolon,
 * though the user surely meant more rows. */
static bool comment_holds_rows(const ht_key *key, const ht_param *param, const ht_arg *arg)
{
    g_auto(ht_arg) hidden = {0};
    if (param->kind != HT_LIST || !key->comment ||
        !ht_value_parse(param, key->comment, &hidden, NULL) || hidden.columns != arg->columns)
        return false;
    return arg->columns > 1 ? arg->rows == 1 : arg->rows > 1 || hidden.rows > 1;
}

bool ht_key_parse(const ht_key *key, const ht_param *param, ht_arg *arg, GError **error)
{
    if (!*key->value)
        return ht_refuse(error, key->where, "%s has no value; give one or remove the key",
                         key->name);
    if (!ht_value_parse(param, key->value, arg, error)) {
        g_autofree char *shown = ht_text_excerpt(key->value);
        return ht_fail_within(error, "%s: %s = %s", key->where, key->name, shown);
    }
    if (comment_holds_rows(key, param, arg))
        return ht_refuse(error, key->where,
                         "the numbers after ' ;' in %s could be a row or a comment; put each row "
                         "on its own line, or start the comment with '# '",
                         key->name);
    arg->given = true;
    return true;
}

bool ht_section_number(const ht_section *section, const ht_param *param, double *number,
                       GError **error)
{
    const ht_key *key = ht_section_find(section, param->name);
    g_auto(ht_arg) arg = {0};
    if (key && !ht_key_parse(key, param, &arg, error))
        return false;
    if (key)
        *number = arg.number;
    return true;
}

bool ht_section_check_keys(const ht_section *section, const ht_param *params, const char *others,
                           GError **error)
{
    g_auto(GStrv) listed = ht_names_split(others);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; params && params->name; params++)
        g_ptr_array_add(names, (char *)params->name);
    for (char **name = listed; *name; name++)
        g_ptr_array_add(names, *name);

    for (guint i = 0; i < section->keys->len; i++) {
        const ht_key *key = section->keys->pdata[i];
        if (g_ptr_array_find_with_equal_func(names, key->name, g_str_equal, NULL))
            continue;
        g_autofree char *shown = ht_text_excerpt(key->name);
        g_autofree char *hint = ht_names_hint(key->name, names);
        return ht_refuse(error, key->where, "unknown key '%s' in [%s]; %s", shown, section->title,
                         hint);
    }
    return true;
}

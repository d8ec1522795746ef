/* The progress bar is one line that is drawn over itself. It is erased before a message is printed,
 * and comes back with the next update. */
#include "console.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "flags.h"

enum { REDRAW_MICROSECONDS = 100000, WIDEST_BAR = 40, USUAL_COLUMNS = 80 };

void console_init(console *self, bool quiet, bool verbose)
{
    *self =
        (console){.quiet = quiet, .verbose = verbose, .has_bar = !quiet && isatty(STDERR_FILENO)};
}

static void erase_bar(console *self)
{
    if (self->bar_shown)
        (void)fputs("\r\033[K", stderr);
    self->bar_shown = false;
}

void console_erase_bar(console *self)
{
    g_mutex_lock(&self->lock);
    erase_bar(self);
    g_mutex_unlock(&self->lock);
}

void console_message(void *user, ht_level level, const char *text)
{
    console *self = user;
    if (self->quiet || (level == HT_DETAIL && !self->verbose))
        return;
    g_autofree char *line = g_strconcat(level == HT_WARNING ? "warning: " : "", text, NULL);
    console_say(self, line);
}

void console_say(console *self, const char *text)
{
    g_autofree char *clean = ht_redact(text), *line = flags_name(clean);
    g_mutex_lock(&self->lock);
    erase_bar(self);
    (void)fprintf(stderr, "halotile: %s\n", line);
    g_mutex_unlock(&self->lock);
}

void console_count(console *self, int64_t settled, int64_t files)
{
    g_mutex_lock(&self->lock);
    self->settled = settled;
    self->files = files;
    g_mutex_unlock(&self->lock);
}

static GString *describe_progress(const console *self, double fraction, int64_t pixels, int64_t now)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%3d%%", (int)(fraction * 100));
    if (self->files > 1)
        g_string_append_printf(text, "  %" PRId64 "/%" PRId64 " files", self->settled, self->files);
    double seconds = (double)(now - self->started) / 1e6, gained = fraction - self->first_fraction;
    if (gained <= 0 || seconds <= 0)
        return text;
    int left = (int)MIN(seconds * (1 - fraction) / gained + 0.5, 1e8);
    g_string_append_printf(text, "  %.1f Mpixel/s  %d:%02d:%02d left",
                           (double)(pixels - self->first_pixels) / seconds / 1e6, left / 3600,
                           left / 60 % 60, left % 60);
    return text;
}

/* A line that wrapped could not be drawn over, so the bar shrinks to fit. */
static void draw_bar(double fraction, const char *figures)
{
    struct winsize window = {0};
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    int columns = known ? window.ws_col : USUAL_COLUMNS;
    int width = CLAMP(columns - (int)strlen(figures) - 4, 0, WIDEST_BAR);
    g_autofree char *done = g_strnfill((gsize)(fraction * width), '#');
    g_autofree char *line = g_strdup_printf("[%-*s] %s", width, done, figures);
    (void)fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
}

void console_progress(console *self, double fraction, int64_t pixels)
{
    if (!self->has_bar)
        return;
    int64_t now = g_get_monotonic_time();
    g_mutex_lock(&self->lock);
    fraction = CLAMP(fraction, 0, 1);
    /* The first tile waits for kernels to be built, so the rate counts from its end. */
    if (self->first_fraction == 0 || fraction < self->first_fraction) {
        self->started = now;
        self->first_fraction = fraction;
        self->first_pixels = pixels;
    }
    if (now - self->drawn >= REDRAW_MICROSECONDS || fraction >= 1) {
        g_autoptr(GString) figures = describe_progress(self, fraction, pixels, now);
        draw_bar(fraction, figures->str);
        self->drawn = now;
        self->bar_shown = true;
    }
    g_mutex_unlock(&self->lock);
}

int complain(int status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *clean = ht_redact(text);
    (void)fprintf(stderr, "halotile: %s\n", clean);
    return status;
}

#include "ramp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../common/number.h"

#define SEPARATORS ", \t\n;"

/* In the order of HT_RAMP_NAMES. The first six are samples of the published ramps. */
static const char *const named[] = {
    ("#440154 #481a6c #472f7d #414487 #39568c #31688e #2a788e #23888e #1f988b #22a884 #35b779 "
     "#54c568 #7ad151 #a5db36 #d2e21b #fde725"),
    ("#000004 #0b0924 #20114b #3b0f70 #57157e #721f81 #8c2981 #a8327d #c43c75 #de4968 #f1605d "
     "#fa7f5e #fe9f6d #febf84 #fddea0 #fcfdbf"),
    ("#000004 #0c0826 #240c4f #420a68 #5d126e #781c6d #932667 #ae305c #c73e4c #dd513a #ed6925 "
     "#f8850f #fca50a #fac62d #f2e661 #fcffa4"),
    ("#0d0887 #330597 #5002a2 #6a00a8 #8405a7 #9c179e #b12a90 #c33d80 #d35171 #e16462 #ed7953 "
     "#f68f44 #fca636 #fec029 #f9dc24 #f0f921"),
    ("#00224e #002e6c #1e3a6f #35456c #47516c #575d6d #666970 #757575 #848279 #948e77 #a59c74 "
     "#b7a96e #c8b866 #dbc75a #eed649 #fee838"),
    ("#30123b #4143a7 #4771e9 #3e9bfe #22c5e2 #1ae4b6 #46f884 #88ff4e #b9f635 #e1dd37 #faba39 "
     "#fd8d27 #f05b12 #d63506 #af1801 #7a0403"),
    "#000000 #ffffff",
    "#5f9e6e #8fbb78 #c5d18b #e9d99c #d9b382 #b99273 #d3c6bd #ffffff",
    "#8c5a2b #d2a860 #f3eeb0 #8fc463 #2f8c3f #0b4a26",
    "#1f5fa8 #7db0d8 #f6f6f4 #ee9c7d #b0202e",
};

/* Reads #RGB, #RRGGBB or #RRGGBBAA, and moves past it. */
static bool read_colour(const char **at, ht_ramp *ramp, ht_stop *stop)
{
    if (**at != '#')
        return false;
    const char *digits = *at + 1;
    size_t length = strspn(digits, "0123456789abcdefABCDEF"), width = length == 3 ? 1 : 2;
    if ((length != 3 && length != 6 && length != 8) || strcspn(digits, SEPARATORS) != length)
        return false;
    stop->colour[3] = 255;
    for (size_t i = 0; i < length / width; i++) {
        const char pair[] = {digits[i * width], digits[i * width + width - 1], 0};
        stop->colour[i] = (double)strtol(pair, NULL, 16);
    }
    ramp->translucent |= length == 8;
    *at = digits + length;
    return true;
}

/* Reads a number or a percentage, and moves to the colour after it. */
static bool read_value(const char **at, ht_ramp *ramp, ht_stop *stop)
{
    const char *end = *at;
    if (!ht_take_number(&end, &stop->value) || !isfinite(stop->value))
        return false;
    end += strspn(end, " \t");
    if (stop == ramp->stops)
        ramp->relative = *end == '%';
    if (ramp->relative != (*end == '%'))
        return false;
    if (ramp->relative)
        stop->value /= 100;
    *at = end + ramp->relative;
    *at += strspn(*at, " \t:,");
    return true;
}

static bool read_stops(ht_step *step, const char *at, ht_ramp *ramp)
{
    at += strspn(at, SEPARATORS);
    ramp->even = ramp->relative = *at == '#';
    for (; *at; at += strspn(at, SEPARATORS)) {
        if (ramp->count == HT_MAX_STOPS)
            return step->refuse(step, "stops", "a ramp has at most %d stops", HT_MAX_STOPS);
        ht_stop *stop = &ramp->stops[ramp->count++];
        if ((!ramp->even && !read_value(&at, ramp, stop)) || !read_colour(&at, ramp, stop))
            return step->refuse(step, "stops",
                                "stop %d is not understood; write them all as 0.5 #2e7d32, with a "
                                "decimal point, or all as 50%% #2e7d32, or all as colours alone",
                                ramp->count);
    }
    return ramp->count >= 2 ||
           step->refuse(step, "stops",
                        "a ramp needs two stops or more; a line that starts with # is a comment, "
                        "and so is what follows ' ;'");
}

ht_ramp *ht_ramp_read(ht_step *step)
{
    const ht_arg *name = step->arg(step, "name"), *stops = step->arg(step, "stops");
    if (name->given && stops->given) {
        step->refuse(step, "stops", "give name or stops, not both");
        return NULL;
    }
    ht_ramp *ramp = step->allocate(step, 1, sizeof *ramp);
    bool read =
        ramp && read_stops(step, stops->given ? stops->text : named[(int)name->number], ramp);
    for (int i = 0; read && ramp->even && i < ramp->count; i++)
        ramp->stops[i].value = (double)i / (ramp->count - 1);
    return read ? ramp : NULL;
}

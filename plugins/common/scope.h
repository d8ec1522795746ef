#ifndef HT_PLUGINS_SCOPE_H
#define HT_PLUGINS_SCOPE_H

/* For a filter that gathers statistics. Its number is ht_reduce.per_plane. */
#define HT_SCOPE_PARAM                                                                             \
    {                                                                                              \
        .name = "scope", .kind = HT_CHOICE, .preset = "stack", .choices = "stack, plane",          \
        .help = "what each band's statistics are taken over"                                       \
    }

#endif

#pragma once
#include <stdio.h>
#include <string.h>

static char *optarg;
static int optind = 1, opterr = 1, optopt;

// getopt is POSIX's: it stops at the first argument that is no option.
inline int getopt(int argc, char *const *argv, const char *options) {
    static int at = 1;
    if (optind >= argc || argv[optind][0] != '-' || !argv[optind][1]) return -1;
    if (!strcmp(argv[optind], "--")) return optind++, -1;
    optopt = argv[optind][at++];
    char *rest = argv[optind] + at;
    const char *known = optopt == ':' ? 0 : strchr(options, optopt);
    bool takesValue = known && known[1] == ':', complains = opterr && options[0] != ':';
    if (!*rest || takesValue) optind++, at = 1;
    optarg = 0;
    if (!known) {
        if (complains) fprintf(stderr, "%s: invalid option -- '%c'\n", argv[0], optopt);
        return '?';
    }
    if (takesValue && *rest) {
        optarg = rest;
    } else if (takesValue && known[2] != ':') {
        if (optind >= argc) {
            if (complains) fprintf(stderr, "%s: option requires an argument -- '%c'\n", argv[0], optopt);
            return options[0] == ':' ? ':' : '?';
        }
        optarg = argv[optind++];
    }
    return optopt;
}

struct option {
    const char *name;
    int has_arg, *flag, val;
};
enum { no_argument, required_argument, optional_argument };

// getopt_long needs each long option's whole name.
inline int getopt_long(int argc, char *const *argv, const char *options, const option *longs, int *index) {
    if (optind >= argc || strncmp(argv[optind], "--", 2) || !argv[optind][2]) return getopt(argc, argv, options);
    char *name = argv[optind++] + 2;
    size_t length = strcspn(name, "=");
    for (const option *o = longs; o->name; o++) {
        if (strlen(o->name) != length || strncmp(o->name, name, length)) continue;
        optarg = name[length] ? name + length + 1 : o->has_arg == required_argument && optind < argc ? argv[optind++] : 0;
        if (!optarg && o->has_arg == required_argument) return fprintf(stderr, "%s: option '--%s' requires an argument\n", argv[0], name), '?';
        if (index) *index = o - longs;
        return o->flag ? (*o->flag = o->val, 0) : o->val;
    }
    if (opterr) fprintf(stderr, "%s: unrecognized option '--%s'\n", argv[0], name);
    return '?';
}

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

#pragma once

enum { LC_CTYPE, LC_NUMERIC, LC_TIME, LC_COLLATE, LC_MONETARY, LC_MESSAGES, LC_ALL };

// There is only the C locale.
inline char *setlocale(int, const char *name) {
    static char own[] = "C";
    return !name || !*name || !strcmp(name, own) ? own : 0;
}

#pragma once
// Command-line options, with the names and behaviour that NVIDIA's samples expect.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <string>

#ifndef EXIT_WAIVED
#define EXIT_WAIVED 2
#endif
#define STRCASECMP strcasecmp
#define STRNCASECMP strncasecmp
#define STRCPY(to, size, from) strcpy(to, from)
#define FOPEN(file, path, mode) (file = fopen(path, mode))
#define FOPEN_FAIL(result) (result == NULL)
#define SSCANF sscanf
#define SPRINTF sprintf

// __option returns what follows the name and any = in the last argument that starts so, or null.
inline const char *__option(int argc, const char **argv, const char *name, bool wholeName) {
    for (int i = argc - 1; i > 0; i--) {
        const char *given = argv[i] + strspn(argv[i], "-");
        if (strncasecmp(given, name, strlen(name))) continue;
        const char *rest = given + strlen(name);
        if (*rest == '=') return rest + 1;
        if (!*rest || !wholeName) return rest;
    }
    return 0;
}
inline bool checkCmdLineFlag(int argc, const char **argv, const char *name) { return __option(argc, argv, name, true) != 0; }
inline int getCmdLineArgumentInt(int argc, const char **argv, const char *name) {
    const char *value = __option(argc, argv, name, false);
    return value ? atoi(value) : 0;
}
inline float getCmdLineArgumentFloat(int argc, const char **argv, const char *name) {
    const char *value = __option(argc, argv, name, false);
    return value ? (float)atof(value) : 0;
}
inline bool getCmdLineArgumentString(int argc, const char **argv, const char *name, char **value) {
    *value = (char *)__option(argc, argv, name, false);
    return *value != 0;
}
template <class T> bool getCmdLineArgumentValue(int argc, const char **argv, const char *name, T *value) {
    const char *text = __option(argc, argv, name, false);
    if (text) *value = (T)atoi(text);
    return text != 0;
}

// sdkFindFilePath returns a path from malloc, or null.
inline char *sdkFindFilePath(const char *name, const char *) {
    const char *folders[] = {"./", "./data/", "../data/"};
    for (int i = 0; i < 3; i++) {
        char *path = (char *)malloc(strlen(folders[i]) + strlen(name) + 1);
        FILE *file = fopen(strcat(strcpy(path, folders[i]), name), "rb");
        if (file) return fclose(file), path;
        free(path);
    }
    return 0;
}

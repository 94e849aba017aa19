#pragma once
#include <stdlib.h>

enum { PROT_NONE, PROT_READ, PROT_WRITE };
#define MAP_SHARED 0x01
#define MAP_PRIVATE 0x02
#define MAP_ANONYMOUS 0x20
#define MAP_ANON MAP_ANONYMOUS
#define MAP_FAILED ((void *)-1)

// There are no file descriptors, so only anonymous memory can be mapped.
inline void *mmap(void *, size_t size, int, int flags, int, off_t) {
    void *memory = flags & MAP_ANONYMOUS ? calloc(size, 1) : 0;
    return memory ? memory : MAP_FAILED;
}
inline int munmap(void *memory, size_t) { return free(memory), 0; }

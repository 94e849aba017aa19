// The log of prints: a count, then records of a thread, a site, its barriers so far, and values.
namespace wb {

// Lanes that print together get records in lane order. Null means that the log is full.
WB_INLINE char *print(thread &t, unsigned site) {
    t.busy = true;
    unsigned together = __activemask(), lane = thread_in_block() % 32, leader = __ffs(together) - 1;
    u64 n = lane == leader ? atomicAdd(launch.prints, __popc(together)) : 0;
    n = __shfl_sync(together, n, leader) + __popc(together & ((1u << lane) - 1));
    if (n >= WB_MAX_PRINTS) return nullptr;
    u64 *record = launch.prints + 1 + n * WB_PRINT_WORDS;
    record[0] = thread_number();
    record[1] = (u64)t.barriers << 32 | site;
    return (char *)(record + 2);
}

} // namespace wb

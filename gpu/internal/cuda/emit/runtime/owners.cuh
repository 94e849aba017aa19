// Who wrote what, which threads were idle, and where blocks ran. A claim is a record.Claim.
namespace wb {

const u64 contested = 1ull << 63, atomic = 1ull << 62, owner = atomic - 1;

WB_INLINE void claim_write(u64 *claim, u64 me) {
    u64 old = atomicExch(claim, me);
    if (old & contested || (old != 0 && !(old & atomic) && old != me)) atomicOr(claim, contested);
}

WB_INLINE void claim_update(u64 *claim, u64 me) {
    u64 old = *(volatile u64 *)claim;
    if (old != 0 && !(old & atomic)) atomicOr(claim, atomic);
    if (!(old & atomic) || (old & owner) < me) atomicMax(claim, (old & contested) | atomic | me);
}

// The list of regions ends with an empty one.
__device__ __noinline__ void claim(u64 address, u64 size, bool update) {
    const region *r = launch.regions;
    while (r->size != 0 && address - r->start >= r->size) r++;
    if (r->size == 0) return;
    int shift = __ffs(r->unit) - 1;
    u64 *claims = (u64 *)r->claims + ((address - r->start) >> shift), me = thread_number() + 1;
#pragma unroll 1
    for (u64 i = 0; i < size >> shift; i++) update ? claim_update(claims + i, me) : claim_write(claims + i, me);
}

template <class T> WB_INLINE T &read(thread &t, T &place) {
    t.busy |= __isGlobal(&place) || __isShared(&place);
    return place;
}

template <class T> WB_INLINE T &written(thread &t, T &place) {
    if (__isGlobal(&place)) claim((u64)&place, sizeof(T), false);
    return read(t, place);
}

template <class T> WB_INLINE T *updated(thread &t, T *p) {
    if (__isGlobal(p)) claim((u64)p, sizeof(T), true);
    t.busy = true;
    return p;
}

WB_INLINE unsigned works(thread &t, unsigned mask) {
    t.busy = true;
    return mask;
}

WB_INLINE void start_block(bool poison) {
    if (launch.places && thread_in_block() == 0) {
        unsigned sm;
        u64 now, *place = launch.places + 2 * block_number();
        asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
        place[0] = sm;
        place[1] = now;
    }
    if (!poison) return;
    unsigned size;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(size));
#pragma unroll 1
    for (unsigned i = thread_in_block(); i < size; i += WB_THREADS) shared[i] = WB_POISON >> i % 4 * 8;
    __syncthreads();
}

} // namespace wb

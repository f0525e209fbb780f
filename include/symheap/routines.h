/* Declares every routine but those of flags.h under the prefix that SHMEM_SYMHEAP_NAME adds.
 * shmem.h and pshmem.h each include this once. */

#define SHMEM_SYMHEAP_ONE(result, name, parameters) \
    SHMEM_SYMHEAP_API result SHMEM_SYMHEAP_NAME(shmem_##name) parameters;
#define SHMEM_SYMHEAP_EACH(result, name, generic, parameters, arguments) \
    SHMEM_SYMHEAP_API result SHMEM_SYMHEAP_NAME(shmem_##name) parameters;
#define SHMEM_SYMHEAP_EACH_OLD(result, name, generic, parameters, arguments) \
    SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_API result SHMEM_SYMHEAP_NAME(shmem_##name) parameters;
#define SHMEM_SYMHEAP_EACH_BOTH(result, name, generic, parameters, arguments) \
    SHMEM_SYMHEAP_API result SHMEM_SYMHEAP_NAME(shmem_##name) parameters;     \
    SHMEM_SYMHEAP_ONE(result, ctx_##name, (shmem_ctx_t ctx, SHMEM_SYMHEAP_UNWRAP parameters))

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
/* Start, stop and queries */
SHMEM_SYMHEAP_ONE(void, init, (void))
SHMEM_SYMHEAP_ONE(int, init_thread, (int requested, int *provided))
SHMEM_SYMHEAP_ONE(void, finalize, (void))
__attribute__((__noreturn__)) SHMEM_SYMHEAP_ONE(void, global_exit, (int status))
SHMEM_SYMHEAP_ONE(void, query_initialized, (int *initialized))
SHMEM_SYMHEAP_ONE(void, query_thread, (int *provided))
SHMEM_SYMHEAP_ONE(int, my_pe, (void))
SHMEM_SYMHEAP_ONE(int, n_pes, (void))
SHMEM_SYMHEAP_ONE(int, pe_accessible, (int pe))
SHMEM_SYMHEAP_ONE(int, addr_accessible, (const void *addr, int pe))
SHMEM_SYMHEAP_ONE(void *, ptr, (const void *dest, int pe))
SHMEM_SYMHEAP_ONE(void, info_get_version, (int *major, int *minor))
SHMEM_SYMHEAP_ONE(void, info_get_name, (char *name))
SHMEM_SYMHEAP_ONE(void, pcontrol, (int level, ...))

/* Memory */
SHMEM_SYMHEAP_ONE(void *, malloc, (size_t size))
SHMEM_SYMHEAP_ONE(void *, malloc_with_hints, (size_t size, long hints))
SHMEM_SYMHEAP_ONE(void *, calloc, (size_t count, size_t size))
SHMEM_SYMHEAP_ONE(void *, align, (size_t alignment, size_t size))
SHMEM_SYMHEAP_ONE(void *, realloc, (void *ptr, size_t size))
SHMEM_SYMHEAP_ONE(void, free, (void *ptr))

/* Teams */
SHMEM_SYMHEAP_ONE(int, team_my_pe, (shmem_team_t team))
SHMEM_SYMHEAP_ONE(int, team_n_pes, (shmem_team_t team))
SHMEM_SYMHEAP_ONE(int, team_get_config,
    (shmem_team_t team, long config_mask, shmem_team_config_t *config))
SHMEM_SYMHEAP_ONE(int, team_translate_pe,
    (shmem_team_t src_team, int src_pe, shmem_team_t dest_team))
SHMEM_SYMHEAP_ONE(int, team_split_strided,
    (shmem_team_t parent_team, int start, int stride, int size, const shmem_team_config_t *config,
     long config_mask, shmem_team_t *new_team))
SHMEM_SYMHEAP_ONE(int, team_split_2d,
    (shmem_team_t parent_team, int xrange,
     const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team,
     const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team))
SHMEM_SYMHEAP_ONE(void, team_destroy, (shmem_team_t team))
SHMEM_SYMHEAP_ONE(void *, team_ptr, (shmem_team_t team, const void *dest, int pe))

/* Contexts */
SHMEM_SYMHEAP_ONE(int, ctx_create, (long options, shmem_ctx_t *ctx))
SHMEM_SYMHEAP_ONE(int, team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t *ctx))
SHMEM_SYMHEAP_ONE(void, ctx_destroy, (shmem_ctx_t ctx))
SHMEM_SYMHEAP_ONE(int, ctx_get_team, (shmem_ctx_t ctx, shmem_team_t *team))
SHMEM_SYMHEAP_ONE(void, ctx_session_start,
    (shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t *config, long config_mask))
SHMEM_SYMHEAP_ONE(void, ctx_session_stop, (shmem_ctx_t ctx))

/* Transfers and atomics */
SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_RMA, SHMEM_SYMHEAP_EACH_BOTH)
SHMEM_SYMHEAP_UNTYPED_RMA(mem, SHMEM_SYMHEAP_EACH_BOTH)
SHMEM_SYMHEAP_RMA_SIZES(SHMEM_SYMHEAP_UNTYPED_RMA, SHMEM_SYMHEAP_EACH_BOTH)
SHMEM_SYMHEAP_RMA_SIZES(SHMEM_SYMHEAP_UNTYPED_STRIDED_RMA, SHMEM_SYMHEAP_EACH_BOTH)
SHMEM_SYMHEAP_EXTENDED_AMO_TYPES(SHMEM_SYMHEAP_EXTENDED_AMO, SHMEM_SYMHEAP_EACH_BOTH)
SHMEM_SYMHEAP_AMO_TYPES(SHMEM_SYMHEAP_AMO, SHMEM_SYMHEAP_EACH_BOTH)
SHMEM_SYMHEAP_BITWISE_AMO_TYPES(SHMEM_SYMHEAP_BITWISE_AMO, SHMEM_SYMHEAP_EACH_BOTH)

/* Signals */
SHMEM_SYMHEAP_EACH_BOTH(void, signal_add, none, (uint64_t *sig_addr, uint64_t signal, int pe), ())
SHMEM_SYMHEAP_EACH_BOTH(void, signal_set, none, (uint64_t *sig_addr, uint64_t signal, int pe), ())
SHMEM_SYMHEAP_ONE(uint64_t, signal_fetch, (const uint64_t *sig_addr))
SHMEM_SYMHEAP_ONE(uint64_t, signal_wait_until, (uint64_t *sig_addr, int cmp, uint64_t cmp_value))

/* Collectives */
SHMEM_SYMHEAP_ONE(void, barrier_all, (void))
SHMEM_SYMHEAP_ONE(void, sync_all, (void))
SHMEM_SYMHEAP_ONE(int, team_sync, (shmem_team_t team))
SHMEM_SYMHEAP_ONE(int, broadcastmem,
    (shmem_team_t team, void *dest, const void *source, size_t nelems, int PE_root))
SHMEM_SYMHEAP_ONE(int, collectmem,
    (shmem_team_t team, void *dest, const void *source, size_t nelems))
SHMEM_SYMHEAP_ONE(int, fcollectmem,
    (shmem_team_t team, void *dest, const void *source, size_t nelems))
SHMEM_SYMHEAP_ONE(int, alltoallmem,
    (shmem_team_t team, void *dest, const void *source, size_t nelems))
SHMEM_SYMHEAP_ONE(int, alltoallsmem,
    (shmem_team_t team, void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst,
     size_t nelems))
SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_COLLECTIVES, SHMEM_SYMHEAP_EACH)
SHMEM_SYMHEAP_BITWISE_REDUCE_TYPES(SHMEM_SYMHEAP_BITWISE_REDUCE, SHMEM_SYMHEAP_EACH)
SHMEM_SYMHEAP_RMA_TYPES(SHMEM_SYMHEAP_ORDER_REDUCE, SHMEM_SYMHEAP_EACH)
SHMEM_SYMHEAP_ARITHMETIC_TYPES(SHMEM_SYMHEAP_ARITHMETIC_REDUCE, SHMEM_SYMHEAP_EACH)

/* Waiting on arrays, and ordering */
SHMEM_SYMHEAP_WAIT_TYPES(SHMEM_SYMHEAP_WAIT_ARRAY, SHMEM_SYMHEAP_EACH)
SHMEM_SYMHEAP_ONE(void, fence, (void))
SHMEM_SYMHEAP_ONE(void, ctx_fence, (shmem_ctx_t ctx))
SHMEM_SYMHEAP_ONE(void, quiet, (void))
SHMEM_SYMHEAP_ONE(void, ctx_quiet, (shmem_ctx_t ctx))
SHMEM_SYMHEAP_EACH_BOTH(void, pe_quiet, none, (const int *target_pes, size_t npes), ())

/* Deprecated */
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_API void SHMEM_SYMHEAP_NAME(start_pes)(int npes);
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_API int SHMEM_SYMHEAP_NAME(_my_pe)(void);
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_API int SHMEM_SYMHEAP_NAME(_num_pes)(void);
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_API void *SHMEM_SYMHEAP_NAME(shmalloc)(size_t size);
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_API void SHMEM_SYMHEAP_NAME(shfree)(void *ptr);
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_API void *SHMEM_SYMHEAP_NAME(shrealloc)(void *ptr,
    size_t size);
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_API void *SHMEM_SYMHEAP_NAME(shmemalign)(size_t alignment,
    size_t size);
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_ONE(void, barrier,
    (int PE_start, int logPE_stride, int PE_size, long *pSync))
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_ONE(void, sync,
    (int PE_start, int logPE_stride, int PE_size, long *pSync))
SHMEM_SYMHEAP_DEPRECATED SHMEM_SYMHEAP_ONE(long, swap, (long *dest, long value, int pe))
SHMEM_SYMHEAP_OLD_AMO_TYPES(SHMEM_SYMHEAP_OLD_AMO, SHMEM_SYMHEAP_EACH_OLD)
SHMEM_SYMHEAP_OLD_EXTENDED_AMO_TYPES(SHMEM_SYMHEAP_OLD_EXTENDED_AMO, SHMEM_SYMHEAP_EACH_OLD)
SHMEM_SYMHEAP_OLD_INTEGER_TYPES(SHMEM_SYMHEAP_BITWISE_TO_ALL, SHMEM_SYMHEAP_EACH_OLD)
SHMEM_SYMHEAP_OLD_REAL_TYPES(SHMEM_SYMHEAP_ORDER_TO_ALL, SHMEM_SYMHEAP_EACH_OLD)
SHMEM_SYMHEAP_OLD_ARITHMETIC_TYPES(SHMEM_SYMHEAP_ARITHMETIC_TO_ALL, SHMEM_SYMHEAP_EACH_OLD)
SHMEM_SYMHEAP_ACTIVE_SET_SIZES(SHMEM_SYMHEAP_ACTIVE_SET_COLLECTIVES, SHMEM_SYMHEAP_EACH_OLD)

#ifdef __cplusplus
}
#endif
/* clang-format on */

#undef SHMEM_SYMHEAP_ONE
#undef SHMEM_SYMHEAP_EACH
#undef SHMEM_SYMHEAP_EACH_OLD
#undef SHMEM_SYMHEAP_EACH_BOTH

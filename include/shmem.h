/* OpenSHMEM 1.6, as Symheap provides it. The routines are listed in symheap/routines.h and
 * symheap/flags.h.
 * Define SHMEM_SYMHEAP_WARN_DEPRECATED to be warned of each use of a deprecated routine. */
#ifndef SHMEM_SYMHEAP_SHMEM_H
#define SHMEM_SYMHEAP_SHMEM_H

#include <stddef.h>
#include <stdint.h>

#include "symheap/hide_macros.h"

#include "symheap/families.h"
#include "symheap/types.h"

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "Symheap"

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

#define SHMEM_CMP_EQ 1
#define SHMEM_CMP_NE 2
#define SHMEM_CMP_GT 3
#define SHMEM_CMP_GE 4
#define SHMEM_CMP_LT 5
#define SHMEM_CMP_LE 6

#define SHMEM_SIGNAL_SET 1
#define SHMEM_SIGNAL_ADD 2

#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L

#ifdef __cplusplus
#define SHMEM_SYMHEAP_HANDLE(type, number) (reinterpret_cast<type>(number))
#else
#define SHMEM_SYMHEAP_HANDLE(type, number) ((type)number)
#endif

typedef struct shmem_team *shmem_team_t;
#define SHMEM_TEAM_INVALID SHMEM_SYMHEAP_HANDLE(shmem_team_t, 0)
#define SHMEM_TEAM_WORLD SHMEM_SYMHEAP_HANDLE(shmem_team_t, 1)
#define SHMEM_TEAM_SHARED SHMEM_SYMHEAP_HANDLE(shmem_team_t, 2)

typedef struct {
    int num_contexts;
} shmem_team_config_t;
#define SHMEM_TEAM_NUM_CONTEXTS 1L

typedef struct shmem_ctx *shmem_ctx_t;
#define SHMEM_CTX_INVALID SHMEM_SYMHEAP_HANDLE(shmem_ctx_t, 0)
#define SHMEM_CTX_DEFAULT SHMEM_SYMHEAP_HANDLE(shmem_ctx_t, 1)

#define SHMEM_CTX_SERIALIZED 1L
#define SHMEM_CTX_PRIVATE 2L
#define SHMEM_CTX_NOSTORE 4L

#define SHMEM_CTX_SESSION_BATCH 1L

typedef struct {
    size_t total_ops;
} shmem_ctx_session_config_t;
#define SHMEM_CTX_SESSION_TOTAL_OPS 1L

/* Deprecated, with the collectives on active sets. */
#define SHMEM_SYNC_VALUE 0L
#define SHMEM_SYNC_SIZE 64
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 16

/* Deprecated spellings. */
#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE

/* noplt saves a jump on every call, which is a large part of a put between neighbours. */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__)
#define SHMEM_SYMHEAP_API __attribute__((__visibility__("default"), __noplt__))
#else
#define SHMEM_SYMHEAP_API __attribute__((__visibility__("default")))
#endif

#ifdef SHMEM_SYMHEAP_WARN_DEPRECATED
#define SHMEM_SYMHEAP_DEPRECATED __attribute__((__deprecated__))
#else
#define SHMEM_SYMHEAP_DEPRECATED
#endif

#define SHMEM_SYMHEAP_NAME(name) name
#include "symheap/routines.h"
#undef SHMEM_SYMHEAP_NAME

#include "symheap/flags.h"
#include "symheap/inline.h"

#if defined(__cplusplus) && __cplusplus >= 201103L
#include "symheap/overloads.h"
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#include "symheap/generics.h"
#endif

#include "symheap/restore_macros.h"

/* Only in the modules that Python's cffi writes. */
#ifdef _CFFI_
#include "symheap/shmem4py.h"
#endif

#endif

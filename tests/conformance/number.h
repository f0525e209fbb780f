/* Arrays of any arithmetic type behind one interface, so that a model is written only once. */
#ifndef CONFORMANCE_NUMBER_H
#define CONFORMANCE_NUMBER_H

#include "types.h"

typedef struct {
    size_t size;
    size_t parts; /* 2 for a complex type, whose store and load index its real parts. */
    void (*store)(void *array, size_t index, long long value);
    long double (*load)(const void *array, size_t index);
} number;

#define DEFINE_NUMBER(name, T)                                                  \
    static inline void store_##name(void *array, size_t index, long long value) \
    {                                                                           \
        ((T *)array)[index] = (T)value;                                         \
    }                                                                           \
    static inline long double load_##name(const void *array, size_t index)      \
    {                                                                           \
        return (long double)((const T *)array)[index];                          \
    }                                                                           \
    static const number number_##name = {sizeof(T), 1, store_##name, load_##name};
RMA_TYPES(DEFINE_NUMBER)

static const number number_complexf = {sizeof(complex_float), 2, store_float, load_float};
static const number number_complexd = {sizeof(complex_double), 2, store_double, load_double};

/* What value becomes in this type: -1 is the greatest of an unsigned one. */
static inline long double converted(const number *type, long long value)
{
    long double room;
    type->store(&room, 0, value);
    return type->load(&room, 0);
}

#endif

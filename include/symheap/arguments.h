/* Looks into the arguments of a generic macro. The preprocessor cuts them into pieces at every
 * comma outside parentheses, so (int[]){3, 4} is two pieces, neither of them an expression.
 * Part of shmem.h; not for programs to use. */
#ifndef SHMEM_SYMHEAP_ARGUMENTS_H
#define SHMEM_SYMHEAP_ARGUMENTS_H

/* clang-format off */
#define SHMEM_SYMHEAP_AFTER_2(a, b, piece, ...) piece
#define SHMEM_SYMHEAP_AFTER_3(a, b, c, piece, ...) piece
#define SHMEM_SYMHEAP_AFTER_4(a, b, c, d, piece, ...) piece
#define SHMEM_SYMHEAP_AFTER_5(a, b, c, d, e, piece, ...) piece
#define SHMEM_SYMHEAP_AFTER_6(a, b, c, d, e, f, piece, ...) piece
#define SHMEM_SYMHEAP_AFTER_7(a, b, c, d, e, f, g, piece, ...) piece
#define SHMEM_SYMHEAP_FIFTH(...) SHMEM_SYMHEAP_AFTER_4(__VA_ARGS__)

/* Gives `few` for up to `count` pieces, `one_more` for one more, and `many` beyond. Marks follow
 * the pieces, and the one that lands at a fixed place holds the answer. A piece holds none. */
#define SHMEM_SYMHEAP_BY_COUNT(count, few, one_more, many, ...) \
    SHMEM_SYMHEAP_READ_MARK(many, SHMEM_SYMHEAP_PIECE(count, __VA_ARGS__, \
        (~, ~, ~, ~, one_more), (~, ~, ~, ~, few), (~, ~, ~, ~, few), (~, ~, ~, ~, few), ~))
#define SHMEM_SYMHEAP_PIECE(count, first, ...) SHMEM_SYMHEAP_AFTER_##count(__VA_ARGS__)
#define SHMEM_SYMHEAP_READ_MARK(none, mark) \
    SHMEM_SYMHEAP_FIFTH(SHMEM_SYMHEAP_UNWRAP mark, none, none, none, none, ~)

/* Whether the second piece starts with a parenthesis, as a compound literal does. */
#define SHMEM_SYMHEAP_IF_LITERAL(yes, no, first, second, ...) \
    SHMEM_SYMHEAP_FIFTH(SHMEM_SYMHEAP_ADD_PIECE second, ~, ~, yes, no, ~)
#define SHMEM_SYMHEAP_ADD_PIECE(...) ~,

/* A value of the first piece's type if that is a whole argument, and valid C even if it is not: a
 * brace among the other pieces then closes one of ours, and our last one closes the literal.
 * Any scalar converts to _Bool, though some with a warning. */
#define SHMEM_SYMHEAP_LIKE_FIRST(first, ...) __extension__({ \
    _Pragma("GCC diagnostic push") \
    _Pragma("GCC diagnostic ignored \"-Wpragmas\"") \
    _Pragma("GCC diagnostic ignored \"-Waddress\"") \
    _Pragma("GCC diagnostic ignored \"-Wconversion\"") \
    _Pragma("GCC diagnostic ignored \"-Wfloat-equal\"") \
    _Pragma("GCC diagnostic ignored \"-Wint-in-bool-context\"") \
    _Pragma("GCC diagnostic ignored \"-Wparentheses\"") \
    _Pragma("GCC diagnostic ignored \"-Wshadow\"") \
    _Pragma("GCC diagnostic ignored \"-Wunused-value\"") \
    __typeof__(((void)0, first + 0 * sizeof(_Bool[]){sizeof(_Bool[]){0, __VA_ARGS__}})) \
        __like = 0; \
    _Pragma("GCC diagnostic pop") \
    __like; })
/* clang-format on */

#endif

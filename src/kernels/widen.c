/* The items come from main memory, so asking for them early matters as much as the vectors do. */
#include "kernels/widen.h"

#include "kernels/vector.h"

enum { AHEAD = 4096 };

#define WIDEN(name, type)                                                                          \
    static void name(const char *items, size_t count, double *out) {                               \
        typedef type stored __attribute__((vector_size(CR_LANES * sizeof(type))));                 \
        for (size_t i = 0; i < count; i += CR_LANES, items += sizeof(stored)) {                    \
            stored values;                                                                         \
            memcpy(&values, items, sizeof values);                                                 \
            __builtin_prefetch(items + AHEAD, 0, 2);                                               \
            cr_store(out + i, __builtin_convertvector(values, cr_vec));                            \
        }                                                                                          \
    }

WIDEN(floats, float)
WIDEN(integers, int64_t)

const cr_widen_kernels CR_KERNELS(cr_widen) = {floats, integers};

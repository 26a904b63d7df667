/* Adjacent numbers of the types that large tables come in, as doubles. They need not be aligned. */
#ifndef CR_KERNELS_WIDEN_H
#define CR_KERNELS_WIDEN_H

#include "kernels/dispatch.h"

#include <stddef.h>

enum { CR_WIDEN_RUN = 512 }; /* `count` is a multiple of this. */

typedef struct {
    void (*floats)(const char *items, size_t count, double *out);
    void (*integers)(const char *items, size_t count, double *out); /* Of 64 bits. */
} cr_widen_kernels;

CR_DECLARE_KERNELS(cr_widen_kernels, cr_widen);

#endif

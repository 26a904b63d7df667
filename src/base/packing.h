/* State as an array of doubles, which is how a model file holds it. */
#ifndef CR_BASE_PACKING_H
#define CR_BASE_PACKING_H

#include "base/buffer.h"

void cr_pack(cr_buffer *out, double value);
void cr_pack_array(cr_buffer *out, const double *values, size_t count);
/* A run is all that is packed between these two, after its length. */
size_t cr_begin_run(cr_buffer *out);
void cr_end_run(cr_buffer *out, size_t begun);

/* Doubles that are not to be trusted. Taking one that is missing or out of range sets `damaged`
 * and gives a harmless value, so one check at the end is enough. */
typedef struct {
    const double *next;
    size_t left;
    bool damaged;
} cr_unpacking;

double cr_unpack(cr_unpacking *in, double least, double most);
int32_t cr_unpack_index(cr_unpacking *in, size_t limit); /* A whole number below `limit`. */
/* Copies them unchecked, or none. */
void cr_unpack_array(cr_unpacking *in, double *values, size_t count);
cr_unpacking cr_unpack_run(cr_unpacking *in);

#endif

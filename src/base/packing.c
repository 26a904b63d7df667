#include "base/packing.h"

#include "base/sizes.h"

#include <string.h>

void cr_pack(cr_buffer *out, double value) { cr_pack_array(out, &value, 1); }

void cr_pack_array(cr_buffer *out, const double *values, size_t count) {
    cr_buffer_add(out, values, count * sizeof *values);
}

size_t cr_begin_run(cr_buffer *out) {
    cr_pack(out, 0);
    return out->size;
}

void cr_end_run(cr_buffer *out, size_t begun) {
    double length = (double)(out->size - begun) / sizeof length;
    if (!out->failed) memcpy(out->data + begun - sizeof length, &length, sizeof length);
}

static cr_unpacking take(cr_unpacking *in, size_t count) {
    in->damaged |= count > in->left;
    if (in->damaged) return (cr_unpacking){.damaged = true};
    cr_unpacking taken = {in->next, count, false};
    in->next += count;
    in->left -= count;
    return taken;
}

double cr_unpack(cr_unpacking *in, double least, double most) {
    const double *value = take(in, 1).next;
    if (value && *value >= least && *value <= most) return *value;
    in->damaged = true;
    return least;
}

int32_t cr_unpack_index(cr_unpacking *in, size_t limit) {
    double value = cr_unpack(in, 0, (double)cr_smaller(limit, INT32_MAX) - 1);
    in->damaged |= (int32_t)value != value;
    return (int32_t)value;
}

void cr_unpack_array(cr_unpacking *in, double *values, size_t count) {
    cr_unpacking taken = take(in, count);
    if (taken.left) memcpy(values, taken.next, count * sizeof *values);
}

cr_unpacking cr_unpack_run(cr_unpacking *in) {
    return take(in, (size_t)cr_unpack(in, 0, (double)in->left));
}

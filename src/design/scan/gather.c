#include "design/scan/gather.h"

#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

enum { LINE = 64, CODES_A_LINE = LINE / sizeof(int32_t), RUN = 8 };

bool cr_scratch_reset(cr_scratch *scratch, size_t rows, size_t numbers, size_t codes) {
    /* An odd number of lines, so that columns do not compete for the same cache sets. */
    scratch->pitch = (cr_divide_up(rows, CODES_A_LINE) | 1) * CODES_A_LINE;
    size_t size = scratch->pitch * (numbers * sizeof(double) + codes * sizeof(int32_t));
    if (size > scratch->size) {
        free(scratch->memory);
        size += size / 8; /* Batches differ a little in length. */
        scratch->memory = malloc(size + LINE);
        scratch->size = scratch->memory ? size : 0;
        if (!scratch->memory) return false;
    }
    if (scratch->memory) scratch->next = scratch->memory + -(uintptr_t)scratch->memory % LINE;
    return true;
}

static void *take(cr_scratch *scratch, size_t bytes_a_row) {
    void *taken = scratch->next;
    scratch->next += scratch->pitch * bytes_a_row;
    return taken;
}

double *cr_scratch_numbers(cr_scratch *scratch, size_t columns) {
    return take(scratch, columns * sizeof(double));
}

int32_t *cr_scratch_codes(cr_scratch *scratch) { return take(scratch, sizeof(int32_t)); }

void cr_scratch_free(cr_scratch *scratch) { free(scratch->memory); }

const double *cr_gather_array(cr_scratch *scratch, cr_view from, cr_row_list selection) {
    if (!from.data || (!selection.rows && from.stride == 1)) return from.data;
    double *restrict out = cr_scratch_numbers(scratch, 1);
    size_t i = 0;
    /* Few rows are dropped as a rule, so most come in runs. */
    for (; selection.rows && from.stride == 1 && i + RUN <= selection.count; i += RUN) {
        const uint32_t *rows = selection.rows + i;
        if (rows[RUN - 1] - rows[0] == RUN - 1)
            memcpy(out + i, from.data + rows[0], RUN * sizeof *out);
        else
            for (size_t k = 0; k < RUN; k++) out[i + k] = from.data[rows[k]];
    }
    for (; i < selection.count; i++) out[i] = cr_at(from, cr_selected(selection, i));
    return out;
}

cr_view cr_gather(cr_scratch *scratch, cr_view from, cr_row_list selection) {
    if (!selection.rows || !from.stride) return from;
    return (cr_view){cr_gather_array(scratch, from, selection), 1};
}

const int32_t *cr_gather_codes(cr_scratch *scratch, const int32_t *from, cr_row_list selection) {
    if (!from || !selection.rows) return from;
    int32_t *restrict out = cr_scratch_codes(scratch);
    for (size_t i = 0; i < selection.count; i++) out[i] = from[selection.rows[i]];
    return out;
}

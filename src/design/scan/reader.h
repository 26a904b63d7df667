/* What some of a design's features ask of a table. */
#ifndef CR_DESIGN_SCAN_READER_H
#define CR_DESIGN_SCAN_READER_H

#include "design/plan.h"

/* Where one request's cells go. */
typedef struct {
    int32_t input;
    int32_t feature; /* CR_GAP if they are the input's numbers. */
    bool essential;  /* Something other than a term needs them. */
    bool plain;      /* They only pass into a block's values, where a gap shows by itself. */
} cr_channel;

typedef struct {
    const cr_design *design;
    const bool *wanted; /* By feature. */
    cr_request *requests;
    cr_channel *channels;
    size_t first, count; /* Requests before `first` are the columns to keep. */
    cr_levels *words;    /* Of a text response, as written. */
} cr_reader;

/* Whether or not this fails, free `words` afterwards. The rest is in `arena`. */
credo_status cr_reader_open(cr_reader *reader, const cr_design *design, const bool *wanted,
                            credo_strings keep, const credo_table *table, cr_arena *arena,
                            credo_error *err);

/* Sets each input's numbers and, unless `codes` is NULL, each feature's codes. */
void cr_reader_unpack(const cr_reader *reader, const cr_batch *batch, cr_view *inputs,
                      const int32_t **codes);

#endif

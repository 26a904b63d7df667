#include "table/sink.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

void credo_sink_free(credo_sink *sink) {
    if (sink) sink->methods->free(sink);
}

credo_status cr_sink_begin_keeping(credo_sink *sink, credo_strings kept, const cr_field *fields,
                                   size_t n_fields, int64_t rows, int workers, credo_error *err) {
    for (size_t i = 0; i < kept.count; i++)
        for (size_t k = 0; k < n_fields; k++)
            if (strcmp(kept.items[i], fields[k].name) == 0)
                return cr_fail(err, CREDO_EARG,
                               "cannot keep the column '%s': an output column has that name",
                               kept.items[i]);
    cr_field *all = calloc(kept.count + n_fields, sizeof *all);
    if (!all) return cr_no_memory(err);
    for (size_t i = 0; i < kept.count; i++) all[i] = (cr_field){kept.items[i], true};
    memcpy(all + kept.count, fields, n_fields * sizeof *fields);
    credo_status status =
        sink->methods->begin(sink, all, kept.count + n_fields, rows, workers, err);
    free(all);
    return status;
}

credo_status cr_sink_put(credo_sink *sink, const cr_field *fields, const cr_cells *cells,
                         size_t n_fields, size_t rows, credo_error *err) {
    const cr_sink_methods *methods = sink->methods;
    CR_TRY(methods->begin(sink, fields, n_fields, (int64_t)rows, 1, err));
    CR_TRY(methods->add(sink, 0, &(cr_batch){.rows = rows, .cells = cells}, err));
    CR_TRY(methods->commit(sink, 0, err));
    return methods->finish(sink, err);
}

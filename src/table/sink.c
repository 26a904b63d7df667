#include "table/sink.h"

#include "base/error.h"

void credo_sink_free(credo_sink *sink) {
    if (sink) sink->methods->free(sink);
}

credo_status cr_sink_put(credo_sink *sink, const cr_field *fields, const cr_cells *cells,
                         size_t n_fields, size_t rows, credo_error *err) {
    const cr_sink_methods *methods = sink->methods;
    CR_TRY(methods->begin(sink, fields, n_fields, (int64_t)rows, 1, err));
    CR_TRY(methods->add(sink, 0, &(cr_batch){.rows = rows, .cells = cells}, err));
    CR_TRY(methods->commit(sink, 0, err));
    return methods->finish(sink, err);
}

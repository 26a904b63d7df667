/* What a call found, and the forms it can be written in. */
#ifndef CREDO_RESULT_H
#define CREDO_RESULT_H

#include <credo/base.h>

typedef struct credo_result credo_result; /* Threads may share it through const. */

typedef enum {
    CREDO_TEXT,
    CREDO_JSON,
    CREDO_HTML,   /* One self-contained page: the finding, the figures and the tables. */
    CREDO_SVG,    /* The page's first figure; CREDO_EARG if it has none. */
    CREDO_FIGURES /* The page's figures as JSON, to draw some other way. */
} credo_format;

typedef struct {
    size_t struct_size;
    credo_format format;
    int width;   /* Text: the terminal's columns. With 0 there are no interval bars. */
    bool colour; /* Text: use ANSI styles. */
} credo_render_options;

CREDO_API credo_status credo_result_write(const credo_result *result,
                                          const credo_render_options *opts, credo_writer to,
                                          credo_error *err);

/** Remarks on how the input was taken, which JSON lists as `notes`. NULL past the last. */
CREDO_API const char *credo_result_note(const credo_result *result, size_t index);

CREDO_API void credo_result_free(credo_result *result);

#endif

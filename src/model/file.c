/* The model file, in the safetensors layout; docs/model-file.md describes it. */
#include "base/error.h"
#include "base/sizes.h"
#include "model/model.h"
#include "table/json_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are written as they are held");

enum { VERSION = 1, LENGTH_BYTES = 8, CHECKSUM_BYTES = 4, READ_BYTES = 1 << 16 };

/* Every version's header starts so. */
static const char MAGIC[] = "{\"__metadata__\":{\"format\":\"credo\",\"version\":\"";
enum { MAGIC_END = LENGTH_BYTES + sizeof MAGIC - 1 };

static json_t *model_json(const credo_model *model) {
    const credo_prior *prior = &model->prior;
    return json_pack("{ss s{ss? so sf sb sI} so sI ss? so}", "family", model->family->id, "prior",
                     "prior", prior->prior, "coef", cr_json_strings(prior->coef), "noise_sd",
                     prior->noise_sd, "shrink_intercept", prior->shrink_intercept, "seed",
                     (json_int_t)prior->seed, "settings", json_deep_copy(model->settings),
                     "rows_dropped", (json_int_t)model->rows_dropped, "culprits", model->culprits,
                     "design", cr_design_to_json(model->design));
}

static json_t *tensor(const char *type, size_t item_bytes, size_t start, size_t end) {
    return json_pack("{ss s[I] s[II]}", "dtype", type, "shape",
                     (json_int_t)((end - start) / item_bytes), "data_offsets", (json_int_t)start,
                     (json_int_t)end);
}

static void put_header(const credo_model *model, size_t state_end, size_t fit_end, cr_buffer *out) {
    json_t *described = model_json(model);
    cr_buffer text = {0};
    cr_put_compact_json(&text, described);
    json_t *header =
        json_pack("{s{ss so ss} so so so}", "__metadata__", "format", "credo", "version",
                  json_sprintf("%d", VERSION), "model", cr_buffer_text(&text), "state",
                  tensor("F64", sizeof(double), 0, state_end), "fit",
                  tensor("F64", sizeof(double), state_end, fit_end), "checksum",
                  tensor("U8", 1, fit_end, fit_end + CHECKSUM_BYTES));
    cr_buffer_add(out, &(uint64_t){0}, LENGTH_BYTES);
    cr_put_compact_json(out, text.failed ? NULL : header);
    cr_buffer_repeat(out, " ", -out->size % sizeof(double));
    if (!out->failed) memcpy(out->data, &(uint64_t){out->size - LENGTH_BYTES}, LENGTH_BYTES);
    cr_buffer_free(&text);
    json_decref(header);
    json_decref(described);
}

static uint32_t extend_checksum(uint32_t so_far, const void *bytes, size_t size) {
    return size ? (uint32_t)crc32_z(so_far, bytes, size) : so_far;
}

credo_status credo_model_write(const credo_model *model, credo_writer to, credo_error *err) {
    cr_buffer header = {0}, arrays = {0};
    model->family->store->pack(model->state, &arrays);
    size_t state_end = arrays.size;
    cr_model_pack_fits(model, &arrays);
    put_header(model, state_end, arrays.size, &header);
    uint32_t checksum =
        extend_checksum(extend_checksum(0, header.data, header.size), arrays.data, arrays.size);
    cr_buffer_add(&arrays, &checksum, CHECKSUM_BYTES);
    credo_status status = arrays.failed ? cr_no_memory(err) : cr_buffer_flush(&header, to, err);
    if (status == CREDO_OK) status = cr_buffer_flush(&arrays, to, err);
    cr_buffer_free(&header);
    cr_buffer_free(&arrays);
    return cr_explain_memory(model, status, err);
}

credo_status credo_model_save(const credo_model *model, const char *path, credo_error *err) {
    credo_file *file;
    credo_status status = credo_file_create(path, &file, err);
    if (status == CREDO_OK) status = credo_model_write(model, credo_file_writer(file), err);
    if (status == CREDO_OK) status = credo_file_sync(file, err);
    if (status == CREDO_OK) status = credo_file_commit(file, err);
    credo_file_free(file);
    return status;
}

static credo_status damaged(credo_error *err, const char *how) {
    return cr_fail(err, CREDO_EDATA, "the model file is damaged: %s", how);
}

static bool starts_like_model(const char *bytes, size_t size) {
    size_t compared = cr_smaller(size, MAGIC_END);
    return size > LENGTH_BYTES && memcmp(bytes + LENGTH_BYTES, MAGIC, compared - LENGTH_BYTES) == 0;
}

/* Finds the size of the header, once the bytes are known to be what was written. */
static credo_status verify(const char *bytes, size_t size, uint64_t *header_size,
                           credo_error *err) {
    if (!starts_like_model(bytes, size))
        return cr_fail(
            err, CREDO_EDATA,
            "this is not a credo model file, or its start is damaged; 'credo fit -o' writes one");
    unsigned version = 0;
    for (size_t at = MAGIC_END;
         at < size && at < MAGIC_END + 9 && bytes[at] >= '0' && bytes[at] <= '9'; at++)
        version = 10 * version + (unsigned)(bytes[at] - '0');
    if (version > VERSION)
        return cr_fail(err, CREDO_EDATA,
                       "the model file has format version %u, which is newer than this credo reads "
                       "(%d); upgrade credo",
                       version, VERSION);
    memcpy(header_size, bytes, LENGTH_BYTES);
    if (size < MAGIC_END + CHECKSUM_BYTES || *header_size > size - LENGTH_BYTES - CHECKSUM_BYTES)
        return damaged(err, "it is truncated");
    uint32_t checksum;
    memcpy(&checksum, bytes + size - CHECKSUM_BYTES, CHECKSUM_BYTES);
    if (checksum != extend_checksum(0, bytes, size - CHECKSUM_BYTES))
        return damaged(err, "its checksum is wrong, so it was truncated or altered");
    return CREDO_OK;
}

static credo_status parse_json(const char *text, size_t size, json_t **out, credo_error *err) {
    credo_status status = cr_parse_json((cr_text){text, size}, out);
    if (status == CREDO_ENOMEM) return cr_no_memory(err);
    return status == CREDO_OK ? CREDO_OK : damaged(err, "its header is not JSON");
}

static credo_status model_from_json(json_t *json, cr_arena *scratch, credo_model **out,
                                    credo_error *err) {
    const char *family_id;
    json_t *coef, *settings, *design, *prior_text, *culprits;
    json_int_t seed, dropped;
    int shrink;
    credo_prior prior = CREDO_INIT(credo_prior);
    errno = 0; /* Unpacking allocates, and reports that failure like any other. */
    if (json_unpack(json, "{ss s{so so sF sb sI} so sI so so}", "family", &family_id, "prior",
                    "prior", &prior_text, "coef", &coef, "noise_sd", &prior.noise_sd,
                    "shrink_intercept", &shrink, "seed", &seed, "settings", &settings,
                    "rows_dropped", &dropped, "culprits", &culprits, "design", &design) != 0 ||
        !json_is_object(settings))
        return errno == ENOMEM ? cr_no_memory(err) : damaged(err, "its header lacks a field");
    const cr_family *family = cr_family_with_id(family_id);
    if (!family)
        return cr_fail(err, CREDO_EDATA,
                       "the model's family '%.60s' is newer than this credo; upgrade credo",
                       family_id);
    const char **items = CR_NEW(scratch, const char *, json_array_size(coef));
    if (!items) return cr_no_memory(err);
    for (size_t i = 0; i < json_array_size(coef); i++)
        if (!(items[i] = json_string_value(json_array_get(coef, i))))
            return damaged(err, "a coefficient's prior is not text");
    prior.prior = json_string_value(prior_text);
    prior.coef = (credo_strings){items, json_array_size(coef)};
    prior.shrink_intercept = shrink;
    prior.seed = (uint64_t)seed;

    CR_TRY(cr_model_create(family, &prior, settings, out, err));
    (*out)->rows_dropped = (uint64_t)dropped;
    (*out)->culprits = cr_arena_string(&(*out)->arena, json_string_value(culprits));
    if ((*out)->arena.failed) return cr_no_memory(err);
    CR_TRY(cr_design_from_json(design, &(*out)->design, err));
    const cr_design_info *about = cr_design_about((*out)->design);
    if (family->classes != (about->classes != NULL))
        return damaged(err, "its response does not suit its family");
    return CREDO_OK;
}

typedef struct {
    const double *values;
    size_t count;
} array;

static credo_status find_array(json_t *header, const char *name, cr_text data, cr_arena *scratch,
                               array *out, credo_error *err) {
    const json_t *offsets = json_object_get(json_object_get(header, name), "data_offsets");
    json_int_t start = json_integer_value(json_array_get(offsets, 0));
    json_int_t end = json_integer_value(json_array_get(offsets, 1));
    if (start < 0 || end < start || (size_t)end > data.size)
        return damaged(err, "an array lies outside it");
    const void *bytes = data.data + start;
    out->count = (size_t)(end - start) / sizeof(double);
    bool aligned = (uintptr_t)bytes % sizeof(double) == 0;
    out->values = aligned ? bytes : cr_arena_copy(scratch, bytes, out->count, sizeof(double));
    return out->values ? CREDO_OK : cr_no_memory(err);
}

credo_status credo_model_read(const void *bytes, size_t size, const credo_load_options *opts,
                              credo_model **out, credo_error *err) {
    credo_load_options options = CR_OPTIONS(credo_load_options, opts);
    uint64_t header_size;
    *out = NULL;
    CR_TRY(verify(bytes, size, &header_size, err));
    const char *header_text = (const char *)bytes + LENGTH_BYTES;
    cr_text data = {header_text + header_size, size - LENGTH_BYTES - header_size};
    cr_arena scratch = {0};
    json_t *header = NULL, *described = NULL;
    array state = {0}, fit = {0};

    credo_status status = parse_json(header_text, header_size, &header, err);
    const char *text = cr_json_get_text(json_object_get(header, "__metadata__"), "model");
    if (status == CREDO_OK) status = parse_json(text, strlen(text), &described, err);
    if (status == CREDO_OK) status = find_array(header, "state", data, &scratch, &state, err);
    if (status == CREDO_OK) status = find_array(header, "fit", data, &scratch, &fit, err);
    if (status == CREDO_OK) status = model_from_json(described, &scratch, out, err);
    if (status == CREDO_OK)
        status = (*out)->family->store->unpack((*out)->design, state.values, state.count,
                                               &(*out)->state, err);
    if (status == CREDO_EARG) status = CREDO_EDATA; /* The file is at fault, not the caller. */
    if (status == CREDO_OK && !options.summary_only)
        status = fit.count ? cr_model_restore(*out, fit.values, fit.count, err)
                           : cr_model_solve(*out, options.run, err);
    json_decref(described);
    json_decref(header);
    cr_arena_free(&scratch);
    return cr_model_keep_if_ok(out, cr_explain_memory(*out, status, err));
}

/* Stops early at something that is not a model, which may be a table of any size. */
static credo_status read_file(const char *path, cr_buffer *bytes, credo_error *err) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file) return cr_fail_errno(err, "read", path);
    for (char *room; (room = cr_buffer_room(bytes, READ_BYTES));) {
        size_t got = fread(room, 1, READ_BYTES, file);
        bytes->size += got;
        if (got < READ_BYTES || !starts_like_model(bytes->data, bytes->size)) break;
    }
    credo_status status = ferror(file)    ? cr_fail_errno(err, "read", path)
                          : bytes->failed ? cr_no_memory(err)
                                          : CREDO_OK;
    if (file != stdin) (void)fclose(file);
    return status;
}

credo_status credo_model_load(const char *path, const credo_load_options *opts, credo_model **out,
                              credo_error *err) {
    cr_buffer bytes = {0};
    *out = NULL;
    credo_status status = read_file(path, &bytes, err);
    if (status == CREDO_OK) {
        status = credo_model_read(bytes.data, bytes.size, opts, out, err);
        if (status != CREDO_OK) cr_error_prefix(err, "%s: ", path);
    }
    cr_buffer_free(&bytes);
    return status;
}

/* Jansson, with the conventions of results and model files. Build with json_pack() and "o":
 * it takes ownership, and turns any NULL into a NULL result, so one check at the end is enough. */
#ifndef CR_BASE_JSON_H
#define CR_BASE_JSON_H

#include <credo/base.h>
#include <jansson.h>

/* null unless finite. */
json_t *cr_json_number(double value);
/* An integer if it is whole: rows that were repeated or discounted may not be. */
json_t *cr_json_count(double value);
json_t *cr_json_numbers(const double *values, size_t count);
json_t *cr_json_strings(credo_strings strings);

/* These take ownership of `item`. On any failure they free the container and set it to NULL. */
void cr_json_append(json_t **array, json_t *item);
void cr_json_set(json_t **object, const char *key, json_t *item);
void cr_json_extend(json_t **object, json_t *item);

/* NaN if `key` is absent or not a number; "" if it is absent or not a string. */
double cr_json_get(const json_t *object, const char *key);
const char *cr_json_get_text(const json_t *object, const char *key);

/* The same, by place in a list. */
double cr_json_at(const json_t *list, size_t index);
const char *cr_json_text_at(const json_t *list, size_t index);

#endif

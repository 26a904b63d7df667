/* A dictionary from names to small whole numbers, shared by threads. Codes are given in order of
 * arrival, which varies from run to run, so no result may depend on their order. */
#ifndef CR_TABLE_LEVELS_H
#define CR_TABLE_LEVELS_H

#include "table/keys.h"

enum { CR_MOST_LEVELS = 10 * 1000 * 1000 };

typedef struct cr_levels cr_levels;

cr_levels *cr_levels_create(void);
cr_levels *cr_levels_copy(const cr_levels *levels); /* With the same codes. */
void cr_levels_free(cr_levels *levels);

/* These take a lock; hot loops keep their own cache in front of them. Names are any bytes. */
credo_status cr_levels_add(cr_levels *levels, cr_text name, int32_t *code, credo_error *err);
int32_t cr_levels_find(const cr_levels *levels, cr_text name); /* CR_GAP if absent. */
size_t cr_levels_count(const cr_levels *levels);
/* Also NUL-terminated; it stays in place until the dictionary is freed. */
cr_text cr_levels_name(const cr_levels *levels, int32_t code);

/* The level that a number stands for, the same from every source: 1, 1.0 and 1e0 are "1". */
credo_status cr_levels_add_number(cr_levels *levels, double value, int32_t *code, credo_error *err);
/* Whether there are levels, and that call could have named them all. */
bool cr_levels_are_numbers(const cr_levels *levels);

/* The other way: NaN unless the whole name is a number. */
double cr_level_number(cr_text name);

#endif

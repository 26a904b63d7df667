/* Figures as data. All statistics end here: the SVG writer and Matplotlib only draw these records.
 * docs/reports.md gives their fields. */
#ifndef CR_REPORT_FIGURES_FIGURE_H
#define CR_REPORT_FIGURES_FIGURE_H

#include "base/json.h"
#include "base/memory.h"

enum {
    CR_MOST_SERIES = 6, /* As many colours as stay apart for colour-blind readers. */
    CR_MOST_ROWS = 60,  /* Of a figure whose rows have names. */
    CR_NEUTRAL = -1     /* In place of a series: grey. */
};

/* Figures being added to a list. Each call applies to the newest figure or layer. After a failed
 * allocation they all do nothing, and `arena.failed` is set. */
typedef struct {
    json_t *figures;
    json_t *figure, *layer;
    cr_arena arena; /* For scratch space. */
} cr_gallery;

cr_gallery cr_gallery_open(void);
/* The list, or NULL if memory ran out. */
json_t *cr_gallery_close(cr_gallery *gallery);

typedef enum { CR_HALF_WIDTH, CR_FULL_WIDTH } cr_figure_width;
void cr_figure(cr_gallery *gallery, const char *kind, cr_figure_width width, const char *title, ...)
    __attribute__((format(printf, 4, 5)));
/* Adds to the caption. */
void cr_caption(cr_gallery *gallery, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `axis` is "x" or "y"; `scale` is "linear", "whole", "percent", "date" or "density". */
void cr_scale_axis(cr_gallery *gallery, const char *axis, const char *scale, const char *label, ...)
    __attribute__((format(printf, 4, 5)));
void cr_limit_axis(cr_gallery *gallery, const char *axis, double low, double high);
/* Names the next whole place on an axis, from 0, and returns that place. */
double cr_category(cr_gallery *gallery, const char *axis, const char *name, ...)
    __attribute__((format(printf, 3, 4)));

/* A layer with a `name` (or NULL) is listed in the legend. */
void cr_layer(cr_gallery *gallery, const char *mark, const char *role, int series,
              const char *name);
/* These append to the layer's lists of numbers. */
void cr_put(cr_gallery *gallery, const char *key, double value);
void cr_put_point(cr_gallery *gallery, double x, double y);
void cr_put_bounds(cr_gallery *gallery, double lower, double upper);
void cr_put_text(cr_gallery *gallery, const char *text);

/* A layer of one line across the figure, at `value` on `axis`. */
void cr_rule(cr_gallery *gallery, const char *axis, double value);
/* The next named row, with a bar from zero or with a record's {mean, lower, upper} times `unit`. */
void cr_bar_row(cr_gallery *gallery, const char *name, double value);
void cr_interval_row(cr_gallery *gallery, const char *name, const json_t *estimate, double unit);

/* A member of a list, and what it is ranked by. */
typedef struct {
    size_t index;
    double score;
} cr_ranked;

/* Highest first, then in their order; NaN is last. */
void cr_rank(cr_ranked *items, size_t count);
/* Leaves the `most` highest first, in their original order, and returns how many those are. */
size_t cr_keep_highest(cr_ranked *items, size_t count, size_t most);
/* A list of records scored by one of their numbers, in its order. NULL if memory runs out. */
cr_ranked *cr_score_by(const json_t *list, const char *key, cr_arena *arena);

#endif

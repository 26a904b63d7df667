#include "kernels/gram_feed.h"

#include "kernels/adjacent.h"

/* Plans the views that can be copied quickly, or the others. */
static cr_step *plan_copies(const cr_gram_rows *rows, size_t height, const double *shift,
                            bool quick, cr_step *end) {
    static const double no_shift[STEP_LINES];
    for (size_t j = 0, run; j < rows->n_views; j += run) {
        ptrdiff_t stride = rows->views[j].stride;
        run = cr_side_by_side(rows->views + j, rows->n_views - j);
        bool block = run >= STEP_LINES;
        if (!block) run = 1;
        if (quick != (block || stride == 1)) continue;
        for (size_t row = 0; row < cr_smaller(rows->count, height); row += block ? LINE : STRETCH) {
            for (size_t k = 0; k < run; k += STEP_LINES) {
                /* The last block of a run overlaps the one before. */
                size_t view = block ? j + cr_smaller(k, run - STEP_LINES) : j;
                *end++ = (cr_step){.data = rows->views[view].data + (ptrdiff_t)row * stride,
                                   .stride = stride,
                                   .shift = shift ? shift + view : no_shift,
                                   .place = (view + 1) * STRIDE + row,
                                   .row = row,
                                   .block = block};
            }
        }
    }
    return end;
}

cr_walk cr_plan_copy(const cr_gram_rows *rows, size_t height, const double *shift, cr_step *steps) {
    cr_step *slow = plan_copies(rows, height, shift, true, steps);
    return (cr_walk){.rows = rows,
                     .steps = steps,
                     .end = plan_copies(rows, height, shift, false, slow),
                     .height = height,
                     .n_quick = rows->index ? 0 : (size_t)(slow - steps)};
}

/* Each line is named by the last number in it that could be wanted, since a run need not start one.
 */
static cr_step *plan_lines(cr_view view, size_t run, bool indexed, size_t height, cr_step *end) {
    if (!indexed && view.stride > 0 && (size_t)view.stride < run + LINE) {
        for (size_t k = LINE - 1; k < height * (size_t)view.stride; k += STRETCH)
            *end++ = (cr_step){.data = view.data + k, .stride = view.stride, .spacing = LINE};
        return end;
    }
    for (size_t row = 0; row < height; row += STEP_LINES) {
        for (size_t k = 0; k < run + LINE - 1; k += LINE)
            *end++ =
                (cr_step){.data = view.data + (ptrdiff_t)row * view.stride + cr_smaller(k, run - 1),
                          .stride = view.stride,
                          .spacing = view.stride,
                          .row = row};
    }
    return end;
}

cr_walk cr_plan_fetch(const cr_gram_rows *rows, size_t height, cr_step *steps) {
    cr_step *end = steps;
    bool useful = rows->count >= 2 * height && rows->n_views * height <= MOST_FETCHED;
    for (size_t j = 0, run; useful && j < rows->n_views; j += run) {
        run = cr_side_by_side(rows->views + j, rows->n_views - j);
        end = plan_lines(rows->views[j], run, rows->index, height, end);
    }
    return (cr_walk){.rows = rows,
                     .steps = steps,
                     .end = end,
                     .height = height,
                     .n_quick = (size_t)(end - steps)};
}

void cr_enter_slab(cr_walk *walk, size_t top, size_t products) {
    walk->first = walk->rows->first + top;
    walk->count = top < walk->rows->count ? cr_smaller(walk->rows->count - top, walk->height) : 0;
    walk->next = walk->steps;
    walk->rate =
        walk->count < walk->height ? 0 : cr_divide_up((uint64_t)walk->n_quick << 32, products);
}

/* Row k of a step that has `left` rows to take. The last stands for those past it. */
CR_INLINE const double *step_row(const cr_walk *walk, bool listed, const cr_step *step, size_t k,
                                 size_t left) {
    k = cr_smaller(k, left - 1);
    return listed ? listed_row(walk, step, k)
                  : step->data + (ptrdiff_t)(walk->first + k) * step->stride;
}

CR_INLINE void copy_slowly(const cr_walk *walk, bool listed, const cr_step *step, size_t left,
                           double *to) {
    if (step->block) {
        const double *from[LINE];
        UNROLLED for (int k = 0; k < LINE; k++) from[k] = step_row(walk, listed, step, k, left);
        return copy_block(from, step->shift, to);
    }
    UNROLLED for (size_t r = 0; r < STRETCH; r += CR_LANES) {
#define VALUE(k) *step_row(walk, listed, step, r + (k), left)
        if (r < left) cr_store(to + r, (cr_vec){CR_EACH_LANE(VALUE)} - *step->shift);
    }
}

CR_INLINE void copy_rest(cr_walk slab, bool listed, double *restrict columns) {
    for (const cr_step *step = slab.next; step < slab.end; step++) {
        if (step->row >= slab.count) continue;
        size_t left = slab.count - step->row;
        if (left < (step->block ? LINE : STRETCH))
            copy_slowly(&slab, listed, step, left, columns + step->place);
        else if (step >= slab.steps + slab.n_quick || listed)
            copy_slowly(&slab, listed, step, STRETCH, columns + step->place);
        else
            copy_quickly(step, (ptrdiff_t)slab.first, columns);
    }
}

void cr_finish_slab(cr_walk *walk, double *columns) {
    if (walk->rows->index)
        copy_rest(*walk, true, columns);
    else if (walk->next < walk->end)
        copy_rest(*walk, false, columns);
    size_t used = walk->count % CR_LANES;
    for (size_t j = 0; used && j <= walk->rows->n_views; j++) {
        double *last = columns + j * STRIDE + walk->count - used;
        cr_store(last, cr_load_up_to(last, used));
    }
}

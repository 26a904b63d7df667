#include "infer/subsets/shortlist.h"

#include <math.h>
#include <string.h>

cr_shortlist cr_shortlist_create(size_t capacity, size_t words, cr_arena *arena) {
    cr_shortlist list = {CR_NEW(arena, cr_subset, capacity), 0, capacity, words};
    uint64_t *models = cr_arena_alloc(arena, capacity, words * sizeof *models);
    for (size_t i = 0; !arena->failed && i < capacity; i++)
        list.items[i].model = models + i * words;
    return list;
}

double cr_shortlist_bar(const cr_shortlist *list) {
    return list->count < list->capacity ? -INFINITY : list->items[0].key;
}

cr_subset *cr_shortlist_find(const cr_shortlist *list, const uint64_t *model) {
    for (cr_subset *item = list->items; item < list->items + list->count; item++)
        if (item->model[0] == model[0] && !memcmp(item->model, model, list->words * sizeof *model))
            return item;
    return NULL;
}

static bool is_below(const cr_shortlist *list, const cr_subset *a, double key,
                     const uint64_t *model) {
    if (a->key != key) return a->key < key;
    return memcmp(a->model, model, list->words * sizeof *model) > 0;
}

static bool swap_if_below(cr_shortlist *list, size_t child, size_t parent) {
    cr_subset lower = list->items[child], upper = list->items[parent];
    if (!is_below(list, &lower, upper.key, upper.model)) return false;
    list->items[parent] = lower;
    list->items[child] = upper;
    return true;
}

static void sink_first(cr_shortlist *list, size_t count) {
    for (size_t parent = 0, child; (child = 2 * parent + 1) < count; parent = child) {
        const cr_subset *left = &list->items[child];
        child += child + 1 < count && is_below(list, left + 1, left->key, left->model);
        if (!swap_if_below(list, child, parent)) return;
    }
}

void cr_shortlist_offer(cr_shortlist *list, const uint64_t *model, double key, double log_weight) {
    bool full = list->count == list->capacity;
    if (full && !is_below(list, &list->items[0], key, model)) return;
    size_t at = full ? 0 : list->count++;
    memcpy(list->items[at].model, model, list->words * sizeof *model);
    list->items[at].key = key;
    list->items[at].log_weight = log_weight;
    if (full) sink_first(list, list->count);
    while (at && swap_if_below(list, at, (at - 1) / 2)) at = (at - 1) / 2;
}

void cr_shortlist_sort(cr_shortlist *list) {
    for (size_t count = list->count; count > 1; count--) {
        cr_subset least = list->items[0];
        list->items[0] = list->items[count - 1];
        list->items[count - 1] = least;
        sink_first(list, count - 1);
    }
}

/* The tables of one factor against another. Where a pair of cells has just one sum, its weight, and
 * there are no parts, a dense grid holds the first cells of each and a hash table any others. Which
 * of the two has a pair changes no bit of it. */
#ifndef CR_SUMMARY_PAIRS_H
#define CR_SUMMARY_PAIRS_H

#include "summary/store.h"

/* Adds one part's rows, whose cells are already in the summary, to its pairs. */
credo_status cr_add_pairs(cr_summary *summary, const cr_block *block, int32_t part,
                          const cr_gram_rows *rows, credo_error *err);

/* For a pair with one sum. False if memory runs out. */
bool cr_add_to_pair(cr_summary *summary, cr_key key, cr_dd weight);

/* Sum i of a pair; zero if it has had no rows. */
cr_dd cr_pair_sum(const cr_summary *summary, cr_key key, size_t i);

/* Widens the grid to the cells seen so far, if they make at most `most` pairs and memory allows. */
void cr_widen_grid(cr_summary *summary, size_t s, size_t t, size_t most);

#endif

/* What an input's keep saves by holding on to the words that one tile shares with the next. */
#ifndef TS_COSTMODEL_COST_SLIDE_H
#define TS_COSTMODEL_COST_SLIDE_H

#include "costmodel/cost/cuts.h"

/* Moves are visited one by one at the padding, and in each copy that shares out a sliding loop's tile. */
enum { TS_MAX_SLIDE_MOVES = 1 << 25 };

typedef struct {
    const ts_problem *problem;
    const ts_step *steps;
    const ts_operand *operand;
    int keep;
    int from, to;    /* the steps whose loops it slides along; those from `to` on leave its tile alone */
    bool too_ragged; /* as for ts_tiles_of */
    int64_t moves;   /* visited so far; past the limit, no result is of any use */
    /* For each of those loops and each window: the shared positions inside the tensor, over all copies. */
    int64_t inside[TS_MAX_STEPS][TS_MAX_RANK];
} ts_slide;

/* One past the innermost loop from step `held_from` on that moves the keep's tile; `held_from` if none. */
int ts_slide_end(const ts_problem *problem, const ts_mapping *mapping, int held_from, int keep);

/* Leaves `too_ragged` and `moves` as they are, so that they cover all the keeps of a nest. */
void ts_slide_start(ts_slide *slide, const ts_problem *problem, const ts_mapping *mapping, int from, int to,
                    int keep);

/* Words that the copies of the fanouts in `all_of` need not load; those in `merged` load once for all that
 * share a word. Along the windows in `clipped` every copy counts, less the padding; along the others the
 * padding counts as words. */
int64_t ts_slide_saved_words(ts_slide *slide, uint32_t all_of, uint32_t merged, uint32_t clipped);

/* How often one of the loops advances and leaves the first instance's tile where it was. */
int64_t ts_slide_still_steps(ts_slide *slide);

#endif

/* The mapspace as a tree of choices; docs/model.md says what it holds.
 *
 * First come the splits, a dimension at a time. Then the keeps, from the innermost outwards: which operand is
 * next and with how many buffers, and then its chunks, by narrowing a range for each dimension. */
#ifndef TS_COSTMODEL_MAPPER_TREE_H
#define TS_COSTMODEL_MAPPER_TREE_H

#include "costmodel/mapper/batch.h"
#include "costmodel/mapper/pins.h"

typedef struct {
    int level, operand, buffers;
    int row; /* its first in the batch */
} ts_placed_keep;

/* How far down the tree a node is. */
typedef struct {
    int splits;    /* chosen so far */
    int level;     /* the memory whose keeps are being placed; -1 once all are */
    int placed;    /* keeps */
    unsigned here; /* a bit for each operand placed at `level` */
} ts_cursor;

typedef enum { TS_CHOOSE_WAYS, TS_CHOOSE_KEEP, TS_CHOOSE_CHUNK, TS_CHOOSE_NOTHING } ts_question_kind;

typedef struct {
    ts_question_kind kind;
    int dim;
    int64_t next; /* ways: the most that has not been offered yet; 0 when all have */
} ts_question;

/* Ways: `most`. Chunk: the range. Keep: an operand and its buffers, or operand -1 for no more at this level.
 */
typedef struct {
    int64_t least, most;
    int operand, buffers;
} ts_choice;

typedef struct {
    int row;
    double value;
} ts_write;

enum { TS_MAX_WRITES = (TS_MAX_KEEPS + 4) * TS_MAX_DIMS + 4, TS_MAX_CHOICES = 64 };

typedef struct {
    ts_batch batch; /* between calls, every lane holds the current node */
    const ts_target *target;
    const ts_pins *pins;              /* may be NULL */
    int dim_count, dims[TS_MAX_DIMS]; /* the live ones, in the order that they are split */
    int fanout_levels[TS_MAX_LEVELS];
    unsigned may_keep[TS_MAX_LEVELS], must_keep[TS_MAX_LEVELS]; /* operands that the mapper places */
    int64_t grain[TS_MAX_DIMS];                                 /* the engine's block along each dimension */
    ts_placed_keep keeps[TS_MAX_KEEPS];                         /* innermost first */
} ts_tree;

/* Makes the root the current node, and returns its cursor. Borrows the target and the pins. */
ts_cursor ts_tree_plant(ts_tree *tree, const ts_target *target, const ts_pins *pins);

/* What the current node must choose next; TS_CHOOSE_NOTHING at a leaf. Moves the cursor past levels that
 * leave no choice. */
ts_question ts_tree_ask(const ts_tree *tree, ts_cursor *cursor);

/* Lists up to TS_MAX_CHOICES answers. More remain while question->next is not 0. */
int ts_tree_choices(const ts_tree *tree, ts_cursor cursor, ts_question *question, ts_choice *out);

/* The rows that a choice changes, in the order to write them. */
int ts_tree_writes(const ts_tree *tree, ts_cursor cursor, ts_question question, ts_choice choice,
                   ts_write *out);

/* The cursor of a child, whose writes the caller makes. */
ts_cursor ts_tree_descend(ts_tree *tree, ts_cursor cursor, ts_question question, ts_choice choice);

/* The dimensions that still have open splits once this many are chosen. */
ts_dim_set ts_tree_unsplit(const ts_tree *tree, int splits);

static inline int64_t ts_tree_value(const ts_tree *tree, int row) {
    return (int64_t)tree->batch.rows[row][0];
}

/* The product of a dimension's ways over fanouts `from` to `to` - 1, counted outermost first. */
int64_t ts_tree_ways(const ts_tree *tree, int dim, int from, int to);

/* The extent of the busiest innermost copy. */
int64_t ts_tree_share(const ts_tree *tree, int dim);

#endif

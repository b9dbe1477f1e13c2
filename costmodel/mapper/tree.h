/* The mapspace as a tree of choices; docs/model.md says what it holds.
 *
 * First come the splits, a dimension at a time, perhaps the outermost keep (outermost.h), and roughly how
 * many tiles the engine runs. Then the keeps, from the innermost outwards: which is next and with how many
 * buffers, and then its chunks, by narrowing a range for each dimension. */
#ifndef TS_COSTMODEL_MAPPER_TREE_H
#define TS_COSTMODEL_MAPPER_TREE_H

#include "costmodel/mapper/chunks.h"
#include "costmodel/mapper/layout.h"

typedef struct {
    ts_size_range range;             /* of ways, tiles or chunks */
    int16_t level, operand, buffers; /* of a keep; no buffers stands for no more keeps */
} ts_choice;

/* How far down the tree a node is. */
typedef struct {
    int splits;                     /* chosen so far */
    int placed;                     /* keeps */
    uint16_t open[TS_MAX_OPERANDS]; /* a bit for each level that may still keep the operand */
    ts_choice top;                  /* the outermost keep if it was chosen first; else it has no buffers */
} ts_cursor;

typedef enum {
    TS_CHOOSE_WAYS,
    TS_CHOOSE_TOP,
    TS_CHOOSE_TOP_TRIPS,
    TS_CHOOSE_TILES,
    TS_CHOOSE_KEEP,
    TS_CHOOSE_CHUNK,
    TS_CHOOSE_NOTHING
} ts_question_kind;

typedef struct {
    ts_question_kind kind;
    int dim;
    int64_t next; /* ways: the most that has not been offered yet; 0 when all have */
} ts_question;

typedef struct {
    int row;
    double value;
} ts_write;

enum { TS_MAX_WRITES = (TS_MAX_KEEPS + 4) * (TS_MAX_DIMS + 1), TS_MAX_CHOICES = 2 * TS_MAX_KEEPS + 1 };

typedef struct {
    ts_layout *layout;  /* between calls, every lane of its batch holds the current node */
    ts_plan plan;       /* as far as it is settled */
    int leader, mirror; /* two dimensions that cannot be told apart, or -1: the second is never split more */
    bool starts_outermost;
} ts_tree;

/* The layout has every choice open. */
ts_cursor ts_tree_root(ts_tree *tree, ts_layout *layout);

/* What the current node must choose next; TS_CHOOSE_NOTHING at a leaf. Brings the plan up to date. */
ts_question ts_tree_ask(ts_tree *tree, const ts_cursor *cursor);

/* Lists up to TS_MAX_CHOICES answers. More remain while question->next is not 0. */
int ts_tree_choices(const ts_tree *tree, const ts_cursor *cursor, ts_question *question, ts_choice *out);

/* The rows that a choice changes, in the order to write them. */
int ts_tree_writes(const ts_tree *tree, const ts_cursor *cursor, ts_question question, ts_choice choice,
                   ts_write *out);

/* The cursor of a child, whose writes the caller makes. */
ts_cursor ts_tree_descend(ts_tree *tree, ts_cursor cursor, ts_question question, ts_choice choice);

/* The dimensions that still have open splits once this many are chosen. */
ts_dim_set ts_tree_unsplit(const ts_tree *tree, int splits);

#endif

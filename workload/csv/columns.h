/* Which column of a SCALE-Sim topology holds what, and which rows are layers. */
#ifndef TS_WORKLOAD_CSV_COLUMNS_H
#define TS_WORKLOAD_CSV_COLUMNS_H

#include "base/sheet.h"

/* The sizes of each form, in SCALE-Sim's order. The last of each is optional, and only a header can add it.
 */
typedef enum {
    TS_CSV_HEIGHT,
    TS_CSV_WIDTH,
    TS_CSV_FILTER_HEIGHT,
    TS_CSV_FILTER_WIDTH,
    TS_CSV_CHANNELS,
    TS_CSV_FILTERS,
    TS_CSV_STRIDE,
    TS_CSV_STRIDE_WIDTH,
    TS_CSV_MOST_SIZES
} ts_csv_conv_size;
typedef enum { TS_CSV_M, TS_CSV_N, TS_CSV_K, TS_CSV_PRODUCTS } ts_csv_gemm_size;

enum { TS_CSV_NO_COLUMN = -1, TS_CSV_MOST_SPELLINGS = 8 };

typedef struct {
    const char *label;
    const char *spellings[TS_CSV_MOST_SPELLINGS]; /* for ts_sheet_cell_is; ends in NULL */
} ts_csv_size;

typedef struct {
    bool is_gemm;
    int required; /* sizes before the optional one */
    ts_csv_size sizes[TS_CSV_MOST_SIZES];
} ts_csv_form;

typedef struct {
    const ts_csv_form *form;
    const ts_sheet_row *header; /* may be NULL */
    int name;
    int sizes[TS_CSV_MOST_SIZES];
    int unnamed;       /* the first size that was found by position and not by name, or -1 */
    bool is_reordered; /* SCALE-Sim, which goes by position, would read other sizes */
} ts_csv_columns;

/* Whether the row names the sizes of either form. */
bool ts_csv_is_header(const ts_sheet_row *row);

/* Goes by name if every size has one, and else by position, unless the names contradict that. */
ts_status ts_csv_columns_of_header(const ts_sheet_row *header, ts_csv_columns *out, ts_error *err);

/* For rows before any header: GEMMs, unless one of them has more than three numbers. */
ts_csv_columns ts_csv_columns_of_rows(const ts_sheet *sheet);

/* How many of the row's cells start as numbers do. A ratio such as 2:4 is not one. */
int ts_csv_number_count(const ts_sheet_row *row);

/* Whether the row is meant as a layer, however badly written, and not as a title or a note. */
bool ts_csv_is_layer(const ts_csv_columns *columns, const ts_sheet_row *row);

#endif

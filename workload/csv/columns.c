#include "workload/csv/columns.h"

#include "base/checked.h"

#include <ctype.h>
#include <string.h>

enum { FEWEST_NAMES_OF_A_HEADER = 3, REPEATED = -2 };

static const ts_csv_form conv_form = {
    .required = TS_CSV_STRIDE_WIDTH,
    .sizes = {
        {"IFMAP height", {"ifmapheight", "ifmaph", "inputheight"}},
        {"IFMAP width", {"ifmapwidth", "ifmapw", "inputwidth"}},
        {"filter height", {"filterheight", "filterh", "filth", "kernelheight"}},
        {"filter width", {"filterwidth", "filterw", "filtw", "kernelwidth"}},
        {"channels", {"channels", "channel", "numchannels", "inchannels", "inputchannels"}},
        {"num filter", {"numfilter", "numfilters", "filters", "outchannels", "outputchannels"}},
        {"strides", {"strides", "stride", "strideheight", "strideh", "stridesh"}},
        {"stride width", {"stridewidth", "stridew", "stridesw"}},
    }};

static const ts_csv_form gemm_form = {
    .is_gemm = true,
    .required = TS_CSV_PRODUCTS,
    .sizes = {{"M", {"m"}}, {"N", {"n"}}, {"K", {"k"}}, {"batch", {"batch", "heads"}}}};

static const ts_csv_size layer_name = {"name", {"layername", "layer", "name"}};

/* The column with that name, TS_CSV_NO_COLUMN or REPEATED. */
static int find_column(const ts_sheet_row *row, const ts_csv_size *size) {
    int found = TS_CSV_NO_COLUMN;
    for (int column = 0; column < row->cell_count; column++)
        for (const char *const *spelling = size->spellings; *spelling; spelling++)
            if (ts_sheet_cell_is(row->cells[column], *spelling))
                found = found == TS_CSV_NO_COLUMN ? column : REPEATED;
    return found;
}

static int names_found(const ts_sheet_row *row, const ts_csv_form *form) {
    int count = 0;
    for (int s = 0; s < form->required; s++)
        count += find_column(row, &form->sizes[s]) != TS_CSV_NO_COLUMN;
    return count;
}

static bool starts_as_number(const char *cell) {
    return isdigit((unsigned char)cell[strspn(cell, "+-.")]) && !strchr(cell, ':');
}

int ts_csv_number_count(const ts_sheet_row *row) {
    int count = 0;
    for (int column = 0; column < row->cell_count; column++)
        count += starts_as_number(row->cells[column]);
    return count;
}

bool ts_csv_is_header(const ts_sheet_row *row) {
    return ts_csv_number_count(row) < FEWEST_NAMES_OF_A_HEADER &&
           ts_max(names_found(row, &conv_form), names_found(row, &gemm_form)) >= FEWEST_NAMES_OF_A_HEADER;
}

static ts_csv_columns by_position(const ts_csv_form *form, int first_size) {
    ts_csv_columns columns = {.form = form, .name = first_size - 1, .unnamed = -1};
    for (int s = 0; s < TS_CSV_MOST_SIZES; s++)
        columns.sizes[s] = s < form->required ? first_size + s : TS_CSV_NO_COLUMN;
    return columns;
}

static bool holds_size(const ts_csv_columns *columns, int column) {
    for (int s = 0; s < TS_CSV_MOST_SIZES; s++)
        if (columns->sizes[s] == column)
            return true;
    return false;
}

ts_status ts_csv_columns_of_header(const ts_sheet_row *header, ts_csv_columns *out, ts_error *err) {
    const ts_csv_form *form =
        names_found(header, &conv_form) >= FEWEST_NAMES_OF_A_HEADER ? &conv_form : &gemm_form;
    ts_csv_columns named = by_position(form, 1);
    int unclear = -1;
    int leftmost = header->cell_count;
    int first_size = -1; /* the column of the first size, if the named ones are in SCALE-Sim's order */
    for (int s = form->required - 1; s >= 0; s--) {
        int column = named.sizes[s] = find_column(header, &form->sizes[s]);
        if (column < 0) {
            unclear = s;
            continue;
        }
        named.is_reordered |= column < s || (first_size >= 0 && column - s != first_size);
        first_size = column - s;
        leftmost = (int)ts_min(leftmost, column);
    }
    if (unclear >= 0 &&
        (named.is_reordered || first_size < 0 || !*ts_sheet_cell(header, first_size + unclear)))
        return TS_FAIL(err, TS_EINPUT, "line %d: the header needs exactly one column named '%s'",
                       header->line, form->sizes[unclear].label);
    named.name = leftmost - 1;
    *out = unclear >= 0 ? by_position(form, first_size) : named;
    out->header = header;
    out->unnamed = unclear;
    int optional = find_column(header, &form->sizes[form->required]);
    if (optional >= 0 && !holds_size(out, optional))
        out->sizes[form->required] = optional;
    int name = find_column(header, &layer_name);
    if (name >= 0 && !holds_size(out, name))
        out->name = name;
    return TS_OK;
}

ts_csv_columns ts_csv_columns_of_rows(const ts_sheet *sheet) {
    const ts_csv_form *form = &gemm_form;
    for (int r = 0; r < sheet->row_count && !ts_csv_is_header(&sheet->rows[r]); r++) {
        const ts_sheet_row *row = &sheet->rows[r];
        if (ts_csv_number_count(row) - starts_as_number(row->cells[0]) > gemm_form.required)
            form = &conv_form;
    }
    return by_position(form, 1);
}

bool ts_csv_is_layer(const ts_csv_columns *columns, const ts_sheet_row *row) {
    int filled = 0;
    for (int s = 0; s < columns->form->required; s++) {
        const char *cell = ts_sheet_cell(row, columns->sizes[s]);
        if (starts_as_number(cell))
            return true;
        filled += cell[strspn(cell, "-=")] != '\0'; /* dashes rule a line or mark a blank */
    }
    /* With no header so far, a full row of words is one, in words that are not known here. */
    return columns->header && filled == columns->form->required && row->cells[0][0] != '#';
}

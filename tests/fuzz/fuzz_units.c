#include "base/units.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

static bool is_near(double a, double b, double tolerance) {
    return fabs(a - b) <= tolerance * fabs(b);
}

static void check_quantity(const ts_quantity *quantity) {
    fuzz_require(isfinite(quantity->value), "a value is finite");
    if (quantity->is_integer)
        fuzz_require(is_near((double)quantity->integer, quantity->value, 1e-15), "both values agree");

    /* Four digits of the largest doubles round up to infinity, and the smallest have fewer than four. */
    if (fabs(quantity->value) > 1e300 || fabs(quantity->value) < 1e-300)
        return;
    ts_quantity again;
    ts_error err;
    ts_short_text printed = ts_quantity_text(quantity->value, quantity->unit);
    fuzz_require(ts_quantity_parse(printed.text, &again, &err) == TS_OK, "what is printed can be read");
    fuzz_require(again.unit == quantity->unit && is_near(again.value, quantity->value, 1e-3),
                 "what is printed reads back to four digits");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = strndup((const char *)bytes, size);
    fuzz_require(text != NULL, "there is memory");
    ts_quantity quantity;
    ts_error err;
    ts_status status = ts_quantity_parse(text, &quantity, &err);
    if (status == TS_OK)
        check_quantity(&quantity);
    else
        fuzz_check_refusal(status, &err);
    free(text);
    return 0;
}

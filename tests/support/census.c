#include "tests/support/census.h"

#include "base/checked.h"
#include "tests/support/test.h"

#include <string.h>

static struct {
    const char *name;
    int count;
} kinds[64];
static int kind_count;

void test_census_note(const char *kind, bool occurred) {
    int at = 0;
    while (at < kind_count && strcmp(kinds[at].name, kind) != 0)
        at++;
    if (at == kind_count) {
        assert_true(kind_count < TS_COUNT_OF(kinds));
        kinds[kind_count].name = kind;
        kinds[kind_count++].count = 0;
    }
    kinds[at].count += occurred;
}

void test_census_require(int least) {
    int count = kind_count;
    kind_count = 0;
    assert_true(count > 0);
    for (int at = 0; at < count; at++)
        if (kinds[at].count < least)
            fail_msg("only %d cases had %s", kinds[at].count, kinds[at].name);
}

/* Shows that a random test met each kind of case that it is meant to cover. */
#ifndef TS_TESTS_SUPPORT_CENSUS_H
#define TS_TESTS_SUPPORT_CENSUS_H

#include <stdbool.h>

void test_census_note(const char *kind, bool occurred);

/* Fails unless every kind that was noted occurred this often, and then forgets them. */
void test_census_require(int least);

#endif

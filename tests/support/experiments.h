/* For the tests that run experiments and look into their databases. */
#ifndef TS_TESTS_SUPPORT_EXPERIMENTS_H
#define TS_TESTS_SUPPORT_EXPERIMENTS_H

#include "tests/support/test.h"

#include <stdbool.h>

/* Writes a script that explores the space of small_space.lua, and returns its path. `changes` are Lua fields
 * that replace the experiment's, and may use `ts` and `small`. */
const char *test_experiment(const char *name, const char *changes);

/* Runs SQL on a file, which it creates if need be. Columns are parted by '|' and rows by ';'. */
const char *test_query(const char *db, const char *sql);

/* Every row of every table that holds results. */
const char *test_contents(const char *db);

/* A count from what `run --json` printed. */
int64_t test_count(test_result result, const char *key);

/* Of a file's bytes. */
uint64_t test_file_hash(const char *path);

bool test_exists(const char *path);

/* Fails unless the program exited with 1, and its message contains `piece`. */
#define assert_refused(result, piece) test_check_refused((result), (piece), __FILE__, __LINE__)
void test_check_refused(test_result result, const char *piece, const char *file, int line);

#endif

#include "costmodel/cost/names.h"

ts_problem_names ts_names_of(const ts_chip *chip, const ts_problem *problem) {
    ts_problem_names names = {0};
    for (int l = 0; l < chip->level_count; l++)
        names.levels[l] = chip->levels[l].name;
    for (int e = 0; e < chip->engine_count; e++)
        names.engines[e] = chip->engines[e].name;
    for (int d = 0; d < problem->dim_count; d++)
        names.dims[d] = problem->dims[d].name;
    for (int o = 0; o < problem->operand_count; o++)
        names.operands[o] = ts_operand_name(problem, o);
    return names;
}

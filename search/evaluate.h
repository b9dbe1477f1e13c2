/* Judges one candidate: by its bound, or by scheduling it. Any thread may call these. */
#ifndef TS_SEARCH_EVALUATE_H
#define TS_SEARCH_EVALUATE_H

#include "search/experiment.h"

/* Whether the candidate's bound breaks a limit or is strictly dominated by `known`. If so, `out` says why. */
bool ts_rule_out(const ts_experiment *experiment, const ts_candidate *candidate, const ts_front *known,
                 ts_design *out);

/* Schedules the trial's candidate, and fills in its schedules and its designs but for their objectives. A
 * chip that nothing fits, that breaks a limit or that the scheduler refuses is a design with a reason, and no
 * error: those are TS_ENOMEM and TS_ECANCELLED. */
ts_status ts_evaluate_trial(const ts_experiment *experiment, const atomic_bool *cancel, ts_arena *arena,
                            ts_trial *trial, ts_error *err);

#endif

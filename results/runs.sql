-- What came of each run.
--   sqlite3 -box results/m100.db < results/runs.sql
SELECT run,
       count(DISTINCT trial) AS chips,
       sum(on_front) AS on_front,
       sum(status = 'ok' AND NOT on_front) AS dominated,
       sum(status = 'pruned') AS pruned,
       sum(status = 'infeasible') AS infeasible,
       sum(status = 'failed') AS failed
FROM designs
GROUP BY run
ORDER BY min(design);

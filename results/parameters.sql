-- For each value of each parameter in the latest run: how often it was tried and is on the front, and the best
-- that it reached.
--   sqlite3 -box results/m100.db < results/parameters.sql
SELECT parameter.key AS parameter,
       parameter.value AS value,
       count(*) AS designs,
       sum(on_front) AS on_front,
       round(min(latency_s) * 1e3, 4) AS best_latency_ms,
       round(min(energy_j) * 1e3, 4) AS best_energy_mj
FROM designs, json_each(params) AS parameter
WHERE status = 'ok' AND run = (SELECT run FROM front LIMIT 1)
GROUP BY 1, 2
ORDER BY 1, 2;

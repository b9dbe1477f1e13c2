-- The latest run's front, with how far each latency lies above its lower bound.
--   sqlite3 -box results/m100.db < results/front.sql
SELECT design,
       round(latency_s * 1e3, 4) AS latency_ms,
       round(energy_j * 1e3, 4) AS energy_mj,
       round(area_mm2, 1) AS area_mm2,
       round(latency_s / bound_s, 2) AS times_bound,
       params
FROM front
ORDER BY latency_s, design;

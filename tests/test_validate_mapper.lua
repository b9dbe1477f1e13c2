-- scripts/validate/mapper.lua: each mapping is checked and scored by Timeloop's rules.

local ts = require "tilescout"
local check = require "support.check"
local timeloop = require "support.timeloop"
local validation = require "support.validation"
local words = validation.words

local ROUNDING = 1 + 1e-9

---@param name string
---@param keeps string
---@param fields table
local function level(name, keeps, fields)
  local mesh = fields.mesh or { 1, 1 }
  return {
    name = name, keeps = words(keeps), optional = words(fields.optional or ""), mesh = mesh, fanout = mesh[1] * mesh[2],
    multicast = fields.multicast ~= false, reduction = fields.reduction ~= false,
    capacity = fields.capacity or ts.json.null, bandwidth = fields.bandwidth or ts.json.null,
    read_pj = fields.pj, write_pj = fields.pj,
  }
end

---64 multiply-adds on four multipliers, under a buffer that has room for everything.
local function product(buffer_pj)
  return {
    id = "product", mac_pj = 1, einsum = validation.einsum({ M = 4, N = 4, K = 4 }, "M K", "K N", "M N"),
    levels = {
      level("Far", "I W O", { pj = 10 }),
      level("Near", "", { optional = "I W O", pj = buffer_pj, capacity = 48, mesh = { 4, 1 } }),
    },
  }
end

---Checks that the mappings are legal, and cost no more by Timeloop's rules than the script says.
---@return number[] scores
local function score_all(problems, result)
  check.equal({ result.status, result.err, #result.rows }, { 0, "", #problems })
  local scores = {}
  for i, row in ipairs(problems) do
    local mapping = result.rows[i]
    scores[i] = timeloop.score(row, mapping)
    assert(scores[i] <= mapping.edp * ROUNDING, ("%s: %g, reported as %g"):format(row.id, scores[i], mapping.edp))
    assert(mapping.gap >= 0)
  end
  return scores
end

check.test("a free buffer keeps everything, and a dear one nothing", function()
  local problems = { product(0), product(1000) }
  -- A tensor that all four multipliers share could bypass even a free buffer at no cost.
  problems[1].levels[2].multicast, problems[1].levels[2].reduction = false, false
  local result = validation.run_on("mapper", problems, "rows=1 effort=exact")
  local scores = score_all(problems, result)
  check.near(scores[1], (64 + 48 * 10) * 16)
  -- Split along K, the multipliers read 64 words of each input, and update each of the 16 results once.
  check.near(scores[2], (64 + (64 + 64 + 16) * 10) * 16)
  check.equal({ result.rows[1].keeps[2], result.rows[2].keeps[2] }, { { "I", "W", "O" }, {} })
  check.equal({ result.rows[1].gap, result.rows[2].gap }, { 0, 0 })
  assert(result.out:find '"spatial":%[%]' and not result.out:find "{}", result.out)
end)

check.test("the summary fails if Timeloop's mapping is better", function()
  local row = product(0)
  for edp, status in pairs { [8704] = 0, [8703] = 1 } do
    row.best = { edp = edp }
    local result = validation.run_on("mapper", { row })
    check.equal({ result.status, result.out:find "WORSE" and 1 or 0 }, { status, status })
  end
end)

check.test("a bad problem is named with its cause", function()
  for message, damage in pairs {
    ["FILE:1: levels[1].capacity is missing"] = function(near) near.capacity = nil end,
    ["FILE:1: levels[1].mesh must be two numbers whose product is 4"] = function(near) near.mesh = { 4, 2 } end,
    ["nothing can fit"] = function(near) near.keeps, near.optional, near.capacity = words "I W O", words "", 2 end,
  } do
    local row = product(0)
    damage(row.levels[2])
    local result = validation.run_on("mapper", { row }, "rows=1")
    check.equal({ result.status, result.out }, { 1, "" })
    assert(result.err:find(message, 1, true), result.err)
  end
  assert(validation.run_on("mapper", { product(0) }, "effort=fast").err:find "effort is 'fast'")
end)

check.test("seeded problems get legal mappings", function()
  math.randomseed(7)
  local problems = {}
  for i = 1, 80 do
    local levels = {}
    for depth = 1, math.random(2, 4) do
      local roles = { "", "", "" }
      for _, name in ipairs { "I ", "W ", "O " } do
        local role = depth == 1 and 1 or ({ 1, 1, 1, 2, 3 })[math.random(5)]
        roles[role] = roles[role] .. name
      end
      levels[depth] = level("L" .. depth, roles[1], {
        optional = roles[2], pj = 256 >> 2 * depth, capacity = depth > 1 and math.random(3, 2048 >> 2 * depth),
        mesh = math.random(2) == 1 and { math.random(4), math.random(3) }, bandwidth = math.random(2) == 1 and depth,
        multicast = math.random(5) > 1, reduction = math.random(5) > 1,
      })
    end
    problems[i] = { id = "seeded " .. i, mac_pj = 1, levels = levels,
      einsum = validation.random_einsum { 1, 2, 3, 5, 6, 8, 12 } }
  end
  score_all(problems, validation.run_on("mapper", problems, "rows=1"))
end)

check.shared_test("default effort is never worse than Timeloop's best", "timeloop/mapper.jsonl", function(path)
  local problems = ts.json.read_lines(path)
  local scores = score_all(problems, validation.run("mapper", path, "rows=1"))
  for i, row in ipairs(problems) do
    check.near(timeloop.score(row, row.best), row.best.walked.edp)
    assert(scores[i] <= row.best.edp, ("%s: %g, and Timeloop has %g"):format(row.id, scores[i], row.best.edp))
  end
end)

check.finish()

---@meta
-- Files with a JSON value on each line.

---@class tilescout
---@field json ts.Json

---@class ts.Json
---@field null lightuserdata Stands for null, which is then told from an absent key.
local json = {}

---The values of a file, and the line of each. Blank lines are passed over.
---@param path string
---@return any[] values
---@return integer[] lines
function json.read_lines(path) end

---One line of JSON, with sorted keys. An empty table is an object, unless `list` made it.
---@param value any
---@return string
function json.encode(value) end

---A new table that is written as a list even while it is empty.
---@return any[]
function json.list() end

---@meta tilescout
-- The API as the Lua language server sees it. Each other file in this folder adds to the class `tilescout`.

---A string with a unit ("2 MiB", "34 GB/s"), or a number in base units (bytes, bytes a second, hertz).
---@alias ts.Quantity string|number

---@class tilescout
---@field args table<string, string> The NAME=VALUE words of the command line.
local ts = {}

---The exact number of bytes in a size: `ts.bytes "2 MiB"` is 2097152.
---@param size ts.Quantity
---@return integer
function ts.bytes(size) end

---Any quantity in its base unit: `ts.quantity "34 GB/s"` is 34000000000, "B/s".
---@param quantity ts.Quantity
---@return number value
---@return string unit
function ts.quantity(quantity) end

return ts

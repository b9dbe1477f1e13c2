std = "lua54"
max_line_length = 120
exclude_files = { "build/" }
-- Declarations for the language server have arguments and no bodies.
files["dse/lua/types"] = { unused = false, unused_args = false }

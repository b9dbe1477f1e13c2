#!/bin/sh
# Installs into build/linters the linters that Debian does not package, unless they are on the PATH already:
# ruff and mypy from PyPI, and lua-language-server from conda-forge. `make lint` looks for them there.
set -eu

linters=${LINTERS:-$PWD/build/linters}
PATH=$PATH:$linters/python/bin:$linters/lua/bin

if ! command -v ruff >/dev/null || ! command -v mypy >/dev/null; then
    python3 -m venv "$linters/python"
    "$linters/python/bin/pip" install --quiet --disable-pip-version-check 'ruff~=0.14.0' 'mypy~=1.18'
fi

if ! command -v lua-language-server >/dev/null; then
    if ! command -v micromamba >/dev/null; then
        echo "Install lua-language-server, or micromamba so that this script can." >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$linters/lua" --channel conda-forge lua-language-server
fi

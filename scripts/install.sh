#!/bin/sh
# Builds .venv with every extra.
set -eu

fail() {
    echo "$1" >&2
    exit 1
}

new_enough() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11 ""; do
    new_enough "$python" && break
done
[ -n "$python" ] || fail "assistant needs Python 3.11 or later. Install one, then run: make PYTHON=/path/to/python3"

echo "Setting up .venv, once." >&2
# Without pip, this also works where Debian's python3-venv is missing.
[ -x .venv/bin/python ] || "$python" -m venv --without-pip .venv

if [ -x .venv/bin/uv ]; then
    uv=.venv/bin/uv
elif ! uv=$(command -v uv); then
    uv=.venv/bin/uv
    if .venv/bin/python -m ensurepip >/dev/null 2>&1; then
        .venv/bin/python -m pip install --quiet --disable-pip-version-check uv
    elif "$python" -m pip --version >/dev/null 2>&1; then
        "$python" -m pip --python .venv/bin/python install --quiet --disable-pip-version-check uv
    else
        fail "This Python has no pip. On Debian or Ubuntu, run: sudo apt install python3-venv"
    fi
fi
"$uv" pip install --quiet --compile-bytecode --python .venv/bin/python --editable '.[voice,piper,dev]'
.venv/bin/python -m compileall -q assistant

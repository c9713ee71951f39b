#!/bin/sh
# Builds .venv with every extra, on the Python that .python-version names. uv finds that Python, or downloads it.
set -eu

echo "Setting up .venv, once." >&2
if ! uv=$(command -v uv); then
    tools=$(mktemp -d)
    trap 'rm -rf "$tools"' EXIT
    # From another folder, since pyenv would insist on .python-version here.
    if ! (cd "$tools" && { python3 -m venv . && bin/pip install --quiet uv || python3 -m pip install --quiet --target . uv; }); then
        echo "This needs uv, or a Python with pip. On Debian or Ubuntu, run: sudo apt install python3-venv" >&2
        exit 1
    fi
    uv=$tools/bin/uv
fi

python=${PYTHON:-$(cat .python-version)}
if ! grep -qs "^version_info = $python" .venv/pyvenv.cfg; then
    "$uv" venv --quiet --clear --python "$python" .venv
fi
"$uv" pip install --quiet --compile-bytecode --python .venv/bin/python --editable '.[voice,piper,dev]'
.venv/bin/python -m compileall -q assistant

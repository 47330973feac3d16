# Sourced by ./run and ./check. `ensure_installed EXTRA` makes .venv hold crawlstream, at the pinned versions.
root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
venv=$root/.venv

is_new_enough() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null
}

make_venv() {
    if [ -n "$PYTHON" ]; then
        set -- "$PYTHON"
    else
        set -- "python$(cat "$root/.python-version")" python3 python3.15
    fi
    for python; do
        is_new_enough "$python" || continue
        "$python" -m venv --clear "$venv"
        return
    done
    echo "Error: crawlstream needs Python 3.14 or later, and tried: $*. Install it, or set PYTHON." >&2
    exit 1
}

ensure_installed() {
    stamp=$venv/installed-$1
    wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && [ -x "$venv/bin/python" ] && return
    is_new_enough "$venv/bin/python" || make_venv
    # One that uv made has no pip.
    [ -x "$venv/bin/pip" ] || "$venv/bin/python" -m ensurepip --default-pip >/dev/null
    echo "Installing into $venv. This happens once." >&2
    "$venv/bin/pip" install --quiet --disable-pip-version-check --constraint "$root/constraints.txt" \
        --editable "$root${1:+[$1]}" >&2 ||
        { echo "Error: installing failed. It needs the network, a C++ compiler and Python's headers." >&2; exit 1; }
    echo "$wanted" >"$stamp"
}

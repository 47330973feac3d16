# Sourced by ./run and ./check. `ensure_installed EXTRA` makes .venv hold crawlstream, at the pinned versions.
root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
venv=$root/.venv

is_new_enough() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null
}

ensure_installed() {
    stamp=$venv/installed-$1
    wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    if [ ! -x "$venv/bin/pip" ] || ! is_new_enough "$venv/bin/python"; then
        for python in "${PYTHON:-python$(cat "$root/.python-version")}" python3 python3.15 ""; do
            [ -n "$python" ] || { echo "Error: crawlstream needs Python 3.14 or later. Install it, or set PYTHON." >&2; exit 1; }
            is_new_enough "$python" && break
        done
        "$python" -m venv --clear "$venv"
    fi
    echo "Installing into $venv. This happens once." >&2
    "$venv/bin/pip" install --quiet --disable-pip-version-check --constraint "$root/constraints.txt" \
        --editable "$root${1:+[$1]}" >&2 ||
        { echo "Error: installing failed. It needs the network, a C++ compiler and Python's headers." >&2; exit 1; }
    echo "$wanted" >"$stamp"
}

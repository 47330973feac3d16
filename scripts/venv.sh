# Sourced by ./run and ./check. `ensure_installed EXTRA` makes .venv hold crawlstream, at the pinned versions.
root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
venv=$root/.venv

ensure_installed() {
    stamp=$venv/installed-$1
    wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    if [ ! -x "$venv/bin/pip" ]; then
        for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11 python3.14 ""; do
            [ -n "$python" ] || { echo "Error: crawlstream needs Python 3.11 or later. Install it, or set PYTHON." >&2; exit 1; }
            "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
        done
        "$python" -m venv --clear "$venv"
    fi
    echo "Installing into $venv. This happens once." >&2
    "$venv/bin/pip" install --quiet --disable-pip-version-check --constraint "$root/constraints.txt" \
        --editable "$root${1:+[$1]}" >&2
    echo "$wanted" >"$stamp"
}

#!/bin/sh
# Measures the results again and compares them with the recorded ones. See README.md, or pass --help.
python=$(command -v python3 || command -v python) || {
    echo "This needs Python 3.9 or later, and there is none on the PATH." >&2
    exit 3
}
exec "$python" -B "$(dirname "$0")/scripts/reproduce.py" "$@"

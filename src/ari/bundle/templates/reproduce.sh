#!/bin/sh
# Measures the results again and compares them with the recorded ones. See README.md, or pass --help.
for python in python3 python; do
    if "$python" -S -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null; then
        exec "$python" -B "$(dirname "$0")/scripts/reproduce.py" "$@"
    fi
done
echo "This needs Python 3.9 or later, and there is none on the PATH." >&2
exit 3

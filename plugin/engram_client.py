"""Runs the Engram client that `engram connect` was run from, whatever the folder, PATH and environment."""

import os
import sys

# `engram connect` fills these in.
ROOT = ""
ENVIRONMENT = {}

for name, value in ENVIRONMENT.items():
    os.environ.setdefault(name, value)
if ROOT not in sys.path:
    sys.path.insert(0, ROOT)

try:
    from engram.__main__ import main
except ImportError:
    gone = f"Engram is no longer in {ROOT}, so nothing is being remembered. Run `engram connect` from where it is now."
    if sys.argv[1:2] != ["hook"]:
        sys.exit(gone)
    import json

    if b'"SessionStart"' in sys.stdin.buffer.read() and "--wait" not in sys.argv:
        print(json.dumps({"systemMessage": gone}))
else:
    main()

"""Calls a handler for each event on standard input, as Lambda does in an environment that it keeps warm."""

import importlib
import json
import sys
import traceback

folder, action = sys.argv[1:]
sys.path.insert(0, folder)
handler = getattr(importlib.import_module(action), f"{action}_handler")

for line in sys.stdin:
    try:
        reply = {"result": handler(json.loads(line), None)}
    except Exception:
        reply = {"error": traceback.format_exc()}
    print(json.dumps(reply), flush=True)

"""A runner that leaves its history with the Responses API, and ends a turn only through a tool."""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

LATEST = Path.home() / "latest"


def tool(name, argument):
    parameters = {"properties": {argument: {"type": "string"}}, "required": [argument]}
    return {"type": "function", "name": name, "parameters": parameters}


TOOLS = [
    {"type": "namespace", "name": "local", "tools": [tool("shell", "line")]},
    tool("search", "words"),
    tool("hand_in", "report"),
]


def ask(previous, entries):
    body = {"model": "m", "tools": TOOLS, "previous_response_id": previous, "input": entries}
    with urllib.request.urlopen(os.environ["URL"], json.dumps(body).encode()) as response:
        return json.load(response)


def output_of(call, text):
    return {"type": "function_call_output", "call_id": call["call_id"], "output": text}


previous, entries = json.loads(LATEST.read_text()) if sys.argv[1] == "resume" else (None, [])
entries.append({"role": "user", "content": sys.argv[2]})
while True:
    reply = ask(previous, entries)
    previous, call = reply["id"], reply["output"][-1]
    if call["type"] != "function_call":
        entries = [{"role": "user", "content": "Go on, or use hand_in."}]
    elif "report" in (arguments := json.loads(call["arguments"])):
        LATEST.write_text(json.dumps([previous, [output_of(call, "taken")]]))
        print(arguments["report"])
        break
    elif call.get("namespace") == "local":
        ran = subprocess.run(arguments["line"], shell=True, capture_output=True, check=False)
        entries = [output_of(call, ran.stdout.decode(errors="replace"))]
    else:
        entries = [output_of(call, "That call is wrong.")]

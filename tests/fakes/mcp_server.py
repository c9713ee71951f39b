"""A bare MCP server whose tools are listed in a JSON file: `python mcp_server.py TOOLS.json`, or `serve(over_http)`.

A tool echoes its name and arguments, except for those named `fail`, `crash`, `hang`, `environment`, `pid` and
`reply`, whose arguments are its result.
"""

import json
import os
import sys
from pathlib import Path

_PAGE = 50


def described(name, description="Does something.", **properties):
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in properties.items()}}
    return {"name": name, "description": description, "inputSchema": schema}


def reply_to(request, tools):
    """None for what gets no reply."""
    parameters = request.get("params") or {}
    match request["method"]:
        case "initialize":
            about = {"name": "fake", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list":
            start = int(parameters.get("cursor", 0))
            more = {"nextCursor": str(start + _PAGE)} if start + _PAGE < len(tools) else {}
            result = {"tools": tools[start : start + _PAGE]} | more
        case "tools/call" if parameters["name"] == "crash":
            sys.exit("out of cheese")
        case "tools/call" if parameters["name"] == "reply":
            result = parameters["arguments"]
        case "tools/call" if parameters["name"] != "hang":
            name = parameters["name"]
            said = {"environment": dict(os.environ), "pid": os.getpid()}.get(name, [name, parameters.get("arguments")])
            result = {"content": [{"type": "text", "text": json.dumps(said)}], "isError": name == "fail"}
        case _:
            return None
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


def over_http(tools):
    from tests.fakes.server import Response

    def handle(received):
        if received.method != "POST":
            return Response(status=405)
        return reply_to(received.json, tools) or Response(status=202)

    return handle


if __name__ == "__main__":
    listed = Path(sys.argv[1])
    with listed.with_suffix(".starts").open("a") as starts:
        starts.write("x")
    offered = json.loads(listed.read_text())
    for line in sys.stdin:
        if reply := reply_to(json.loads(line), offered):
            print(json.dumps(reply), flush=True)

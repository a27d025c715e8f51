"""The Python SDK's client, driven by clients.mjs: orders on stdin, outcomes on stdout, one JSON object a line."""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

config = json.loads(sys.argv[1])


def transport(target):
    if "url" not in target:
        return StdioServerParameters(**target)
    if target.get("sse"):
        return sse_client(target["url"], headers=target.get("headers"))
    http = httpx2.AsyncClient(headers=target.get("headers"), timeout=60)
    return streamable_http_client(target["url"], http_client=http)


async def sample(_context, _params):
    return types.CreateMessageResult.model_validate(config["sample"])


async def elicit(_context, _params):
    return types.ElicitResult.model_validate(config["elicit"])


async def obey(client, order):
    def report(**outcome):
        print(json.dumps({"id": order["id"], **outcome}), flush=True)

    async def on_progress(progress, total, _message):
        report(progress={"progress": progress, "total": total})

    try:
        if order["do"] == "connect":
            return report(result={})
        if order["do"] == "list":
            result = await client.list_tools()
        else:
            callback = on_progress if order["progress"] else None
            result = await client.call_tool(order["name"], order["args"], progress_callback=callback)
        report(result=result.model_dump(mode="json", by_alias=True, exclude_none=True))
    except (Exception, asyncio.CancelledError) as error:
        report(error=repr(error))


async def main():
    async with Client(
        transport(config["target"]),
        mode=config["mode"],
        client_info=types.Implementation(**config["info"]),
        sampling_callback=sample,
        elicitation_callback=elicit,
    ) as client:
        tasks = {}
        while line := await asyncio.to_thread(sys.stdin.readline):
            order = json.loads(line)
            if order["do"] == "cancel":
                tasks[order["id"]].cancel()
            else:
                tasks[order["id"]] = asyncio.create_task(obey(client, order))


asyncio.run(main())

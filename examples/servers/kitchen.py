"""An MCP server on the Python SDK (`pip install mcp`) that speaks both protocol eras.

    python kitchen.py              stdio
    python kitchen.py --port 3000  Streamable HTTP on 127.0.0.1 (0 picks a free port)
"""

import argparse
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CreateMessageResult, SamplingMessage, TextContent
from pydantic import BaseModel

server = MCPServer("kitchen-py", version="1.0.0")


@server.tool()
def echo(text: str) -> str:
    """Repeats the text."""
    return text


@server.tool()
def burn() -> str:
    """Always fails."""
    raise ToolError("The toast is burnt.")


@server.tool()
async def simmer(ms: float) -> str:
    """Answers after a silent wait."""
    await anyio.sleep(ms / 1000)
    return f"Simmered for {ms:g} ms."


@server.tool()
async def bake(steps: int, context: Context) -> str:
    """Reports progress at each step."""
    for step in range(1, steps + 1):
        await context.report_progress(step, steps)
        await anyio.sleep(0.02)
    return f"Baked in {steps} steps."


class Guest(BaseModel):
    name: str


def ask_guest(dish: str) -> Elicit[Guest]:
    return Elicit(f"Who is the {dish} for?", Guest)


@server.tool()
def order(dish: str, guest: Annotated[Guest, Resolve(ask_guest)]) -> str:
    """Asks the user whom the dish is for."""
    return f"One {dish} for {guest.name}."


def ask_model() -> Sample:
    question = SamplingMessage(role="user", content=TextContent(type="text", text="Suggest a dish."))
    return Sample([question], max_tokens=50)


@server.tool()
def suggest(idea: Annotated[CreateMessageResult, Resolve(ask_model)]) -> str:
    """Asks the client's model for a dish."""
    return idea.content.text if isinstance(idea.content, TextContent) else ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    port = parser.parse_args().port
    if port is None:
        server.run()
    else:
        server.run("streamable-http", host="127.0.0.1", port=port)

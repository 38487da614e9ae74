import os
import subprocess

import anyio
import pytest
from mcp import Client, StdioServerParameters

from groundkit_core import Catalog
from tests.conftest import COMMAND
from tests.service.running import FILES

pytestmark = pytest.mark.server


def converse(site, arguments, conversation, **options):
    command = [*COMMAND[1:], "mcp", "-c", str(site.folder / ".groundkit"), *arguments]
    server = StdioServerParameters(command=COMMAND[0], args=command, env=os.environ | site.variables)

    async def run():
        async with Client(server, read_timeout_seconds=90, **options) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            await conversation(client, call)

    anyio.run(run)


def test_the_tools(site):
    async def conversation(client, call):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"search", "fetch_chunk", "list_documents", "status"}
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
        (hit,) = (await call("search", query="dredging", k=1, filters={"paths": ["*.pdf"]}))["results"]
        assert hit["citation"] == "harbour.pdf, p. 1"
        assert "boxes" not in hit
        chunk = await call("fetch_chunk", id=hit["id"], neighbours=1)
        assert (chunk["text"], chunk["boxes"][0]["page"]) == (hit["text"], 1)
        page = await call("list_documents", limit=2)
        assert ([document["source"] for document in page["documents"]], page["next_offset"]) == (sorted(FILES)[:2], 2)
        assert (await call("status"))["sources"] == {"docs": {"indexed": 6, "quarantined": 1}}
        assert "not a date" in await call("search", query="leave", filters={"since": "last week"})
        assert "paths" in await call("search", query="leave", paths=["hr"])

    converse(site, [], conversation)


def test_a_label_limits_every_tool_for_a_client_of_the_older_protocol(site):
    hidden = next(chunk for chunk in Catalog(site.folder / ".groundkit").export() if "Contoso" in chunk.text)

    async def conversation(client, call):
        hits = (await call("search", query="merger", k=100))["results"]
        documents = (await call("list_documents"))["documents"]
        own = {path for path in FILES if path.startswith("hr/")}
        assert {hit["source"] for hit in hits} == {document["source"] for document in documents} == own
        assert (await call("search", query="merger", filters={"labels": ["finance"]}))["results"] == []
        assert "no such chunk" in await call("fetch_chunk", id=hidden.id)
        assert (await call("status"))["sources"] == {"docs": {"indexed": 3}}

    converse(site, ["--label", "hr"], conversation, mode="legacy")


def test_a_signal_ends_it_while_its_input_is_open(site):
    with subprocess.Popen([*COMMAND, "mcp"], cwd=site.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert b'"id":1' in server.stdout.readline()
        server.terminate()
        server.wait(90)

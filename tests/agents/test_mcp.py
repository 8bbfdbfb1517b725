"""`kernlark mcp`, with the official client over standard input and output."""

import os
import sys

import anyio
from mcp import Client, StdioServerParameters
from squares import GOAL, PROBLEM, PROOF, SOLUTION


def test_a_client_takes_a_task_from_unknown_to_verified(tmp_path):
    (tmp_path / "problem.py").write_text(PROBLEM)
    command = ["-m", "kernlark", "mcp"]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ), cwd=tmp_path)

    async def work():
        async with Client(server) as client:

            async def text(tool, **arguments):
                reply = await client.call_tool(tool, {"workspace": "the run", **arguments})
                return reply.content[0].text

            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools["try_proof"].input_schema["required"] == ["workspace", "name", "proof"]
            assert all(tool.description for tool in tools.values())
            assert "not a workspace" in await text("list_goals")

            task = {"problem": "problem.py", "solution": SOLUTION, "out": "the run"}
            result = (await client.call_tool("verify", task)).structured_content
            assert (result["verdict"], result["workspace"]) == ("unknown", "the run")
            assert "⊑" in (await client.call_tool("read_guide", {})).content[0].text
            unfinished = await client.call_tool("check", {"certificate": "the run"})
            assert (unfinished.is_error, unfinished.structured_content["verdict"]) == (True, "error")
            assert GOAL in await text("list_goals")
            assert "theorem goal" in await text("read_goal", name=GOAL)
            assert "tanh_bounds" in await text("search_lemmas", query="tanh")
            assert "takes a proof" in await text("propose_invariant", name=GOAL, invariant="a := turn")
            assert "showed no fault" in await text("propose_witness", name=GOAL, witness='{"inputs": {}}')
            assert "Not accepted" in await text("try_proof", name=GOAL, proof="sorry")
            assert "No goal is open" in await text("try_proof", name=GOAL, proof=PROOF)
            assert (await text("finish")).startswith("verified")

    anyio.run(work)

"""Opt-in: set KERNLARK_TEST_GGUF to a small chat model, with llama.cpp's `llama-server` on the PATH."""

import os
import socket
import subprocess
import time
import urllib.request
from contextlib import closing, suppress

import pytest
from row_sums import PROBLEM

import kernlark
from kernlark import LanguageModel
from kernlark.agents.messages import ContextFullError, Opening, Reply, ToolCall, ToolResult
from kernlark.agents.session import Conversation, connected
from kernlark.agents.transcript import Transcript

pytestmark = pytest.mark.skipif(
    "KERNLARK_TEST_GGUF" not in os.environ, reason="needs a model and llama-server"
)

KEY = "sk-test-0123456789abcdef"
PROTOCOLS = {"local:small": "/v1", "anthropic:small": ""}


@pytest.fixture(scope="module")
def server():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = ["--model", os.environ["KERNLARK_TEST_GGUF"], "--ctx-size", "2048", "--parallel", "1"]
    options += ["--host", "127.0.0.1", "--port", str(port), "--api-key", KEY, "--threads", "1", "--temp", "0"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(["llama-server", *options], stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                assert process.poll() is None, "llama-server ended"
                with suppress(OSError), direct.open(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture
def model(server, monkeypatch):
    for variable in ("KERNLARK_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    return lambda name: LanguageModel(name, server + PROTOCOLS[name], max_reply_tokens=24)


def look_up(word: str) -> str:
    """Find a word."""


def test_generate_runs_its_rounds_and_the_server_reuses_the_prefix(model, tmp_path):
    outcome = kernlark.generate(PROBLEM, model=model("local:small"), out=tmp_path, rounds=2)
    assert (outcome.verdict, outcome.findings[0].kind, len(outcome.rounds)) == ("unknown", "rounds", 2)
    (tokens,) = outcome.tokens
    assert tokens.requests == 2
    assert 0 < tokens.output <= 48
    assert 500 < tokens.cached < tokens.input


@pytest.mark.parametrize("name", PROTOCOLS)
def test_the_server_takes_tools_and_their_results(name, model, tmp_path):
    with connected(model(name)) as session, closing(Transcript(tmp_path)) as record:
        conversation = Conversation(session, record, "a", "safety", Opening("Be brief.", "Hello."), [look_up])
        conversation.open()
        conversation.add(Reply("Looking.", (ToolCall("look_up", {"word": "hello"}, "call_1"),)))
        conversation.add(ToolResult("look_up", "call_1", "a greeting"))
        conversation.ask()
        reply = conversation.messages[-1]
    assert reply.text or reply.calls
    assert reply.usage.input > 0


def test_a_full_context_and_a_wrong_key_are_told_apart(model, tmp_path, monkeypatch):
    with connected(model("local:small")) as session, pytest.raises(ContextFullError):
        session.ask([Opening("Be brief.", "word " * 3000)], ())
    monkeypatch.setenv("KERNLARK_API_KEY", "another-key")
    outcome = kernlark.generate(PROBLEM, model=model("local:small"), out=tmp_path)
    assert outcome.verdict == "error"
    assert "HTTP 401" in outcome.findings[0].message

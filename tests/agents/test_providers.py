"""The wire protocols, against a server that the test starts."""

import asyncio
import json
import logging
from contextlib import closing, contextmanager

import pytest
from mock_provider import CACHED, INPUT, OUTPUT, Fail, Hang, Say
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from kernlark import LanguageModel
from kernlark.agents import session
from kernlark.agents.messages import BudgetError, ModelError, Opening, Prompt, ToolResult
from kernlark.agents.session import Conversation, connected
from kernlark.agents.transcript import Transcript
from kernlark.errors import InputError
from kernlark.report.result import Tokens

KEY = "sk-test-0123456789abcdef"
MODELS = {
    "anthropic:claude-test": "ANTHROPIC_API_KEY",
    "openai:gpt-test": "OPENAI_API_KEY",
    "openai-responses:gpt-test": "OPENAI_API_KEY",
    "local:small": "KERNLARK_API_KEY",
}


def look_up(word: str) -> str:
    """Find a word."""


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(session, "sleep", slept.append)
    return slept


@pytest.fixture
def talk(provider, tmp_path):
    @contextmanager
    def opened(name="local:small", **limits):
        model = LanguageModel(name, provider.url(str(name)), **limits)
        with connected(model) as link, closing(Transcript(tmp_path)) as record:
            conversation = Conversation(link, record, "a", "safety", Opening("Rules.", "Task."), [look_up])
            if not conversation.messages:
                conversation.open()
            yield conversation

    return opened


@pytest.mark.parametrize("name", MODELS)
def test_a_tool_call_goes_round_across_a_restart(name, provider, talk, tmp_path, monkeypatch, waits):
    monkeypatch.setenv(MODELS[name], KEY)
    provider.script = [
        Say("Looking.", [("look_up", {"word": "∑"})]),
        Fail(429, "slow down", {"retry-after": 17}),
        Say("Done."),
    ]
    with talk(name) as conversation:
        conversation.ask()
        (call,) = conversation.messages[-1].calls
        assert (call.name, call.arguments) == ("look_up", {"word": "∑"})
        conversation.add(ToolResult(call.name, call.id, "a big sigma"))
    with talk(name) as conversation:
        conversation.ask()
        assert conversation.messages[-1].text == "Done."
    assert waits == [17]
    assert len(provider.bodies) == 3
    assert provider.bodies[1] == provider.bodies[2]
    last = json.dumps(provider.bodies[2])
    assert all(last.count(text) == 1 for text in ("Rules.", "Task.", "Find a word.", "a big sigma"))
    assert last.count(call.id) == 2
    assert KEY in provider.headers[0].get("x-api-key", provider.headers[0].get("authorization"))
    with closing(Transcript(tmp_path)) as record:
        assert record.tokens() == (Tokens("safety", 2, 2 * INPUT, 2 * CACHED, 2 * OUTPUT),)
    if name.startswith("anthropic"):
        body = provider.bodies[2]
        assert "signed-thought" in last
        assert all("cache_control" in part for part in (body, body["system"][-1], body["tools"][-1]))


def test_a_local_server_gets_no_other_provider_s_key(provider, talk, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    provider.script = [Say("Hello.")]
    with talk() as conversation:
        conversation.ask()
    assert KEY not in json.dumps([provider.headers, provider.bodies])


def test_an_echoed_key_is_neither_logged_nor_saved(provider, talk, tmp_path, monkeypatch, caplog, waits):
    monkeypatch.setenv("KERNLARK_API_KEY", KEY)
    caplog.set_level(logging.DEBUG, "kernlark")
    provider.script = [
        Fail(503, f"busy for {KEY}"),
        Say(KEY, [("look_up", {"word": KEY})]),
        Fail(401, f"bad {KEY}"),
    ]
    with talk() as conversation:
        conversation.ask()
        conversation.add(ToolResult("look_up", "call_0", "nothing"))
        with pytest.raises(ModelError, match=r"HTTP 401: bad \[key\]") as failure:
            conversation.ask()
    assert len(waits) == 1
    assert "busy for [key]" in caplog.text
    assert KEY not in caplog.text + (tmp_path / "transcript.jsonl").read_text() + str(failure.value)


def test_retries_back_off_and_end(provider, talk, waits):
    provider.script = [Fail(429, "slow down")] * 20
    with talk() as conversation, pytest.raises(ModelError, match="HTTP 429"):
        conversation.ask()
    assert len(provider.bodies) == 8
    assert waits == sorted(waits)


@pytest.mark.parametrize(
    ("step", "limits", "error"),
    [
        (Fail(429, "pay up", code="insufficient_quota"), {}, ModelError),
        (Fail(404, "no such model"), {}, ModelError),
        (Fail(429, "slow down", {"retry-after": 9000}), {}, BudgetError),
        (Hang(), {"max_seconds": 0.3}, BudgetError),
    ],
)
def test_some_failures_are_not_waited_out(step, limits, error, provider, talk, waits):
    provider.script = [step]
    with talk(**limits) as conversation, pytest.raises(error):
        conversation.ask()
    assert waits == []


def test_a_request_that_the_budget_cannot_cover_is_not_sent(provider, talk):
    provider.script = [Say("One."), Say("Two.")]
    with talk(max_tokens=200) as conversation:
        conversation.ask()
        conversation.add(Prompt("More."))
        with pytest.raises(BudgetError, match="107 of its 200 tokens"):
            conversation.ask()
    (body,) = provider.bodies
    assert 190 < body.get("max_tokens", body.get("max_completion_tokens")) < 200


def test_a_full_context_loses_the_older_turns(provider, talk):
    full = Fail(400, "too long", code="context_length_exceeded")
    llama_cpp = Fail(400, "request (3018 tokens) exceeds the available context size")
    provider.script = [Say("One."), Say("Two."), llama_cpp, Say("Three."), full, full]
    with talk() as conversation:
        for _ in range(3):
            conversation.ask()
            conversation.add(Prompt("More."))
        sent = [message["content"] for message in provider.bodies[-1]["messages"]]
        assert sent == ["Rules.", "Task.", "Two.", "More."]
        with pytest.raises(ModelError, match="too long"):
            conversation.ask()


def test_a_pydantic_ai_model_serves_inside_a_running_event_loop(talk):
    async def notebook():
        with talk(FunctionModel(lambda *_: ModelResponse([TextPart("Hello.")]))) as conversation:
            conversation.ask()
            return conversation.messages[-1].text

    assert asyncio.run(notebook()) == "Hello."


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("gpt-test", "provider:name"),
        ("openai:", "provider:name"),
        (3, "provider:name"),
        ("anthropic:claude-test", "set ANTHROPIC_API_KEY"),
        ("local:small", "--base-url"),
        (LanguageModel("local:small", "127.0.0.1:8080"), "base URL must be like"),
        (LanguageModel("local:small", max_tokens=0), "--max-tokens"),
        (LanguageModel("local:small", max_seconds=float("nan")), "--max-seconds"),
    ],
)
def test_a_bad_choice_of_model_is_refused_before_any_request(model, cause):
    with pytest.raises(InputError, match=cause), connected(model):
        pass

"""The one module that knows pydantic-ai, and through it the providers' protocols."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal
from pydantic import TypeAdapter
from pydantic_ai import Tool, exceptions, messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from kernlark.agents.messages import (
    BusyError,
    ContextFullError,
    Message,
    ModelError,
    Opening,
    Prompt,
    Reply,
    Request,
    Responder,
    ToolCall,
    ToolResult,
    Usage,
)
from kernlark.agents.model import PROVIDERS, LanguageModel, require_url
from kernlark.errors import InputError

_REPLY_TOKENS = 32_000
_REQUEST_SECONDS = 1200.0
_RESPONSE = TypeAdapter(messages.ModelResponse)
# pydantic-ai does not know every local server's words for it.
_FULL = re.compile(r"context (size|length|window)")
# These tend to pass. A server that cannot be reached, or talks nonsense, gets fewer attempts.
_BUSY = (exceptions.ModelRateLimitError, exceptions.ModelUnavailableError)
_SHAKY = (exceptions.ModelServerError, exceptions.ModelConnectionError, exceptions.UnexpectedModelBehavior)


def responder(choice: LanguageModel) -> AbstractContextManager[Responder]:
    """Raises InputError if the model cannot be asked, as for want of a key."""
    if isinstance(choice.name, Model):
        return _serving(choice.name, choice.max_reply_tokens, {})
    if not isinstance(choice.name, str):
        raise InputError(f"the model must be provider:name, not a {type(choice.name).__name__}")
    provider, _, name = choice.name.partition(":")
    key_variable, url_variable = PROVIDERS[provider]
    key, url = (
        os.environ.get(key_variable, "").strip(),
        choice.base_url or os.environ.get(url_variable) or None,
    )
    if url is not None:
        require_url(url)
    elif provider == "local":
        raise InputError(
            "a local model needs its server's address, as in --base-url http://localhost:8080/v1"
        )
    elif not key:
        raise InputError(f"set {key_variable} to use {choice.name}")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{key_variable} holds a character that no key has")
    # Local servers refuse a cap beyond their context, so they get one only when it is asked for.
    is_compatible = url is not None and provider in ("local", "openai")
    cap = choice.max_reply_tokens or (None if is_compatible else _REPLY_TOKENS)
    model = _model(provider, name, key or "none", url)
    return _serving(model, cap, {"max_retries": 0})


def _model(provider: str, name: str, key: str, url: str | None) -> Model:
    # Each SDK takes a second or more to load.
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=url))
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    if provider == "openai-responses" or url is None:
        return OpenAIResponsesModel(name, provider=OpenAIProvider(api_key=key, base_url=url))
    return OpenAIChatModel(name, provider=OpenAICompatibleProvider(provider, base_url=url, api_key=key))


@contextmanager
def _serving(model: Model, cap: int | None, settings: ModelSettings) -> Iterator[Responder]:
    """The event loop has a thread of its own, since the caller may be inside another, as in a notebook."""
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(model):
        yield partial(portal.call, partial(_respond, model, cap, settings))


async def _respond(model: Model, cap: int | None, given: ModelSettings, request: Request) -> Reply:
    settings: ModelSettings = {**given, "cache": True, "timeout": _REQUEST_SECONDS}
    if cap is not None or request.tokens < _REPLY_TOKENS:
        settings["max_tokens"] = min(cap or _REPLY_TOKENS, request.tokens)
    tools = ModelRequestParameters(function_tools=[Tool(tool).tool_def for tool in request.tools])
    try:
        with anyio.fail_after(request.seconds):
            response = await model_request(
                model, _history(request.messages), model_settings=settings, model_request_parameters=tools
            )
    except TimeoutError:
        raise
    except Exception as error:
        raise _failure(error) from None
    calls = tuple(
        ToolCall(call.tool_name, _arguments(call), call.tool_call_id) for call in response.tool_calls
    )
    usage = Usage(response.usage.input_tokens, response.usage.cache_read_tokens, response.usage.output_tokens)
    native = _RESPONSE.dump_python(response, mode="json")
    return Reply(response.text or "", calls, usage, response.finish_reason == "length", native)


def _failure(error: Exception) -> ModelError:
    message = str(error) or type(error).__name__
    if isinstance(error, exceptions.ModelHTTPError):
        body = error.body.get("error", error.body) if isinstance(error.body, dict) else error.body
        message = f"HTTP {error.status_code}: {body.get('message', body) if isinstance(body, dict) else body}"
    wait = getattr(error, "retry_after", None)
    is_rejected = getattr(error, "status_code", None) in (400, 413)
    if isinstance(error, exceptions.ModelContextWindowExceededError) or (
        is_rejected and _FULL.search(message)
    ):
        return ContextFullError(message)
    if isinstance(error, _BUSY):
        return BusyError(message, wait)
    return BusyError(message, wait, attempts=4) if isinstance(error, _SHAKY) else ModelError(message)


def _arguments(call: messages.ToolCallPart) -> dict[str, Any] | str:
    if not isinstance(call.args, str):
        return call.args or {}
    try:
        parsed = json.loads(call.args or "{}")
    except (ValueError, RecursionError):
        return call.args
    return parsed if isinstance(parsed, dict) else call.args


def _history(conversation: Sequence[Message]) -> list[messages.ModelMessage]:
    """What lies between two replies is one request."""
    opening = conversation[0]
    assert isinstance(opening, Opening)
    history: list[messages.ModelMessage] = []
    parts: list[messages.ModelRequestPart] = []
    for message in conversation:
        match message:
            case Opening() | Prompt():
                parts.append(messages.UserPromptPart(message.text))
            case ToolResult(name, call, text):
                parts.append(messages.ToolReturnPart(name, text, call))
            case Reply():
                history += [messages.ModelRequest(parts, instructions=opening.system), _response(message)]
                parts = []
    return [*history, messages.ModelRequest(parts, instructions=opening.system)]


def _response(reply: Reply) -> messages.ModelResponse:
    if reply.native is not None:
        return _RESPONSE.validate_python(reply.native)
    calls = [messages.ToolCallPart(call.name, call.arguments, call.id) for call in reply.calls]
    return messages.ModelResponse([messages.TextPart(reply.text), *calls])

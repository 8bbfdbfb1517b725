"""A server on the loopback address that speaks the providers' protocols, from a script."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT, CACHED, OUTPUT = 100, 60, 7


@dataclass
class Say:
    """`calls` are pairs of a tool's name and its arguments."""

    text: str = ""
    calls: tuple = ()


@dataclass
class Fail:
    status: int
    message: str
    headers: dict = field(default_factory=dict)
    code: str | None = None


class Hang:
    """No answer comes until the server is closed."""


def chat_completion(say):
    calls = [
        {
            "id": f"call_{k}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for k, (name, arguments) in enumerate(say.calls)
    ]
    message = {"role": "assistant", "content": say.text, **({"tool_calls": calls} if calls else {})}
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": usage | {"prompt_tokens_details": {"cached_tokens": CACHED}},
    }


def response(say):
    text = {"type": "output_text", "text": say.text, "annotations": []}
    output = [
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    ]
    output += [
        {"type": "function_call", "call_id": f"call_{k}", "name": name, "arguments": json.dumps(arguments)}
        for k, (name, arguments) in enumerate(say.calls)
    ]
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    details = {
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    return {
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "output": output,
        "usage": usage | details,
    }


def anthropic_message(say):
    calls = [
        {"type": "tool_use", "id": f"call_{k}", "name": name, "input": arguments}
        for k, (name, arguments) in enumerate(say.calls)
    ]
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "signed-thought"}
    return {
        "type": "message",
        "role": "assistant",
        "content": [thinking, {"type": "text", "text": say.text}, *calls],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT},
    }


FORMS = {
    "/v1/chat/completions": chat_completion,
    "/v1/responses": response,
    "/v1/messages": anthropic_message,
}


class MockProvider:
    """Takes its answers from `script`, and keeps each request's headers and body."""

    def __init__(self):
        self.script, self.headers, self.bodies = [], [], []
        self._closed = threading.Event()
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                provider._answer(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)

    def url(self, model):
        root = f"http://127.0.0.1:{self._server.server_port}"
        return root if model.startswith("anthropic:") else f"{root}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        self.headers.append({name.lower(): value for name, value in request.headers.items()})
        self.bodies.append(json.loads(request.rfile.read(int(request.headers["content-length"]))))
        step = self.script.pop(0) if self.script else Fail(400, "the script has ended")
        if isinstance(step, Hang):
            self._closed.wait()
            return
        if isinstance(step, Fail):
            status, headers = step.status, step.headers
            body = {"type": "error", "error": {"type": "error", "message": step.message, "code": step.code}}
        else:
            status, headers = 200, {}
            body = {
                "id": "id_1",
                "model": self.bodies[-1]["model"],
                **FORMS[request.path.split("?")[0]](step),
            }
        data = json.dumps(body).encode()
        request.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(data),
            **headers,
        }.items():
            request.send_header(name, str(value))
        request.end_headers()
        request.wfile.write(data)

"""One run's use of a model: its budgets, its retries and its conversations."""

import hashlib
import logging
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from time import monotonic, sleep

from kernlark.agents.keys import Redactor
from kernlark.agents.messages import (
    BudgetError,
    BusyError,
    ContextFullError,
    Message,
    ModelError,
    Opening,
    Reply,
    Request,
    Responder,
    Tool,
    Usage,
)
from kernlark.agents.model import LanguageModel
from kernlark.agents.transcript import Entry, Transcript
from kernlark.capture.diagnostics import one_line
from kernlark.errors import InputError
from kernlark.toolchain import sandbox

_CHARACTERS_PER_TOKEN = 4
_LONGEST_BACKOFF = 60.0

_log = logging.getLogger(__name__)


class Session:
    """The clock starts at the first request."""

    def __init__(self, model: LanguageModel, responder: Responder) -> None:
        self.model = model
        self.redact = Redactor(model.base_url)
        self._responder = responder
        self._spent = 0
        self._end: float | None = None

    def ask(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        """Raises StoppedError. A request that the budget cannot cover is not sent."""
        expected = _expected_input(messages)
        room = int(self.model.max_tokens - self._spent - expected)
        if room <= 0:
            raise BudgetError(
                f"the model has used {self._spent:,} of its {self.model.max_tokens:,} tokens, which leaves "
                "too few for another request; run the command again to go on, or raise --max-tokens"
            )
        reply = self._with_retries(tuple(messages), tuple(tools), room)
        if reply.usage == Usage():  # the server did not say
            reply = replace(reply, usage=Usage(expected, 0, _estimate(reply)))
        self._spent += reply.usage.input + reply.usage.output
        return reply

    def seconds_left(self) -> float:
        """Raises BudgetError if there are none."""
        self._end = self._end or monotonic() + self.model.max_seconds
        if (seconds := self._end - monotonic()) <= 0:
            raise self._out_of_time()
        return seconds

    def _with_retries(self, messages: tuple[Message, ...], tools: tuple[Tool, ...], room: int) -> Reply:
        for attempt in count(1):
            try:
                reply = self._responder(Request(messages, tools, room, self.seconds_left()))
                return Reply(reply) if isinstance(reply, str) else reply
            except TimeoutError:
                raise self._out_of_time() from None
            except ModelError as error:
                cause = f"{self.model.label}: {one_line(self.redact(error.message))}"
                if not isinstance(error, BusyError) or attempt >= error.attempts:
                    raise type(error)(cause) from None
                backoff = min(2.0 ** (attempt - 1), _LONGEST_BACKOFF) * random.uniform(0.75, 1)
                wait = backoff if error.wait is None else error.wait
                if wait >= self.seconds_left():
                    raise BudgetError(f"{cause}; --max-seconds leaves no time to wait {wait:.0f} s") from None
                _log.info("%s; trying again in %.0f s", cause, wait)
                sleep(wait)
        raise AssertionError

    def _out_of_time(self) -> BudgetError:
        return BudgetError(
            f"the model's {self.model.max_seconds:g} seconds are spent; "
            "run the command again to go on, or raise --max-seconds"
        )


class Conversation:
    """Goes on from the transcript, if that holds one with the same model, name and opening."""

    def __init__(
        self,
        session: Session,
        transcript: Transcript,
        name: str,
        stage: str,
        opening: Opening,
        tools: Sequence[Tool] = (),
    ) -> None:
        self._session, self._transcript, self._stage, self._tools = session, transcript, stage, tools
        self._opening = session.redact(opening)
        digest = hashlib.sha256(repr((session.model.label, self._opening)).encode()).hexdigest()
        self.key = f"{name} {digest[:12]}"
        self._forgotten_turns = 0

    @property
    def messages(self) -> list[Message]:
        return self._transcript.messages(self.key)

    def open(self) -> None:
        self.add(self._opening)

    def add(self, message: Message) -> None:
        entry = Entry(self.key, self._stage, self._session.model.label, message)
        self._transcript.add(self._session.redact(entry))

    def ask(self) -> None:
        """Adds the model's reply. Whenever its context is full, it loses the older half of the turns."""
        messages = self.messages
        turns = [number for number, message in enumerate(messages) if isinstance(message, Reply)]
        while True:
            start = turns[self._forgotten_turns] if turns else 1
            try:
                return self.add(self._session.ask([messages[0], *messages[start:]], self._tools))
            except ContextFullError:
                if (kept := len(turns) - self._forgotten_turns) <= 1:
                    raise
                self._forgotten_turns += kept // 2


@contextmanager
def connected(given: object) -> Iterator[Session]:
    """Raises InputError for a malformed choice or a missing key. Nothing is sent yet."""
    model = LanguageModel.of(given)
    if sandbox.warnings():
        raise InputError(
            "bubblewrap does not work on this machine, and what a model writes is never run unconfined "
            "(see kernlark doctor)"
        )
    if callable(model.name):
        yield Session(model, model.name)
        return
    with extra_needed():
        from kernlark.agents.providers import responder

        opened = responder(model)
    with opened as respond:
        yield Session(model, respond)


@contextmanager
def extra_needed() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(f"in kernlark's clone, first run pip install -e '.[agents]' ({error})") from None


def _expected_input(messages: Sequence[Message]) -> int:
    """The provider's own count up to the last reply, and an estimate of the rest."""
    tokens = 0
    for message in messages:
        counted = message.usage.input + message.usage.output if isinstance(message, Reply) else 0
        tokens = counted or tokens + _estimate(message)
    return tokens


def _estimate(message: Message) -> int:
    system = message.system if isinstance(message, Opening) else ""
    calls = repr(message.calls) if isinstance(message, Reply) and message.calls else ""
    return len(system + message.text + calls) // _CHARACTERS_PER_TOKEN + 1

"""A model works on a workspace's goals through its toolbox, in one conversation for each goal."""

import inspect
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from kernlark.agents.messages import (
    ContextFullError,
    Opening,
    Prompt,
    Reply,
    StoppedError,
    Tool,
    ToolCall,
    ToolResult,
)
from kernlark.agents.session import Conversation, Session
from kernlark.agents.transcript import Transcript
from kernlark.report.recorder import Progress
from kernlark.report.result import OpenGoal
from kernlark.workspace import GUIDE, Toolbox

_LONGEST_RESULT = 30_000
_TASK = "Answer the goal {name}, and leave any others for later. `read_goal` shows this:\n\n{text}"
_NUDGE = "The goal {name} is still open. Only an answer that a tool accepts counts. Go on, or give up."

_log = logging.getLogger(__name__)


class Prover:
    """`stopped` says why the model can be asked nothing more, and `warnings` why it left a goal."""

    def __init__(self, session: Session, transcript: Transcript, announce: Progress) -> None:
        self.stopped: StoppedError | None = None
        self.warnings: list[str] = []
        self._session, self._transcript, self._announce = session, transcript, announce
        self._taken_up: set[tuple[Path, str]] = set()

    def answer(self, workspace: Path) -> bool:
        """Whether a goal was answered. None is taken up twice, so calling this until it is false ends."""
        if self.stopped or self._session.model.max_turns == 0:
            return False
        with Toolbox(workspace, self._session.model.max_check_seconds) as toolbox:
            goals = toolbox.open_goals()
            try:
                for goal in goals:
                    if _is_open(goal, toolbox):
                        self._take_up(goal, toolbox, workspace)
            except StoppedError as error:
                self.stopped = error
            return len(toolbox.open_goals()) < len(goals)

    def _take_up(self, goal: OpenGoal, toolbox: Toolbox, workspace: Path) -> None:
        opening = Opening(GUIDE, _TASK.format(name=goal.name, text=toolbox.read_goal(goal.name)))
        conversation = Conversation(
            self._session, self._transcript, goal.name, goal.stage, opening, toolbox.tools
        )
        if (workspace, conversation.key) in self._taken_up:
            return
        self._taken_up.add((workspace, conversation.key))
        self._announce(f"asking {self._session.model.label} about {goal.name}")
        try:
            cause = self._converse(goal, toolbox, conversation)
        except ContextFullError:
            cause = "it is too long for the model's context"
        if cause:
            self.warnings.append(f"the model left {goal.name} open: {cause}")

    def _converse(self, goal: OpenGoal, toolbox: Toolbox, conversation: Conversation) -> str | None:
        """Why the goal is still open, if it is."""
        if not conversation.messages:
            conversation.open()
        turns, is_nudged = 0, False
        while True:
            for call in _pending(conversation):
                self._session.seconds_left()
                conversation.add(ToolResult(call.name, call.id, _carry_out(call, toolbox.tools)))
            if not _is_open(goal, toolbox):
                return None
            if turns >= self._session.model.max_turns:
                return "its --max-turns are spent"
            if isinstance(conversation.messages[-1], Reply):
                if is_nudged:
                    return "it gave up"
                conversation.add(Prompt(_NUDGE.format(name=goal.name)))
            is_nudged = isinstance(conversation.messages[-1], Prompt)
            conversation.ask()
            turns += 1


def _is_open(goal: OpenGoal, toolbox: Toolbox) -> bool:
    return any(each.name == goal.name for each in toolbox.open_goals())


def _pending(conversation: Conversation) -> Sequence[ToolCall]:
    """The last reply's calls that have no result, which after a kill may be only some."""
    for results, message in enumerate(reversed(conversation.messages)):
        if not isinstance(message, ToolResult):
            return message.calls[results:] if isinstance(message, Reply) else ()
    return ()


def _carry_out(call: ToolCall, tools: Sequence[Tool]) -> str:
    """Whatever goes wrong is told to the model, or a resumed run would meet the same fault for ever."""
    named = {tool.__name__: tool for tool in tools}
    if call.name not in named:
        return f"There is no such tool. The tools are {', '.join(named)}."
    if isinstance(call.arguments, str):
        return "The arguments must be one whole JSON object."
    # Models often send a witness as an object, and null for what they leave out.
    arguments = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in call.arguments.items()
        if value is not None
    }
    try:
        inspect.signature(named[call.name]).bind(**arguments)
    except TypeError as error:
        return f"The arguments are wrong: {error}."
    try:
        text = named[call.name](**arguments)
    except Exception as error:
        _log.debug("a tool failed", exc_info=error)
        return f"The tool failed: {type(error).__name__}: {error}"[:_LONGEST_RESULT]
    return text if len(text) <= _LONGEST_RESULT else f"{text[:_LONGEST_RESULT]}\n[cut short]"

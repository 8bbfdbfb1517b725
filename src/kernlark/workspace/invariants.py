"""The goals of stage 1: closed forms for the integers that a long loop carries."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from kernlark.deadline import Deadline
from kernlark.errors import InputError
from kernlark.lang.goal import Goal
from kernlark.lang.index import Add, Cond, Eq, Ix, Le, Num, Var
from kernlark.lang.task import Translation
from kernlark.prove.index import CounterexampleError, NoProofError, evaluate, interval, prove, variables
from kernlark.prove.plan import THREAD_VARIABLES
from kernlark.prove.segments.invariants import Invariant, Invariants, OpenLoop
from kernlark.workspace.expressions import parse
from kernlark.workspace.obligation import Kind, Loop, Obligation, Recurrence
from kernlark.workspace.spelling import THREAD_NAMES, spell_index

_COMMENT = re.compile(r"/-.*?-/|--[^\n]*", flags=re.DOTALL)
_DEFINITION = re.compile(
    r"^\s*(?:def +)?([a-z]\d*)\b[^\n]*?:=(.*?)(?=^\s*(?:def +)?[a-z]\d*\b[^\n]*?:=|\Z)", re.S | re.M
)


def stated(translation: Translation, step: int, loop: OpenLoop) -> Obligation:
    own = [_integer_name(number) for number in range(len(loop.integers))]
    outer = [f"outer{number + 1}" for number in range(loop.variables - THREAD_VARIABLES)]
    names = [*THREAD_NAMES, *outer, "turn", *own]
    expressions: list[Ix | Cond] = [loop.stays]
    expressions += (part for each in loop.integers for part in (each.start, each.following))
    if any(position >= len(names) for part in expressions for position in variables(part)):
        raise LookupError("the loop depends on a register that has no form")
    axes = [axis for axis in range(THREAD_VARIABLES) if interval(Var(axis), loop.facts) != (0, 0)]
    used = frozenset[int]().union(*map(variables, expressions))
    facts = [fact for fact in reversed(loop.facts) if variables(fact) & used]
    integers = [
        Recurrence(name, spell_index(each.start, names), spell_index(each.following, names))
        for name, each in zip(own, loop.integers, strict=True)
    ]
    return Obligation(
        name=f"invariant_{step}_{loop.head}",
        claim=f"the integers that a loop carries have closed forms, in {translation.steps[step].name}",
        locations=tuple(dict.fromkeys(filter(None, (each.location for each in loop.integers)))),
        loop=Loop(
            parameters=(
                "turn",
                *(f"{name}_start" for name in own),
                *(names[at] for at in axes if at in used),
            ),
            facts=tuple(spell_index(fact, names) for fact in facts),
            stays=spell_index(loop.stays, names),
            integers=tuple(integers),
        ),
        notes=tuple(
            f"`{name}` is last set on line {each.location.line}."
            for name, each in zip(own, loop.integers, strict=True)
            if each.location
        ),
    )


def _integer_name(number: int) -> str:
    return "abcdefgh"[number % 8] + str(number // 8 or "")


def _definitions(answer: str) -> dict[str, str]:
    return {name: body for name, body in _DEFINITION.findall(_COMMENT.sub("", answer))}


def invariants_in(answers: Mapping[str, str]) -> Invariants:
    """Of the answers, by their goals' names. Raises `InputError` for one that cannot be read."""
    found = {}
    for name, answer in answers.items():
        kind, *numbers = name.split("_")
        if kind == Kind.INVARIANT and len(numbers) == 2:
            own = [_integer_name(number) for number in range(len(_definitions(answer)))]
            given = [*THREAD_NAMES, "turn", *(f"{each}_start" for each in own)]
            found[int(numbers[0]), int(numbers[1])] = _forms(
                answer, own, dict(zip(given, map(Var, count()), strict=False))
            )
    return found


def _forms(answer: str, wanted: Sequence[str], names: Mapping[str, Ix]) -> Invariant:
    definitions = _definitions(answer)
    if definitions.keys() != set(wanted):
        raise InputError(
            f"give exactly one definition, such as `a := turn % 3`, for each of {', '.join(wanted)}"
        )
    forms = []
    for name in wanted:
        if definitions[name].strip() == "sorry":
            raise InputError(f"`{name}` is still `sorry`")
        try:
            forms.append(form := parse(definitions[name], names))
        except InputError as error:
            raise InputError(f"in `{name}`: {error}") from None
        if not isinstance(form, Ix):
            raise InputError(f"`{name}` must be a number, not a condition")
    return tuple(forms)


def objections(loop: Loop, answer: str, deadline: Deadline) -> list[str]:
    """A quick check that the forms start and step as the integers do. Lean has the last word."""
    try:
        return list(_objections(loop, answer, deadline))
    except InputError as error:
        return [str(error)]


def _objections(loop: Loop, answer: str, deadline: Deadline) -> Iterator[str]:
    texts = [
        *loop.facts,
        loop.stays,
        *(text for each in loop.integers for text in (each.start, each.following)),
    ]
    outer = sorted(set(re.findall(r"outer\d+", " ".join(texts))))
    free: dict[str, Ix] = dict(zip([*THREAD_NAMES, *outer, "turn"], map(Var, count()), strict=False))
    own = [each.name for each in loop.integers]
    starts = {f"{each.name}_start": parse(each.start, free) for each in loop.integers}

    def at(turn: Ix) -> dict[str, Ix]:
        known = free | starts | {"turn": turn}
        return dict(
            zip(own, _forms(answer, own, {name: known[name] for name in loop.parameters}), strict=True)
        )

    turn = free["turn"]
    first, now, following = at(Num(0)), at(turn), at(Add(turn, Num(1)))
    facts = tuple(parse(fact, free) for fact in loop.facts)
    going_on = (*facts, Le(Num(0), turn), parse(loop.stays, free | now))
    for each in loop.integers:
        claims = [
            ("at turn 0", facts, first[each.name], starts[f"{each.name}_start"]),
            ("in the next turn", going_on, following[each.name], parse(each.following, free | now)),
        ]
        for when, known, form, value in claims:
            try:
                prove(Goal(known, Eq(form, value)), deadline)
            except CounterexampleError as error:
                used = variables(form) | variables(value)
                where = [
                    f"{n} = {evaluate(v, error.values)}" for n, v in free.items() if variables(v) <= used
                ]
                said, true = evaluate(form, error.values), evaluate(value, error.values)
                context = f"with {', '.join(where)}, " if where else ""
                yield f"{context}`{each.name}` is {true} {when}, but the form gives {said}"
            except NoProofError:
                # The same goal comes back in stage 2, where it can be given a proof.
                continue

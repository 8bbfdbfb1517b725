"""The tools of a prover, be it a model or another program. Each takes text and gives text."""

import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, Self

from kernlark import pipeline
from kernlark.certificate.folder import Certificate, read_workspace
from kernlark.errors import InputError, Location, UndecidedError
from kernlark.report.recorder import Recorder
from kernlark.report.result import OpenGoal, RefutedError
from kernlark.report.text import goal_lines, printable
from kernlark.subject import Subject, sources_of
from kernlark.workspace import checking, templates
from kernlark.workspace.answers import THEOREM
from kernlark.workspace.lemmas import Lemmas
from kernlark.workspace.obligation import Obligation
from kernlark.workspace.session import Session, SessionError
from kernlark.workspace.store import WITNESS, open_store

P = ParamSpec("P")

_CONTEXT_LINES = 15


def _tool(method: "Callable[Concatenate[Toolbox, P], str]") -> "Callable[Concatenate[Toolbox, P], str]":
    """One call at a time, and a fault in the arguments is a reply like any other."""

    @wraps(method)
    def guarded(self: "Toolbox", /, *arguments: P.args, **keywords: P.kwargs) -> str:
        try:
            return self._worker.submit(method, self, *arguments, **keywords).result()
        except (InputError, UndecidedError, SessionError) as error:
            return f"Not accepted: {error}"

    return guarded


class Toolbox:
    """`seconds` limits each try. An answer that passes is saved at once. `prove_goals` gives the verdict."""

    def __init__(self, folder: str | os.PathLike[str], seconds: float = checking.SECONDS) -> None:
        self._store = open_store(Path(folder))
        self._store.reuse_cached()
        self._seconds = seconds
        self._session = Session()
        # A confined process dies with the thread that started it, and callers' threads come and go.
        self._worker = ThreadPoolExecutor(max_workers=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.stop()
        self._worker.shutdown(wait=False, cancel_futures=True)

    @property
    def tools(self) -> list[Callable[..., str]]:
        return [
            self.list_goals,
            self.read_goal,
            self.search_lemmas,
            self.try_proof,
            self.propose_invariant,
            self.propose_witness,
        ]

    def open_goals(self) -> tuple[OpenGoal, ...]:
        """None is open once a witness has been replayed."""
        if self._store.is_accepted(self._store.folder / WITNESS):
            return ()
        return tuple(goal for goal in self._store.listing() if not goal.answered)

    @_tool
    def list_goals(self) -> str:
        """List the goals, each with its source lines and whether it is answered."""
        return "\n".join(goal_lines(self._store.listing()))

    @_tool
    def read_goal(self, name: str) -> str:
        """Show a goal's Lean file, with lemmas that may help, and the kernel's source around it.

        Args:
            name: The goal's name, from `list_goals`.
        """
        goal = self._goal(name)
        return "\n".join([self._store.text(goal), *self._source(goal)])

    @_tool
    def search_lemmas(self, query: str) -> str:
        """Find lemmas about scalars, folds, ordered fields and integers.

        Args:
            query: Words that the name or the statement would hold, such as "exp pos" or "div lt".
        """
        return self._lemmas.search(query)

    @_tool
    def try_proof(self, name: str, proof: str, lemmas: str = "") -> str:
        """Check a proof of an equality or a footprint. It is saved, or else Lean's errors come back.

        Args:
            name: The goal's name.
            proof: The tactics that replace `sorry`.
            lemmas: Whole theorems and definitions of your own, which go before the goal.
        """
        goal = self._goal(name)
        if goal.loop:
            raise InputError(f"{name} takes closed forms, from `propose_invariant`")
        if re.search(rf"^theorem {THEOREM}\b", proof, flags=re.MULTILINE):
            own = templates.without_header(proof)
            opening = "" if templates.OPENINGS[goal.arithmetic] in own else templates.opening(goal)
            text = "\n\n".join(filter(None, [opening, lemmas, own]))
        else:
            text = templates.body(goal, re.sub(r"\A\s*by\b", "", proof), lemmas)
        return self._tried(goal, self._store.header(goal) + text)

    @_tool
    def propose_invariant(self, name: str, invariant: str) -> str:
        """Check closed forms for a loop's integers. They are saved if they start and step as the integers do.

        Args:
            name: The goal's name.
            invariant: One line for each integer, such as "a := (a_start + turn) % 3".
        """
        goal = self._goal(name)
        if not goal.loop:
            raise InputError(f"{name} takes a proof, from `try_proof`")
        signature = rf"def \1 ({' '.join(goal.loop.parameters)} : Int) : Int :="
        text = re.sub(r"^ *([a-h]\d*) *:?=(?!=)", signature, invariant, flags=re.MULTILINE)
        return self._tried(goal, f"{self._store.header(goal)}{templates.without_header(text).rstrip()}\n")

    @_tool
    def propose_witness(self, name: str, witness: str) -> str:
        """Replay inputs on which the kernel may fault or be wrong. If it is, the work is done.

        Args:
            name: The goal that seems false.
            witness: JSON such as {"inputs": {"x": {"fill": 0.5, "cells": {"17": -3}}}, "threads": [{"block":
                [1, 0, 0], "thread": [31, 0, 0]}], "outputs": {"output": [17]}}. Cells are flat indices.
                Inputs with no "fill" are pseudo-random. "threads" are run first, to show a fault. "outputs"
                are the cells to compare. Every key may be left out. A value may be the bits of a float32,
                as in "0x3F800000".
        """
        self._goal(name)
        try:
            pipeline.try_witness(self._subject, witness, self._store.answers(), self._run())
        except RefutedError as error:
            self._store.accept(self._store.folder / WITNESS, witness)
            return f"Accepted: the kernel is refuted.\n{error.finding.message}"
        return (
            "Not accepted: the replay showed no fault and no wrong value on these inputs, threads and cells."
        )

    def _tried(self, goal: Obligation, text: str) -> str:
        if objections := checking.objections(goal, text, self._session, self._seconds):
            return "\n\n".join(["Not accepted.", *objections])
        self._store.answer(goal, text)
        left = ", ".join(each.name for each in self.open_goals())
        return f"Accepted and saved. {f'Still open: {left}.' if left else 'No goal is open.'}"

    def _goal(self, name: str) -> Obligation:
        if name not in self._store.goals:
            raise InputError(f"there is no goal {name[:40]!r}; the goals are {', '.join(self._store.goals)}")
        return self._store.goals[name]

    def _source(self, goal: Obligation) -> list[str]:
        run, shown = self._run(), []
        run.sources = sources_of(self._certificate.request)
        run.traced(self._certificate.reference, self._certificate.candidate)
        around = {
            Location(place.file, line)
            for place in goal.locations
            for line in range(place.line - _CONTEXT_LINES, place.line + _CONTEXT_LINES)
        }
        for line in run.excerpts(sorted(around, key=lambda place: (place.file, place.line))):
            shown += [printable(f"{line.file}:{line.line}  {line.text}")] * bool(line.text)
        return ["The source:", *shown] if shown else []

    def _run(self) -> Recorder:
        return Recorder("exact", self._seconds, None)

    @cached_property
    def _certificate(self) -> Certificate:
        return read_workspace(self._store.folder)

    @cached_property
    def _subject(self) -> Subject:
        stored = self._certificate
        return pipeline.translated(stored.request, (stored.reference, stored.candidate), self._run())

    @cached_property
    def _lemmas(self) -> Lemmas:
        return Lemmas(self._session, self._certificate.options.arith)

"""The options that decide which theorem is proved. A certificate stores them."""

from collections.abc import Iterator
from dataclasses import dataclass

from kernlark.capture import Source, Trace
from kernlark.capture.protocol import MODES
from kernlark.errors import InputError, UnsupportedError
from kernlark.lang.claim import GRADES
from kernlark.lang.task import Translation
from kernlark.options.approximations import Accepted, with_approximations
from kernlark.options.assumptions import Assumption, assumed_projections
from kernlark.options.distinct import with_distinct
from kernlark.options.initial import initial_projections
from kernlark.options.projections import Projection, check_projection, with_projections
from kernlark.options.sizes import Sizes
from kernlark.options.work import left_as_they_are

PARAMS = ("any", "initial")
ARITHMETICS = ("exact", "float32")


@dataclass(frozen=True)
class Options:
    """Raises `InputError` if one is malformed."""

    mode: str = "train"
    sizes: Sizes = ()
    accept: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    params: str = "any"
    arith: str = "exact"
    grade: str = "reordered"
    """The least grade that counts as verified in float32."""

    def __post_init__(self) -> None:
        for option, value, known in (
            ("mode", self.mode, MODES),
            ("params", self.params, PARAMS),
            ("arith", self.arith, ARITHMETICS),
            ("grade", self.grade, GRADES),
        ):
            if value not in known:
                raise InputError(f"--{option} must be {' or '.join(known)}, not {value}")
        if self.arith == "exact" and self.grade != "reordered":
            raise InputError(f"--grade {self.grade} needs --arith float32")
        if not all(isinstance(text, str) for text in (*self.accept, *self.assume)):
            raise InputError("accept and assume take a string or a list of strings")
        names = [Accepted.parse(text).name for text in self.accept]
        for family in ("gelu", "softplus-cut", "softplus-tail"):
            if sum(name.startswith(family) for name in names) > 1:
                raise InputError(f"--accept takes at most one approximation that begins with {family}")
        for text in self.assume:
            Assumption.parse(text)

    def words_beyond(self, given: "Options") -> Iterator[str]:
        """The arguments that add these approximations and premises to the `given` ones."""
        for option, ours, theirs in (
            ("--accept", self.accept, given.accept),
            ("--assume", self.assume, given.assume),
            ("--params", (self.params,), (given.params,)),
        ):
            yield from (word for value in ours if value not in theirs for word in (option, value))


@dataclass(frozen=True)
class Request:
    """With `inputs`, the file that defines `get_inputs`, the problem is itself a solution."""

    problem: Source
    solution: Source
    arch: str
    options: Options = Options()
    inputs: Source | None = None


def require_supported(request: Request) -> None:
    """These options are defined over the real numbers."""
    options = request.options
    given = {
        "--accept": options.accept,
        "--assume": options.assume,
        "--params initial": options.params != "any",
    }
    for option, value in (given | {"a solution as the reference": request.inputs}).items():
        if value and options.arith == "float32":
            raise UnsupportedError(f"{option} is not supported with --arith float32")


def projections_of(
    options: Options, plain: Translation, reference: Trace, candidate: Trace
) -> list[Projection]:
    """At most one for each buffer."""
    assumed = list(assumed_projections([Assumption.parse(text) for text in options.assume], reference))
    initial = list(initial_projections(plain, reference, candidate)) if options.params == "initial" else []
    for fixed in initial:
        if any(projection.buffer == fixed.buffer for projection in assumed):
            raise InputError(f"--assume names a tensor that --params initial fixes: {fixed.premise}")
    return assumed + initial


def with_options(plain: Translation, options: Options, reference: Trace, candidate: Trace) -> Translation:
    """Raises `PremiseError` unless the task's own inputs seem to satisfy what is assumed."""
    translation = plain
    if options.accept:
        spared = left_as_they_are(plain, candidate)
        translation = with_approximations(plain, [Accepted.parse(text) for text in options.accept], spared)
    translation = with_distinct(translation, [Assumption.parse(text) for text in options.assume], reference)
    projections = projections_of(options, plain, reference, candidate)
    for projection in projections:
        check_projection(plain, projection, reference)
    return with_projections(translation, projections) if projections else translation

"""A witness in the user's terms: tensors, indices and source lines, and a script that shows it."""

from collections.abc import Sequence

from kernlark.capture import Source, Trace
from kernlark.lang.ptx import Space
from kernlark.lang.task import Translation
from kernlark.options.projections import Projection
from kernlark.refute.findings import Difference, Refutation, UninitializedRead
from kernlark.refute.report.doubts import require_same_parameters
from kernlark.refute.report.faults import describe_fault
from kernlark.refute.report.names import Names
from kernlark.refute.report.repro import repro_text
from kernlark.refute.report.values import describe_difference
from kernlark.report.result import RefutedError


def refuted(
    refutation: Refutation,
    translation: Translation,
    sources: tuple[Source, Source],
    traces: tuple[Trace, Trace],
    projections: Sequence[Projection] = (),
    mode: str = "train",
) -> RefutedError:
    """The sources and the traces are the problem's and then the solution's.

    The witness's inputs are those from before the `projections`, with which both models begin.
    """
    names = Names(translation, *traces, sources[1].text, projections)
    if isinstance(refutation.finding, Difference):
        require_same_parameters(*traces)
        finding = describe_difference(refutation, refutation.finding, names)
    else:
        finding = describe_fault(refutation, refutation.finding, names)
    # What `kernlark.load` gives does not run on a GPU.
    runs = not any(getattr(module, "files", ()) for trace in traces for module in trace.modules)
    error = RefutedError(finding, repro_text(refutation, finding, names, sources, mode) if runs else None)
    if isinstance(read := refutation.finding, UninitializedRead):
        error.may_be_hoisted = refutation.harmless and read.event.region.space is Space.SHARED
    return error

"""From the subject of a run to the task of a theorem in float32, or to the reason why there is none."""

from kernlark.errors import UnsupportedError
from kernlark.float32.coverage import below_bit_exact, unprovable, without_meaning
from kernlark.float32.lowering import Form, lowered
from kernlark.lang.claim import GRADES, Grade
from kernlark.lang.task import Translation
from kernlark.subject import Subject


def obstacle_of(subject: Subject) -> UnsupportedError | None:
    """Why there can be no proof, though there may be a counterexample. Raises if there can be neither."""
    for cause in without_meaning(subject.translation, subject.reference, subject.request.solution):
        raise cause
    return next(unprovable(subject.translation, subject.candidate), None)


def stated(subject: Subject, translation: Translation, form: Form) -> Translation:
    """`translation` is the subject's, with the starts that the proof needs."""
    if cause := obstacle_of(subject):
        raise cause
    if form.claim.grade is Grade.BIT_EXACT:
        for cause in below_bit_exact(translation):
            raise cause
    elif GRADES[subject.request.options.grade] is Grade.BIT_EXACT:
        raise UnsupportedError("the proof has the grade reordered, and --grade asks for bit_exact")
    return lowered(translation, form)

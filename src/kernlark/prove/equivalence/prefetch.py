"""A value that is loaded a turn ahead has a case for the first turn, which the other case may cover."""

from contextlib import suppress

from kernlark.lang.index import And, Not, Or
from kernlark.lang.term import Apply1, Ite, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope, congruence, keep
from kernlark.prove.equivalence.terms import parts


def as_one_case(scope: Scope, term: Term) -> Rewrite:
    """An equality, for the unfolded value of an array that a loop carries."""
    if isinstance(term, Ite):
        inner, _ = scope.of_parts(term)
        with suppress(MismatchError):
            alike = congruence(term, [_restated(inner, term.yes, term.no), keep(term.no)])
            assert isinstance(alike.after, Ite)
            return alike.then(laws.merge(alike.after))
    return keep(term)


def _restated(scope: Scope, term: Term, wanted: Term) -> Rewrite:
    """The two may differ only in how their indices and conditions are written."""
    match term, wanted:
        case _ if term == wanted:
            return keep(term)
        case Read(array, ours), Read(other, theirs) if array == other:
            if scope.shows(laws.all_equal(ours, theirs)):
                return laws.reindex(scope, term, theirs)
        case Apply1(op, a), Apply1(other_op, b) if op == other_op:
            return congruence(term, [_restated(scope, a, b)])
        case Ite(p), Ite(q) if scope.shows(Or(And(p, q), And(Not(p), Not(q)))):
            assert isinstance(term, Ite)
            guarded = laws.recondition(scope, term, q)
            arms = map(_restated, scope.of_parts(wanted), parts(term), parts(wanted))
            return guarded.then(congruence(guarded.after, list(arms)))
    raise MismatchError

"""Says in the user's terms what a goal that could not be proved was for."""

from kernlark.errors import Location, OpenObligationError
from kernlark.lang.task import Translation
from kernlark.prove.duties import Cause, Duty, GoalDuty
from kernlark.prove.plan import StepPlan

_CLAIMS = {
    Cause.PLAN: "the kernel's structure was followed",
    Cause.RANGE: "an integer does not overflow",
    Cause.CLOSED_FORM: "an index keeps its closed form",
    Cause.BRANCH: "a branch or a loop's exit goes the way that was found",
    Cause.TRIP_COUNT: "a loop ends",
    Cause.ADDRESS: "an address is that of a cell",
    Cause.BOUNDS: "an access is in bounds",
    Cause.ALIGNMENT: "an access is aligned",
    Cause.LAUNCH: "the launch is within the device's limits",
    Cause.RACE: "two accesses do not race",
    Cause.SOURCE: "a cell is stored before it is read",
    Cause.OVERWRITTEN: "the store that a read sees is the last one",
    Cause.INITIALIZED: "a cell is initialised before it is read",
    Cause.DIVERGENCE: "all the threads of a block wait at the same barrier",
}


class FailedGoalError(OpenObligationError):
    """`plans` left the goal. `values` are variables at which it is false, if the search found any."""

    def __init__(
        self,
        translation: Translation,
        plans: tuple[StepPlan, ...],
        duty: GoalDuty,
        values: tuple[int, ...] | None,
    ) -> None:
        self.translation, self.plans, self.duty, self.values = translation, plans, duty, values
        super().__init__(f"could not show that {claim_of(translation, duty)}", *locations(translation, duty))


def claim_of(translation: Translation, duty: GoalDuty) -> str:
    place = duty.place
    if place.step is None:
        return f"every cell of {translation.results[place.result or 0].name} is written"
    return f"{_CLAIMS[duty.cause]}, in {translation.steps[place.step].name}"


def locations(translation: Translation, duty: Duty) -> list[Location]:
    if duty.place.step is None:
        return []
    notes = translation.steps[duty.place.step]
    pcs = [pc for pc in duty.about if pc < len(notes.instructions)] if duty.place.inside else []
    found = [location for pc in pcs if (location := notes.instructions[pc].location)]
    return list(dict.fromkeys(found or filter(None, [notes.location])))

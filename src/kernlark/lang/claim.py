"""What a theorem in float32 claims, as in `Trusted/Float32/Laws.lean`."""

from kernlark.lang.syntax import Node, Symbol


class Grade(Symbol):
    BIT_EXACT = "bitExact"
    REORDERED = "reordered"

    @property
    def word(self) -> str:
        return self.name.lower()


GRADES = {grade.word: grade for grade in Grade}


class Claim(Node, lean="Claim.mk"):
    grade: Grade
    compares_nan: bool

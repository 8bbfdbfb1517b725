"""Cut the host functions out of a CUDA source, so that nvcc need not parse PyTorch's headers.

Only whole host functions and PyTorch's includes are removed, and every line keeps its number. If
that removes something that a kernel needs, the result does not compile, and the whole source is used.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence

_COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?\*/ | R"(\w*)\(.*?\)\1" | "(?:\\.|[^"\\\n])*" | '(?:\\.[^']*|[^'\\\n])'""",
    re.DOTALL | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_TORCH_INCLUDE = re.compile(r'^[ \t]*#\s*include\s*[<"](torch|ATen|c10|pybind11)/[^>"\n]*[>"]', re.MULTILINE)
_OPENS_SCOPE = re.compile(r"\b(namespace[\s\w:]*|extern\s*)$")
_ENDS_SIGNATURE = re.compile(r"\)\s*(const|noexcept|->[^()]*)?\s*$")
_TORCH_CONDITION = re.compile(r"\s*#\s*(if|elif).*\b(TORCH|C10|AT|CAFFE2|PYBIND11|PY)_", re.DOTALL)
_DEVICE_WORDS = {"__global__", "__device__", "__attribute__", "C10_HOST_DEVICE", "C10_DEVICE"}
_CONSTANT_WORDS = {"constexpr", "consteval"}
_LINE_MARKER = re.compile(r'^# \d+ "([^"\n]*)"', re.MULTILINE)
_FOR_DEVICE = re.compile(r"__attribute__ *\(\([^)]*(device|global)|__(device|global)__")
# The device may use the value of such a function, or the type that its body gives.
_NEEDED = re.compile(r"\b(constexpr|consteval|auto|struct|class|union|enum)\b")
_NEEDS_TORCH = re.compile(r"\b(Tensor|torch|at|c10|py|pybind11|PYBIND11_MODULE|TORCH_LIBRARY\w*)\b")


def device_part(source: str, flags: Sequence[str]) -> str | None:
    """None if the source asks about a macro that PyTorch's headers may define."""
    without_text = _COMMENT_OR_LITERAL.sub(lambda match: _blank(match[0]), source)
    code = _DIRECTIVE.sub(lambda match: _blank(match[0]), without_text)
    directives = [match.span() for match in _DIRECTIVE.finditer(without_text)]
    if any(_TORCH_CONDITION.match(without_text[start:end]) for start, end in directives):
        return None
    device_words = _device_words(without_text, flags)

    result = list(source)
    for start, head, end in _functions(code):
        marked = device_words.intersection(_words(code[start:end]))
        if not marked and not _CONSTANT_WORDS.intersection(_words(head)):
            result[start:end] = _blank(source[start:end])
    # A directive holds beyond the function that it is in.
    for start, end in directives:
        result[start:end] = source[start:end]
    return _TORCH_INCLUDE.sub("", "".join(result))


def without_host_functions(preprocessed: str, is_users: Callable[[str], bool], torch_is_missing: bool) -> str:
    """Empty the host functions of the user's files, which may call what is not installed.

    Macros are expanded, so what is for the device says so. A signature stays, unless it needs PyTorch.
    """
    markers = list(_LINE_MARKER.finditer(preprocessed))
    starts, owned = [marker.start() for marker in markers], [is_users(marker[1]) for marker in markers]
    lines = _DIRECTIVE.sub(lambda match: _blank(match[0]), preprocessed)
    code = _COMMENT_OR_LITERAL.sub(lambda match: _blank(match[0]), lines)
    pieces, done = [], 0
    for start, head, end in _functions(code):
        if not owned[bisect(starts, end) - 1] or _FOR_DEVICE.search(code, start, end) or _NEEDED.search(head):
            continue
        whole = torch_is_missing and _NEEDS_TORCH.search(head)
        if not whole and code[end - 1] == ";":
            continue
        first = start + (len(head) - len(head.lstrip()) if whole else len(head))
        kept = [line if _LINE_MARKER.match(line) else "" for line in preprocessed[first:end].split("\n")]
        pieces += [preprocessed[done:first], "" if whole else "{ for (;;); }", "\n".join(kept)]
        done = end
    return "".join([*pieces, preprocessed[done:]])


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _device_words(source: str, flags: Sequence[str]) -> set[str]:
    """The words that may mark a function as the device's, macros for them included."""
    macros = re.findall(r"#\s*define\s+(\w+)((?:\\\n|[^\n])*)", source)
    macros += re.findall(r"^-D(\w+)(.*)", "\n".join(flags), re.MULTILINE)
    words = set(_DEVICE_WORDS)
    hiding = words | _CONSTANT_WORDS
    while more := {name for name, body in macros if hiding.intersection(_words(body))} - words:
        words |= more
        hiding |= more
    return words


def _functions(code: str) -> Iterator[tuple[int, str, int]]:
    """The start, signature and end of each function that is declared or defined outside any class."""
    start = body = depth = 0
    for match in re.finditer(r"[{};]", code):
        if depth > 0:
            depth += {"{": 1, "}": -1, ";": 0}[match[0]]
            if depth == 0:
                if _ENDS_SIGNATURE.search(code[start:body]):
                    yield start, code[start:body], match.end()
                start = match.end()
        elif match[0] == "{" and not _OPENS_SCOPE.search(code[start : match.start()]):
            body, depth = match.start(), 1
        else:
            head = code[start : match.start()]
            if match[0] == ";" and re.search(r"\bTensor\b", head) and _ENDS_SIGNATURE.search(head):
                yield start, head, match.end()
            start = match.end()

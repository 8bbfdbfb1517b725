import subprocess

from kernlark.toolchain import clang
from kernlark.toolchain.precompiled import drop_deferred_checks

HEADER = """__attribute__((device)) void on_device();
inline int twice(int x) { return 2 * x; }
"""
STRAY = "inline __attribute__((host, device)) void stray() { on_device(); }"


def test_code_and_errors_are_the_same_without_the_list(tmp_path):
    def run(*arguments):
        command = [
            clang.install().compiler,
            "-x",
            "cuda",
            "--cuda-host-only",
            "-nocudainc",
            "-nocudalib",
            "-S",
        ]
        return subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)

    def outcomes():
        for body in ("return twice(x);", "stray(); return x;"):
            (tmp_path / "unit.cu").write_text(f"{STRAY}\nint f(int x) {{ {body} }}")
            done = run("-include-pch", "header.pch", "unit.cu", "-o", "-")
            yield done.returncode, done.stdout

    (tmp_path / "header.h").write_text(HEADER)
    assert run("-Xclang", "-emit-pch", "header.h", "-o", "header.pch").returncode == 0
    before = list(outcomes())
    assert [code for code, _ in before] == [0, 1]
    assert drop_deferred_checks(tmp_path / "header.pch")
    assert not drop_deferred_checks(tmp_path / "header.pch")
    assert list(outcomes()) == before

"""The cache must never answer for another task."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import kernlark
from kernlark import pipeline, subject
from kernlark.capture import Source
from kernlark.certificate.accept import RejectedError
from kernlark.options.choices import Options
from kernlark.reuse import store
from kernlark.reuse.keys import proof_key, run_key

PROBLEM = """import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return x * 2
def get_inputs(): return [torch.randn(8)]
def get_init_inputs(): return []
"""
RIGHT = """import torch
class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x + x
"""
KEY = "ab" * 32


def refuse(*_):
    raise RejectedError("this step was run")


def test_repeats_and_new_comments_are_answered_but_not_for_check(kept, tmp_path, monkeypatch):
    first = kernlark.verify(PROBLEM, RIGHT)
    assert (first.verdict, first.cached) == ("verified", None)

    monkeypatch.setattr(pipeline, "accept", refuse)
    moved = kernlark.verify(PROBLEM, f"# a comment\n{RIGHT}")
    assert (moved.verdict, moved.cached) == ("verified", "proof")

    monkeypatch.setattr(subject, "captures", refuse)
    again = kernlark.verify(PROBLEM, RIGHT, out=tmp_path / "out")
    assert (again.verdict, again.cached, again.premises) == ("verified", "result", first.premises)
    for afresh in (
        kernlark.check(tmp_path / "out"),
        kernlark.verify(PROBLEM, RIGHT, cache=False),
        kernlark.verify(PROBLEM, RIGHT, mode="eval"),
        kernlark.verify(PROBLEM, RIGHT.replace("+", "-")),
        kernlark.verify(PROBLEM.replace("2", "3"), RIGHT),
    ):
        assert [finding.message for finding in afresh.findings] == ["this step was run"]


def test_a_solution_cannot_write_the_cache_and_its_refutation_is_kept(kept, tmp_path):
    writes = f"import os\nos.system('touch {kept.folder}/written')\n"
    wrong = writes + RIGHT.replace("x + x", "x + x + x")
    first, again = (kernlark.verify(PROBLEM, wrong, suggest=False, out=tmp_path / name) for name in "ab")
    assert (first.verdict, first.cached, again.cached) == ("refuted", None, "result")
    assert again.findings == first.findings
    assert (tmp_path / "b" / "repro.py").read_text() == (tmp_path / "a" / "repro.py").read_text()
    assert not (kept.folder / "written").exists()


def test_the_key_follows_options_and_each_file_of_a_library(tmp_path):
    (header := tmp_path / "deep" / "kernel.cuh").parent.mkdir()
    header.write_text("x + 1")
    source = Source("solution.py", "import kernlark", str(tmp_path), (str(tmp_path),))
    keys = [run_key([source], Options())]
    assert run_key([source], Options()) == keys[0]
    keys.append(run_key([source], Options(assume=("x>0",))))
    keys.append(run_key([replace(source, folder="/elsewhere")], Options()))

    before = header.stat()
    header.write_text("x - 1")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    keys.append(run_key([source], Options()))
    (tmp_path / "torch.py").touch()
    keys.append(run_key([source], Options()))
    assert len(set(keys)) == len(keys)


def test_only_true_comments_are_left_out_of_a_proof_s_key():
    def same(template):
        return len({proof_key(template.format(part), "", "exact") for part in "12"}) == 1

    assert same("/-! a title -/\ndef a :=\n  -- line {}\n  0")
    assert not same("def a :=\n  {} -- line")
    assert not same('def a := "\n-- {}\n"')
    assert not same("/-\n-- -/ def a := {}")
    assert proof_key("", "", "exact") != proof_key("", "", "float32")


def test_damage_is_a_miss(kept):
    kept.put(KEY, "value")
    file, other = kept.folder / "ab" / KEY, "ab" + "0" * 62
    (kept.folder / "ab" / other).write_bytes(data := file.read_bytes())
    assert (kept.get(KEY), kept.get(other)) == ("value", None)
    for damaged in (b"", data[:-1], data[:20] + bytes([data[20] ^ 1]) + data[21:]):
        file.write_bytes(damaged)
        assert kept.get(KEY) is None


def test_readers_see_whole_values_while_others_write(kept):
    def exchange(number):
        kept.put(KEY, [number] * 10_000)
        return len(set(kept.get(KEY)))

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(exchange, range(40))) == {1}


def test_the_least_used_values_make_room(kept):
    keys = [f"ab{number:062x}" for number in range(70)]
    for number, key in enumerate(keys):
        kept.put(key, number)
        os.utime(kept.folder / "ab" / key, (number, number))
    assert [kept.get(key) for key in keys] == [None] * 6 + list(range(6, 70))


def test_it_is_off_if_others_could_write_it(kept, monkeypatch):
    kept.folder.chmod(0o777)
    assert store.open_store() is None
    kept.folder.chmod(0o700)
    assert store.open_store() == kept
    monkeypatch.setattr(store.sandbox, "warnings", lambda: ("unconfined",))
    assert store.open_store() is None

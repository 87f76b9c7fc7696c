"""Fortran programs print what they do under gfortran, with no executable data."""

import json
import os
import re
import shutil

import pytest

from harness import ROOT, SANITIZED, nostack,  run

EXAMPLES = ROOT / "examples" / "fortran"
PROGRAMS = sorted(EXAMPLES.iterdir()) + sorted(ROOT.glob("tests/fortran/programs/*"))


def run_gfortran(directory, *sources):
    run("gfortran", "-w", *sources, "-o", "reference", cwd=directory)
    return run(directory / "reference", input="10\n").stdout


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("source", PROGRAMS, ids=lambda path: path.name)
def test_program(source, level, tmp_path):
    nostack("cc", "--verify", level, source, "-o", "program", cwd=tmp_path)
    result = run(tmp_path / "program", input="10\n")
    assert (result.stdout, result.stderr) == (run_gfortran(tmp_path, source), "")
    segments = run("readelf", "-lW", tmp_path / "program").stdout
    assert re.search(r"GNU_STACK .* RW ", segments) and "RWE" not in segments


def test_man_or_boy_needs_no_stack(tmp_path):
    nostack("cc", "-O2", EXAMPLES / "man_or_boy.f90", "-o", "knuth", cwd=tmp_path)
    result = run("sh", "-c", "ulimit -s 256 && ./knuth", input="20", cwd=tmp_path)
    assert result.stdout == "-175416\n"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", ["integral.f90", "quadratic.f"])
def test_frames_are_static(name, level, tmp_path):
    nostack("cc", level, "--recursion=forbid", EXAMPLES / name, cwd=tmp_path)
    rejected = nostack("cc", "--recursion=forbid", EXAMPLES / "man_or_boy.f90", status=1,
                       cwd=tmp_path)
    assert "man_or_boy.f90:" in rejected.stderr and "_Q" not in rejected.stderr


def test_files_compiled_apart(tmp_path):
    """The file that calls an internal procedure need not know that it is one."""
    (tmp_path / "apply.f").write_text("\tFUNCTION KALL(KODE)\n\tKALL = KODE(10)\n\tEND\n")
    (tmp_path / "levels.F90").write_text("""module levels
        contains
          recursive integer function down(depth) result(total)
            integer :: depth
            total = 0
            if (depth < DEEPEST) total = kall(deeper)
          contains
            recursive integer function deeper(scale) result(total)
              integer :: scale
              total = depth + scale * down(depth + 1)
            end function
          end function
        end module""")
    (tmp_path / "main.f90").write_text("use levels\nprint '(I0)', down(1)\nend\n")
    (tmp_path / "mods").mkdir()
    nostack("cc", "-c", "-std=legacy", "-fdefault-real-8", "-J", "mods", "-D", "DEEPEST=5",
            "apply.f", "levels.F90", cwd=tmp_path)
    assert nostack("run", "-Imods", "main.f90", "levels.o", "apply.o",
                   cwd=tmp_path).stdout == "4321\n"


def test_file_as_windows_saves_it(tmp_path):
    source = tmp_path / "my roots.f"
    source.write_bytes((EXAMPLES / "quadratic.f").read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert nostack("run", source).stdout == run_gfortran(tmp_path, EXAMPLES / "quadratic.f")


def test_no_memory_errors(tmp_path):
    run(SANITIZED, "cc", ROOT / "tests/fortran/programs/closures.f90", cwd=tmp_path,
        env=dict(os.environ, ASAN_OPTIONS="detect_leaks=0"))


def test_rejected_input(tmp_path):
    (tmp_path / "bad.f90").write_text("program p\n  x = = 1\nend\n")
    assert "bad.f90:2:" in nostack("cc", "bad.f90", status=1, cwd=tmp_path).stderr
    source = EXAMPLES / "assign.f"
    assert "for a board" in nostack("cc", "--board=microbit", source, status=1, cwd=tmp_path).stderr
    (tmp_path / "clang-22").symlink_to(shutil.which("clang-22"))
    result = nostack("cc", source, status=1, cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert "apt install flang-22" in result.stderr and not (tmp_path / "a.out").exists()


def test_report_has_the_fortran_names(tmp_path):
    (tmp_path / "p.f90").write_text("""module tables
          integer :: primes(100)
        end module
        subroutine tally(step)
          use tables
          integer :: step, partial(7)
          integer, save :: calls = 0
          common /stats/ total, worst
          common spare(3)
          calls = calls + step
          partial = primes(:7)
          print *, calls, partial, total, spare
        end subroutine
        program ledger
          real :: amounts(50)
          read *, amounts, n
          call tally(n)
        end program""")
    nostack("cc", "--stack=none", "p.f90", cwd=tmp_path)
    report = json.loads(nostack("report", "--json", tmp_path / "a.out").stdout)
    sizes = {variable["name"]: variable["bytes"] for variable in report["globals"]}
    expected_sizes = {"tables::primes": 400,
                      "tally::calls": 4, "/stats/": 8, "//": 12, "amounts": 200}
    assert expected_sizes.items() <= sizes.items()
    text = nostack("report", tmp_path / "a.out").stdout
    assert re.search(r"28 .*partial.* tally", text) and re.search(r"\bn\b.* ledger", text)
    assert "/stats/" in text and not re.search(r"\b_[QZ]", text)

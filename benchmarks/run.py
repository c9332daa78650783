"""Times rulesc beside its peers, and checks that their answers agree.

    python benchmarks/run.py [odds] [mechanics] [tuned] [untuned] [large] [rolls] [startup] [validate] [--only TEXT]

rulesc and each peer are installed in an environment of their own, under `.benchmark/`. That matters for d20, which
pins an old Lark that would overwrite the one that rulesc needs.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from fractions import Fraction
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from worker import ODDS

HERE = Path(__file__).resolve().parent
HOMES = HERE.parent / ".benchmark"
REQUIREMENTS = {"icepool": "icepool==2.2.2", "dyce": "dyce==0.7.0", "d20": "d20==1.1.2"}
# A measurement is repeated, and the best one counts, until it has been taken this often or for this long.
MOST_REPEATS, MOST_SECONDS = 5, 3
PATIENCE_SECONDS = 25


@cache
def installed(tool):
    """rulesc is installed anew for each run, as users get it, with its bytecode compiled."""
    home = HOMES / tool
    if not (home / "bin/pip").exists():
        venv.create(home, clear=True, with_pip=True)
    with tempfile.TemporaryDirectory() as scratch:
        # Building in the checkout would leave a `build` folder whose stale files get into later builds.
        copy = shutil.copytree(HERE.parent, Path(scratch, "copy"), ignore=shutil.ignore_patterns(".*", "build"))
        subprocess.run([home / "bin/pip", "install", "-q", REQUIREMENTS.get(tool, copy)], check=True)
    if tool == "d20":
        restore_regex_modules(home)
    return home / "bin"


def restore_regex_modules(home):
    """d20's old Lark imports two modules by names that Python 3.15 has dropped."""
    for old, new in (("sre_parse", "_parser"), ("sre_constants", "_constants")):
        (next(home.glob("lib/*/site-packages")) / f"{old}.py").write_text(f"from re.{new} import *\n")


def program(tool, name="python"):
    return installed(tool) / name


def best(measure):
    results = [measure()]
    while results[-1] and len(results) < MOST_REPEATS and sum(each["seconds"] for each in results) < MOST_SECONDS:
        results.append(measure())
    return min(filter(None, results), key=lambda each: each["seconds"], default=None)


def measured(job, tool, *names):
    """One measurement by a worker, or nothing if it takes too long or meets a limit."""
    command = [program(tool), HERE / "worker.py", job, tool, *names]
    try:
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=PATIENCE_SECONDS).stdout)
    except subprocess.TimeoutExpired:
        return None


def work(job, tool, *names):
    return best(lambda: measured(job, tool, *names))


def whole_process(*command):
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return {
        "seconds": time.perf_counter() - start,
        "megabytes": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    }


def agree(ours, theirs, tolerance):
    for mine, other in zip(ours, theirs, strict=True):
        mine, other = ({value: int(weight, 16) for value, weight in each.items()} for each in (mine, other))
        my_total, other_total = sum(mine.values()), sum(other.values())
        allowed = Fraction(tolerance) * my_total * other_total
        if any(
            abs(mine.get(value, 0) * other_total - other.get(value, 0) * my_total) > allowed
            for value in {*mine, *other}
        ):
            return False
    return True


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title, *cells):
    print(f"\n## {title}\n")
    row(*cells)
    row("---", *["--:"] * (len(cells) - 1))


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def verdict(ratio, target, at_most=False):
    return f"{target}×{'' if (ratio <= target if at_most else ratio >= target) else ' MISSED'}"


def compare_odds(title, part, mean_target, only):
    heading(title, "Case", "icepool ms", "dyce ms", "rulesc ms", "Ratio", "Target", "Peer MB", "rulesc MB")
    ratios, with_compiling = [], []
    for position, case in enumerate(ODDS[part]):
        if only not in case.rulesc:
            continue
        results = {
            tool: work("odds", tool, part, str(position)) if getattr(case, tool) else None
            for tool in ("icepool", "dyce", "rulesc")
        }
        times = [figure(1000 * each["seconds"]) if each else "-" for each in results.values()]
        ours, finished = results.pop("rulesc"), list(filter(None, results.values()))
        if not ours:
            row(f"`{case.rulesc}`", *times, "refused", verdict(0, case.target), "", "")
            continue
        if not all(agree(ours["answers"], each["answers"], case.tolerance) for each in finished):
            sys.exit(f"the answers differ for {case.rulesc}")
        fastest = min(finished, key=lambda each: each["seconds"])
        ratios.append(fastest["seconds"] / ours["seconds"])
        with_compiling.append(fastest["seconds"] / (ours["seconds"] + ours["compiling"]))
        sizes = [f"{each['megabytes']:.0f}" for each in (fastest, ours)]
        row(f"`{case.rulesc}`", *times, f"{figure(ratios[-1])}×", verdict(ratios[-1], case.target), *sizes)
    if ratios:
        mean = geometric_mean(ratios)
        row(f"Geometric mean of {len(ratios)}", "", "", "", f"{figure(mean)}×", verdict(mean, mean_target), "", "")
        row("The same, with compiling", "", "", "", f"{figure(geometric_mean(with_compiling))}×", "", "", "")


def compare_rolls():
    heading("Rolls", "Work", "d20 µs", "rulesc µs", "Ratio", "Target")
    for name, wording, target in (
        ("repeated", "Repeated text", 8),
        ("printed", "With the trace printed", 5),
        ("unseen", "Text never seen", 1),
    ):
        theirs, ours = work("rolls", "d20", name), work("rolls", "rulesc", name)
        if any(
            abs(mine - other) > 0.05 * other + 0.3 for mine, other in zip(ours["means"], theirs["means"], strict=True)
        ):
            sys.exit("the rolls have different means")
        ratio = theirs["seconds"] / ours["seconds"]
        row(
            wording,
            figure(1e6 * theirs["seconds"]),
            figure(1e6 * ours["seconds"]),
            f"{figure(ratio)}×",
            verdict(ratio, target),
        )


def compare_startup():
    heading("Whole process", "Command", "d20 ms", "rulesc ms", "Share of d20's time", "At most")
    one_liner = [program("d20"), "-c", "import d20; print(d20.roll('2d6+3'))"]
    for words, target in ((["eval", "2d6+3"], 0.8), (["eval", "-r", "mutants", "check(3, 14)"], 1)):
        pairs = [
            [whole_process(*command)["seconds"] for command in (one_liner, [program("rulesc", "rulesc"), *words])]
            for _ in range(20)
        ]
        theirs, ours = map(min, zip(*pairs, strict=True))
        row(
            f"`rulesc {' '.join(words)}`",
            figure(1000 * theirs),
            figure(1000 * ours),
            f"{ours / theirs:.2f}",
            verdict(ours / theirs, target, True),
        )


def long_ruleset(lines):
    """Rules, tables, modifiers and claims, no two alike, in blocks of 25 lines."""
    blocks = [
        f"const limit_{n} = {n % 7 + 10}\n\n"
        f"table loot_{n}(2d6) {{\n  | 2d6 | Item | Worth |\n  |---|---|---|\n  | 2-6 | Coin {n} | {n} |\n"
        f"  | 7-9 | {{d4 + {n % 5}}} gems | {n + 5} |\n  | 10+ | Crown | {n * 3} |\n}}\n\n"
        f"rule check_{n}(bonus: int, target: int = limit_{n}) -> bool {{\n  let natural = d20\n"
        f"  if natural == 20 then true\n  else natural > 1 and natural + bonus + {n % 3} >= target\n}}\n\n"
        f"rule raid_{n}(bonus: int) -> int = match 2d6 + bonus {{\n  ..6 -> 0\n"
        f"  7.. -> if check_{n}(bonus) then loot_{n}().worth else {n % 4 + 1}d6kh1\n}}\n\n"
        f"modifier aid_{n} {{ check_{n}.bonus += {n % 3 + 1} }}\n\n"
        f"expect chance(check_{n}({n % 5}) with aid_{n}) > 10%\n\n"
        for n in range(lines // 25)
    ]
    return "".join(blocks)


def compare_validate():
    heading("Validation", "Lines", "Lark's parse s", "`validate` s", "Ratio", "At most", "MB")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for lines in (1_000, 10_000, 100_000):
            path = Path(folder, f"long_{lines}.rules")
            path.write_text(long_ruleset(lines), encoding="utf-8")
            # The two take turns, so that both meet the machine at the same speed.
            pairs = [
                (measured("parse", "rulesc", path), whole_process(program("rulesc", "rulesc"), "validate", path))
                for _ in range(MOST_REPEATS if lines < 100_000 else 1)
            ]
            parse, ours = (min(tries, key=lambda each: each["seconds"]) for tries in zip(*pairs, strict=True))
            results.append(ours)
            ratio = ours["seconds"] / parse["seconds"]
            target = verdict(ratio, 3, True) if lines == 10_000 else ""
            row(
                f"{lines:,}",
                figure(parse["seconds"]),
                figure(ours["seconds"]),
                f"{ratio:.1f}×",
                target,
                f"{ours['megabytes']:.0f}",
            )
    growth = [results[-1][measure] / results[-2][measure] for measure in ("seconds", "megabytes")]
    row("Growth, last tenfold", "", f"{growth[0]:.1f}×", "", verdict(max(growth), 12, True), f"{growth[1]:.1f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--only", default="", help="time only the odds whose expression holds this text")
    options = parser.parse_args()
    parts = {
        "odds": lambda: compare_odds("Exact odds", "odds", 20, options.only),
        "mechanics": lambda: compare_odds("Mechanics", "mechanics", 10, options.only),
        "tuned": lambda: compare_odds("Tuned mechanics", "tuned", 10, options.only),
        "untuned": lambda: compare_odds("Untuned mechanics", "untuned", 10, options.only),
        "large": lambda: compare_odds("Large problems", "large", 10, options.only),
        "rolls": compare_rolls,
        "startup": compare_startup,
        "validate": compare_validate,
    }
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    for part in options.parts or parts:
        parts[part]()

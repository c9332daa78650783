"""Small programs in the shapes that the odds engine rewrites, or one step away from them. Each reads a number `k`."""

import re
from functools import reduce

from programs import Program

COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
POOLS = ["2d3", "3d3", "3d2", "2d4", "(k)d3", "(k + 1)d2", "(d3 - 1)d3", "3d3kh2", "3d3dh1", "2d2!o", "2d3ro1"]
POOLS += ["pool(3d3kh2, d2)", "pool(3d2dh1, 2d3dl1)", "pool(4d2dl1dh1, (k)d2)", "pool(d4, d3, d2)", "2d3!o>=2"]
POOLS += ["pool(3d3kh2, [a for a in d2 if a > 1])", "pool([a for a in 2d3 if a > 1])", "pool(2d3kl1, d2!o)"]
POOLS += ["pool(d2, d3)", "pool(2d2, d4)", "2d{0,0,2,-1}", "(if k > 1 then 2d3 else d4)"]
RULES = """
rule split(n: int) { let q = (n)d2; {low: count(q, 1), high: count(q, 2)} }
rule doubled(x: int) = x * 2
rule raised(x: int) = x + d2
rule both(n: int) = {p: (n)d3, n: raised(doubled(n))}
rule topped(p: pool) -> pool = pool(p, (count(p, 2))d2)
sheet Two { p: pool; n: int; let twice = doubled(n); require n + sum(p) != 8 }
modifier more { doubled.x += 1 }
table prize(x: int) {
  | x    | n |
  |------|---|
  | <=2  | 1 |
  | 3, 5 | 4 |
  | 4    | 2 |
  | 6+   | 0 |
}
"""
# In these, `$x` is a variable, `$n` a number, `$other` a second pool and `$is` a comparison.
READINGS = [
    *["count($x, $n)", "count($x, $n..)", "sum($x)", "size($x)", "largest_set($x)", "longest_run($x)", "max($x)"],
    *["sum(highest($x, $n))", "sum(lowest($x, 1))", "nth($x, 2)", "count($x, max($other))", "count($x, min($other))"],
    *["count($x, $pick($x))", "{let top = $pick($x); top * count($x, top)}", "count($x, nth($x, 2))"],
    *["count($x, d2..)", "sum(highest($x, d2))", "{let t = d2 + k; t + count($x, t)}", "count($x, 6 // (d3 - 1))"],
    "sum(count(each, 2..) - size(each) for each in [pool($x), 2d2])",
    "(if count($x, 2..) $is 2 * count($x, 1) - count($x, $n) then 1 else 0)",
    "count(all(f + i in $x for i in 0..1) for f in 0..3)",
    *["$pick(pool($x, 2))", "count(a > max(pool(0, $other)) for a in $x)", "count(lowest($x, k - 2), ..2)"],
    "count(a $is $n for a in $x)",
    "count(a < nth($x, 2) for a in $x)",
    "count(a > sum(highest($other, 1)) for a in $x)",
    "sum(a * $n for a in $x if a > 1)",
    "sum(highest([a for a in $x if a $is 2], 2))",
    "sum(lowest([a for a in $x if a $is 2], 1))",
    "$pick(f * count($x, f) - $n for f in 0..4)",
    "$pick(count($x, f) for f in [3, 1])",
    "$pick(f for f in 1..3 if count($x, f) $is $n)",
    "count(count($x, f) $is $n for f in 1..4)",
    "sum(if f in $x then $n else 1 for f in 1..3)",
    "$pick(f + count($x, f) for f in 2..$n)",
    "$pick(a for a in $x if count($x, a) $is $n)",
    "$pick(a * count($x, a) for a in $x)",
    "$pick(a mod 3 for a in $x if a $is $n)",
    "count(count($x, a) $is 2 for a in $x)",
    "{let width = largest_set($x); max(f for f in 2..3 if count($x, f) == width)}",
    "{let best = if size($other) == 0 then 0 else max($other); count(a > best for a in $x)}",
    *["(sum($x) - max($x) - min($x))", "(sum(highest($x, 2)) + k - 2 * count($x, ..$n))", "(3 * nth($x, 2) - min($x))"],
    *[
        "(-sum(lowest($x, $n - 1)) - (max($other) - nth($x, 2)) * 2)",
        "(2 * max($x) + 2 * sum(highest($x, 2)))",
        "(3 * count($x, 2) - count($x, $n..) * -2 + k)",
    ],
    "(if size($x) $is 0 then $pick($x) else -1)",
    "(if size($x) $is 0 then d2 else $pick($x))",
    "(nth($x, 3) - nth(lowest($x, 2), 2))",
    "count(all(a $is b for b in $other) for a in $x)",
    "count(any(b $is a for b in $other) for a in $x)",
    "(if largest_set($x) $is 2 then 1 else 0)",
    "(if longest_run($x) $is 2 then 1 else 0)",
    "(if largest_set($x) $is 3 then 2 else if largest_set($x) $is $n then 1 else 0)",
    "(if longest_run($x) $is 3 then 2 else if longest_run($x) $is $n then 1 else 0)",
    "count(sum(lowest($x, i)) $is 3 for i in 0..4)",
    "count($n + 2 $is sum(highest($x, i)) for i in 1..($n + 1))",
    "sum(i for i in 1..3 if sum(lowest(highest($x, 2), i - k + 1)) $is $n)",
    "count(sum(highest($x, i)) $is i + 1 for i in 1..3)",
    *["(if max($x) $is 2 then 1 else 0)", "(if nth($x, 2) $is 3 then 2 else if nth($x, 2) $is 1 then 1 else 0)"],
    "count([count($x, 1) $is 1, count($x, 2) $is 2, 3 in $x, count($x, 4) $is 0, count($x, 1) $is 2])",
]
FACE_ITEMS = [
    *["count(p, f)", "count(p, f)", "f * count(p, f)", "f if count(p, f) $is $n", "count(p, f) if f in p"],
    *["count(p, f) - count(p, f + 1)", "f if f in p and not (f - 1 in p)", "count(p, 4 - f) if count(p, f) $is 1"],
    *["count(f + i in p for i in 0..$n)", "count(p, count(p, f))", "k if count(p, f) $is 2 and count(p, f + 1) $is 1"],
    *[
        "count(p, f) / 2",
        "6 // count(p, f)",
        "count(p, f + 1) + size(p)",
        "count(p, f) + count(q, f + 1)",
        "k if 2 in p",
    ],
]
OF_FACES = [
    *["nth($x, $n)", "nth($x, 1)", "sum(highest($x, $n))", "sum(lowest($x, 2))", "max(lowest($x, k - 2))", "$pick($x)"],
    *["count($x, 1)", "count($x, $n..)", "count($x, $pick($x))", "size($x)", "count([2 in $x])", "largest_set($x)"],
    *["count($x, largest_set(p))", "count($x, d2)", "count([any(a $is 1 for a in $x), all(a $is 1 for a in $x)])"],
    *[
        "largest_set(p)",
        "count(p, 2..)",
        "sum(highest(p, 2))",
        "min(count(p, 1), count(p, 2), count(p, $n), count(p, 4))",
    ],
    "max(count(p, 1), count(p, 2), count(p, 3), count(p, 4))",
    *["min(pool(1, [f for f in 1..3 if count(p, f) $is count(q, f)]))", "max(pool([f for f in 1..3 if f in p], 2))"],
    *["count([nth($x, 2) $is 1])", "count([nth($x, 1) $is 2, nth($x, 3) $is 1])"],
]
OPPOSED = [
    "count(nth(p, i) $is nth(q, i) for i in 1..$n)",
    "count(nth(p, i) $is nth(q, i) for i in 1..3)",
    "count(nth(p, i) $is nth(q, i) for i in 1..(2 // (k - 1)))",
    "$pick(f * count(p, f) - count(q, f) for f in 2..5)",
    "$pick([f for f in 1..3 if count(p, f) $is count(q, f)])",
    *["size(left)", "sum(left)", "count(p, $n)", "count(q, 2..)", "sum(q)", "(if $n in p then 1 else 0)"],
]
NUMBERS = [
    *["$x", "$x", "$x", "-$x", "$x * k", "$x // 2", "$x mod 2", "max(0, $x - 1)", "ceil($x / 2)", "floor($x / -2)"],
    *["(if $x $is k then 2 else 0)", "(if $x in 2..3 then 1 else 0)", "doubled($x)", "prize($x + k).n"],
    "{let half = k // 2; if $x $is half then half else 3}",
    *["(if 3 * $x $is k + 4 then 2 else 0)", "(if 5 $is ($x - k) * 2 then 1 else 0)"],
    "(match $x - k { ..0 -> 1, 1, 3 -> 5, _ -> 2 })",
] * 4 + ["(doubled($x) with more)", "raised($x)", "6 // ($x - 1)"]
MARGINS = [
    *["a - $y", "$y - (a + c)", "abs(a - $y)", "max(a, $y) - min(a, $y)", "max(a, $y) - a", "max(a, $y)", "a + $y"],
    *["(if a $is $y then (a - $y) // 2 else 0)", "(if a + k $is $y then a else $y) - b", "(if a $is $y then a else 0)"],
    *["{let m = a + 1; m - $y}", "doubled(a - $y)", "raised($y - a)", "(a - $y)d2", "6 // (a - $y)", "a / 2 - $y / 2"],
]
SUMS = [
    *["count((n)d3, 2..)", "(n)d3ro1 + 0", "(n)dF + 0", "count((count((n)d2, 1))d3, ..k)", "size([d2 for _ in 1..n])"],
    *["sum(d2 - 3 for _ in 1..n)", "sum(raised(k) for _ in 0..n)", "any(d2 == 1 for _ in 1..n)"],
    *["sum(6 // (a - k) for a in (n)d2)", "sum(a for a in (n)d3 if a > 1)", "sum(d2 / 2 for _ in 1..n)"],
    *["n - count((n)d3, ..k)", "n - count((n)d2!o, 2..)", "n - count((n)d3kh1, 2..)", "k - count((n)d3, d2..)"],
    *["count((count((count(3d2, 2))d3, 2..))d2, ..n)", "sum((n)d(k + 1)kh2)", "(count((n)d2!o, 2))d2 + 0"],
]
ENDINGS = {
    "int": ["a", "b", "a + d2", "1"],
    "bool": ["a > 1", "d2 == 1", "true"],
    "{a: int, b: int}": ["{a: a, b: b}", "{a: d2, b: 0}"],
    "pool": ["2d2", "(n + 1)d2kh1"],
    "list[int]": ["[a, b]", "[d2]", "[]"],
}
AROUND_CALLS = {
    "int": ["%s"] * 4 + ["1 + %s", "d2 + %s + a", "max(%s, 1)", "%s - 1"],
    "bool": ["%s", "%s", "not %s", "d2 == 1 and %s"],
}


class Shapes:
    def __init__(self, rng):
        self.rng, self.pick = rng, rng.choice

    def filled(self, templates, x="", numbers=("k", "2"), other=""):
        text = self.pick(templates).replace("$other", other or x).replace("$x", x).replace("$n", self.pick(numbers))
        return text.replace("$is", self.pick(COMPARISONS)).replace("$pick", self.pick(["max", "min", "sum"]))

    def items(self):
        views = ["$x"] * 3 + ["[a for a in $x if a $is 2]", "[if a > k then a else 0 for a in $x]"]
        return self.filled([*views, "[d3 - 1 for _ in 0..k]"], self.pick(POOLS))

    def both(self, number):
        ways = ["[%s, %s]", "{a: %s, b: %s}", "(%s) - (%s)", "max(%s, %s)"]
        return self.pick([*ways, "if (%s) > 1 then %s else d2", "if k == 2 then %s else %s"]) % (number(), number())

    def question(self, text):
        return Program(RULES, f"let k = {self.pick(['1', '2', 'd2', 'd3'])}; {text}")

    def readings_that_need_each_other(self):
        later = self.both(lambda: self.filled([*READINGS, *["w"] * 20], "p", ["w", "w", "k", "(w - 1)"]))
        return self.question(f"let p = {self.items()}; let w = {self.filled(READINGS, 'p')}; {later}")

    def pools_that_read_each_other(self):
        def reading():
            own, other = self.rng.sample("pq", 2)
            return self.filled(READINGS, own, other=other)

        return self.question(f"let p = {self.items()}; let q = {self.items()}; {self.both(reading)}")

    def named_views(self):
        views = ["pool(p, q)", "pool(p, d3, 2)", "pool(highest(p, k), (k)d2)", "highest(p, 2)", "lowest(pool(p, q), k)"]
        views += ["[a for a in p if a $is k]", "[if a $is 2 then d3 else a for a in p]", "[a for a in p if d2 == 1]"]
        views += ["[count(p, f) for f in 1..3 if f in p]", "[6 // (a - k) for a in q]"]
        views += ["pool(p, (count(q, 2))d2)", "pool([a for a in p if a > 1], q)", "topped(q)", "pool(q, q)", "pool(p)"]
        views += ["if count(q, 2) $is k then q else pool(p)", "pool([if a == 1 then d2 else a for a in q])"]
        readings = [*READINGS, *["sum(a + d2 for a in $x)", "size([a for a in $x if a > 1])", "sum($x)"] * 5]
        answer = self.both(lambda: self.filled(readings, self.pick("vvvpq")))
        return self.question(
            f"let p = {self.items()}; let q = {self.pick(POOLS)}; let v = {self.filled(views)}; {answer}"
        )

    def rolls_for_each_item(self):
        rolls = ["sum(a + d2 for a in p)", "count(d2 $is a for a in p if a > 1)", "size([a for a in p if d2 == 1])"]
        rolls += ["sum(6 // (a - d2) for a in p)", "max(a + d2 for a in p)", "sum(raised(a) for a in p)"]
        rolls += ["sum(sum(d2 for a in p) for _ in 1..2)", "(sum(doubled(a + d2) for a in p) with more)"]
        plain = ["size(p)", "sum(p)", "count(p, $n..)", "sum(a * $n for a in p if a > 1)", "max(p)", *rolls]
        readings = iter(self.rng.sample([self.filled(rolls), self.filled(plain)], 2) * 2)
        return self.question(f"let p = {self.items()}; {self.both(lambda: next(readings))}")

    def opposed_pools(self):
        p, q = (self.pick(["3d3", "3d2", "(k)d3", self.pick(POOLS)]) for _ in range(2))
        left = "[f for f in 1..3 if count(p, f) > count(q, f)]"
        j, answer = self.filled(["k + 1", "d2", *OPPOSED]), self.both(lambda: self.filled(OPPOSED, "", "kj2"))
        return self.question(f"let p = {p}; let q = {q}; let left = {left}; let j = {j}; {answer}")

    def loops_over_faces(self):
        def loop():
            item, _, test = self.filled(FACE_ITEMS).partition(" if ")
            faces = self.pick(["1..3", "1..3", "1..2", "0..4", "[3, 1]", "[1, 1, 2]", "2..k", "p"])
            return f"[{item} for f in {faces}{' if ' * bool(test)}{test}]"

        pool = self.pick(["4d3", "5d2", "(k + 2)d3", "(k)d3", self.pick(POOLS), self.pick(POOLS)])
        answer = self.both(lambda: self.filled(OF_FACES, self.pick(["c", "c", loop()])))
        return self.question(f"let p = {pool}; let q = 2d2; let c = {loop()}; {answer}")

    def pools_that_a_loop_changes(self):
        loops = ["[a for a in $x if a $is $n]"] * 4 + ["[a for a in $x if d2 == 1]", "[min(a, $n) for a in $x]"]
        loops += ["[if a == 1 then d2 else a for a in $x]", "[2 - a for a in $x if a $is 2]", "highest($x, $n)"]
        loops += ["[6 // (a - k) for a in $x]", "[a + k for a in [b for b in $x if b $is 2] if a != 3]"]
        pool = self.pick([self.pick(POOLS), self.pick(["2d2!o", "d3!", "d3!p", "pool(d2, d3!o)", "(k)d2!o", "d4!p"])])
        pool = self.pick([pool, pool, pool, f"highest({pool}, 2)", f"lowest({pool}, k)"])
        lets = f"let q = {pool}; let p = {self.filled(loops, self.pick(['q', 'q', pool]))}; let wild = [1, 3]"
        readings = ["largest_set($x)", "count(count($x, f) $is $n for f in 0..3)", "sum(f for f in 1..3 if f in $x)"]
        readings += ["max(count($x, f) for f in wild)", "count(f in $x and f in wild for f in 1..3)"]
        readings += ["count(f in $x and not (f + 1 in $other) for f in 1..3)", "sum(count($x, a) for a in $x)"]
        readings += ["count(a $is 2 and d2 == 1 for a in $x)", "largest_set([a > d2 for a in $x])"]
        readings += ["max(pool(highest(pool($x), 1), 0))", "largest_set(highest($x, 2))"]
        kinds = readings, readings, READINGS
        answer = self.both(lambda: self.filled(self.pick(kinds), self.pick("ppppq"), other=self.pick("pq")))
        return self.question(f"{lets}; {answer}")

    def branches_that_read_apart(self):
        def reading():
            return self.filled([*READINGS, *["w", "sum(p)", "count(p, 1)", "count(p, 2..)", "max(p)"] * 8], "p")

        def body(depth):
            match self.rng.randrange(4) if depth else None:
                case 0 | 1:
                    test = self.filled(["$x $is $n", "$x $is 2 and d2 == 1", "$x + d2 $is 3"], reading())
                    return f"(if {test} then {body(depth - 1)} else {body(depth - 1)})"
                case 2:
                    return f"{{let w = {self.pick([reading(), 'd2', f'6 // {reading()}'])}; {body(depth - 1)}}}"
            return self.pick(ends).replace("%s", reading())

        ends = self.pick([["%s", "%s", "1", "%s + d2"], ["{a: %s}", "{a: d2}"], ["pool(%s, d2)", "2d2", "pool(p)"]])
        return self.question(f"let p = {self.items()}; let w = {self.filled(READINGS, 'p')}; {body(3)}")

    def sums_and_ends(self):
        pools = ["2d4", "pool(d4, d5)", "2d{-1,0,2,3,3}", "(k)d4ro1", "pool(d2!o, d3!o)", "pool(d2!p, d3!p)", "2d3!p"]
        pools += ["2d3!", "2d3!!", "pool(d2!, d4)", "2d3!o"]
        readings = ["sum(p)", "count(p, 1)", "count(p, $n..)", "sum(2 - a for a in p)", "max(p)", "min(p)", "size(p)"]
        readings = self.pick([readings, readings[:4], ["longest_run(p)"], ["sum(p) - max(p) - min(p)", "max(p)"]])
        answer = ", ".join(self.filled(readings) for _ in range(self.pick([1, 3, 3, 4])))
        return self.question(f"let p = {self.pick(pools)}; [{answer}]")

    def separate_rolls(self):
        names = "abce"[: self.pick([1, 2, 2, 3, 4])]
        rolls = ["d2", "d3", "2d2", "d2 + k", "(k)d2", "d30" if len(names) < 3 else "d2"]

        def gathered():
            terms = [self.filled(NUMBERS, name) for name in names] + self.pick([[], [], ["k"], ["d2"]])
            listed = ", ".join(terms)
            ways = [" + ".join(terms), " - ".join(terms), f"max({listed}, 0)", f"min([{listed}])", terms[0], terms[-1]]
            return self.pick([*ways, f"count([{listed}], 2..)", f"(if a == 1 and {names[-1]} > 1 then 1 else 0)"])

        lets = "".join(f"let {name} = {self.pick(rolls)}; " for name in names) + self.pick(["", "let a = a + k; "])
        return self.question(lets + self.both(gathered))

    def margins(self):
        def number():
            return self.filled(MARGINS).replace("$y", self.pick(["b", "b", "(b - k)", "(b + c)", "-b", "(2 * b)"]))

        a, b = (self.pick(["d3", "2d2", "d2 + k", "(k)d2", "d4 - d2", "6 // (d3 - k)"]) for _ in range(2))
        return self.question(f"let a = {a}; let c = {self.pick(['k', 'd2', 'a'])}; let b = {b}; {self.both(number)}")

    def standings(self):
        def total():
            return self.pick([*"aabbcc", "top", "max(a, b)", "min([b, c])", "max(a, min(b, c))"] * 4 + ["k", "a + 1"])

        def number():
            test = f"{total()} {self.pick(COMPARISONS)} {total()}"
            return self.pick([f"(if {test} then 1 else d2)", f"count([{test}, a > c, b == a])"] * 5 + ["top"])

        rolls = [self.pick(["d3", "2d2", "d2 + k", "(k)d2", "d4 - d2", "d2!o"]) for _ in "abc"]
        lets = "".join(f"let {name} = {roll}; " for name, roll in zip("abc", rolls, strict=True))
        return self.question(f"{lets}let top = max(a, b, c); {self.both(number)}")

    def ties_that_are_broken(self):
        def lead():
            own = self.pick(["count(%s, 2..)", "sum(%s)", "count(%s, 1)", "2 * count(%s, 2)"] * 3 + ["max(%s)"])
            other = self.pick([own] * 9 + ["count(%s, k)"])
            ways = ["%s - %s", f"(if %s {self.pick(COMPARISONS)} %s then 1 else 0)"] * 4 + ["%s + %s", "max(%s, %s)"]
            return self.pick(ways) % (own % "p", other % "q")

        return self.question(f"let p = {self.pick(POOLS)}; let q = {self.pick(POOLS)}; {self.both(lead)}")

    def records_of_rolls(self):
        records = ["{p: $x, n: d2}", "{p: $x, n: 6 // (d3 - k)}", "{let q = $x; {p: q, n: count(q, 2..)}}", "both(k)"]
        records += ["if k > 1 then both(k) else {p: $x, n: 1}", "(both(k) with more)", "Two(p: $x, n: d2)"]
        record, pool = self.pick(records), self.pick(POOLS)
        reads = [*READINGS, *["r.n", "r.n * d2", "size([r])", f"({record.replace('$x', pool)}).n"] * 8]
        return self.question(f"let r = {record.replace('$x', pool)}; {self.both(lambda: self.filled(reads, 'r.p'))}")

    def lists_of_records(self):
        items = ["{a: d2, b: d3 - k}", "{let x = d3; {a: x, b: x * d2}}", "{a: i, b: d2}"]
        loop = f"[{self.pick(items)} for i in 1..(k + 1){self.pick(['', '', ' if d2 == 1'])}]"
        reads = ["$pick(x.a for x in s)", "$pick(x.b - x.a for x in s if x.a $is 2)", "count(x.b $is 1 for x in s)"]
        reads += ["size(s)", "$pick(6 // x.b for x in s)", "$pick(count(s, x) for x in s)"]
        return self.question(f"let s = {loop}; {self.both(lambda: self.filled(reads))}")

    def a_random_number_of_items(self):
        number = self.pick(["d3", "d4 - 1", "count(3d2, 2)", "2d2 - k", "d3 - 2"])
        return self.question(f"let n = {number}; {self.pick(SUMS)}")

    def lists_of_pools(self):
        pools = ["[2d2 for _ in 0..k]", "[2d2, d3]", "[[d2, d2] for _ in 1..2]", "[(k)d2kh1 for i in 1..3 if i > k]"]
        reads = ["sum(sum(a) // 2 for a in s)", "size(s)", "sum(1 for a in s)", "sum(max(a) for a in s)"]
        reads += ["max(sum(a) for a in s)", "count(sum(a) > sum(b) for a in s for b in s)"]
        return self.question(f"let s = {self.pick(pools)}; {self.both(lambda: self.pick(reads))}")

    def recursion(self):
        kind, counts_rounds = self.pick(["int", *ENDINGS]), self.pick([True, False])

        def call(names):
            n = "n - 1" if counts_rounds else self.pick(["n", "n - 1", "n - 1", "max(0, n - d2)", "min(2, n + 1)"])
            a = self.filled(["a", "(a + $n) mod 3", "$n", "d2"], numbers=names)
            b = self.pick(["b", "a", "min(2, b + 1)", "b + 1" if counts_rounds else "b"])
            return self.pick(AROUND_CALLS.get(kind, ["%s"])) % f"f({n}, {a}, {b})"

        def body(depth, names):
            ending, name = self.pick(ENDINGS[kind]), f"x{depth}"
            match self.rng.randrange(5) if depth else None:
                case 0:
                    roll = self.pick(["d2", "a + d2", "count(2d2, 1)", "b - d3"])
                    return f"{{let {name} = {roll}; {body(depth - 1, [*names, name, name])}}}"
                case 1:
                    test = self.filled(["$x $is $n"], self.pick([*names, "d2", "d3"]), [*names, "2"])
                    return f"(if {test} then {body(depth - 1, names)} else {body(depth - 1, names)})"
                case 2:
                    arms = f"1 -> {body(depth - 1, names)}, 2 -> {body(depth - 1, names)}, _ -> {ending}"
                    return f"(match {self.pick(['d3', 'd2 + a', *names])} {{ {arms} }})"
            return f"({self.pick([call(names), call(names), ending])})"

        result = f"if n <= 0 then {self.pick(ENDINGS[kind])} else {body(3, ['a', 'b'])}"
        question = f"f({self.pick('123')}, 1, {self.pick(['0', 'd2'])})"
        return Program(f"rule f(n: int, a: int, b: int) -> {kind} = {result}\n", question)

    def counts_passed_on(self):
        tests = ["a $is 2", "min(a, 2) == 2", "a mod 2 == 0", "a mod 3 $is 1", "d2 == 1", "a $is b", "a + b $is 3"]
        a, b = (
            self.pick(["$x + 1", "$x + 1", "$x", "$x + d2", "$x - 1", "0", "6 // $x"]).replace("$x", x) for x in "ab"
        )
        call, other = f"f(n - d2, {a}, {b})", self.pick(["f(n - 1, a + 2, b)", "f(n - 1, b, a)", "f(n - 2, a, b)", "1"])
        ending = self.filled(["n", "a - b", "a + b", "if a $is b then 1 else 0", "if a $is 3 then 1 else 0", "b"])
        body = f"if n <= 0 then ({ending}) else if {self.filled(tests)} then {call} else {other}"
        return Program(f"rule f(n: int, a: int, b: int) -> int = {body}\n", f"f(3, {self.pick(['0', '1', 'd6'])}, 1)")

    def duels(self):
        blows = ["d2", "d3 - 1", "(d2 - 1) * d2", "k", "count(2d2, 1)", "(if $x > 1 then d2 - 1 else 1)", "6 // $x"]
        lines = [f"let {new} = {old} - ({self.filled(blows, old)}); $rest" for new, old in ("xa", "yb")]
        tests = ["x <= 0", "y <= 0", "a <= 0", "b <= 0", "x <= 0 or y <= 0", "a <= 0 or b <= 0", "x == 1", "x == y"]
        for test in [*self.pick([tests[:2], tests[2:4], tests[4:5], tests[5:6], tests[::3]]), self.pick(tests)]:
            ending, earliest = (
                self.pick("123"),
                max([n for n, line in enumerate(lines) if line[4] in test and line[:3] == "let"], default=-1),
            )
            line = self.pick(
                [f"if {test} then {ending} else {{ $rest }}", f"if not ({test}) then {{ $rest }} else {ending}"]
            )
            lines.insert(self.rng.randint(earliest + 1, len(lines)), line)
        call, kind = "f(x, y, k)", "int"
        if self.pick([True, False]):
            call, kind = (
                self.pick(["not f(y, x, k)", "not f(y, a, k)", "not f(x, y, k)", "not f(y - d2, a, k)"]),
                "bool",
            )
            lines = [re.sub(r"(then|else) (\d)", r"\1 \2 > 1", line) if line[:2] == "if" else line for line in lines]
        body = reduce(lambda rest, line: line.replace("$rest", rest), reversed(lines), call)
        return Program(
            f"rule f(a: int, b: int, k: int) -> {kind} {{ {body} }}\n", f"f({self.pick('0123')}, {self.pick('123')}, 1)"
        )

    def duels_that_count(self):
        rules, question = self.duels()[:2]
        if "not f" in rules:
            rules = rules.replace("not f", "f").replace("-> bool", "-> int").replace(" > 1 else", " else")
            rules = (
                rules.replace("else 1 > 1", "else 1").replace("else 2 > 1", "else 2").replace("else 3 > 1", "else 3")
            )
        endings = ["n", "10 * n + a", "n - b + d2", "a * b", "1", "6 // (n + a - 2)", "k * n"]
        head, body = rules.split(" -> int ")
        body = re.sub(r"(then|else) [123](?= else \{| \})", lambda at: f"{at[1]} ({self.pick(endings)})", body)
        count, around = self.pick(
            [("n + 1", ""), ("n + k", ""), ("n", "1 + "), ("n + 1", "-2 + "), ("n + d2", ""), *[("n", "")] * 3]
        )
        body = re.sub(r"f\((.*), k\)", rf"{around}f(\1, k, {count})", body)
        return Program(f"{head[:-1]}, n: int) -> int {body}", f"{question[:-1]}, {self.pick('01')})")

    def cascades(self):
        names = ["h"]

        def number():
            own, other = self.pick(names), self.pick(names)
            sums = [own, own, f"{own} + {other}", f"2 * {own}", f"n - {own}", f"{own} - {other}", "count(p, 1)"]
            return self.pick([*sums, f"(if k > 1 then {own} else 0)", f"{own} + 1", f"min({own}, 1)", f"{own} * k"])

        def rolled():
            rolls = ["count((%s)d2, 2)", "count((%s)d2, 2)", "sum(d2 - 1 for _ in 1..(%s))", "passed(%s)", "%s"]
            rolls += ["count((%s)d2kh1, 2)", "size([a for a in (%s)d2 if a > 1])", "count(pool(p, (%s)d2), 2)"]
            return (
                self.pick(
                    [
                        *rolls,
                        "sum(i * d2 for i in 1..(%s))",
                        "{let r = both(%s); count(r.p, 1) + size(r.p)}",
                        "sum((%s)d(k - 1))",
                    ]
                )
                % number()
            )

        first = self.pick(["(n)d2", "(n)d2", "(n)d3", "4d2", "pool((n)d2, (k)d2)", "(n)d2kh2", "(n - k)d2", "(n)d2!o"])
        lets = f"let n = {self.pick(['2', '3', 'k + 1', 'd3 - 1'])}; let p = {first}; let h = count(p, 2..); "
        lets += self.pick(["", "", "let r = split(h); let h = r.low + 2 * r.high; "])
        for name in "ws"[: self.pick([1, 2])]:
            lets += f"let {name} = {rolled()}{self.pick(['', ' + h', ' + count(p, 1)'])}; "
            names.append(name)
        answers = [number, number, rolled, lambda: f"{{let z = {rolled()}; z + {number()}}}", lambda: "d2"]
        answers += [lambda: self.pick(["max(pool(p, 0))", "sum(d2 * w for _ in 1..2)", "(passed(w) with more)"])]
        rules, question = self.question(lets + self.both(lambda: self.pick(answers)()))[:2]
        return Program(rules + "rule passed(n: 0..) { let q = (n)d2; size(q) - count(q, 1) }\n", question)

    def joined_again(self):
        reads = ["max(%s)", "min(%s)", "count(%s, 2..)", "largest_set(%s)", "sum(highest(%s, 2))", "max(p)", "size(q)"]
        joins = ["pool(p, q)", "pool(p, q)", "pool(q, p)", "pool(p, q, d2)", "pool(p, p)", "pool(p, 2)"]
        answer = self.both(lambda: self.pick(reads).replace("%s", self.pick(joins)))
        return self.question(f"let p = {self.pick(POOLS)}; let q = {self.pick(POOLS)}; {answer}")

    def counts_that_endings_read(self):
        endings = {
            "text": ['"won in {n}"', '"{a}, {n}"', '"lost"', 'if n > 2 then "late" else "{d2}"'],
            "int": ["n", "-n", "n * d2 + a", "6 // (n - 2)", "{let x = d2; x * n}", "0", "max(n, b)"],
            "{won: bool, n: int}": ["{won: a > 0, n: n}", "{won: d2 > 1, n: n + b}", "{won: true, n: 6 // (a + 1)}"],
        }
        kind, names = self.pick([*endings]), self.pick(["f", "f", "fg"])

        def body(name):
            counts = ["n + 1", "n + 1", "n", "n - d2", "n + h", "if h > 0 then n + 1 else n", "n + a - x", "2 * n", "1"]
            call = f"{self.pick(names if name == 'g' else names[-1])}({self.pick(['x, b', 'b, x', 'x, b - d2 + 1'])}"
            onwards = f"{call}, {self.pick(counts)})"
            if self.pick([True, False]):
                onwards = (
                    f"if {self.pick(['x <= 0', 'd3 == 1', 'n == 2'])} then ({self.pick(endings[kind])}) else {onwards}"
                )
            hit = self.pick(["d2", "d3 - 1", "d2 - 1", "(if a > 1 then d2 else d3 - 2)"])
            rest = f"{{let h = {hit}; let x = a - h; {onwards}}}"
            return f"if a <= 0 or b <= 0 then ({self.pick(endings[kind])}) else {rest}"

        rules = "".join(f"rule {name}(a: int, b: int, n: int) -> {kind} = {body(name)}\n" for name in names)
        return Program(rules, f"f({self.pick('123')}, {self.pick('12')}, {self.pick(['0', '1', 'd2'])})")

    def results_that_are_changed(self):
        record = "{let r = %s; {won: $won, n: $n}}"
        fields = ["r.n + 1", "r.n + 1", "r.n - d2 + a", "r.n", "2 * r.n", "r.n + r.won", "1", "1 - r.n"]
        kinds = {
            "{won: int, n: int}": ([record], ["{won: a, n: 0}", "{won: b, n: d2}"]),
            "int": (
                ["-%s", "1 - %s", "a - %s", "-(1 + %s)", "%s + a", "-(if d2 == 1 then 1 else %s)"],
                ["1", "a", "d2"],
            ),
        }
        arounds, endings = kinds[kind := self.pick([*kinds])]

        def call():
            around = self.pick([*arounds * 3, "%s"]).replace("$n", self.pick(fields))
            hit = self.pick(["d2", "(d3 - 1)", "(d2 - 1)", "2d2"])
            arguments = self.pick([f"b - {hit}, a", f"a - {hit}, b - d2", f"a - {hit}, b - (d2 - 1)"])
            return around.replace("$won", self.pick([*["r.won"] * 4, "r.won + 1", "r.n"])) % f"f({arguments})"

        tests = ["a <= 0 or b <= 0", "a < 0 or b < 1", "not (a > 0 and b >= 1)", "a == -1 or a <= 0 or b <= 0"]
        going = self.pick([call(), f"if {self.pick(['d2 == 1', 'a == 1', 'b > 1'])} then {call()} else {call()}"])
        body = f"if {self.pick(tests)} then {self.pick(endings)} else {going}"
        return Program(f"rule f(a: int, b: int) -> {kind} = {body}\n", f"f({self.pick('123')}, {self.pick('12')})")

    def recursion_from_several_starts(self):
        rules, _ = self.recursion()[:2]
        return Program(rules, "f(d3, d2, d2 - 1)")

    def like_rounds(self):
        rounds = ["d2 + %s", "%s + a + d2", "if d2 == 1 then %s else a + %s", "{let x = d3; x * x + %s}", "n + %s"]
        rounds += ["if d2 == 1 then 1 + %s else 0", "d2 + %s + %s", "6 // (d2 - a) + %s", "b + d2 + %s", "%s"]
        rounds += [
            "if d3 == 1 then a else 2 + %s",
            "if d2 == 1 then 1 + %s else %s + 1",
            "if d2 == 1 then %s else 1 + %s",
        ]
        step, (first, last) = self.pick([("n - 1", "30"), ("n - 1", "21"), ("n + 1", "03"), ("n + 1", "12")])
        call = f"f({step}, {self.pick(['a', 'a', 'a', '2', 'd2'])}, {self.pick(['b', '0', 'b + d2', 'b + a'])})"
        going, stop = self.pick(rounds).replace("%s", call), self.pick(["0", "b", "b", "a + d2", "n"])
        tests = ["==", "<=", "<"] if step == "n - 1" else ["==", ">=", ">"]
        edge, test = self.pick([last, last, "a"]), self.pick(tests)
        opposite = {"==": "!=", "<=": ">", "<": ">=", ">=": "<", ">": "<="}[test]
        body = self.pick(
            [f"if n {test} {edge} then {stop} else {going}", f"if n {opposite} {edge} then ({going}) else {stop}"]
        )
        return Program(
            f"rule f(n: int, a: int, b: int) -> int = {body}\n", f"f({first}, {last}, {self.pick(['0', 'd2'])})"
        )

    def rolls_that_may_not_be_read(self):
        lets = "".join(
            f"let {name} = {self.pick(['(k)d2', '(k - 2)d2', 'd3', '(k)d2 - 1', 'max((k - 1)d2)'])}; " for name in "abc"
        )
        uses = [
            "a > b and a > c",
            "if a > 2 then b else c",
            "a - b",
            "match a - c { ..0 -> b, _ -> 0 }",
            "k > 1 or b > c",
            "if a > 1 then b * 2 + d2 else if c > b then b else c - b",
        ]
        return self.question(lets + self.pick(uses))


SHAPES = [
    Shapes.readings_that_need_each_other,
    Shapes.pools_that_read_each_other,
    Shapes.named_views,
    Shapes.rolls_for_each_item,
    Shapes.opposed_pools,
    Shapes.loops_over_faces,
    Shapes.pools_that_a_loop_changes,
    Shapes.branches_that_read_apart,
    Shapes.sums_and_ends,
    Shapes.separate_rolls,
    Shapes.margins,
    Shapes.standings,
    Shapes.ties_that_are_broken,
    Shapes.records_of_rolls,
    Shapes.lists_of_records,
    Shapes.counts_passed_on,
    Shapes.a_random_number_of_items,
    Shapes.lists_of_pools,
    Shapes.recursion,
    Shapes.recursion_from_several_starts,
    Shapes.like_rounds,
    Shapes.duels,
    Shapes.duels_that_count,
    Shapes.cascades,
    Shapes.joined_again,
    Shapes.counts_that_endings_read,
    Shapes.results_that_are_changed,
    Shapes.rolls_that_may_not_be_read,
]

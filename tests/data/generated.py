"""Random valid tables of known truth, in every layout. Each must be read exactly or refused.

The suite runs a few hundred. For more: `python -m tests.data.generated 20000 [first seed]`.
"""

import csv
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from random import Random

from scipy.stats import rankdata

import bayesrank as br
from bayesrank.errors import DataError

PLAIN = ["Tea", "Coffee", "Cocoa", "Water", "Juice", "Milk", "Cider", "Soda", "Lassi", "Mate"]
PEOPLE = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo", "Kit", "Lu"]
AWKWARD = ["Total", "Best", "Weight", "Mean", "Worst", "Average", "Count", "Sum", "Median"]
WORDS = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh"]
VERDICTS = ("read", "refused", "misread")
EXTRAS = {
    "Age": lambda rng: rng.randint(18, 70),
    "Gender": lambda rng: rng.randint(1, 2),
    "Region": lambda rng: rng.randint(1, 4),
    "Years": lambda rng: rng.randint(0, 30),
    "Height": lambda rng: rng.randint(150, 199),
    "Visits": lambda rng: rng.randint(1, 5),
    "Member": lambda rng: rng.randint(0, 1),
    "x": lambda rng: round(rng.gauss(0, 1), 2),
}


def names(rng, pool, n):
    """Distinct names; in a third of the lists one is awkward, often the last."""
    chosen = rng.sample(pool, n) if n <= len(pool) else [f"{pool[0]}{k}" for k in range(n)]
    if rng.random() < 1 / 3:
        chosen[rng.choice([-1, rng.randrange(n)])] = rng.choice(AWKWARD)
    return chosen


def league(rng, least=2, ties=True, partial=True):
    """Items, and per contest each item's place. Contests may agree closely, or not at all."""
    items = names(rng, PLAIN, rng.randint(least, 7))
    strength = {item: rng.gauss(0, rng.choice([0, 1, 3])) for item in items}
    coarse = ties and rng.random() < 0.3
    numbering = rng.choice(["min", "min", "dense", "average"])
    leaves_out = partial and len(items) > least and rng.random() < 0.25
    contests = []
    for _ in range(rng.choice([2, 3, 4, 5, 6, 8, 12, 30])):
        present = rng.sample(items, rng.randint(least, len(items))) if leaves_out else items
        merit = [strength[item] + rng.gauss(0, 1) for item in present]
        merit = [round(2 * m) if coarse else m for m in merit]
        places = rankdata(merit, numbering).tolist()
        contests.append(
            {i: int(p) if p % 1 == 0 else p for i, p in zip(present, places, strict=True)}
        )
    return items, contests


def is_ranking(numbers):
    numbers = [number for number in numbers if number != ""]
    return any(rankdata(numbers, way).tolist() == numbers for way in ("min", "dense", "average"))


def with_extras(rng, rows, first=1, edges_only=False, mimics=lambda values: False):
    """Put up to two numeric columns that hold no results among those of a table.

    A column that `mimics` results is left out: the table would be just as valid with another truth.
    """
    for name in rng.sample(sorted(EXTRAS), rng.choice([0, 0, 1, 1, 2])):
        width = len(rows[0])
        at = rng.choice([first, width] if edges_only else [first, width, rng.randint(first, width)])
        values = [EXTRAS[name](rng) for _ in rows[1:]]
        if name in ("Age", "Gender", "Region") or not mimics(values):
            for row, cell in zip(rows, [name, *values], strict=True):
                row.insert(at, cell)
    return rows


def numbered(rng, rows):
    """Sometimes, a first column that counts the rows."""
    if rng.random() < 0.8:
        return rows
    return [[k or rng.choice(["ID", "S.No", "#"]), *row] for k, row in enumerate(rows)]


def clock(seconds):
    minutes, rest = divmod(seconds, 60)
    return (
        f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:04.1f}"
        if minutes >= 60
        else f"{minutes:.0f}:{rest:04.1f}"
    )


def long(rng):
    _, contests = league(rng)
    start = rng.choice([50, 3590])
    heading, write = rng.choice(
        [
            (rng.choice(["rank", "Place", "Position"]), lambda place: place),
            (rng.choice(["points", "Score"]), lambda place: 20 - 2 * place),
            (rng.choice(["Time", "Result"]), lambda place: clock(start + 4 * place)),
        ]
    )
    group = rng.choice(["contest", "Race", "Judge", "Round"])
    labels = names(rng, PEOPLE, len(contests)) if group == "Judge" else range(1, 99)
    rows = [
        [label, item, write(place)]
        for label, places in zip(labels, contests, strict=False)
        for item, place in (
            sorted(places.items(), key=lambda p: p[1]) if start == 50 else places.items()
        )
    ]
    header = [group, rng.choice(["item", "Player", "Model"]), heading]
    return with_extras(rng, [header, *rows], 0), contests


def teams(rng):
    rows, contests = [["Game", "Player", rng.choice(["Team", "Side"]), "Points"]], []
    players = names(rng, PEOPLE, 8)
    for game in range(rng.randint(2, 8)):
        rng.shuffle(players)
        sides = {"red": players[:2], "blue": players[2 : rng.randint(3, 5)]}
        points = {side: rng.randint(15, 21) for side in sides}
        rows += [[game + 1, name, side, points[side]] for side in sides for name in sides[side]]
        contests.append({frozenset(sides[side]): -points[side] for side in sides})
    return with_extras(rng, rows, 0), contests


def ranks(rng):
    items, contests = league(rng)
    rows = [list(items), *([places.get(item, "") for item in items] for places in contests)]
    if heading := rng.choice(["Judge", "Respondent", "Name", None]):
        labels = [heading, *names(rng, PEOPLE, len(contests))]
        rows = [[label, *row] for label, row in zip(labels, rows, strict=True)]

    def is_last(values):
        lines = [[*places.values(), value] for places, value in zip(contests, values, strict=True)]
        return all(line[-1] == max(line) and is_ranking(line) for line in lines)

    return numbered(rng, with_extras(rng, rows, int(bool(heading)), mimics=is_last)), contests


def sheet(rng):
    items, contests = league(rng)
    counted = [f"{rng.choice(['J', 'Race '])}{k + 1}" for k in range(len(contests))]
    headings = rng.choice([counted, names(rng, PEOPLE, len(contests))])
    rows = [[item, *(places.get(item, "") for places in contests)] for item in items]
    rows = [[rng.choice(["Driver", "Candidate", "Name"]), *headings], *rows]
    return numbered(rng, with_extras(rng, rows, mimics=is_ranking)), contests


def listed(places):
    """The items from the best; those who tie are joined by an equals sign."""
    levels = sorted(set(places.values()))
    return ["=".join(item for item in places if places[item] == level) for level in levels]


def orderings(rng):
    items, contests = league(rng, 3, ties=False, partial=False)
    heading = rng.choice(["Choice {}".format, lambda k: WORDS[k - 1], "Rank {}".format])
    rows = [["Voter", *(heading(k + 1) for k in range(len(items)))]]
    voters = names(rng, PEOPLE, len(contests))
    rows += [[voter, *listed(places)] for voter, places in zip(voters, contests, strict=True)]
    return with_extras(rng, rows), contests


def one_cell(rng):
    _, contests = league(rng, 3, partial=False)
    separator, end = rng.choice([(";", ";"), (" > ", ""), (", ", "")])
    rows = [["ID", "Email", rng.choice(["Rank these", "Your order", "Ranking"])]]
    rows += [[k, "anonymous", separator.join(listed(p)) + end] for k, p in enumerate(contests, 1)]
    return with_extras(rng, rows), contests


def survey(rng):
    items, contests = league(rng, 3, ties=False, partial=False)
    tool = rng.choice(["grid", "three rows", "two rows"])
    write = rng.choice([str, lambda place: f"{WORDS[place - 1]} choice"])
    extras = rng.sample(sorted(EXTRAS), rng.randint(0, 3))
    body = [
        [f"R_{k}", *(write(places[i]) for i in items), *(EXTRAS[name](rng) for name in extras)]
        for k, places in enumerate(contests)
    ]
    if tool == "grid":
        head = [["Timestamp", *(f"Rank these [{item}]" for item in items), *extras]]
    elif tool == "two rows":
        upper = ["Respondent ID", "Rank these", *[""] * (len(items) - 1), *extras]
        head = [upper, ["", *items, *["Response"] * len(extras)]]
    else:
        codes = ["ResponseId", *(f"Q1_{k + 1}" for k in range(len(items)))]
        codes += [f"Q{k + 2}" for k in range(len(extras))]
        texts = ["Response ID", *(f"Rank these - {item}" for item in items), *extras]
        head = [codes, texts, [f'{{"ImportId":"{code}"}}' for code in codes]]
    return head + body, contests


def best_worst_tasks(rng):
    """Per task: who answered, its number, the items shown, the best and the worst."""
    size = rng.randint(3, 5)
    items = names(rng, PLAIN, rng.randint(size, 9))
    people, n_tasks = range(1, rng.randint(3, 7)), rng.randint(1, 3)
    tasks = [(p, t + 1, rng.sample(items, size)) for p in people for t in range(n_tasks)]
    tasks = [(*task, *rng.sample(task[2], 2)) for task in tasks]
    return tasks, [dict.fromkeys(shown, 2) | {b: 1, w: 3} for _, _, shown, b, w in tasks]


def best_worst_long(rng):
    tasks, contests = best_worst_tasks(rng)
    header = [rng.choice(["id", "Respondent"]), rng.choice(["block", "Task"])]
    header += [rng.choice(["item", "Issue"]), rng.choice(["value", "Choice", "Score"])]
    rows = [[p, t, i, (i == b) - (i == w)] for p, t, shown, b, w in tasks for i in shown]
    return with_extras(rng, [header, *rows], 0), contests


def best_worst_wide(rng):
    tasks, contests = best_worst_tasks(rng)
    size, by_letter = len(tasks[0][2]), rng.random() < 0.5
    headings = rng.choice([[f"option_{c}" for c in "abcde"], [f"Item {k}" for k in "12345"]])
    answers = rng.choice([("Best", "Worst"), ("yield_pos", "yield_neg"), ("Most", "Least")])
    rows = [["id", *headings[:size], *answers]]
    for person, _, shown, *chosen in tasks:
        rows.append(
            [person, *shown, *("ABCDE"[shown.index(c)] if by_letter else c for c in chosen)]
        )
    return with_extras(rng, rows), contests


def pairs(rng):
    items = names(rng, PLAIN, rng.randint(2, 7))
    style = rng.choice(["letters", "numbers", "names", "scores", "winners"])
    sides = rng.choice(
        [("a", "b"), ("Home", "Away"), ("Player 1", "Player 2"), ("model_a", "model_b")]
    )
    results = (
        [f"{side}_score" for side in sides]
        if style == "scores"
        else [rng.choice(["outcome", "Result"])]
    )
    rows = [["Winner", "Loser"] if style == "winners" else [*sides, *results]]
    codes = {"letters": "HDA" if sides[0] == "Home" else ["a", "draw", "b"], "numbers": [1, 0.5, 0]}
    contests = []
    for _ in range(rng.choice([2, 3, 5, 12, 30])):
        a, b = rng.sample(items, 2)
        x, y = (1, 0) if style == "winners" else (rng.randint(0, 4), rng.randint(0, 4))
        code = codes.get(style, [a, "draw", b])[(x <= y) + (x < y)]
        rows.append([a, b, *{"winners": [], "scores": [x, y]}.get(style, [code])])
        contests.append({a: -x, b: -y})
    return with_extras(rng, rows, 0, edges_only=True), contests


def wins(rng):
    items = names(rng, PLAIN, rng.randint(3, 6))
    won = {(a, b): rng.randint(0, 9) for a in items for b in items if a != b}
    contests = [{a: 1, b: 2} for (a, b), count in won.items() for _ in range(count)]
    if rng.random() < 0.5:
        same = rng.choice([0, "", "-"])
        return [
            ["", *items],
            *([a, *(won.get((a, b), same) for b in items)] for a in items),
        ], contests
    rows = [[a, b, won[a, b], won[b, a]] for a, b in won if a < b]
    return with_extras(rng, [["player1", "player2", "win1", "win2"], *rows], 0, True), contests


LAYOUTS = (
    *(long, teams, ranks, sheet, orderings, one_cell, survey),
    *(best_worst_long, best_worst_wide, pairs, wins),
)


def outcome(places):
    """A contest as its sets of sides, best first; a side is a set of items."""
    sides = {
        side if isinstance(side, frozenset) else frozenset([side]): p for side, p in places.items()
    }
    levels = sorted(set(sides.values()))
    return tuple(frozenset(side for side in sides if sides[side] == level) for level in levels)


def outcomes_in(data):
    found, labels = Counter(), data.items.tolist()
    side = range(data.n_entries) if data.side is None else data.side
    for k, weight in enumerate(data.weight):
        entries = range(data.starts[k], data.starts[k + 1])
        mates = {
            e: frozenset(labels[data.item[m]] for m in entries if side[m] == side[e])
            for e in entries
        }
        found[outcome({mates[e]: data.place[e] for e in entries})] += weight
    return found


def trial(seed, folder):
    """The layout of one table, "read", "refused" or "misread", and its text with any error."""
    layout = LAYOUTS[seed % len(LAYOUTS)]
    rows, contests = layout(Random(seed))
    path = Path(folder) / "table.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    try:
        with warnings.catch_warnings(action="ignore", category=br.BayesRankWarning):
            data = br.read(path)
    except DataError as error:
        return layout.__name__, "refused", f"{path.read_text()}{error}"
    is_exact = outcomes_in(data) == Counter(map(outcome, contests))
    return layout.__name__, "read" if is_exact else "misread", path.read_text() + data.reading[-1]


def main(count=20_000, first=0):
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            layout, verdict, text = trial(seed, folder)
            tally.update([(layout, verdict), ("all", verdict)])
            if (seed + 1) % 1_000 == 0:
                print(seed + 1, *(f"{v} {tally['all', v]}" for v in VERDICTS), flush=True)
            if verdict == "misread":
                print(f"Seed {seed} is misread:\n{text}\n", flush=True)
    for layout in (*(layout.__name__ for layout in LAYOUTS), "all"):
        print(
            layout.ljust(16),
            *(f"{v} {tally[layout, v]:<6}" for v in VERDICTS),
        )
    return int(tally["all", "misread"] > 0 or tally["all", "refused"] >= 0.03 * count)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

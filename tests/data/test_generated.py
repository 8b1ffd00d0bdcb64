"""Random tables in every layout are read exactly or refused."""

from collections import Counter

from tests.data.generated import LAYOUTS, trial


def test_none_is_misread_and_few_are_refused(tmp_path):
    trials = [trial(seed, tmp_path) for seed in range(15 * len(LAYOUTS))]
    assert [text for _, verdict, text in trials if verdict == "misread"] == []
    read = Counter(layout for layout, verdict, _ in trials if verdict == "read")
    assert read.total() > 0.93 * len(trials)  # the aim is 97%; this allows for so few tables
    assert all(read[layout.__name__] >= 9 for layout in LAYOUTS)

"""Links in the docs lead to a file and a heading, and so do the paths that the source names."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*/*.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield ((page.parent / path).resolve() if path else page), anchor


def broken(page):
    return [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_a_broken_link_is_found(tmp_path):
    (page := tmp_path / "a.md").write_text("# A `b()`\n[1](#a-b) [2](a.md#c) [3](b.md)")
    assert broken(page) == ["a.md#c", "b.md#"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    assert broken(page) == []


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    assert set(ROOT.glob("docs/**/*.md")) - {target for target, _ in links(index)} == {index}


def test_pages_that_the_source_names_exist():
    folders = "bayesrank", "models", "tests", "notebooks"
    kinds = ".py", ".html", ".ipynb"
    sources = [p for folder in folders for p in (ROOT / folder).rglob("*") if p.suffix in kinds]
    pattern = re.compile(r"\b(?:docs|models)/[\w/-]+\.md")
    named = {page for source in sources for page in pattern.findall(source.read_text())}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []

"""Runs each paper's script at its quick size, and checks what it finds."""

import runpy
import sys
from pathlib import Path

import pytest

import lewisgym

ROOT = Path(__file__).parents[1]
NEED_DATA = ("color", "domains", "pragmatics")

# The rows that must say "yes", by a phrase of theirs. They do so on other seeds too; `--first-seed` tries those.
HOLD = {
    "bandits_2021": [
        "less regret than all four baselines",
        "clusters are well separated",
        "its regret is bounded",
        "Fewer clusters",
        "A smaller best cluster",
        "The number of arms",
        "about √N clusters",
        "does `hts` beat `uct`",
        "the clusters move apart",
        "a deeper sorted tree",
    ],
    "color_2020": ["as efficient as human ones", "near the frontier", "some likeness", "fewer words"],
    "color_2024": [
        "IL+C gives efficient systems",
        "IL+C ends in the range",
        "alone leans toward",
        "Random systems are often nearer",
        "Many efficient systems are unlike",
        "unlike start closer",
    ],
    "constrained_2024": [
        "`ctns` stops sooner",
        "as near to the lower bound",
        "The answer is wrong",
        "under the lower bound",
        "easier or harder",
        "The lower bound grows",
    ],
    "dialogue_2024": ["Certainty about 16 teams", "one-way code? (default)", "one-way code? (league)"],
    "domains_2023": ["Demonstrative systems lie nearer", "most partitions", "Kin systems cost less", "Do kin systems"],
    "messages_2020": ["raises `topsim`", "a degenerate language", "needlessly long", "shortens the messages"],
    "naming_2013": [
        "Plain reinforcement fails",
        "Punishment or a memory limit",
        "Punishment is faster",
        "Corrective feedback converges",
        "unless homonyms are inhibited",
        "Obverters converge",
        "Stochastic obverters fail",
        "Obverter reception fails",
        "Observers who inhibit homonyms",
        "is not enough",
        "Feedback and observation",
        "takes much longer",
    ],
    "numerals_2021": ["lie near the frontier", "falls faster", "as efficient as human ones", "resemble human ones"],
    "ordering_2024": ["orders the items better", "from another distribution", "beat `trueskill`"],
    # The agents' complexity and accuracy rise with depth only in runs as short as these.
    "pragmatics_2022": ["Human lexicons come near", "become highly efficient", "With deeper reasoning"],
    "recursive_2024": ["give recursive", "give restricted", "give approximate", "near the frontier", "transmission"],
}


def run_script(name, monkeypatch, *arguments):
    """Run a script in this process, which has the libraries and compiled loops loaded already."""
    monkeypatch.syspath_prepend(ROOT / "scripts")
    monkeypatch.setattr(sys, "argv", [name, "--workers", "1", *map(str, arguments)])
    return runpy.run_path(str(ROOT / "scripts" / f"{name}.py"), run_name="__main__")


def tables(folder):
    """Return the cells of each table in `claims.md`, by its heading."""
    sections = (section.strip().splitlines() for section in (folder / "claims.md").read_text("utf-8").split("## ")[1:])
    return {title: [row[2:-2].split(" | ") for row in rows] for title, _, _, _, *rows in sections}


@pytest.mark.parametrize("name", sorted(script.stem for script in ROOT.glob("scripts/*_20[0-9][0-9].py")))
def test_the_main_claims_hold_at_the_quick_size(name, tmp_path, monkeypatch, request):
    if name.startswith(NEED_DATA):
        request.getfixturevalue("data")
    run_script(name, monkeypatch, "--quick", "--out", tmp_path)
    found = tables(tmp_path)
    rows = found.get("The authors' claims", []) + found["Checks of our own"]
    for phrase in HOLD[name]:
        named = [row for row in rows if phrase in row[0]]
        assert {row[-1] for row in named} == {"yes"}, (phrase, named)
    assert list(tmp_path.glob("*.png"))
    pages = (page.read_text("utf-8") for page in ROOT.glob("docs/replications/*.md") if page.stem != "README")
    (page,) = (text for text in pages if f"scripts/{name}.py" in text)
    for claim, source, *_ in found.get("The authors' claims", []):
        assert f"| {claim} | {source} |" in page


def test_only_a_claim_of_the_authors_can_fail_in_bold_and_runs_are_kept_and_timed(tmp_path, monkeypatch):
    paper = run_script("paper", monkeypatch, "--first-seed", 7, "--out", tmp_path)["Paper"]("script", None)
    paper.run("pulls", "Bandit-v0", "random", 2, env_kwargs={"horizon": 5})
    paper.claim("Theirs", "Figure 1", "0.1", False)
    paper.check("Ours?", "0.2", False)
    found = tables(tmp_path)
    assert found["The authors' claims"] == [["Theirs", "Figure 1", "0.1", "**no**"]]
    assert found["Checks of our own"] == [["Ours?", "0.2", "no"]]
    ((name, runs, wall, cpu),) = found["Training times"]
    assert (name, runs) == ("pulls", "2")
    assert min(float(wall), float(cpu)) >= 0
    assert lewisgym.load(tmp_path / "pulls").table.seed.tolist() == [7, 8]

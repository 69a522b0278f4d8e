"""Any domain beside its human languages: the two surveys, attested systems, controls, intervals and the report."""

import functools
import hashlib
import http.server
import io
import itertools
import re
import threading
import warnings
from collections import Counter

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import lewisgym
from lewisgym import datasets, metrics, plots
from lewisgym.cli import main
from lewisgym.datasets import domains, downloads
from lewisgym.experiments.summary import summaries
from lewisgym.metrics.chance import hue_rotations, random_partitions
from lewisgym.plots import fonts, style

STATES = ["dawn", "noon", "dusk", "night"]
NEAR = pd.DataFrame(np.exp(-abs(np.arange(4.0)[:, None] - np.arange(4))), STATES)
WORDS = {"汉语": ["早", "早", "晚", "晚"], "<b>odd</b>": ["a", "b", "a", "b"], "العربية": ["فجر", "يوم", "يوم", "ليل"]}
RESPONSES = pd.DataFrame(
    [(name, *pair) for name, words in WORDS.items() for pair in zip(STATES, words, strict=True)],
    columns=["language", "meaning", "term"],
)
GAME = lewisgym.game("Lewis-v0", meanings=NEAR)


@pytest.fixture
def surveys(data):
    if not all((data / name).exists() for name in ("nintemann_demonstratives.csv", "rwpartitions.txt")):
        pytest.skip("LEWISGYM_DATA lacks the surveys of demonstratives and kin terms")


def test_the_demonstrative_systems_are_the_published_ones(surveys, reference):
    expected = pd.read_csv(reference / "demonstrative_systems.csv", dtype={"system": str})
    languages = datasets.load_demonstratives()
    systems = Counter("".join(map(str, each.speaker.argmax(1))) for each in languages.values())
    assert (len(languages), len(systems)) == (220, 34)
    assert [systems[system] for system in expected.system] == expected.languages.tolist()
    game = lewisgym.game("Demonstrative-v0")
    scores = pd.DataFrame([lewisgym.evaluate(game, languages[name].speaker) for name in expected.example])
    for name, tolerance in {"terms": 0, "complexity": 1e-5, "accuracy": 1e-5, "epsilon": 0.005}.items():
        assert scores[name].tolist() == pytest.approx(expected[name].tolist(), abs=tolerance)


def test_the_kin_systems_are_the_published_ones(surveys, reference):
    expected = pd.read_csv(reference / "kinship_systems.csv", index_col="row")
    male, female = (datasets.load_kinship(ego) for ego in ("male", "female"))
    assert (len(male), sum(each.societies for each in male.values())) == (445, 487)
    assert [male[row].societies for row in expected.index] == expected.societies.tolist()
    game = lewisgym.game("Kinship-v0", attested={row: male[row] for row in expected.index})
    scores = metrics.score(game, game.attested.speakers)
    scores["cost_male"], need = scores["surprisal"], lewisgym.game("Kinship-v0", ego="female").need
    scores["cost_female"] = np.array([metrics.surprisal(need, female[row].speaker) for row in expected.index])
    for name in ("terms", "cost_male", "cost_female", "complexity", "accuracy", "epsilon"):
        # The needs have six decimals, and a female ego's are a male's.
        tolerance = {"epsilon": 0.005, "cost_female": 5e-5}.get(name, 2e-5)
        assert scores[name] == pytest.approx(expected[name].to_numpy(), abs=tolerance), name


@pytest.mark.parametrize(
    ("id", "rewards"),
    [("Demonstrative-v0", [0.033835, 0.024093, 0.120463, 0.120463]), ("Kinship-v0", [0.2, 0.2, 1, 1])],
)
def test_golden_trajectories(id, rewards):
    env, paid = gym.make(f"lewisgym/{id}"), []
    for seed in range(4):
        env.reset(seed=seed)
        paid.append([env.step(action)[1] for action in (0, 6)][1])
    assert paid == pytest.approx(rewards, abs=1e-6)


def test_a_survey_is_downloaded_only_when_asked_for_and_only_with_its_checksum(tmp_path, monkeypatch):
    served = tmp_path / "server" / domains.FOLDER / "murdock_kinship" / "rwpartitions.txt"
    served.parent.mkdir(parents=True)
    np.savetxt(served, [[1, *[-1] * 112], [3, *[1, 2] * 56]], fmt="%d")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "server")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            monkeypatch.setenv("LEWISGYM_DATA", str(tmp_path / "data"))
            monkeypatch.setattr(downloads, "GITHUB", f"http://127.0.0.1:{server.server_port}")
            assert lewisgym.game("Kinship-v0").attested is None and not (tmp_path / "data").exists()
            with pytest.raises(OSError, match="checksum was wrong"):
                datasets.load_kinship()
            monkeypatch.setattr(domains, "KINSHIP_SHA256", hashlib.sha256(served.read_bytes()).hexdigest())
            assert lewisgym.game("Kinship-v0", attested=True).attested.names == ("2",)
        finally:
            server.shutdown()


def test_a_file_a_dict_and_the_command_score_alike(tmp_path):
    words = dict(zip(domains.DEMONSTRATIVES, ["here", "there", "there"] * 2 + ["hence", *["thence"] * 2], strict=True))
    expected = lewisgym.evaluate("Demonstrative-v0", words)
    pd.DataFrame({"Meaning": [*map(str.lower, words)], "said": words.values()})[::-1].to_csv(tmp_path / "own.csv")
    options = ["--game", "Demonstrative-v0", "--column", "term=said", "--out", str(tmp_path / "out")]
    main(["score", str(tmp_path / "own.csv"), *options])
    for results in (lewisgym.load(tmp_path / "out"), lewisgym.score(words, game="Demonstrative-v0")):
        assert results.table.iloc[0][list(expected)].to_dict() == pytest.approx(expected)
        assert results.systems["terms"].tolist() == [["hence", "here", "thence", "there"]]
    with pytest.raises(ValueError, match="the meaning 'dawn' is not among"):
        lewisgym.score(RESPONSES, game="Kinship-v0")


def test_attested_systems_outlive_their_file(tmp_path):
    RESPONSES.to_csv(tmp_path / "times.csv", index=False)
    game = lewisgym.game("Lewis-v0", meanings=NEAR, attested=tmp_path / "times.csv")
    sweep = {"rounds": [50, 100]}
    lewisgym.run(game, "q-learning", 2, sweep=sweep, workers=1, out=tmp_path / "run")
    (tmp_path / "times.csv").unlink()
    results = lewisgym.load(tmp_path / "run")
    part, languages = results.parts[0], datasets.read_responses(RESPONSES, game=GAME)
    distances = [metrics.gnid(game.need, part.systems["speaker"], each.speaker) for each in languages]
    assert part.table.human_likeness.tolist() == pytest.approx(np.min(distances, axis=0), abs=1e-6)
    assert next(iter(summaries(results).values()))["human mean"]["terms"] == "2.333"
    assert "3 human languages" in results.figures()["information_plane"].axes[0].get_legend_handles_labels()[1]
    page = lewisgym.report(tmp_path / "run").read_text(encoding="utf-8")
    assert all(words in page for words in ("side by side", "human mean", "lower is closer"))


def test_an_attested_language_with_gaps_is_left_out(caplog):
    assert lewisgym.game("Lewis-v0", meanings=NEAR, attested=RESPONSES[:-1]).attested.names == tuple(WORDS)[:2]
    assert "'night'" in caplog.text
    assert lewisgym.game("Lewis-v0", meanings=NEAR, need=[1, 1, 1, 0], attested=RESPONSES[:3]).attested
    with pytest.raises(ValueError, match="a need of 0"):
        lewisgym.game("Lewis-v0", meanings=NEAR, attested=RESPONSES[:3])


def test_shares_of_controls_are_those_of_every_permutation():
    words = [0, 0, 1, 1]
    every = np.array([lewisgym.evaluate(GAME, order)["epsilon"] for order in itertools.permutations(words)])
    exact = np.where(abs(every - every[0]) < 1e-6, 0.5, every > every[0]).mean()
    table = lewisgym.score({"halves": words, "exact": range(4)}, game=GAME, controls=2000).table
    assert table.beats_permutations.tolist() == pytest.approx([exact, 0.5], abs=0.02) and exact > 0.8


def test_random_partitions_are_equally_likely():
    drawn = random_partitions(GAME, np.eye(2)[[0, 0, 1, 1]], 7000, np.random.default_rng(0))
    counts = Counter(tuple(system @ system[0]) for system in drawn)
    assert list(counts.values()) == pytest.approx([1000] * 7, rel=0.1)


@given(st.lists(st.integers(0, 3), min_size=4, max_size=4), st.integers(0, 99))
def test_controls_keep_the_terms_and_permutations_the_complexity(words, seed):
    drawn = np.stack(list(random_partitions(GAME, np.eye(4)[words], 5, np.random.default_rng(seed))))
    assert (metrics.terms(drawn) == len(set(words))).all()
    shuffled = metrics.controls(GAME, words, 5, seed)["permutations"]
    assert shuffled["complexity"] == pytest.approx(metrics.complexity(GAME.need, np.eye(4)[words]))


def test_rotations_turn_the_hues_that_were_shown(color):
    cells = datasets.munsell_chart().cells
    speaker = np.eye(2)[[int(cell in ("E40", "E0")) for cell in cells]]
    turned = list(hue_rotations(color, speaker))
    assert len(turned) == 39 and {cells[chip] for chip in np.flatnonzero(turned[0][:, 1])} == {"E0", "E1"}
    assert len(list(hue_rotations(color.restricted_to(np.array([int(c[1:]) % 2 == 0 for c in cells])), speaker))) == 19


def test_intervals_are_over_speakers_and_allow_for_their_bias():
    rng = np.random.default_rng(0)
    guessing = pd.DataFrame(
        {"speaker": np.repeat(range(4), 4), "meaning": STATES * 4, "term": rng.integers(3, size=16)}
    )
    agreeing = guessing.assign(term=list("aabb") * 4, language="agreeing")
    alone = agreeing[:4].assign(language="alone")
    table = lewisgym.score(pd.concat([guessing.assign(language="guessing"), agreeing, alone]), game=GAME).table
    # Speakers who guess have a true complexity of 0.
    assert table.complexity_low[0] < 0.02 < 0.1 < table.complexity[0] < table.complexity_high[0]
    assert (table.complexity_low[1], table.complexity_high[1]) == pytest.approx((1, 1))
    assert table.speakers[:2].tolist() == [4, 4] and pd.isna(table.complexity_low[2])


def test_a_language_is_aligned_with_a_game_in_another_order():
    rows = pd.DataFrame({"speaker": [1] * 4 + [2] * 4, "meaning": STATES * 2, "term": list("aabcabbc")})
    (language,) = datasets.read_responses(rows, game=GAME)
    other = lewisgym.game("Lewis-v0", meanings=NEAR.iloc[[1, 2, 0, 3]])
    assert lewisgym.evaluate(other, language) == pytest.approx(lewisgym.evaluate(GAME, language), abs=1e-3)
    here, there = (metrics.speaker_intervals(game, language)["accuracy"] for game in (GAME, other))
    assert here == pytest.approx(there)


def test_the_report_opens_with_the_languages_and_maps_each(tmp_path):
    conditions = pd.concat([RESPONSES.assign(condition="free"), RESPONSES.assign(condition="forced", term=STATES * 3)])
    results = lewisgym.score(conditions, game=GAME, controls=20, out=tmp_path)
    assert results.table.groupby("condition").terms.max().to_dict() == {"free": 3, "forced": 4}
    page = lewisgym.report(tmp_path).read_text(encoding="utf-8")
    first = page[page.index("<table") : page.index("</table>")]
    assert first.count("汉语") == 2 and "complexity (bits)" in first and "<b>odd" not in page
    legends = [re.findall("<bdi>(.*?)</bdi>", own) for own in re.findall('<ul class="legend">(.*?)</ul>', page)]
    assert len(legends) == 6 and legends[:2] == [["早", "晚"], STATES]
    assert "side by side" in page and "block size" not in page


def test_names_of_points_in_one_place_do_not_overprint():
    figure, ((ax,),) = style.panels(size=(6.6, 4.1))
    plots.label_points({"complexity": [0.5] * 20, "accuracy": [0.9] * 20}, [f"language {n}" for n in range(20)], ax)
    FigureCanvasAgg(figure).draw()
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert len(boxes) == 20 and not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("name", ["汉语", "العربية", "हिन्दी"])
def test_names_are_drawn_in_a_font_that_has_them(name):
    if not all(map(fonts._family_for, name)):
        pytest.skip("the system has no font for this script")
    figure, ((ax,),) = style.panels()
    ax.set_title(name)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(io.BytesIO())
    assert not [warning for warning in caught if "Glyph" in str(warning.message)]

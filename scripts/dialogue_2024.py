"""When does talking back pay? An open problem of Carlsson (2024), on Orlitsky's (1990) league problem and on repair."""

from paper import UNCHECKED, Paper, mean

import lewisgym

SETTINGS = {
    "default": {},
    "league": {"listener_opens": True, "n_questions": 4, "max_turns": 1},
    "repair": {"n_questions": 1, "max_turns": 4},
    "one-way": {"n_questions": 0, "n_words": 8, "max_turns": 1},
}


def main() -> None:
    paper = Paper(__file__, __doc__)
    seeds = paper.size(3, 20)
    results = paper.run("settings", "Dialogue-v0", "tabular-reinforce", seeds=seeds, sweep={"setting": SETTINGS})
    paper.save("dialogue-rewards", results.figures()["rewards_and_optima"])
    tables = {name: results.select(setting=name).table for name in SETTINGS}

    def measured(name: str) -> str:
        table = tables[name]
        gains = f"{(table.two_way_gain > 0).sum()} of {seeds} seeds above {table.one_way_optimum[0]:.3f}"
        return f"Reward {mean(table.reward)}; optimum {table.optimum[0]:.3f}; {gains}"

    certain = {"bit_cost": 0.001, "n_objects": 16}
    league, one_way = (
        lewisgym.run("Dialogue-v0", "random", 1, certain | SETTINGS["league"]).table[name][0]
        for name in ("optimum", "one_way_optimum")
    )
    bits = [(1 - reward) / certain["bit_cost"] for reward in (one_way, league)]
    paper.claim(
        "Certainty about 16 teams takes 4 bits one way, and 3 if the listener asks first",
        f"Orlitsky (1990), {UNCHECKED}",
        "{:.2f} and {:.2f} bits".format(*bits),
        round(bits[0]) == 4 == round(bits[1]) + 1,
    )
    for name in SETTINGS:
        beaten = (tables[name].two_way_gain > 1e-9).mean()
        paper.check(f"Do learners beat every one-way code? ({name})", measured(name), beaten >= 0.9)


if __name__ == "__main__":
    main()

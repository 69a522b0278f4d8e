"""The commands. Each imports what it needs, so that `--help` answers at once."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lewisgym import __version__, registry
from lewisgym.cli import values

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A folder for the results. The same command resumes there.")
]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Processes to use; by default one per core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Agents = Annotated[
    str,
    typer.Argument(
        metavar="AGENT",
        help="A baseline, sb3:PPO or module:Class; or several, with commas. Each may have arguments of its own: "
        "'ts,ucb1(label=bold,exploration=2)'.",
    ),
]
Budget = Annotated[int | None, typer.Option(metavar="N", help="One budget of rounds for all the agents.")]
GameArguments = Annotated[
    list[str] | None,
    typer.Option(
        "--env", metavar="NAME=VALUE", help="An argument of the game, from `lewisgym list ID`; repeat for more."
    ),
]
AgentArguments = Annotated[
    list[str] | None,
    typer.Option("--agent", metavar="NAME=VALUE", help="An argument of every agent; repeat for more."),
]


@app.callback(invoke_without_command=True)
def lewisgym(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Signaling games, naming games and bandits, with baselines and exact scores."""
    if context.invoked_subcommand is None:
        print(__version__ if version else context.get_help())


@app.command("list")
def list_games(
    id: Annotated[
        str | None, typer.Argument(metavar="ID", help="A game, such as Color-v0, or yours as module:Hours-v0.")
    ] = None,
    agent: Annotated[str | None, typer.Argument(metavar="AGENT", help="An agent that plays it.")] = None,
) -> None:
    """List the games and their agents, or the arguments of a game or of an agent in it."""
    if id is not None and agent is not None:
        from lewisgym.experiments.agents import describe

        print(describe(agent, registry.game(id)))
        return
    if id is not None:
        print(registry.describe(id))
        return
    from lewisgym.cli.display import show_table

    # The agents of a user's game are known only once it is built.
    playing: dict[str, Any] = {id: entry.family.agents if entry.family else {} for id, entry in registry.GAMES.items()}
    games = [(id, entry.summary, ", ".join(playing[id])) for id, entry in registry.GAMES.items()]
    show_table("Games", ["id", "game", "agents"], games)
    agents = dict.fromkeys((name, agent.summary) for own in playing.values() for name, agent in own.items())
    show_table("Agents", ["name", "agent"], [*agents, ("module:Class", "A class of your own")])
    print("`lewisgym list ID` lists a game's arguments, and `lewisgym list ID AGENT` an agent's.")


@app.command()
def run(
    id: Annotated[str, typer.Argument(metavar="ID", help="A game, such as Color-v0.")],
    name: Agents,
    seeds: Annotated[str, typer.Option(metavar="N", help="N for the seeds 0 to N-1, or a list: 3,5 or [3].")] = "1",
    env: GameArguments = None,
    agent: AgentArguments = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B,C", help="Values to try for an argument; repeat for more."),
    ] = None,
    rounds: Budget = None,
    device: Annotated[str, typer.Option(metavar="NAME", help="cpu or cuda.")] = "cpu",
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
) -> None:
    """Train an agent on a game for many seeds, and score every run."""
    from lewisgym.experiments import runner

    results = runner.run(
        id,
        values.agents(name),
        seeds=values.value(seeds),
        env_kwargs=values.arguments("--env", env),
        agent_kwargs=values.arguments("--agent", agent),
        sweep={key: values.values(text) for key, text in values.assignments("--sweep", sweep).items()},
        device=device,
        workers=_workers(workers, scheduler),
        out=out,
        rounds=rounds,
    )
    _conclude(results, out)


@app.command()
def score(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A table of meaning (or chip) and term, or the color survey's term.txt."),
    ],
    game: Annotated[str, typer.Option(metavar="ID", help="A signaling game, or module:function.")] = "Color-v0",
    env: GameArguments = None,
    need: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the game's. Color has uniform, and wcs.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=YOURS", help="Your heading for a column, as term=response; repeatable."),
    ] = None,
    controls: Annotated[int, typer.Option(metavar="N", help="Set each language against N controls of a kind.")] = 0,
    resamples: Annotated[int, typer.Option(metavar="N", help="Of the speakers, for intervals; 0 for none.")] = 100,
    out: Out = None,
) -> None:
    """Score naming data from the field, a row per language."""
    from lewisgym.experiments import field

    columns = {ours: theirs or None for ours, theirs in values.assignments("--column", column).items()}
    built = registry.game(game, **values.arguments("--env", env) | ({"need": values.value(need)} if need else {}))
    _conclude(field.score(file, out=out, game=built, columns=columns, controls=controls, resamples=resamples), out)


@app.command()
def bench(
    name: Agents,
    suite: Annotated[str, typer.Option(metavar="NAME", help="signaling, naming, bandits or exploration.")],
    quick: Annotated[bool, typer.Option("--quick", help="Smaller tasks and fewer seeds.")] = False,
    split: Annotated[str, typer.Option(metavar="NAME", help="test, or tuning for other seeds and instances.")] = "test",
    tasks: Annotated[str | None, typer.Option(metavar="A,B", help="The tasks to play; by default all.")] = None,
    rounds: Budget = None,
    agent: AgentArguments = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Out = None,
) -> None:
    """Score agents on a suite of tasks, beside the baselines."""
    from lewisgym.experiments import benchmark

    arguments = values.arguments("--agent", agent)
    chosen = None if tasks is None else [task.strip() for task in tasks.split(",")]
    results = benchmark.bench(
        values.agents(name), suite, quick, arguments, _workers(workers, scheduler), out, True, split, chosen, rounds
    )
    _conclude(results, out)
    if len(results.notes["lapses"]) == len(results.notes["tasks"]) * len(results.notes["agents"]):
        raise typer.Exit(1)


@app.command()
def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders of runs or benchmarks.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default report.html in the first DIR.")] = None,
) -> None:
    """Write one self-contained HTML page about results."""
    from lewisgym.experiments import reporting

    print(f"Wrote {reporting.report(*folders, out=out)}")


def _workers(count: int | None, scheduler: str | None) -> Any:
    if count is not None and scheduler is not None:
        raise ValueError("give --workers or --scheduler, not both; a cluster has its own workers")
    return count if scheduler is None else scheduler


def _conclude(results: Any, out: Path | None) -> None:
    from lewisgym.experiments.display import as_text

    print(as_text(results, whole=True), end="\n\n")
    print("Nothing was saved; --out DIR keeps the tables and pictures." if out is None else f"Saved in {out}")

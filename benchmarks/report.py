"""Writes measured rates as Markdown tables and as a chart."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from benchmarks.timing import BATCH_SIZE, OURS

Rates: TypeAlias = Mapping[str, Mapping[str, float]]
"""Batches per second, by job and then by library."""

_MILLIONS = BATCH_SIZE * 224 * 224 * 3 / 1e6
_COLOURS = {OURS: "#d9480f", "DALI": "#74a12e", "torchvision": "#4c6ef5"}


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---", *["---:"] * (len(heading) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _fastest_peer(rates: Mapping[str, float]) -> str:
    return max((name for name in rates if name != OURS), key=rates.__getitem__)


def _lead(rates: Mapping[str, float]) -> str:
    return f"{rates[OURS] / rates[_fastest_peer(rates)]:.1f}x"


def operator_table(one: Rates, others: Mapping[str, Rates], limits: Mapping[str, str]) -> str:
    """Million input elements per second on one thread, and our lead in the other passes."""
    rows = []
    for job, rates in one.items():
        speed = f"{rates[OURS] * _MILLIONS:,.0f}"
        if len(rates) == 1:
            rows.append([job, speed, *[""] * (4 + len(others))])
            continue
        peer = _fastest_peer(rates)
        rows.append([
            job,
            speed,
            f"{peer} {rates[peer] * _MILLIONS:,.0f}",
            f"{rates['DALI'] * _MILLIONS:,.0f}" if "DALI" in rates else "",
            f"**{_lead(rates)}**",
            f"{rates[OURS] / one[limits[job]][OURS]:.0%}" if limits[job] else "",
            *(f"{r[job][OURS] * _MILLIONS:,.0f} ({_lead(r[job])})" for r in others.values()),
        ])  # fmt: skip
    heading = ["million elements/s", "ours", "fastest peer", "DALI", "lead", "of limit"]
    return table([*heading, *others], rows)


def recipe_table(title: str, jobs: Rates) -> str:
    names = list(dict.fromkeys(name for rates in jobs.values() for name in rates))

    def cell(rates: Mapping[str, float], name: str) -> str:
        if name not in rates:
            return "-"
        lead = "" if name == OURS else f" ({rates[OURS] / rates[name]:.1f}x)"
        return f"{rates[name] * BATCH_SIZE:,.0f}{lead}"

    rows = [[job, *(cell(rates, name) for name in names)] for job, rates in jobs.items()]
    return table([f"images/s, {title}", *names], rows)


def draw_chart(jobs: Rates, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.6), layout="constrained")
    figure.suptitle("Images per second on one core", fontweight="bold")
    for axes, (job, rates) in zip(figure.subplots(2, 2).flat, jobs.items(), strict=False):
        colours = [_COLOURS.get(name, "#868e96") for name in rates]
        bars = axes.barh(list(rates), [rate * BATCH_SIZE for rate in rates.values()], color=colours)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set_title(job, fontsize=9, loc="left")
        axes.set(xticks=[], xmargin=0.15, frame_on=False, ylim=(3.5, -0.5))
        axes.tick_params(length=0)
    figure.savefig(path, dpi=100)

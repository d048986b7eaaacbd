"""Tables: counts from the model beside the hardware's, and the results of experiments."""

from collections.abc import Iterable, Sequence
from html import escape

from cornerturn.measurements.counters import Counts, CountsTable
from cornerturn.measurements.experiments import NOT_RECORDED, Result
from cornerturn.plots.display import Html, card
from cornerturn.plots.figure import sentence

_CELL = (
    "white-space:pre-line;padding:2px 7px;border:0;border-bottom:1px solid "
    "#e3e6ea;background:#fff;color:#1a1a1a"
)


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)


def table(head: Sequence[str], rows: Iterable[Sequence[object]], source: object = "") -> Html:
    """A table, with a line beneath that says where its numbers came from."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>{}</tr>".format(
            "".join(
                f'<{tag} style="{_CELL};text-align:{"right" if index else "left"}">'
                f"{escape(_text(cell))}</{tag}>"
                for index, cell in enumerate(cells)
            )
        )

    body = row("th", head) * bool(head) + "".join(row("td", cells) for cells in rows)
    note = (
        f'<div style="font-size:12px;color:#555b62;margin-top:4px">{escape(sentence(source))}</div>'
    )
    style = "border-collapse:collapse;font-size:13px;margin:0;width:auto;table-layout:auto"
    return card(f'<table style="{style}">{body}</table>{note}')


def result(outcome: Result) -> Html:
    if outcome.found is None:
        return card(NOT_RECORDED)
    rows = outcome.value.items() if isinstance(outcome.value, dict) else [("result", outcome.value)]
    return table([], rows, outcome.origin)


def _count_cell(each: Counts, name: str) -> str:
    """The model's count over the hardware's and, for sectors, the model's for one request."""
    model = each.model.get(name, 0)
    lines: list[object] = [model, each.hardware.get(name, "none"), "\N{NO-BREAK SPACE}"]
    if name.endswith("sectors") and (
        requests := each.model.get(name.replace("sectors", "requests"))
    ):
        lines[-1] = model / requests
    return "\n".join(map(_text, lines))


def counts(found: CountsTable) -> Html:
    every = dict.fromkeys(name for each in found for name in each.model)
    names = [name for name in every if any(each.model.get(name) for each in found)]
    rows = []
    for each in found:
        size = each.size_text.replace(" x ", "\N{NO-BREAK SPACE}x\N{NO-BREAK SPACE}")
        launch = f"{each.label}, {size}"
        key = "model\nhardware\na\N{NO-BREAK SPACE}request"
        rows.append([launch, key, *(_count_cell(each, name) for name in names)])
    verdict = "Every count agrees"
    if any(each.hardware and not each.agree for each in found):
        verdict = "Not every count agrees"
        if found.origin.date:
            verdict += ", as can happen if the recording's NVRTC made other machine code than yours"
    elif not all(each.hardware for each in found):
        verdict = "Code that is new or edited has no recorded counts"
    doubts = dict.fromkeys(text for each in found for text in (*each.doubts, each.second_opinion))
    notes = filter(None, [found.note, *doubts])
    source = " ".join([f"{verdict}. Hardware: Nsight Compute, {found.origin}.", *notes])
    return table(["", "", *names], rows, source)

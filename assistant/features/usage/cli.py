"""`assistant usage`."""

from datetime import date, timedelta
from typing import Annotated

import typer

from assistant.cli.options import Json
from assistant.phrases import say
from assistant.store.usage import Spending, since
from assistant.terminal.output import print_json, print_notice, print_table

USUAL_DAYS = 30

app = typer.Typer()


@app.command()
def usage(
    days: Annotated[int, typer.Option(min=1, max=36500, help="How far back, counting today.")] = USUAL_DAYS,
    json: Json = False,
) -> None:
    """Tokens used by each model, background work included, and their cost in US dollars.

    Example: assistant usage --days 7
    """
    if json:
        print_json(_lately(days))
    else:
        print_spending(days)


def print_spending(days: int) -> None:
    spending = _lately(days)
    rows = [(each.model, each.purpose, *_figures([each])) for each in spending]
    if rows:
        rows.append((say("usage.total", days=days), "", *_figures(spending)))
    print_table(say("usage.headings").split("|"), rows, empty=say("usage.none", days=days))
    if 0 < sum(each.priced_requests for each in spending) < sum(each.requests for each in spending):
        print_notice(say("usage.partly_priced"))


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.4f}" if cost >= 0.0001 else "<$0.0001"


def _lately(days: int) -> list[Spending]:
    return since(date.today() - timedelta(days - 1))


def _figures(spending: list[Spending]) -> list[str]:
    counts = [(each.requests, each.input_tokens, each.cached_tokens, each.output_tokens) for each in spending]
    costs = [each.cost for each in spending if each.cost is not None]
    more = "+" if any(each.priced_requests < each.requests for each in spending) else ""
    return [*(f"{sum(column):,}" for column in zip(*counts, strict=True)), dollars(sum(costs)) + more if costs else "-"]

"""Options that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Approve without asking.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what the model chooses; run and store nothing.")]
ModelName = Annotated[
    str, typer.Option("--model", "-m", metavar="MODEL", help="local, PROVIDER:NAME, or a name at the base URL.")
]
Tools = Annotated[
    str, typer.Option("--tools", metavar="GLOB,...", help="Offer only these tools, all but !GLOB, or `none`.")
]
System = Annotated[str, typer.Option("--system", metavar="TEXT", help="Further instructions for the model.")]
Private = Annotated[bool, typer.Option("--private", help="Store nothing.")]
Continue = Annotated[bool, typer.Option("--continue", "-c", help="Continue the latest conversation.")]
Resume = Annotated[str, typer.Option("--resume", "-r", metavar="ID", help="Continue that conversation.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, max=10**9, help="Show at most this many.")]

"""The workbench's commands."""

import typer

app = typer.Typer(rich_markup_mode=None)

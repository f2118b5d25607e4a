"""Failures that a command reports in one line."""


class Failure(Exception):
    exit_status = 1


class WrongUsage(Failure):
    exit_status = 2


class MissingExtra(WrongUsage):
    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f'{feature} needs the extra "{extra}". In the source folder, run: pip install ".[{extra}]"')

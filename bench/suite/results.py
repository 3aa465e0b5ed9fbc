"""Results as rows of figures: printed as they come, and saved for the report."""

from . import workdir
from .workdir import Record


def cell(column: str, value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if "recall" in column:
            return f"{value:.3f}"
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def columns(row: Record) -> list[str]:
    """Lists and mappings in a row are data for the plots."""
    return [name for name, value in row.items() if not isinstance(value, list | dict)]


class ResultTable:
    """A saved row replaces any earlier one with its label."""

    def __init__(self, experiment: str, name: str, label_width: int = 14) -> None:
        self.experiment, self.name, self.label_width = experiment, name, label_width
        self.widths: dict[str, int] = {}

    def show(self, label: str, cells: dict[str, str]) -> None:
        padded = (cells.get(name, "").rjust(width) for name, width in self.widths.items())
        print(label.ljust(self.label_width), *padded, flush=True)

    def add(self, label: str, row: Record) -> None:
        workdir.save(self.experiment, self.name, {label: row})
        cells = {name: cell(name, row[name]) for name in columns(row)}
        if not cells.keys() <= self.widths.keys():
            self.widths = {n: max(len(n), 11 if isinstance(row[n], str) else 6) for n in cells}
            print(f"\n{self.experiment}: {self.name}")
            self.show("", {name: name for name in cells})
        self.show(label, cells)

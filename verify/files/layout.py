"""What the user says about a table, where its cells do not say it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from verify.kernel.errors import InputError

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass
class Layout:
    """None leaves a matter to the file. The reader adds to `notes` whatever it did not take as data."""

    file: str = ""
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    header_line: int = 0
    index: bool | None = None
    totals: bool | None = None
    columns: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.separator is not None:
            self.separator = _SEPARATORS.get(self.separator.lower(), self.separator)
            if len(self.separator) != 1 or self.separator.isalnum() or self.separator in '"\r\n.-':
                raise InputError("the separator must be one mark of punctuation, tab or space")
        if self.decimal not in (None, ".", ","):
            raise InputError("the decimal mark must be '.' or ','")

    def option(self, name: str, value: str) -> str:
        """The option as it would be typed for this file."""
        return f"--{name} {shlex.quote(f'{self.file}={value}' if self.file else value)}"

    def doubt(self, what: str, name: str, yes: str = "yes", no: str = "no") -> InputError:
        """The refusal of something that can be read in two ways."""
        choice = f"give {self.option(name, yes)} if so, or {self.option(name, no)} if not"
        return InputError(f"{what}, which is ambiguous; {choice}")

    def skip(self, kind: str, numbers: Sequence[int]) -> None:
        if numbers:
            more = f" and {len(numbers) - 10:,} more" * (len(numbers) > 10)
            listed = f"{kind}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:10]))}{more}"
            self.notes.append(f"Not taken as data{f' in {self.file}' * bool(self.file)}: {listed}.")

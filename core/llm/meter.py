"""What stands around every request to a provider."""

from collections.abc import Callable

from core.types import Estimate, ModelCall

Record = Callable[[ModelCall], None]


class Meter:
    """This one refuses nothing. `record` hears of every request, failed and abandoned ones too."""

    def __init__(self, record: Record = lambda _call: None) -> None:
        self._record = record

    def admit(self, _at_most: Callable[[], Estimate], /) -> Record:
        """Raises if the request may not be sent. Otherwise the result must be called, once."""
        return self._record

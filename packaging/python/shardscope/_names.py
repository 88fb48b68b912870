"""Keeps names apart."""


class UniqueNames:
    def __init__(self, pattern: str = "{} ({})") -> None:
        """`pattern` makes a repeated name from the name and a count."""
        self._pattern = pattern
        self._counts: dict[str, int] = {}

    def take(self, name: str) -> str:
        """The name itself the first time, and a numbered one after that."""
        count = self._counts[name] = self._counts.get(name, 0) + 1
        return name if count == 1 else self.take(self._pattern.format(name, count))

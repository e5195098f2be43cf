"""The ways in which a conversion falls short."""

from dataclasses import dataclass, field


class UnreadableError(Exception):
    """The file is not a whole saved model."""


@dataclass
class Problems:
    """Gathered to the end, so that one run names them all. Each reads `where: what`."""

    predicting: list[str] = field(default_factory=list)  # would change the predictions
    training: list[str] = field(default_factory=list)  # would change only further training
    warnings: list[str] = field(default_factory=list)

    def refuse(self, where: str, what: str, *, training_only: bool = False) -> None:
        found = self.training if training_only else self.predicting
        if f"{where}: {what}" not in found:
            found.append(f"{where}: {what}")

"""What calibration leaves behind, in the form in which a run stores it."""

from dataclasses import asdict, dataclass

from common.arrays import Floats


@dataclass(frozen=True)
class Calibration:
    """What was fitted on validation data. A run that had none has none of these."""

    thresholds: Floats | None = None
    #: `Probability` of entities and of relations.
    entities: Floats | None = None
    relations: Floats | None = None
    #: `Plausibility`.
    margin: Floats | None = None
    curve: Floats | None = None
    #: `Completer`.
    completion: Floats | None = None

    def fitted(self) -> dict[str, Floats]:
        return {name: value for name, value in asdict(self).items() if value is not None}

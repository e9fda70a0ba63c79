"""What a user asks of a bridge network, and the checks on it."""

import dataclasses
from typing import Any

from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.objectives import OBJECTIVES, Objective
from bnn_jax.bridge.objectives.infonce_dcca import InfoNCEWithDCCA
from bnn_jax.cdmca.settings import Locality, Settings, check_count

_DEFAULT_OBJECTIVE = InfoNCEWithDCCA(temperature=0.3, correlation_weight=0.25)
_WEIGHT_DECAY = 0.1


@dataclasses.dataclass(frozen=True)
class NetworkSettings:
    """The arguments of `BridgeNetwork`, which describes them."""

    n_components: int
    objective: Any
    tower: Any
    epochs: Any
    locality: Locality
    seed: int
    closed_form: bool | str
    learning_rate: float
    batch_size: int

    def __post_init__(self) -> None:
        Settings(self.n_components, locality=self.locality, seed=self.seed)
        check_count("batch_size", self.batch_size, 2)
        if self.epochs != "auto":
            check_count('epochs, if not "auto",', self.epochs, 1)
        if self.closed_form not in (True, False, "auto"):
            raise ValueError(f'closed_form is True, False or "auto", not {self.closed_form!r}.')
        self.config.validate()

    @property
    def linear(self) -> Settings:
        """`CDMCA`'s defaults, and any locality that was asked for."""
        return Settings(self.n_components, locality=self.locality or "auto", seed=self.seed)

    @property
    def asks_for_towers(self) -> bool:
        return not self.objective == self.tower == self.epochs == "auto"

    @property
    def wants_closed_form(self) -> bool:
        return not self.asks_for_towers if self.closed_form == "auto" else bool(self.closed_form)

    @property
    def config(self) -> TrainConfig:
        """But for the epochs and the augmentation, which depend on the data."""
        return TrainConfig(
            _objective(self.objective),
            learning_rate=self.learning_rate,
            weight_decay=_WEIGHT_DECAY,
            batch_size=self.batch_size,
            schedule="constant",
        )


def objective_name(objective: Objective) -> str:
    names = {kind: name for name, kind in OBJECTIVES.items()}
    return names.get(type(objective), type(objective).__name__)


def _objective(given: Any) -> Objective:
    if isinstance(given, Objective):
        return given
    if given not in ["auto", *OBJECTIVES]:
        raise ValueError(
            f'objective is "auto", one of {list(OBJECTIVES)}, or an instance of '
            f"bnn_jax.bridge.objectives.Objective, not {given!r}."
        )
    return _DEFAULT_OBJECTIVE if given == "auto" else OBJECTIVES[given]()

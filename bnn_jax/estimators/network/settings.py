"""What a user asks of a bridge network, and the checks on it."""

import dataclasses
import numbers
from typing import Any

from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.objectives import OBJECTIVES, Objective
from bnn_jax.bridge.objectives.infonce_dcca import InfoNCEWithDCCA
from bnn_jax.cdmca.settings import Locality, Settings, check_count
from bnn_jax.links import Graph, Paired

# A paired row has one partner to be told from all others. Listed links miss many that could be.
_PAIRED_TEMPERATURE, _LINKED_TEMPERATURE = 0.1, 0.3
_CORRELATION_WEIGHT = 0.25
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
        if not isinstance(self.learning_rate, numbers.Real):
            raise ValueError(f"learning_rate is a number above 0, not {self.learning_rate!r}.")
        if self.epochs != "auto":
            check_count('epochs, if not "auto",', self.epochs, 1)
        if self.closed_form not in (True, False, "auto"):
            raise ValueError(f'closed_form is True, False or "auto", not {self.closed_form!r}.')
        self.config({}).validate()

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

    def config(self, graph: Graph) -> TrainConfig:
        """All but the epochs and the augmentation."""
        return TrainConfig(
            _objective(self.objective, graph),
            learning_rate=self.learning_rate,
            weight_decay=_WEIGHT_DECAY,
            batch_size=self.batch_size,
            schedule="constant",
        )


def objective_name(objective: Objective) -> str:
    names = {kind: name for name, kind in OBJECTIVES.items()}
    return names.get(type(objective), type(objective).__name__)


def _objective(given: Any, graph: Graph) -> Objective:
    if isinstance(given, Objective):
        return given
    if given not in ["auto", *OBJECTIVES]:
        raise ValueError(
            f'objective is "auto", one of {list(OBJECTIVES)}, or an instance of '
            f"bnn_jax.bridge.objectives.Objective, not {given!r}."
        )
    if given != "auto":
        return OBJECTIVES[given]()
    is_paired = all(isinstance(links, Paired) for links in graph.values())
    temperature = _PAIRED_TEMPERATURE if is_paired else _LINKED_TEMPERATURE
    return InfoNCEWithDCCA(temperature, _CORRELATION_WEIGHT)

"""bnn-jax finds what two or more tables have in common, and says whether it is real.

  bnn-jax fit   --view=genes.csv --view=lipids.csv --out=study
      Learns a common space, and writes a report to study/report.html.

  bnn-jax embed --model=study --view=new_genes.csv
      Places rows in that space.

  bnn-jax match --model=study --view=new_genes.csv --view=lipids.csv --k=5
      Finds each row's best partners in another table.

`bnn-jax fit --help` has examples and every flag, and so have the other two.
"""

import pkgutil
import sys
from collections.abc import Sequence

from bnn_jax import __version__
from bnn_jax.cli.commands import Embed, Fit, Match
from bnn_jax.cli.errors import short_errors
from bnn_jax.flags.values import HELP_FLAGS, help_text, parse_config

# The work is imported late, so that help and a mistyped flag do not wait for NumPy and Polars.
_COMMANDS: dict[str, tuple[type, str]] = {
    "fit": (Fit, "bnn_jax.cli.fit:fit"),
    "embed": (Embed, "bnn_jax.cli.apply:embed"),
    "match": (Match, "bnn_jax.cli.apply:match"),
}


def main(arguments: Sequence[str] | None = None) -> None:
    name, *rest = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    with short_errors("Use fewer rows or columns."):
        if name == "--version":
            print(f"bnn-jax {__version__}")
        elif name in HELP_FLAGS or name == "help":
            print(__doc__.strip())
        elif name not in _COMMANDS:
            raise ValueError(f"Start with fit, embed or match, not {name!r}. See bnn-jax --help.")
        elif HELP_FLAGS & set(rest):
            print(help_text(_COMMANDS[name][0]))
        else:
            config, work = _COMMANDS[name]
            flags: object = parse_config(config, rest)
            pkgutil.resolve_name(work)(flags)

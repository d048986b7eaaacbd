"""Figures and notebook displays. They are drawn from traces and measurements, and nothing else."""

from cornerturn.plots.bandwidth import bars, gpus, ladder, sweep
from cornerturn.plots.charts import chart
from cornerturn.plots.display import beside, stepper
from cornerturn.plots.explorer import explore
from cornerturn.plots.global_memory import sectors
from cornerturn.plots.listing import difference, excerpt, folded
from cornerturn.plots.matrices import blocks, grids, permutation
from cornerturn.plots.registers import shuffle_rounds, struct_steps
from cornerturn.plots.shared_memory import banks
from cornerturn.plots.tables import table
from cornerturn.plots.verdicts import case

__all__ = [
    "banks",
    "bars",
    "beside",
    "blocks",
    "case",
    "chart",
    "difference",
    "excerpt",
    "explore",
    "folded",
    "gpus",
    "grids",
    "ladder",
    "permutation",
    "sectors",
    "shuffle_rounds",
    "stepper",
    "struct_steps",
    "sweep",
    "table",
]

"""A program's log density, constants included, from the reference evaluator.

Neither the derivation nor an engine takes part. One evaluation scores a batch of data sets.
"""

import numpy as np

from workflow import language as stan
from workflow.evaluator import UNASSIGNED_INT, CompiledProgram, Variable, evaluate_rows


class Density:
    """`extra` is Stan to run after the model block, such as the Jacobian of a transformed outcome."""

    def __init__(self, code, data, extra=""):
        closing = stan.parse(code).block_spans["model"].end - 1
        program = stan.parse(f"{code[:closing]}{extra}}}")
        self._compiled = CompiledProgram(program, drops_constants=False)
        declarations = [*program.data, *program.transformed_data, *program.parameters]
        self._dtypes = {
            node.name: int if node.type.kind == "int" else float
            for node in declarations
            if isinstance(node, stan.Declare)
        }
        self._transformed_names = {
            node.name for node in program.transformed_data if isinstance(node, stan.Declare)
        }

        def run(lanes):
            variables = self._bind({name: np.asarray(value)[None] for name, value in data.items()}, lanes)
            self._compiled.run_block("transformed_data", lanes, variables)
            return {name: variables[name].array for name in self._transformed_names}

        self.data = data | {
            name: np.nan_to_num(np.where(value[0] == UNASSIGNED_INT, 0, value[0])).astype(self._dtypes[name])
            for name, value in evaluate_rows(1, run).values.items()
        }

    def __call__(self, parameters, changed=None):
        """At one value of the parameters, for each row of the `changed` data. Outside the support, -inf."""
        with np.errstate(invalid="ignore"):
            total = sum(self.by_line(parameters, changed).values())
        return np.where(np.isnan(total), -np.inf, total)

    def by_line(self, parameters, changed=None):
        """What each line adds. Line 0 is -inf for a row that Stan rejects."""
        fixed = {name: np.asarray(value)[None] for name, value in (self.data | parameters).items()}
        row_count = max(map(len, (changed or {}).values()), default=1)
        totals = {0: np.full(row_count, -np.inf)}

        def run(lanes):
            rows = lanes.state.rows
            batch = {name: np.asarray(value)[rows] for name, value in (changed or {}).items()}
            variables = self._bind(fixed | batch, lanes)
            self._compiled.run_block("transformed_data", lanes, variables)
            # An outcome may itself be transformed data.
            variables |= self._bind(batch, lanes)
            self._compiled.run_block("transformed_parameters", lanes, variables)
            self._compiled.run_block("model", lanes, variables)
            totals[0][rows] = 0
            for span, value in lanes.state.increments.items():
                totals.setdefault(span.line, np.zeros(row_count))[rows] += value
            return {}

        evaluate_rows(row_count, run)
        return totals

    def _bind(self, values, lanes):
        return {
            name: Variable(value.astype(self._dtypes[name]), lanes)
            for name, value in values.items()
            if name in self._dtypes
        }

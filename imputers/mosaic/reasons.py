"""Mosaic's account of one cell: what each layer said, and how much it counted."""

import numpy as np

from imputers.explaining.explanation import Donors, Layer, Neighbour, Reasons, Term
from imputers.mosaic.filling import Step
from imputers.mosaic.forecast import Forecast
from imputers.mosaic.rows.column import AVERAGE, COPIES
from imputers.mosaic.rows.model import RowModel
from imputers.table.codecs import CategoryColumn, Floats, NumberColumn

MOST_DONORS = 10
PLAUSIBLE = 200


def reasons_for(
    model: RowModel, column: NumberColumn | CategoryColumn, step: Step, row: int, drawn: bool
) -> Reasons:
    """Why `row`, which is one of the step's, gets its value."""
    cell, forecast, fitted = (
        int(np.argmax(step.rows == row)),
        step.forecast,
        model.columns[step.index],
    )
    weights, guesses = _by_layer(forecast, cell)
    shares = {name: f"{name} {weight:.0%}" for name, weight in weights.items() if weight >= 0.005}
    listed = ", ".join(shares[name] for name in sorted(shares, key=lambda name: -weights[name]))
    blend = (
        f"Mosaic weighs its layers by how well each guessed this column's known cells: {listed}."
    )
    similar = fitted.similar(forecast.leaves[:, [cell]])
    nearest = np.argsort(-similar, kind="stable")[: min(MOST_DONORS, np.count_nonzero(similar))]
    rows = model.rows[step.index][nearest].astype(np.intp)
    donors = Donors("The most similar rows, by the leaves that they share in the forest", rows)
    read = column.decode if isinstance(column, CategoryColumn) else column.bounded
    neighbours = tuple(
        Neighbour(source, relation, read(np.array([value])).tolist()[0])
        for source, relation, value in (
            step.around.neighbours(step.index, row) if step.around else ()
        )
    )
    if isinstance(column, CategoryColumn):
        chances, code = forecast.blend[cell], int(step.values[cell])
        votes = tuple(map(Term, column.labels, chances.tolist()))
        verdict = f"This category is the likeliest, with a chance of {chances.max():.0%}."
        if drawn:
            votes = (Term(column.labels[code], 1.0),)
            verdict = f"This category was drawn, with a chance of about {chances[code]:.0%}."
        return Reasons(
            summary=f"{blend} {verdict}",
            votes=votes,
            layers=tuple(
                Layer(name, column.labels[each.argmax()]) for name, each in guesses.items()
            ),
            donors=donors,
            neighbours=neighbours,
        )

    assert forecast.spread is not None
    level = fitted.level[0]
    pulls = {
        f"{name} (weight {weights[name]:.0%})": weights[name] * (guess[0] - level)
        for name, guess in guesses.items()
        if name != AVERAGE
    }
    verdict = "Each pulls the value away from the average by its weight."
    if drawn:
        pulls["random draw"] = step.values[cell] - forecast.blend[cell, 0]
        verdict += " A random error, like those made on known cells, is added."
    moves = map(Term, pulls, column.moves_in_units(level, list(pulls.values())))
    evenly = (np.arange(PLAUSIBLE) + 0.5) / PLAUSIBLE
    return Reasons(
        summary=f"{blend} {verdict}",
        terms=(Term(AVERAGE, float(column.to_units(level))), *moves),
        layers=tuple(
            Layer(name, float(column.to_units(each[0]))) for name, each in guesses.items()
        ),
        donors=donors,
        neighbours=neighbours,
        plausible=column.decode(forecast.spread.take(np.full(PLAUSIBLE, cell)).quantiles(evenly)),
    )


def _by_layer(forecast: Forecast, cell: int) -> tuple[dict[str, float], dict[str, Floats]]:
    """Each layer's weight, and what its experts say together."""
    weights, guesses = {}, {}
    for name in dict.fromkeys(forecast.layers):
        own = np.equal(forecast.layers, name)
        weight = forecast.weights[own, cell]
        if name != COPIES or weight.any():  # most rows have no copy, and then that says nothing
            weights[name] = float(weight.sum())
            guesses[name] = np.average(forecast.experts[own, cell], 0, weight + 1e-15)
    return weights, guesses

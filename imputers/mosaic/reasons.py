"""Mosaic's account of one cell: what each layer said, and how much it counted."""

import numpy as np

from imputers.explaining.explanation import Donors, Layer, Reasons, Term
from imputers.mosaic.rows.column import LAYERS, Forecast
from imputers.mosaic.rows.model import RowModel
from imputers.table.codecs import CategoryColumn, Floats, NumberColumn

MOST_DONORS = 10
PLAUSIBLE = 200


def reasons_for(
    model: RowModel,
    index: int,
    column: NumberColumn | CategoryColumn,
    forecast: Forecast,
    drawn: float | None,
) -> Reasons:
    fitted = model.columns[index]
    weights, said = _by_layer(forecast)
    shares = {name: f"{name} {weight:.0%}" for name, weight in weights.items() if weight >= 0.005}
    listed = ", ".join(shares[name] for name in sorted(shares, key=lambda name: -weights[name]))
    blend = (
        f"Mosaic weighs its layers by how well each guessed this column's known cells: {listed}."
    )
    similar = fitted.similar(forecast)
    nearest = np.argsort(-similar, kind="stable")[: min(MOST_DONORS, np.count_nonzero(similar))]
    rows = model.rows[index][nearest]
    donors = Donors("The most similar rows, by the leaves that they share in the forest", rows)
    if isinstance(column, CategoryColumn):
        chances = forecast.blend[0]
        if drawn is None:
            votes = tuple(map(Term, column.labels, chances.tolist()))
            verdict = f"This category is the likeliest, with a chance of {chances.max():.0%}."
        else:
            votes = (Term(column.labels[int(drawn)], 1.0),)
            verdict = f"This category was drawn, with a chance of about {chances[int(drawn)]:.0%}."
        layers = tuple(Layer(name, column.labels[each.argmax()]) for name, each in said.items())
        return Reasons(summary=f"{blend} {verdict}", votes=votes, layers=layers, donors=donors)

    pulls = {
        f"{name} (weight {weights[name]:.0%})": weights[name] * (said[name][0] - fitted.level[0])
        for name in list(said)[:-1]
    }
    verdict = "Each pulls the value away from the average by its weight."
    if drawn is not None:
        pulls["random draw"] = drawn - forecast.blend[0, 0]
        verdict += " A random error, like those made on known cells, is added."
    terms = [
        Term(LAYERS[-1], float(column.to_units(fitted.level[0]))),
        *map(Term, pulls, column.moves_in_units(fitted.level[0], list(pulls.values()))),
    ]
    evenly = (np.arange(PLAUSIBLE) + 0.5) / PLAUSIBLE
    return Reasons(
        summary=f"{blend} {verdict}",
        terms=tuple(terms),
        layers=tuple(Layer(name, float(column.to_units(each[0]))) for name, each in said.items()),
        donors=donors,
        plausible=column.decode(fitted.errors.draw(forecast.blend[0], forecast.size, evenly)),
    )


def _by_layer(forecast: Forecast) -> tuple[dict[str, float], dict[str, Floats]]:
    """Each layer's weight, and what its experts say together."""
    weights, said = {}, {}
    for name in dict.fromkeys(LAYERS):
        own = np.equal(LAYERS, name)
        weights[name] = float(forecast.weights[own].sum())
        said[name] = np.average(forecast.experts[own, 0], 0, forecast.weights[own, 0] + 1e-15)
    if not weights[LAYERS[0]]:  # most rows have no copy, and then that layer says nothing
        del weights[LAYERS[0]], said[LAYERS[0]]
    return weights, said

"""Files as people save them, made from seeded numbers."""

import numpy as np


def european(rows=40):
    """Windows-1252 with a title, semicolons, decimal commas and a last row of bare separators."""
    rng = np.random.default_rng(1)
    lines = ["Wiegeprotokoll März", "", "Ort;Länge;Gewicht"]
    for row, size in enumerate(rng.normal(size=rows)):
        length = "" if row % 5 == 1 else f"{170 + 10 * size:.1f}"
        weight = "" if row % 10 == 3 else f"{70 + 9 * size + rng.normal():.2f}"
        lines.append(
            f"{rng.choice(['Lübeck', 'Orléans', 'Genève'])};{length};{weight}".replace(".", ",")
        )
    return "\r\n".join([*lines, ";;", ""]).encode("cp1252")


def only_gaps_differ(given, filled, separator=";", encoding="cp1252"):
    """Assert that every observed cell is as it was spelled. Gives the cells that were filled."""
    before, after = (
        [line.split(separator) for line in data.decode(encoding).split("\r\n")]
        for data in (given, filled)
    )
    pairs = [
        pair for old, new in zip(before, after, strict=True) for pair in zip(old, new, strict=True)
    ]
    assert all(old == new for old, new in pairs if old)
    return [new for old, new in pairs if new and not old]


ODD_NAMES = ["Petal.Width", "m[g]", "**b** ![p](trap.png)", "=2+2", "<img src=trap.gif>'s `x`"]


def odd_names(rows=60):
    """Names and labels that a page, a chart or a spreadsheet might take for markup."""
    rng = np.random.default_rng(2)
    labels = ["=3*3", "![q](trap.jpg)", "<a href=trap>a</a>", "2019"]
    lines = [",".join(ODD_NAMES)]
    for row, size in enumerate(rng.normal(size=rows)):
        cells = [f"{base + size + rng.normal(0, 0.3):.2f}" for base in (5, 9, 20)]
        cells += [labels[int(size > 0) + 2 * int(abs(size) > 1)], rng.choice(labels)]
        if row % 3 == 0:
            cells[row % 5] = ""
        lines.append(",".join(cells))
    return "\n".join(lines).encode()

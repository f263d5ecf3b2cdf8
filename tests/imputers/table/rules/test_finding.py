"""Rules are found where they were planted, and nowhere else."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imputers import infer_schema
from imputers.table.inference import plain_schema
from imputers.table.rules import (
    FewValues,
    FixedBy,
    Formula,
    LogScale,
    OneHot,
    Rule,
    ZeroOrLarge,
    find_rules,
)
from tests.tables import sample, with_gaps


def rules_of(frame, kind=Rule):
    return list(infer_schema(frame).active(kind))


def statements(frame, kind=Rule):
    return {rule.statement for rule in rules_of(frame, kind)}


def free_columns(rng, rows, count):
    """Related and rounded, in all sorts of units, but under no rule."""
    values = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, count)) + rng.normal(
        size=(rows, count)
    )
    values = (values + rng.uniform(-5, 30, count)) * 10 ** rng.uniform(0, 3, count)
    return pd.DataFrame({f"x{n}": own.round(rng.integers(3)) for n, own in enumerate(values.T)})


def a_sum(rng, rows):
    parts = {
        f"part{n}": rng.gamma(3, 10 ** rng.uniform(1, 2), rows) for n in range(rng.integers(2, 6))
    }
    frame = pd.DataFrame(parts)
    return frame.assign(total=frame.sum(axis=1)).round(rng.integers(3)), Formula


def shares(rng, rows):
    parts = rng.dirichlet(rng.uniform(2, 6, rng.integers(3, 6)), rows)
    return pd.DataFrame(100 * parts).add_prefix("share").round(1), Formula


def a_product(rng, rows):
    mass, size = rng.lognormal(4, 0.3, rows), rng.lognormal(5, 0.1, rows)
    density = mass * size ** rng.choice([1, -1, 2, -2])
    columns = {"mass": mass, "size": size, "density": 50 * density / density.mean()}
    return pd.DataFrame(columns).round(1), Formula


def an_order(rng, rows):
    first = rng.uniform(0, 100, rows).round(1)
    return pd.DataFrame(
        {"seen": first, "cured": (first + rng.exponential(15, rows)).round(1)}
    ), Formula


def one_hot(rng, rows):
    labels = pd.Series(rng.integers(rng.integers(2, 6), size=rows))
    return pd.get_dummies(labels, prefix="kind", dtype=float), OneHot


def a_key(rng, rows):
    keys = rng.integers(rows // 8, size=rows)
    columns = {
        "town": [f"T{key}" for key in keys],
        "altitude": rng.uniform(0, 900, rows)[keys].round(),
    }
    return pd.DataFrame(columns), FixedBy


def few_values(rng, rows):
    return pd.DataFrame({"dose": rng.choice([0, 125, 250, 1000], rows)}), FewValues


def zero_or_large(rng, rows):
    claims = rng.uniform(900, 4000, rows).round() * (rng.random(rows) < 0.5)
    return pd.DataFrame({"claim": claims}), ZeroOrLarge


PLANTS = [a_sum, shares, a_product, an_order, one_hot, a_key, few_values, zero_or_large]


@settings(max_examples=20)
@given(
    seed=st.integers(0, 10_000),
    plants=st.sets(st.sampled_from(PLANTS), max_size=4),
    rows=st.integers(200, 500),
    share=st.floats(0, 0.15),
)
def test_planted_rules_are_found_and_no_others(seed, plants, rows, share):
    rng = np.random.default_rng(seed)
    planted = [plant(rng, rows) for plant in PLANTS if plant in plants]
    truth = pd.concat([free_columns(rng, rows, 8), *(frame for frame, _ in planted)], axis=1)
    truth = truth[rng.permutation(truth.columns)]
    found = rules_of(with_gaps(truth, share, seed))
    expected = {(frozenset(frame), kind) for frame, kind in planted}
    assert expected <= {(frozenset(rule.columns), type(rule)) for rule in found}
    assert all(any(set(rule.columns) <= own for own, _ in expected) for rule in found)


@pytest.mark.parametrize("name", ["iris", "auto_mpg", "bupa", "pima", "ecoli", "yeast", "penguins"])
def test_no_rule_is_found_that_the_complete_table_breaks(name):
    truth = sample(name)
    cells = infer_schema(truth).cells(truth)
    for seed in range(4):
        for rule in rules_of(with_gaps(truth, 0.3, seed)):
            assert not rule.broken(truth, cells).any(), rule.statement


@pytest.fixture
def parts():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.uniform(10, 99, (200, 4)).round(1), columns=list("abcd"))


@pytest.mark.parametrize(
    ("derive", "statement"),
    [
        (lambda t: t.a + t.b - t.c, "y = a + b - c"),
        (lambda t: (t.a + t.b + t.d) / 3, "y = (a + b + d) / 3"),
        (lambda t: 0.3 * t.a + 0.7 * t.c, "y = 0.3 * a + 0.7 * c"),
        (lambda t: 1.8 * t.a + 32, "y = 1.8 * a + 32"),
        (lambda t: t.a * t.b, "y = a * b"),
        (lambda t: 100 * t.a / t.d, "y = 100 * a / d"),
        (lambda t: t.a * t.b**2 / 50, "y = 0.02 * a * b^2"),
    ],
)
def test_a_formula_is_spelt_simply(parts, derive, statement):
    assert statements(with_gaps(parts.assign(y=derive(parts).round(2)))) == {statement}


def test_subtotals(parts):
    table = parts.assign(ab=parts.a + parts.b, cd=parts.c + parts.d, total=parts.sum(axis=1))
    assert statements(with_gaps(table)) == {"ab = a + b", "cd = c + d", "total = ab + cd"}


def test_a_part_that_is_nearly_always_zero(parts):
    table = parts.assign(bonus=np.where(parts.index % 50 == 0, parts.d, 0)).drop(columns="d")
    assert statements(table.assign(pay=table.sum(axis=1)), Formula) == {"pay = a + b + c + bonus"}


def test_a_long_sum_with_few_complete_rows():
    items = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (150, 20))).add_prefix("q")
    (rule,) = rules_of(with_gaps(items.assign(score=items.sum(axis=1))))
    assert rule.statement == f"score = {' + '.join(items)}"


def test_a_sum_among_two_hundred_columns():
    table = free_columns(np.random.default_rng(0), 600, 200)
    table = table / table.std()
    table["y"] = table.x3 + table.x77 + table.x150
    found = find_rules(with_gaps(table), plain_schema(table)).active(Formula)
    assert [rule.statement for rule in found] == ["y = x3 + x77 + x150"]


def test_typos_are_listed_and_do_not_hide_the_rule(parts):
    table = parts.assign(total=parts.sum(axis=1))
    table.loc[[7, 120], ["total", "b"]] = [[20.0, 50.0], [300.0, 150.0]]
    schema = infer_schema(table)
    (rule,) = schema.active(Formula)
    assert np.flatnonzero(rule.broken(table, schema.cells(table))).tolist() == [7, 120]
    assert "all but 2 of the 200 rows" in rule.evidence


def test_single_precision_and_odd_names(parts):
    table = parts.assign(y=(parts.a / parts.b * 40).round(1)).astype(np.float32)
    names = {"a": "net pay", "b": 2024, "y": "a`b"}
    assert statements(table.rename(columns=names)) == {"`a``b` = 40 * `net pay` / `2024`"}


def test_one_hot_groups_side_by_side_and_without_their_first_level():
    rng = np.random.default_rng(0)
    labels = pd.DataFrame({"a": rng.choice(list("xyz"), 400), "b": rng.choice(list("pqrs"), 400)})
    assert statements(pd.get_dummies(labels, drop_first=True)) == {
        "at most one of a_y, a_z is 1",
        "at most one of b_q, b_r, b_s is 1",
    }


def test_a_column_that_is_nearly_constant_is_fixed_by_nothing():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"ward": rng.choice(list("abcdef"), 900), "died": np.arange(900) < 5})
    assert not rules_of(table)


def test_a_heavy_tail_that_nothing_predicts_keeps_its_scale():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(5, 2, (300, 2)), columns=["a", "b"])
    assert not rules_of(table, LogScale)
    table["c"] = table.a * rng.lognormal(0, 0.2, 300)
    assert {rule.column for rule in rules_of(table, LogScale)} == {"a", "c"}


@pytest.mark.parametrize(
    ("name", "centre", "period", "start", "found"),
    [
        ("wind_dir", 0, 360, 0, True),
        ("x", 0, 360, 0, True),
        ("Longitude", 180, 360, -180, True),
        ("hour", 0, 24, 0, True),
        ("heading_rad", 0, 2 * np.pi, 0, True),
        ("Longitude", 20, 360, -180, False),
        ("hours", 0, 24, 0, False),
        ("euros_per_hour", 0, 24, 0, False),
    ],
)
def test_angles(name, centre, period, start, found):
    values = (np.random.default_rng(0).normal(centre, period / 15, 200) - start) % period + start
    assert infer_schema(pd.DataFrame({name: values}))[name].period == (period if found else None)


def test_a_steep_trend_is_no_formula():
    days = np.arange(95.0)
    stock = (96 - days) * 30 + np.random.default_rng(0).normal(0, 3, 95)
    assert not rules_of(pd.DataFrame({"t": days, "stock": stock}))


def test_a_few_groups_fit_no_formula_however_many_rows_they_have():
    groups = pd.DataFrame(np.random.default_rng(0).normal(size=(7, 8)))
    assert not rules_of(groups.sample(300, replace=True, random_state=0), Formula)


def test_no_order_by_chance_among_many_pairs():
    rng = np.random.default_rng(0)
    values = 2 * rng.normal(size=(80, 1)) + rng.normal(size=(80, 150)) + rng.normal(0, 2, 150)
    assert not rules_of(pd.DataFrame(values).add_prefix("sensor_"))


def test_a_rule_among_the_columns_of_another(parts):
    table = parts.assign(tax=(0.19 * parts.a).round(2)).eval("gross = a + tax")
    assert statements(with_gaps(table)) == {"gross = a + tax", "tax = 0.19 * a"}


def test_a_trend_in_time_is_no_formula():
    days = np.arange(95)
    stock = (96 - days) * 30 + np.random.default_rng(0).uniform(-15, 15, 95)
    schema = infer_schema(pd.DataFrame({"day": days, "stock": stock}), time="day")
    assert not list(schema.active(Formula))

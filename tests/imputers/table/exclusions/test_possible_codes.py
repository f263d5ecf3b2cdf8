import numpy as np
import pandas as pd
import pytest

from imputers import infer_schema
from imputers.table.exclusions.possible_codes import PossibleCodes, doubtful_values
from imputers.table.schema_file import schema_from_toml, schema_to_toml

AGES = list(range(18, 80))
SCALE = [1, 2, 3, 4, 5] * 12


def codes_among(values, **keywords):
    schema = infer_schema(pd.DataFrame({"x": values}), **keywords)
    return [code for found in schema.active(PossibleCodes) for code in found.values]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (SCALE, [9]),
        (SCALE, [8, 9] * 3),
        ([1, 2] * 30, [7, 9]),
        (SCALE, [97, 98, 99]),
        (SCALE, [-9, -8] * 2),
        (SCALE, [-1] * 5),
        (AGES, [99] * 3),
        (AGES, [999]),
        (AGES, [-9, 998, 999]),
        ([0, *AGES], [-7, -8, -2] * 3),
    ],
)
def test_codes_that_stand_apart_are_set_aside(values, codes):
    assert codes_among([*values, *codes]) == sorted(set(codes))


@pytest.mark.parametrize(
    "values",
    [
        [-2, -1, 0, 1, 2] * 12,
        [-2, -1, 1, 2] * 12,
        [-1, 1] * 30,
        [3, 4, 5, 6, 8] * 12,
        [*[0] * 30, *[1] * 20, *[2] * 9, 3, 3, 4, 9],
        [*AGES, 99],
        [*AGES, 88, 88, 88],
        [99, 199, 299, 499, 799, 999] * 9,
        [*range(-3, 30)] * 3,
    ],
)
def test_real_values_stay_in_use(values):
    assert codes_among(values) == []


def test_chance_seldom_makes_a_code():
    rng = np.random.default_rng(0)
    draws = [rng.poisson(2, (150, 60)), rng.normal(9, 5, (150, 60)), rng.lognormal(3, 1, (150, 60))]
    frame = pd.DataFrame(np.hstack(draws).round())
    assert len(list(infer_schema(frame, time=False, group=False).active(PossibleCodes))) <= 1


def test_a_value_that_the_user_vouches_for_is_used():
    assert codes_among([*SCALE, 8, 9, 9], real={"x": [8]}) == [9]


def test_the_codes_are_saved_with_the_schema():
    schema = infer_schema(pd.DataFrame({"x": [*SCALE, 9]}))
    assert schema_from_toml(schema_to_toml(schema))[0] == schema


@pytest.mark.parametrize(
    ("name", "zeros", "offered"),
    [("height", 5, [0]), ("x", 99, []), ("day", 5, []), ("PoolArea", 5, [])],
)
def test_a_zero_that_is_plainly_a_value_is_not_offered(name, zeros, offered):
    assert doubtful_values(name, np.array([*[0.0] * zeros, *AGES])) == offered

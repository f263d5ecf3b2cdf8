import os
import pickle
import subprocess
import sys

import pandas as pd

from imputelab.warmup import FIRST
from imputers import make_imputer
from tests.tables import ROOT, sample, with_gaps

FRESH_INSTALL = """
import pickle, sys
from imputelab.warmup import FIRST, without_waiting
from imputers import make_imputer

table = pickle.load(sys.stdin.buffer)
imputer = make_imputer(FIRST, random_state=0, match_precision=False)
with without_waiting(imputer.card, table):
    pickle.dump(imputer.fit_transform(table), sys.stdout.buffer)
"""


def test_the_first_result_needs_no_compiler_and_is_the_same_to_the_last_digit(tmp_path):
    table = with_gaps(sample("auto_mpg").iloc[::3])
    run = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", FRESH_INSTALL],
        input=pickle.dumps(table),
        cwd=ROOT,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        check=True,
    )
    compiled = make_imputer(FIRST, random_state=0, match_precision=False).fit_transform(table)
    pd.testing.assert_frame_equal(pickle.loads(run.stdout), compiled, check_exact=True)
    assert not list(tmp_path.rglob("*.nbi"))

"""The CPU time of `analyse`, as a ratio to that of R's mice with as many draws of the same CSV.

python -m benchmarks.analysis_speed FILE FORMULA [DRAWS]

Both draw every column and pool a linear regression. Ours also infers the schema, and fits the
complete rows and a single fill. mice needs R's nnet package for columns of categories.
"""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from evaluation import analyse


def main(path: str, formula: str, draws: str = "20") -> None:
    frame = pd.read_csv(path)
    analyse(frame, formula, draws=2)  # imports and compiles
    start = time.process_time()
    result = analyse(frame, formula, draws=int(draws))
    print(result.conclusion)
    ours = time.process_time() - start
    command = ["Rscript", str(Path(__file__).with_name("mice.R")), path, formula, draws]
    theirs = float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    print(f"{draws} draws: ours {ours:.1f} s, mice {theirs:.1f} s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

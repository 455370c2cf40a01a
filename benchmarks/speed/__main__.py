"""Time crossvoice, with its peers on the same cores in the same run.

python benchmarks/speed BENCHMARK KALDI_BIN ENCODER [JOB...]

It needs the `asr` extra and sherpa-onnx. With no JOB it runs all but those of scale.py, which take long.
"""

import argparse
import compileall
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import commands
import mixtures
import scale
import vectors

import crossvoice

USUAL = [commands.everyday, commands.on_corpora, *mixtures.JOBS, *vectors.JOBS]
JOBS = {job.__name__: job for job in (*USUAL, *scale.JOBS)}

parser = argparse.ArgumentParser(description=__doc__)
for name in ("speech", "kaldi", "encoder"):
    parser.add_argument(name, type=lambda text: Path(text).resolve())
parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
parser.add_argument("--seed", type=int, default=0, help="draws other recordings for the commands")
setting = parser.parse_args()

compileall.compile_dir(Path(crossvoice.__file__).parent, quiet=1)  # as installing a wheel does
with TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["CROSSVOICE_CACHE"] = str(Path("cache").resolve())
    os.environ["CROSSVOICE_MODELS"] = str(Path("models").resolve())  # so that the default is the built-in model
    for job in [JOBS[name] for name in setting.jobs] or USUAL:
        job(setting)

"""Runs srisk and each peer on the same work, on one thread, and prints the ratios.

usage: [HISTORY=DIRECTORY] peers.py BUILD-DIRECTORY [CASE...]

HISTORY holds `messages` and `jobs`; without it, contrib/simulate makes them.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import elapsed, row

build = Path(sys.argv[1]).resolve()


def srisk(scratch, *arguments):
    (scratch / "conf").write_text("Threads=1\n")
    command = [build / "bin/srisk", "--config", scratch / "conf", "--state", scratch / "state", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def history(scratch, name):
    """A file of the history, and how many lines it has."""
    if "HISTORY" not in os.environ:
        subprocess.run([build / "contrib/simulate", scratch, "1000", "90"], check=True)
    path = Path(os.environ.get("HISTORY", scratch)) / name
    return path, path.read_bytes().count(b"\n")


def bench_import(case, scratch):
    import mining

    log, lines = history(scratch, "messages")
    row(case, lines / elapsed(lambda: srisk(scratch, "import", log)), "Drain3", mining.lines_a_second(log))


def bench_jobs(case, scratch):
    import outcomes

    dump, jobs = history(scratch, "jobs")
    steps = (["import", "--jobs", dump], ["train", "jobs"], ["replay", "jobs"])
    ours = elapsed(lambda: [srisk(scratch, *step) for step in steps])
    row(case, jobs / ours, "scikit-learn", jobs / elapsed(lambda: outcomes.forecast(dump)))


def decoder_rate(case):
    return float(subprocess.check_output([build / "tests/bench/decoder", case]))


def bench_decoder(case, scratch):
    import decoders

    theirs, peer = decoders.fastest_peer(build / "tests/bench/decoder", case, scratch)
    row(case, decoder_rate(case), peer, theirs)


def bench_threads(case, scratch):
    row(case, decoder_rate(case), "srisk on one thread", decoder_rate("train-default"))


DECODER_CASES = "train-default train-reference train-paper score-1 score-64"
DECODER_CASES += " decode-reference-1 decode-reference-64 decode-paper-1"
CASES = {"import": bench_import, "train-default-2": bench_threads}
CASES |= dict.fromkeys(DECODER_CASES.split(), bench_decoder) | {"jobs": bench_jobs}

print(f"{'WORK':<22}{'SRISK/S':>12}  {'PEER':<22}{'PEER/S':>12}{'RATIO':>9}")
for case in sys.argv[2:] or CASES:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            CASES[case](case, Path(scratch))
        except ModuleNotFoundError as missing:
            print(f"{case:<22}SKIPPED: {missing.name} is not installed")

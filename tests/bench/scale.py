"""Measures the real sriskd at 20,000 nodes, inside contrib/cluster.

usage: [HISTORY=DIRECTORY] scale.py BUILD-DIRECTORY

HISTORY holds `messages` and `events`, with RFC 3339 stamps; without it, contrib/simulate makes them. Its nodes are
copied until there are enough. Slurm itself has only its four.
"""

import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections import deque
from datetime import datetime, timedelta, timezone
from itertools import cycle, islice
from pathlib import Path

from timing import elapsed

NODES, LINES_A_SECOND, SECONDS, CHUNKS_A_SECOND = 20_000, 100_000, 20, 50
FAULT = "kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus."
work = Path(os.environ["CLUSTER"])
history, log = Path(os.environ.get("HISTORY", work)), work / "live"


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def ask(*what):
    return [json.loads(line) for line in run("srisk", "--json", "show", *what).splitlines()]


def stamp(moment=None):
    return (moment or datetime.now(timezone.utc)).isoformat()


def median_ms(*command):
    return 1000 * statistics.median(elapsed(lambda: run(*command)) for _ in range(11))


def last_days(days):
    """The end of the history as (age, node, text), and how many copies of its nodes make the fleet."""
    with open(history / "messages") as lines:
        tail = [line.split(" ", 2) for line in deque(lines, 400_000)]
    end = datetime.fromisoformat(tail[-1][0])
    aged = [(end - datetime.fromisoformat(at), node, text) for at, node, text in tail]
    return [line for line in aged if line[0] < timedelta(days)], NODES // len({node for _, node, _ in tail})


def start():
    daemon = subprocess.Popen(["sriskd"], stderr=subprocess.DEVNULL)
    while "State=ready" not in subprocess.run(["srisk", "show", "status"], capture_output=True, text=True).stdout:
        time.sleep(0.1)
    return daemon


def cpu_seconds(daemon):
    return sum(map(int, Path(f"/proc/{daemon.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def flood(daemon, lines):
    """Each chunk ends in a fault on a node of its own, whose time in the audit trail gives the delay."""
    before, used, written, began = ask("status")[0], cpu_seconds(daemon), {}, time.time()
    with open(log, "a") as out:
        for chunk in range(SECONDS * CHUNKS_A_SECOND):
            time.sleep(max(began + chunk / CHUNKS_A_SECOND - time.time(), 0))
            probe = [f" probe{chunk} {FAULT}\n"] * (chunk % 5 == 0)
            out.write(stamp().join(["", *islice(lines, LINES_A_SECOND // CHUNKS_A_SECOND), *probe]))
            out.flush()
            written[f"probe{chunk}"] = time.time()
    while (after := ask("status")[0])["sources"][0]["bytes_behind"]:
        time.sleep(0.1)
    seconds, count = time.time() - began, after["lines"] - before["lines"]
    alarms = [row for row in ask("actions", f"probe[0-{len(written)}]") if row["action"] == "alarm"]
    delays = sorted(row["time"] - written[row["node"]] for row in alarms)
    print(f"{count / seconds:,.0f} lines a second, on {(cpu_seconds(daemon) - used) / seconds:.0%} of a core")
    print(f"{(after['scored'] - before['scored']) / seconds:,.0f} of them a second were scored")
    print(f"line to decision: {delays[len(delays) * 99 // 100]:.2f} s at the 99th percentile of {len(delays)}")


def main():
    if "HISTORY" not in os.environ:
        run(Path(sys.argv[1]) / "contrib/simulate", work)
    run("srisk", "import", "--events", history / "events", history / "messages")
    run("srisk", "train", "nodes")
    (lines, copies), now = last_days(3), datetime.now(timezone.utc)
    with open(work / "recent", "w") as out:
        for age, node, text in lines:
            out.writelines(f"{at} {node}x{i} {text}" for at in [stamp(now - age)] for i in range(copies))
    run("srisk", "import", work / "recent")
    log.touch()
    with open(os.environ["SRISK_CONF"], "a") as conf:
        print(f"Log={log} Trust=yes", file=conf)
    began, daemon = time.time(), start()
    print(f"start to ready: {time.time() - began:.1f} s, over {len(lines) * copies:,} lines of the last three days")
    print(f"show nodes: {median_ms('srisk', 'show', 'nodes'):.0f} ms for {len(ask('nodes')):,}")
    print(f"show nodes: {median_ms('srisk', 'show', 'nodes', lines[-1][1] + 'x0'):.1f} ms for one")
    flood(daemon, cycle([f" {node}x{i} {text}" for i in range(copies) for _, node, text in lines[-20_000:]]))
    print("peak memory:", Path(f"/proc/{daemon.pid}/status").read_text().split("VmHWM:")[1].split()[0], "KB")
    print(f"srun true: {median_ms('srun', 'true'):.0f} ms")
    daemon.send_signal(signal.SIGSTOP)
    print(f"srun true: {median_ms('srun', 'true'):.0f} ms with sriskd frozen")
    daemon.kill()


main()

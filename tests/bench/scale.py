"""Measures the real sriskd at 20,000 nodes, inside contrib/cluster.

usage: [HISTORY=DIRECTORY] scale.py BUILD-DIRECTORY

HISTORY holds `messages` and `events`, with RFC 3339 stamps; without it, contrib/simulate makes them. Its nodes are
copied until there are enough. slurmctld knows them all, but only four have a slurmd.
"""

import json
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from collections import deque
from datetime import datetime, timedelta, timezone
from itertools import cycle, islice
from pathlib import Path

from launch import launch
from timing import elapsed

NODES, LINES_A_SECOND, SECONDS, CHUNKS_A_SECOND = 20_000, 100_000, 30, 50
PORT = 6830
FAULT = "kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus."
work = Path(os.environ["CLUSTER"])
history, log = Path(os.environ.get("HISTORY", work)), work / "live"


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def attempt(*command):
    return subprocess.run(command, check=False, capture_output=True)


def ask(*what):
    return [json.loads(line) for line in run("srisk", "--json", "show", *what).splitlines()]


def wait_until(condition):
    deadline = time.time() + 60
    while not condition():
        if time.time() > deadline:
            raise TimeoutError
        time.sleep(0.1)


def stamp(moment=None):
    return (moment or datetime.now(timezone.utc)).isoformat()


def median_ms(*command, runs=11):
    def once():
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    return 1000 * statistics.median(elapsed(once) for _ in range(runs))


def last_days(days):
    """The end of the history, as (age, node, text)."""
    with open(history / "messages") as lines:
        tail = [line.split(" ", 2) for line in deque(lines, 400_000)]
    end = datetime.fromisoformat(tail[-1][0])
    aged = [(end - datetime.fromisoformat(at), node, text) for at, node, text in tail]
    return [line for line in aged if line[0] < timedelta(days)]


def start():
    daemon = subprocess.Popen(["sriskd"], stderr=subprocess.DEVNULL, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    os.sched_setaffinity(daemon.pid, {max(os.sched_getaffinity(0))})
    wait_until(lambda: b"State=ready" in attempt("srisk", "show", "status").stdout)
    return daemon


def time_plugin():
    daemon, stack = start(), work / "etc/plugstack.conf"
    line, times = stack.read_text(), {}
    for _ in range(30):
        for case in ("without the plugin", "with it", "with sriskd frozen"):
            stack.write_text("" if "without" in case else line)
            daemon.send_signal(signal.SIGSTOP if "frozen" in case else signal.SIGCONT)
            times.setdefault(case, []).append(median_ms("srun", "true", runs=1))
            time.sleep(0.3)
    print("srun true:", ", ".join(f"{statistics.median(ms):.1f} ms {case}" for case, ms in times.items()))
    daemon.kill()
    daemon.wait()


def grow_slurm(nodes, copies):
    pid = (work / "run/slurmctld.pid").read_text().strip()
    os.kill(int(pid), signal.SIGTERM)
    wait_until(lambda: not Path("/proc", pid).exists())
    with open(os.environ["SLURM_CONF"], "a") as conf:
        print("SlurmdTimeout=0", file=conf)
        for number, node in enumerate(nodes):
            addresses = f"127.{2 + number // 250}.{number % 250}.[1-{copies}]"
            print(f"NodeName={node}x[0-{copies - 1}] NodeAddr={addresses}", file=conf)
    run("start-daemon", "slurmctld")
    wait_until(lambda: attempt("squeue").returncode == 0)


def calls_to_slurm():
    return sum(map(int, re.findall(r"REQUEST_(?:BUILD|NODE|JOB|PARTITION)_INFO.*count:(\d+)", run("sdiag"))))


def cpu_seconds(daemon):
    return sum(map(int, Path(f"/proc/{daemon.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def write_chunks(name, chunks, a_second):
    """Each chunk ends in a fault on a node of its own, whose time in the audit trail gives the chunk's delay."""
    written, began = [], time.time()
    with open(log, "a") as out:
        for number, chunk in enumerate(chunks):
            time.sleep(max(began + number / a_second - time.time(), 0))
            out.write(stamp().join(["", *chunk, f" {name}{number} {FAULT}\n"]))
            out.flush()
            written.append(time.time())
    wait_until(lambda: ask("nodes", f"{name}{len(written) - 1},n1")[-1]["state"] == "failed")
    alarms = [row for row in ask("actions", f"{name}[0-{len(written)}]") if row["action"] == "alarm"]
    return [row["time"] - written[int(row["node"][len(name) :])] for row in alarms]


def flood(daemon, lines):
    before, used, calls = ask("status")[0], cpu_seconds(daemon), calls_to_slurm()
    chunks = (islice(lines, LINES_A_SECOND // CHUNKS_A_SECOND) for _ in range(SECONDS * CHUNKS_A_SECOND))
    delays = write_chunks("probe", chunks, CHUNKS_A_SECOND)
    seconds, after = SECONDS + delays[-1], ask("status")[0]
    lines, scored = ((after[key] - before[key]) / seconds for key in ("lines", "scored"))
    print(
        f"{lines:,.0f} lines a second, {scored:,.0f} scored, on {(cpu_seconds(daemon) - used) / seconds:.0%} of a core"
    )
    print(f"line to decision: {sorted(delays)[len(delays) * 99 // 100]:.2f} s at the 99th percentile of {len(delays)}")
    print(f"calls to slurmctld: {(calls_to_slurm() - calls) / seconds * 60:.0f} a minute")


def storm(fleet):
    """Every node logs, at once, the line that says most for the last alarm in the history."""
    alarms = map(json.loads, run("srisk", "--json", "replay", "nodes", "--until", "now-4days").splitlines())
    alarm = [row for row in alarms if row["source"] == "model"][-1]
    prefix = stamp(datetime.fromtimestamp(alarm["time"], timezone.utc))[:19]
    with open(history / "messages") as lines:
        sign = next(line for line in lines if line.startswith(prefix) and f" {alarm['node']} " in line).split(" ", 2)[2]
    scored = ask("status")[0]["scored"]
    delay = write_chunks("storm", [[f" {node} {sign}" for node in fleet]], 1)[0]
    print(f"every node logs a sign at once: {ask('status')[0]['scored'] - scored:,} scored in {delay:.2f} s")


def main():
    if "HISTORY" not in os.environ:
        run(Path(sys.argv[1]) / "contrib/simulate", work)
    run("srisk", "import", "--events", history / "events", history / "messages")
    run("srisk", "train", "nodes")
    log.touch()
    with open(os.environ["SRISK_CONF"], "a") as conf:
        print(f"Log={log} Trust=yes\nServer=127.0.0.1:{PORT}", file=conf)
    time_plugin()

    lines, now = last_days(3), datetime.now(timezone.utc)
    nodes = sorted({node for _, node, _ in lines})
    copies = NODES // len(nodes)
    fleet = [f"{node}x{i}" for node in nodes for i in range(copies)]
    with open(work / "recent", "w") as out:
        for age, node, text in lines:
            out.writelines(f"{at} {node}x{i} {text}" for at in [stamp(now - age)] for i in range(copies))
    run("srisk", "import", work / "recent")
    grow_slurm(nodes, copies)
    began, daemon = time.time(), start()
    print(f"start to ready: {time.time() - began:.1f} s, over {len(lines) * copies:,} lines of the last three days")
    wait_until(lambda: ask("status")[0]["slurm"] == "ok")
    print(f"show nodes: {median_ms('srisk', 'show', 'nodes'):.0f} ms for {len(ask('nodes')):,}")
    print(f"show nodes: {median_ms('srisk', 'show', 'nodes', fleet[0]):.1f} ms for one")
    launch(work, PORT, fleet[:5000])
    storm(fleet)
    flood(daemon, cycle([f" {node}x{i} {text}" for i in range(copies) for _, node, text in lines[-20_000:]]))
    print("peak memory:", Path(f"/proc/{daemon.pid}/status").read_text().split("VmHWM:")[1].split()[0], "KB")
    daemon.kill()


main()

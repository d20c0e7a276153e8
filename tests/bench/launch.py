"""A launch on many nodes at once: what the plugin would send from each, over real MUNGE and TCP."""

import json
import resource
import socket
import sqlite3
import subprocess
import time

FIRST_JOB = 1_000_000


def credential(work, number, node):
    report = {"version": 1, "nonce": "0", "command": "report", "one_way": True, "event": "start", "node": node}
    report |= {"boot_id": node, "job": FIRST_JOB + number, "uid": 1000, "checkpoint": "USR1"}
    command = ["munge", "--socket", work / "run/munge.sock"]
    return subprocess.run(command, input=json.dumps(report).encode(), capture_output=True, check=True).stdout


def count(path, query):
    return sqlite3.connect(path).execute(query).fetchone()[0]


def launch(work, port, nodes):
    """Each node has a job of its own, so that every opt-in can be counted, and an address of its own."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    credentials = [credential(work, number, node) for number, node in enumerate(nodes)]
    began, slowest = time.time(), 0
    for number, text in enumerate(credentials):
        start, source = time.time(), (f"127.1.{number // 250}.{number % 250 + 1}", 0)
        with socket.create_connection(("127.0.0.1", port), source_address=source) as connection:
            connection.sendall(text)
        slowest = max(slowest, time.time() - start)
    sent, jobs, optins = time.time() - began, 0, 0
    while min(jobs, optins) < len(nodes) and time.time() < began + 30:
        time.sleep(0.1)
        jobs = count(work / "srisk/store.db", f"SELECT count(*) FROM job_reports WHERE number >= {FIRST_JOB}")
        optins = count(work / "srisk/actions.db", f"SELECT count(*) FROM memory WHERE name + 0 >= {FIRST_JOB}")
    print(f"{len(nodes):,} nodes report within {sent:.2f} s, the slowest in {1000 * slowest:.0f} ms:", end=" ")
    print(f"{jobs:,} jobs and {optins:,} opt-ins stored after {time.time() - began:.1f} s")

"""The one way that a peer is timed, and that a row is printed."""

import time


def rate(work, units, seconds=1.0):
    """Units a second, in the fastest round after the first."""
    rates, began = [], time.perf_counter()
    while len(rates) < 2 or time.perf_counter() < began + seconds:
        done, start = 0, time.perf_counter()
        while time.perf_counter() < start + seconds / 20:
            work()
            done += units
        rates.append(done / (time.perf_counter() - start))
    return max(rates[1:])


def elapsed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(work, ours, peer, theirs):
    print(f"{work:<22}{ours:>12,.0f}  {peer:<22}{theirs:>12,.0f}{ours / theirs:>8.2f}x", flush=True)

"""Drain3 on a log: masks and mining, with nothing stored."""

from itertools import islice

from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig
from timing import elapsed

MASKS = {"IP": r"\b\d+\.\d+\.\d+\.\d+\b", "HEX": r"\b0x[0-9a-fA-F]+\b", "NUM": r"\b\d+\b"}


def lines_a_second(log):
    config = TemplateMinerConfig()
    config.masking_instructions = [MaskingInstruction(pattern, name) for name, pattern in MASKS.items()]
    miner = TemplateMiner(config=config)
    with open(log, errors="replace") as lines:
        messages = [line.split(" ", 2)[-1] for line in islice(lines, 100_000)]
    return len(messages) / elapsed(lambda: [miner.add_log_message(message) for message in messages])

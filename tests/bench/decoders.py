"""The decoder against PyTorch for training, and against ONNX Runtime for scoring and decoding."""

import json
import logging
import subprocess
import warnings

import numpy as np
import torch
from timing import rate
from twin import Twin

warnings.simplefilter("ignore")
logging.disable(logging.WARNING)
torch.set_num_threads(1)


class Graph(torch.nn.Module):
    def __init__(self, twin, forward):
        super().__init__()
        self.twin, self.forward = twin, forward


def sessions(twin, forward, example, dynamic_axes=None):
    """The graph in fp32 and in int8, on one thread."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    paths = {name: str(twin.directory / f"{name}.onnx") for name in ("fp32", "int8")}
    names = [f"in{i}" for i in range(len(example))]
    graph = Graph(twin, forward).eval()
    torch.onnx.export(graph, example, paths["fp32"], input_names=names, dynamic_axes=dynamic_axes, dynamo=False)
    quantize_dynamic(paths["fp32"], paths["int8"], op_types_to_quantize=["MatMul"])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    for name, path in paths.items():
        session = onnxruntime.InferenceSession(path, options)
        yield f"ONNX Runtime {name}", lambda *inputs, run=session.run: run(None, dict(zip(names, inputs)))


def train(twin):
    optimizer = torch.optim.AdamW(twin.parameters(), 1e-4, (0.9, 0.98), weight_decay=0.1, fused=True)
    targets = twin.targets()

    def step():
        optimizer.zero_grad()
        twin.loss(*targets).backward()
        torch.nn.utils.clip_grad_norm_(twin.parameters(), 1, foreach=True)
        optimizer.step()

    yield rate(step, len(targets[0])), "PyTorch"


def score(twin):
    def risks(inputs):
        return twin.risk(twin.final_norm(twin.whole(inputs)[0][:, -1]))

    inputs = twin.inputs.numpy()
    for name, run in sessions(twin, risks, (twin.inputs,)):
        yield rate(lambda run=run: run(inputs), len(inputs)), name


def decode(twin):
    """The peer gets the prompt's keys and values for nothing; srisk's time includes them."""

    def step(token, position, *past):
        x, present = twin.states(token, twin.positions[position], past)
        return twin.next(twin.final_norm(x)).argmax(-1, keepdim=True), *present

    with torch.no_grad():
        prompt = [part.contiguous() for part in twin.whole(twin.inputs[:, :-1])[1]]
    first, count = twin.inputs.shape[1] - 1, twin.layout["generated"]
    example = (twin.inputs[:, -1:].contiguous(), torch.tensor([first]), *prompt)

    def generate(run):
        token, _, *past = (part.numpy() for part in example)
        for position in range(first, first + count):
            token, *past = run(token, np.array([position]), *past)

    for name, run in sessions(twin, step, example, {f"in{i + 2}": {2: "past"} for i in range(len(prompt))}):
        yield rate(lambda run=run: generate(run), count * len(twin.inputs)), name


def fastest_peer(program, case, directory):
    twin = Twin(json.loads(subprocess.check_output([program, case, directory])), directory)
    twin.check()
    return max({"train": train, "score": score, "decode": decode}[case.split("-")[0]](twin))

"""srisk's decoder in PyTorch, with the weights that `decoder CASE DIRECTORY` wrote."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional


class Twin(nn.Module):
    def __init__(self, layout, directory):
        super().__init__()
        self.layout, self.directory, self.places = layout, directory, []
        self.weights = self.read("weights")
        width = layout["width"]
        self.positions = self.read("positions").view(-1, width)
        self.embeddings = nn.ModuleList(map(self.embedding, layout["embeddings"], layout["sizes"]))
        self.layers = nn.ModuleList(nn.ModuleList(map(self.part, layer)) for layer in layout["layers"])
        self.final_norm, self.next, self.risk = (self.part(layout[key]) for key in ("final_norm", "next", "risk"))
        self.inputs = self.read("inputs", np.int32).long().view(layout["batch"], -1, len(layout["sizes"]))

    def read(self, name, kind=np.float32):
        return torch.from_numpy(np.fromfile(self.directory / name, kind))

    def place(self, parameter, at, transposed=False):
        """srisk keeps a matrix as [in, out], and nn.Linear as [out, in]."""
        view = parameter.detach().T if transposed else parameter.detach()
        view.copy_(self.weights[at : at + view.numel()].view(view.shape))
        self.places.append((parameter, at, transposed))

    def embedding(self, at, size):
        module = nn.Embedding(size, self.layout["width"])
        self.place(module.weight, at)
        return module

    def part(self, place):
        if isinstance(place, int):
            module = nn.LayerNorm(self.layout["width"])
            self.place(module.weight, place)
            self.place(module.bias, place + self.layout["width"])
        else:
            module = nn.Linear(*place[2:])
            self.place(module.weight, place[0], transposed=True)
            self.place(module.bias, place[1])
        return module

    def states(self, inputs, positions, past=None):
        """The top layer's output, and each layer's keys and values. With a past, there is one new row."""
        x = sum((table(inputs[..., i]) for i, table in enumerate(self.embeddings)), positions)
        present = []
        for i, (norm, qkv, mix, forward_norm, expand, contract) in enumerate(self.layers):
            batch, length, width = x.shape
            heads = self.layout["heads"]
            q, k, v = qkv(norm(x)).view(batch, length, 3, heads, width // heads).permute(2, 0, 3, 1, 4).unbind()
            if past:
                k, v = torch.cat((past[2 * i], k), 2), torch.cat((past[2 * i + 1], v), 2)
            present += [k, v]
            attended = functional.scaled_dot_product_attention(q, k, v, is_causal=not past)
            x = x + mix(attended.transpose(1, 2).reshape(batch, length, width))
            x = x + contract(functional.relu(expand(forward_norm(x))))
        return x, present

    def whole(self, inputs):
        return self.states(inputs, self.positions[: inputs.shape[1]])

    def loss(self, targets, risks):
        x = self.final_norm(self.whole(self.inputs)[0])
        risk = functional.binary_cross_entropy_with_logits(self.risk(x[:, -1]), risks, reduction="sum") / len(x)
        return functional.cross_entropy(self.next(x).flatten(0, 1), targets) + risk

    def targets(self):
        return self.read("next", np.int32).long(), self.read("risks").view(self.layout["batch"], -1)

    def check(self):
        """Raises unless the logits, and for training the loss and gradients, are srisk's within 1e-4."""

        def agree(theirs, ours):
            torch.testing.assert_close(theirs.detach().flatten(), ours, rtol=0, atol=1e-4)

        with torch.no_grad():
            x = self.final_norm(self.whole(self.inputs)[0])
            agree(self.next(x), self.read("logits"))
            agree(self.risk(x[:, -1]), self.read("risk_logits"))
        if self.layout["loss"]:
            loss, gradients = self.loss(*self.targets()), self.read("gradients")
            loss.backward()
            agree(loss, torch.tensor([self.layout["loss"]]))
            for parameter, at, transposed in self.places:
                agree(parameter.grad.T if transposed else parameter.grad, gradients[at : at + parameter.numel()])

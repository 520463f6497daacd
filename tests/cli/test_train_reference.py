"""Whole training steps against a reference that shares no code with them, in fp64.

The simulator's are held to NumPy. A GPU's are held to NumPy and to PyTorch's autograd and AdamW.
"""

import subprocess
from dataclasses import dataclass

import numpy as np
import pytest
from harness import ROOT

STEPS = 2
# Of an array's norm. Every activation on the way is rounded to bf16, and the softmax is peaked.
TOLERANCE = 0.03
RATE, BETA1, BETA2, EPSILON, DECAY = 1e-5, 0.9, 0.95, 1e-8, 0.1


@dataclass
class Shape:
    width: int
    hidden: int
    groups: int
    sequence_length: int
    heads_per_group: int
    head_size: int
    tokens: int  # the last sequence is short, and ends inside a tile

    def split(self, flat):
        queries = self.groups * self.heads_per_group * self.head_size
        qkv = queries + 2 * self.groups * self.head_size
        width, hidden = self.width, self.hidden
        shapes = [
            (width,),
            (qkv, width),
            (width, queries),
            (width,),
            (2 * hidden, width),
            (width, hidden),
        ]
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        assert ends[-1] == flat.size
        return [p.reshape(s) for p, s in zip(np.split(flat, ends[:-1]), shapes, strict=True)]


def widen(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32).astype(np.float64)


def round_to_bf16(values):
    bits = values.astype(np.float32).view(np.uint32)
    return widen((bits + 0x7FFF + (bits >> 16 & 1)) >> 16)


@pytest.fixture(scope="module")
def dumped(gpubench, tmp_path_factory):
    simulated = gpubench.simulated
    shape = (
        Shape(40, 72, 2, 256, 2, 32, 300) if simulated else Shape(520, 776, 2, 512, 4, 128, 1250)
    )
    folder = tmp_path_factory.mktemp("steps")
    program = gpubench.binary.with_name("dump-steps-sim" if simulated else "dump-steps")
    sizes = STEPS, shape.width, shape.hidden, shape.groups, shape.sequence_length, shape.tokens
    subprocess.run([program, folder, *map(str, sizes)], check=True)

    def read(step):
        arrays = {
            name: widen(np.fromfile(folder / f"{step}-{name}", np.uint16)).reshape(-1, shape.width)
            for name in ("in", "out", "d_in")
        }
        arrays["gradients"] = widen(np.fromfile(folder / f"{step}-gradients", np.uint16))
        for name in ("loss", "weights", "new_weights"):
            arrays[name] = np.fromfile(folder / f"{step}-{name}", np.float32).astype(np.float64)
        return arrays

    return shape, [read(step + 1) for step in range(STEPS)]


# Each of these gives its output, and a function from that output's gradient to its inputs'.
def rms_norm(x, gain):
    scale = 1 / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5)
    unit = x * scale

    def backward(d):
        d_unit = d * gain
        return scale * (d_unit - unit * (d_unit * unit).mean(1, keepdims=True)), (d * unit).sum(0)

    return unit * gain, backward


def attention(shape, qkv):
    tokens, repeats, size = len(qkv), shape.heads_per_group, shape.head_size
    heads = qkv.reshape(tokens, -1, size).swapaxes(0, 1)
    q, k, v = np.split(heads, [shape.groups * repeats, shape.groups * (repeats + 1)])
    k, v = k.repeat(repeats, 0), v.repeat(repeats, 0)
    sequence = np.arange(tokens) // shape.sequence_length
    seen = np.tril(sequence[:, None] == sequence)
    p = np.exp(q @ k.swapaxes(1, 2) / np.sqrt(size)) * seen
    p /= p.sum(2, keepdims=True)

    def by_token(by_head):
        return by_head.swapaxes(0, 1).reshape(tokens, -1)

    def backward(d):
        d = d.reshape(tokens, -1, size).swapaxes(0, 1)
        d_p = d @ v.swapaxes(1, 2)
        d_s = p * (d_p - (p * d_p).sum(2, keepdims=True)) / np.sqrt(size)
        shared = d_s.swapaxes(1, 2) @ q, p.swapaxes(1, 2) @ d
        summed = [each.reshape(shape.groups, repeats, tokens, size).sum(1) for each in shared]
        return by_token(np.concatenate([d_s @ k, *summed]))

    return by_token(p @ v), backward


def swiglu(gate_up):
    gate, up = np.split(gate_up, 2, 1)
    sigmoid = 1 / (1 + np.exp(-gate))
    slope = sigmoid + gate * sigmoid * (1 - sigmoid)
    return gate * sigmoid * up, lambda d: np.hstack([d * up * slope, d * gate * sigmoid])


def numpy_step(shape, weights, x, target):
    gain, w_qkv, w_out, mlp_gain, w_gate_up, w_down = weights
    normed, norm_backward = rms_norm(x, gain)
    attended, attention_backward = attention(shape, normed @ w_qkv.T)
    middle = x + attended @ w_out.T
    mlp_normed, mlp_norm_backward = rms_norm(middle, mlp_gain)
    gated, swiglu_backward = swiglu(mlp_normed @ w_gate_up.T)
    out = middle + gated @ w_down.T

    d_out = (out - target) / len(x)
    d_gate_up = swiglu_backward(d_out @ w_down)
    d_middle, d_mlp_gain = mlp_norm_backward(d_gate_up @ w_gate_up)
    d_middle += d_out
    d_qkv = attention_backward(d_middle @ w_out)
    d_x, d_gain = norm_backward(d_qkv @ w_qkv)
    gradients = [d_gain, d_qkv.T @ normed, d_middle.T @ attended]
    gradients += [d_mlp_gain, d_gate_up.T @ mlp_normed, d_out.T @ gated]
    return out, ((out - target) ** 2).sum() / 2 / len(x), d_x + d_middle, gradients


def numpy_adamw(weights, gradients):
    mean = variance = 0
    for count, gradient in enumerate(gradients, 1):
        mean = BETA1 * mean + (1 - BETA1) * gradient
        variance = BETA2 * variance + (1 - BETA2) * gradient**2
        direction = mean / (1 - BETA1**count) / (np.sqrt(variance / (1 - BETA2**count)) + EPSILON)
        weights = weights - RATE * (direction + DECAY * weights)
        yield weights


def pytorch_step(shape, weights, x, target):
    import torch
    from llama_layer import Layer

    layer = Layer(shape.width, shape.hidden, shape.groups, shape.sequence_length)
    x, *weights = (torch.tensor(array, requires_grad=True) for array in (x, *weights))
    sequences = x.split(shape.sequence_length)
    out = torch.cat([layer.forward(weights, sequence[None])[0] for sequence in sequences])
    loss = (out - torch.tensor(target)).square().sum() / 2 / len(x)
    loss.backward()
    return out.detach().numpy(), loss.item(), x.grad.numpy(), [w.grad.numpy() for w in weights]


def pytorch_adamw(weights, gradients):
    import torch
    from llama_layer import ADAMW

    weights = torch.tensor(weights, requires_grad=True)
    optimizer = torch.optim.AdamW([weights], **ADAMW)
    for gradient in gradients:
        weights.grad = torch.tensor(gradient)
        optimizer.step()
        yield weights.detach().numpy().copy()


@pytest.fixture(params=["numpy", pytest.param("pytorch", marks=pytest.mark.gpu_only)])
def reference(request, monkeypatch):
    if request.param == "numpy":
        return numpy_step, numpy_adamw
    pytest.importorskip("torch")
    monkeypatch.syspath_prepend(ROOT / "bench/peers")
    return pytorch_step, pytorch_adamw


def error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def test_outputs_and_gradients_agree(dumped, reference):
    shape, steps = dumped
    for step in steps:
        weights = shape.split(round_to_bf16(step["weights"]))
        out, loss, d_in, gradients = reference[0](shape, weights, step["in"][:-1], step["in"][1:])
        errors = [error(step["out"], out), error(step["d_in"], d_in)]
        errors += map(error, shape.split(step["gradients"]), gradients)
        assert all(each < TOLERANCE for each in errors), errors
        assert step["loss"].sum() == pytest.approx(loss, rel=2e-3)


def test_new_weights_agree(dumped, reference):
    """From the step's own gradients, since AdamW makes much of an error in a small one."""
    _, steps = dumped
    first = steps[0]["weights"]
    updates = reference[1](first, [step["gradients"] for step in steps])
    for step, expected in zip(steps, updates, strict=True):
        np.testing.assert_allclose(step["new_weights"], expected, rtol=2e-7, atol=RATE * 1e-4)


def test_inputs_are_new_in_each_step_and_heavy_tailed(dumped):
    first, second = (step["in"].ravel() for step in dumped[1])
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.05
    assert (first**4).mean() / (first**2).mean() ** 2 > 9  # a normal distribution has 3

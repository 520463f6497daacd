"""train-step's layer in PyTorch. As a program, it prints its tokens a second as JSON.

usage: llama_layer.py SECONDS eager|compiled...
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

TOKENS = 8192
ADAMW = {"lr": 1e-5, "betas": (0.9, 0.95), "eps": 1e-8, "weight_decay": 0.1}
ATTENTION = {"cuDNN": SDPBackend.CUDNN_ATTENTION, "FlashAttention": SDPBackend.FLASH_ATTENTION}


@dataclass(frozen=True)
class Layer:
    width: int = 4096
    hidden: int = 14336
    groups: int = 8
    sequence_length: int = 4096
    heads_per_group: int = 4
    head_size: int = 128

    def weight_shapes(self) -> list[tuple[int, ...]]:
        queries = self.groups * self.heads_per_group * self.head_size
        qkv = queries + 2 * self.groups * self.head_size
        width, hidden = self.width, self.hidden
        return [
            (width,),
            (qkv, width),
            (width, queries),
            (width,),
            (2 * hidden, width),
            (width, hidden),
        ]

    def forward(self, weights: list[Tensor], x: Tensor) -> Tensor:
        """`x` is sequences by tokens by width. Weights are cast to its type, as by autocast."""
        gain, qkv, out, mlp_gain, gate_up, down = (weight.to(x.dtype) for weight in weights)
        heads = functional.linear(functional.rms_norm(x, [self.width], gain, 1e-5), qkv)
        counts = [self.groups * self.heads_per_group, self.groups, self.groups]
        q, k, v = (
            part.transpose(1, 2)
            for part in heads.unflatten(2, (-1, self.head_size)).split(counts, 2)
        )
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        x = x + functional.linear(attended.transpose(1, 2).flatten(2), out)
        normed = functional.rms_norm(x, [self.width], mlp_gain, 1e-5)
        gate, up = functional.linear(normed, gate_up).chunk(2, 2)
        return x + functional.linear(functional.silu(gate) * up, down)

    def loss(self, weights: list[Tensor], x: Tensor, target: Tensor) -> Tensor:
        return functional.mse_loss(self.forward(weights, x), target) * (self.width / 2)


def heavy_tailed(*shape: int) -> Tensor:
    """As train-step's inputs are. Power, and so speed, depends on the values."""
    doublings = torch.empty(shape, device="cuda").geometric_(0.75).sub(1).clamp(max=4)
    return (torch.randn(shape, device="cuda") * doublings.exp2() / 2).bfloat16()


def draw_weights(layer: Layer) -> list[Tensor]:
    weights = [torch.randn(shape, device="cuda") for shape in layer.weight_shapes()]
    weights = [1 + w / 8 if w.dim() == 1 else w / w.shape[1] ** 0.5 for w in weights]
    weights[1] *= 2
    return [weight.requires_grad_() for weight in weights]


def tokens_per_second(layer: Layer, loss: Callable[..., Tensor], seconds: float) -> float:
    weights = draw_weights(layer)
    optimizer = torch.optim.AdamW(weights, fused=True, **ADAMW)
    shape = (TOKENS // layer.sequence_length, layer.sequence_length, layer.width)
    batches = [heavy_tailed(*shape) for _ in range(8)]

    def steps() -> None:
        for x, target in zip(batches, batches[1:] + batches[:1], strict=True):
            loss(weights, x.detach().requires_grad_(), target).backward()
            optimizer.step()
            optimizer.zero_grad()
        torch.cuda.synchronize()

    steps()
    start, tokens = time.monotonic(), 0
    while time.monotonic() - start < seconds:
        steps()
        tokens += len(batches) * TOKENS
    return tokens / (time.monotonic() - start)


def main(seconds: float, modes: list[str]) -> None:
    layer = Layer()
    trials = {}
    for name, backend in ATTENTION.items():
        with sdpa_kernel(backend):
            trials[name] = tokens_per_second(layer, layer.loss, 0.1)
    best = max(trials, key=lambda name: trials[name])
    losses = {"eager": layer.loss, "compiled": torch.compile(layer.loss)}
    with sdpa_kernel(ATTENTION[best]):
        rates = {mode: tokens_per_second(layer, losses[mode], seconds) for mode in modes}
    print(json.dumps({"version": torch.__version__, "attention": best, **rates}))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])

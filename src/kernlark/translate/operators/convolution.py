"""Convolutions. A transposed one is stated as a gather, as kernels compute it."""

from dataclasses import replace

from kernlark.translate.operators.indices import ZERO, Index, linear, quotient, remainder, unflatten
from kernlark.translate.operators.scalars import Scalar, where
from kernlark.translate.operators.table import Call, operator
from kernlark.translate.operators.tensors import Tensor
from kernlark.translate.operators.windows import Sizes, sources, windows


@operator("convolution")
def convolution(
    call: Call,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
) -> Tensor:
    """The output padding only adds to the result's shape."""
    kernel = weight.shape[2:]
    spatial = windows(len(kernel), x.shape, call.shape, kernel, stride, padding, dilation)
    group_inputs, group_outputs = x.shape[1] // groups, call.shape[1] // groups

    def product(index: Index, summed: Index) -> Scalar:
        batch, channel, member, taps = index[0], index[1], summed[0], summed[1:]
        group = quotient(channel, group_outputs) if groups > 1 else ZERO
        source_channel = linear([(group, group_inputs), (member, 1)])
        if transposed:
            channels = (source_channel, remainder(channel, group_outputs) if groups > 1 else channel)
        else:
            channels = (channel, member)
        position, exists = sources(spatial, index[2:], taps, transposed)
        return where(exists, x.at((batch, source_channel, *position)) * weight.at((*channels, *taps)), 0)

    def at(index: Index) -> Scalar:
        total = call.sum((group_inputs, *kernel), lambda summed: product(index, summed))
        return total if bias is None else total + bias.at(index[1:2])

    return Tensor(call.shape, at)


@operator("im2col")
def unfold(call: Call, x: Tensor, kernel: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes) -> Tensor:
    """A row for each channel and tap, and a column for each place of the window."""
    spatial = [
        replace(w, outputs=(w.length + 2 * w.padding - w.dilation * (w.taps - 1) - 1) // w.stride + 1)
        for w in windows(2, x.shape, (0, 0), kernel, stride, padding, dilation)
    ]

    def at(index: Index) -> Scalar:
        channel, *taps = unflatten(index[-2], (x.shape[-3], *(window.taps for window in spatial)))
        place = unflatten(index[-1], [window.outputs for window in spatial])
        position, inside = sources(spatial, place, tuple(taps))
        return where(inside, x.at((*index[:-2], channel, *position)), 0)

    return Tensor(call.shape, at)

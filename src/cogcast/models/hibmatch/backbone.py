"""MONAI's 3-D DenseNet, rearranged to compute the same function with less work."""

from typing import Any

from monai.networks.nets import DenseNet
from torch import Tensor, nn
from torch.nn import functional


class Pointwise(nn.Module):
    """A 1 x 1 x 1 convolution as a matrix product. PyTorch's own leaves the channels-last layout on a CPU."""

    def __init__(self, convolution: nn.Conv3d) -> None:
        super().__init__()
        self.weight = nn.Parameter(convolution.weight.detach().flatten(1))

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x.movedim(1, -1), self.weight).movedim(-1, 1)


class Halve(nn.Module):
    """The mean of each 2 x 2 x 2 voxels, which unlike PyTorch's pooling stays channels-last."""

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, depth, height, width = x.shape
        cubes = x.movedim(1, -1).reshape(batch, depth // 2, 2, height // 2, 2, width // 2, 2, channels)
        return cubes.mean(dim=(2, 4, 6)).movedim(-1, 1)


def stock(width: int, **architecture: Any) -> DenseNet:
    """Without `architecture`, DenseNet-121."""
    return DenseNet(spatial_dims=3, in_channels=1, out_channels=width, **architecture)


def rearranged(network: DenseNet) -> nn.Sequential:
    """Its stages. Each pooling goes before the step that it commutes with, which then sees an eighth of the voxels."""
    stem, blocks = network.features[:4], network.features[4:-1]
    stages: list[nn.Module] = [nn.Sequential(stem.conv0, stem.norm0, stem.pool0, stem.relu0)]
    for block in blocks:
        if hasattr(block, "pool"):
            stages.append(nn.Sequential(block.norm, block.relu, Halve(), Pointwise(block.conv)))
            continue
        for layer in block:
            layer.layers.conv1 = Pointwise(layer.layers.conv1)
        stages.append(block)
    return nn.Sequential(*stages, nn.Sequential(network.features.norm5, network.class_layers))

"""The video model's network in eager PyTorch, at random weights, for timing only."""

import torch
from torch import nn
from torch.nn import functional

from keras_reid.backbones.resnet import STAGES
from keras_reid.layers.stream import StreamSettings
from keras_reid.models.co_attention import CoAttentionSettings


def _unit(channels: int, filters: int, size: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(channels, filters, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(filters))


class _Block(nn.Module):
    def __init__(self, depth: int, channels: int, filters: int, stride: int) -> None:
        super().__init__()
        self.channels = filters if depth == 18 else 4 * filters
        if depth == 18:
            layers = [
                _unit(channels, filters, 3, stride),
                nn.ReLU(True),
                _unit(filters, filters, 3),
            ]
        else:
            layers = [
                _unit(channels, filters, 1),
                nn.ReLU(True),
                _unit(filters, filters, 3, stride),
            ]
            layers += [nn.ReLU(True), _unit(filters, self.channels, 1)]
        self.residual = nn.Sequential(*layers)
        same = channels == self.channels
        self.shortcut = nn.Identity() if same else _unit(channels, self.channels, 1, stride)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return self.residual(maps).add_(self.shortcut(maps)).relu_()


class TorchStream(nn.Module):
    """A ResNet as torchvision builds it, pooled and projected to a vector for each frame."""

    def __init__(self, settings: StreamSettings, width: int) -> None:
        super().__init__()
        self.settings = settings
        self.taps = settings.backbone_settings.taps
        stem = [_unit(settings.channels, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)]
        self.stages = nn.ModuleList([nn.Sequential(*stem)])
        channels = [64]
        places = [
            (s, i)
            for s, count in enumerate(STAGES[settings.backbone_settings.depth])
            for i in range(count)
        ]
        for stage, index in places[: max(self.taps)]:
            stride = 2 if stage and not index else 1
            self.stages.append(
                block := _Block(settings.backbone_settings.depth, channels[-1], 64 << stage, stride)
            )
            channels.append(block.channels)
        if frozen := settings.backbone_settings.frozen:
            self.stages[: 1 + frozen].requires_grad_(False)
        features = settings.stripes * sum(channels[tap] for tap in self.taps)
        self.project = nn.Sequential(nn.Linear(features, width, False), nn.BatchNorm1d(width))

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        pooled = []
        for index, stage in enumerate(self.stages):
            maps = stage(maps)
            if index in self.taps:
                stripes = functional.adaptive_avg_pool2d(maps, (self.settings.stripes, 1))
                pooled.append(stripes.flatten(1))
        return functional.normalize(self.project(torch.cat(pooled, 1)))


class TorchCoAttention(nn.Module):
    """Both streams, attention and fusion, on snippets whose input images are already made."""

    def __init__(self, settings: CoAttentionSettings, length: int) -> None:
        super().__init__()
        self.settings = settings
        self.length = length
        streams = (settings.main, settings.guide)
        self.streams = nn.ModuleList(TorchStream(each, settings.width) for each in streams)

    def images(self, snippets: int, height: int, width: int) -> list[torch.Tensor]:
        """Random input for each stream."""
        frames = snippets * self.length
        return [torch.randn(frames, each.settings.channels, height, width) for each in self.streams]

    def forward(self, images: list[torch.Tensor]) -> torch.Tensor:
        main, guide = (
            stream(each).unflatten(0, (-1, self.length))
            for stream, each in zip(self.streams, images, strict=True)
        )
        query = guide.mean(1, keepdim=True)
        weights = (self.settings.sharpness * (main * query).sum(-1, keepdim=True)).softmax(1)
        return torch.lerp((weights * main).sum(1), query[:, 0], self.settings.guide_share)

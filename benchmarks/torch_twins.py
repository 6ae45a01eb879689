"""The ready model's networks and the detector as transformers builds them, for timing only.

Their weights are random. Finding, pooling and whitening the body's parts are left out.
"""

import torch
import transformers as hf

CROP = 168, 70


class TorchReady(torch.nn.Module):
    """Nine blocks of DINOv2-small and three stages of a ResNet-18."""

    def __init__(self) -> None:
        super().__init__()
        dinov2 = hf.Dinov2Config(hidden_size=384, num_attention_heads=6, num_hidden_layers=9)
        resnet = hf.ResNetConfig(layer_type="basic", depths=[2, 2, 2], hidden_sizes=[64, 128, 256])
        self.networks = torch.nn.ModuleList([hf.Dinov2Model(dinov2), hf.ResNetModel(resnet)])
        self.eval()

    def forward(self, crops: torch.Tensor) -> list[torch.Tensor]:
        return [network(crops).last_hidden_state for network in self.networks]


class TorchDetr(torch.nn.Module):
    """DETR on a ResNet-50."""

    def __init__(self) -> None:
        super().__init__()
        trunk = hf.ResNetConfig(out_features=["stage4"])
        self.network = hf.DetrForObjectDetection(hf.DetrConfig(backbone_config=trunk))
        self.eval()

    def forward(self, pictures: torch.Tensor) -> list[torch.Tensor]:
        found = self.network(pictures)
        return [found.logits, found.pred_boxes]

"""A two-tower recommender: it scores each user of a request against each item of it."""

from torch import nn
from torch.nn import functional as F

from models.language import VOCABULARY


class Tower(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, 64)
        self.layers = nn.ModuleList([nn.Linear(64, 512), nn.Linear(512, 768), nn.Linear(768, 64)])

    def forward(self, ids):
        x = self.embed(ids)
        for layer in self.layers:
            x = layer(F.gelu(x))
        return F.normalize(x, dim=-1)


class TwoTowers(nn.Module):
    def __init__(self):
        super().__init__()
        self.users = Tower()
        self.items = Tower()

    def forward(self, ids):
        return self.users(ids) @ self.items(ids.flip(1)).transpose(1, 2)

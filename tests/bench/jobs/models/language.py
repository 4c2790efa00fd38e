"""Models over sequences of tokens."""

import torch
from torch import nn
from torch.nn import functional as F

VOCABULARY = 128
WIDTH = 160
HEADS = 4
EXPERTS = 4


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH, num_layers=2, batch_first=True)
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens):
        return self.head(self.lstm(self.embed(tokens))[0])


class FeedForward(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x):
        return self.down(F.silu(self.up(x)))


class Experts(nn.Module):
    def __init__(self):
        super().__init__()
        self.router = nn.Linear(WIDTH, EXPERTS)
        self.experts = nn.ModuleList([FeedForward() for _ in range(EXPERTS)])

    def forward(self, x):
        tokens = x.flatten(0, 1)
        weights, choices = self.router(tokens).softmax(1).max(1)
        mixed = torch.zeros_like(tokens)
        for number, expert in enumerate(self.experts):
            chosen = (choices == number).nonzero().squeeze(1)
            mixed = mixed.index_add(0, chosen, expert(tokens[chosen]) * weights[chosen, None])
        return mixed.view_as(x)


class Block(nn.Module):
    def __init__(self, feed_forward=FeedForward):
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.norm2 = nn.LayerNorm(WIDTH)
        self.mlp = feed_forward()

    def forward(self, x):
        query, key, value = self.qkv(self.norm1(x)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + F.scaled_dot_product_attention(query, key, value, is_causal=True).transpose(1, 2).flatten(2)
        return x + self.mlp(self.norm2(x))


class Transformer(nn.Module):
    """A whole model, or without `first` or `last`, a stage of a pipeline."""

    def __init__(self, layers=2, feed_forward=FeedForward, first=True, last=True):
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH) if first else nn.Identity()
        self.blocks = nn.ModuleList([Block(feed_forward) for _ in range(layers)])
        self.head = nn.Linear(WIDTH, VOCABULARY) if last else nn.Identity()

    def forward(self, x):
        x = self.embed(x)
        for block in self.blocks:
            x = block(x)
        return self.head(x)


class MixtureOfExperts(Transformer):
    def __init__(self):
        super().__init__(layers=1, feed_forward=Experts)

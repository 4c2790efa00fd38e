"""Models over images of 3 x 32 x 32."""

import torch
from torch import nn
from torch.nn import functional as F


class ResidualBlock(nn.Module):
    def __init__(self, inputs, outputs, stride=1):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.norm1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.norm2 = nn.BatchNorm2d(outputs)
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride)

    def forward(self, x):
        y = F.relu(self.norm1(self.conv1(x)))
        return F.relu(self.norm2(self.conv2(y)) + self.shortcut(x))


class ResNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([ResidualBlock(3, 16), ResidualBlock(16, 32, 2), ResidualBlock(32, 64, 2),
                                     ResidualBlock(64, 96, 2)])
        self.head = nn.Linear(96, 10)

    def forward(self, images):
        for block in self.blocks:
            images = block(images)
        return self.head(images.mean((2, 3)))


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = ResidualBlock(3, 16)
        self.middle = ResidualBlock(16, 96, 2)
        self.grow = nn.ConvTranspose2d(96, 16, 2, 2)
        self.up = ResidualBlock(32, 16)
        self.head = nn.Conv2d(16, 3, 1)

    def forward(self, images):
        skip = self.down(images)
        return self.head(self.up(torch.cat([skip, self.grow(self.middle(skip))], 1)))


class Generator(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(64, 64 * 8 * 8)
        self.grow = nn.ConvTranspose2d(64, 32, 4, 2, 1)
        self.norm = nn.BatchNorm2d(32)
        self.paint = nn.ConvTranspose2d(32, 3, 4, 2, 1)

    def forward(self, noise):
        x = self.project(noise).relu().view(-1, 64, 8, 8)
        return self.paint(self.norm(self.grow(x)).relu()).tanh()


class Discriminator(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 32, 4, 2, 1)
        self.conv2 = nn.Conv2d(32, 64, 4, 2, 1)
        self.head = nn.Linear(64 * 8 * 8, 1)

    def forward(self, images):
        x = F.leaky_relu(self.conv2(F.leaky_relu(self.conv1(images))))
        return self.head(x.flatten(1))

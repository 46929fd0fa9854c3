"""The peer of the main job: what a researcher would write with timm, a dense head and `concepts`.

`python plain_script.py FOLDER BACKBONE SIZE` embeds each Warwick-QU image once and prints five-fold accuracy.
"""

import sys
from pathlib import Path

import concepts
import numpy as np
import pandas as pd
import timm
import torch
from PIL import Image
from sklearn.model_selection import StratifiedGroupKFold
from torch import nn
from torchvision import transforms


def embed(paths, backbone, size):
    sized = {"img_size": size} if backbone.startswith("vit") else {}
    network = timm.create_model(backbone, pretrained=True, num_classes=0, **sized).eval()
    normalise = transforms.Normalize(network.pretrained_cfg["mean"], network.pretrained_cfg["std"])
    prepare = transforms.Compose([transforms.Resize((size, size)), transforms.ToTensor(), normalise])
    with torch.no_grad():
        batches = (paths[start : start + 32] for start in range(0, len(paths), 32))
        return torch.cat(
            [network(torch.stack([prepare(Image.open(p).convert("RGB")) for p in b])) for b in batches]
        )


def attributes(features, labels, train):
    head = nn.Sequential(
        nn.Linear(features.shape[1], 128), nn.ReLU(), nn.Linear(128, 32), nn.ReLU(), nn.Linear(32, 16)
    )
    network = nn.Sequential(head, nn.ReLU(), nn.Linear(16, 2))
    optimiser = torch.optim.Adam(network.parameters())
    for _ in range(50):
        for batch in torch.tensor(train)[torch.randperm(len(train))].split(32):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(features[batch]), torch.tensor(labels)[batch]).backward()
            optimiser.step()
    values = head(features).detach().numpy()
    low, high = values[train].min(axis=0), values[train].max(axis=0)
    return (values - low) / (high - low) > 0.5


def classify(rows, labels, train, test):
    names = [f"a{column}" for column in range(rows.shape[1])]
    lattice = concepts.Context(map(str, train), names, rows[train].tolist()).lattice
    labelled = [concept for concept in lattice if concept.extent]
    intents = np.array([[name in concept.intent for name in names] for concept in labelled])
    verdicts = np.array(
        [np.bincount(labels[list(map(int, concept.extent))]).argmax() for concept in labelled]
    )
    return verdicts[(rows[test, None] != intents).sum(axis=2).argmin(axis=1)]


if __name__ == "__main__":
    torch.manual_seed(0)
    folder = Path(sys.argv[1])
    grades = pd.read_csv(folder / "Grade.csv", skipinitialspace=True)
    features = embed(
        [next(folder.glob(f"{name}.*")) for name in grades["name"]], sys.argv[2], int(sys.argv[3])
    )
    labels = (grades["grade (GlaS)"] == "malignant").to_numpy(int)
    correct = 0
    for train, test in StratifiedGroupKFold(5).split(labels, labels, grades["patient ID"]):
        correct += (classify(attributes(features, labels, train), labels, train, test) == labels[test]).sum()
    print(correct / len(labels))

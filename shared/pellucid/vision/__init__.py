"""Networks on images: tiling, colour, backbones, augmentation and class activation maps."""

"""What the methods that run a network on images share."""

"""What the lesion methods share: contours, descriptors as criteria, and the contour on a case's page."""

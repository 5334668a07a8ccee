"""The ranges of the random changes to training pictures. The report's methods quote them."""

# In pixels.
BLUR_SIGMA = (0.1, 2.0)
# A factor on every colour.
BRIGHTNESS = (0.7, 1.3)
# Of the picture's side.
ERASED_SIDE = (0.15, 0.45)

"""Running the derived code on draws, proving it on the data, and putting the results in a tree."""

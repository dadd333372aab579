"""Print the contents of bimodal.csv: python data/simulate_bimodal.py > data/bimodal.csv"""

import numpy as np

COUNT = 300
WEIGHTS = [0.4, 0.6]
MEANS = [-8, 7]
SDS = [3, 4]

# RandomState, unlike Generator, gives the same numbers in every release of NumPy.
rng = np.random.RandomState(1)
components = rng.choice(len(WEIGHTS), size=COUNT, p=WEIGHTS)
y = rng.normal(np.take(MEANS, components), np.take(SDS, components))

print(f"# Simulated by simulate_bimodal.py: normals with weights {WEIGHTS}, means {MEANS} and sds {SDS}.")
print("y", *(f"{value:.3f}" for value in y), sep="\n")

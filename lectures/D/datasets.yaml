# The function of each dataset's name in datasets.py makes it.

sine: {embedded: simulated}
quartic: {embedded: simulated}

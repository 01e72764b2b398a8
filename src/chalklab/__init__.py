"""Classical machine-learning lectures as experiments that anyone can rerun, check and vary."""

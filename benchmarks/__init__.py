"""Speed, memory and accuracy, measured beside the peers. `make bench` runs them all."""

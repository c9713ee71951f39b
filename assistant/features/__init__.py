"""One folder for each thing that the assistant does. `feature_table.py` lists them."""

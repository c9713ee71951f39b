"""Tools that themselves ask a model. Each module here is searched for them."""
